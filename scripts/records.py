"""A run's folder: the plan of its last command, and one record for each cell that has ended.

docs/results-format.md describes the files. This module imports nothing heavy, so that a report starts fast.
"""

import json
import math
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

FORMAT = 2
PLAN, RECORDS, MULTIRUN = "run.json", "records.jsonl", "multirun.json"
FAILURES = ("timeout", "error")


@dataclass(frozen=True, kw_only=True)
class Cell:
    """One unit of work. `key` is a digest of everything that decides its scores."""

    task: str
    dataset: str
    method: str
    variant: str = "default"
    space: str = ""
    k: int | None = None
    seed: int = 0
    key: str = ""

    @property
    def label(self) -> str:
        variant = "" if self.variant == "default" else f" ({self.variant})"
        space = f" in {self.space}" if self.space else ""
        k = "" if self.k is None else f" k={self.k}"
        return f"{self.task} {self.dataset} {self.method}{variant}{space}{k} seed={self.seed}"


@dataclass(frozen=True, kw_only=True)
class Record(Cell):
    """How a cell ended: `outcome` is done, skipped, timeout or error. `rows` has each row's scores."""

    outcome: str = "done"
    message: str = ""
    scores: dict[str, float] = field(default_factory=dict)
    rows: dict[str, list[float | None]] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0.0
    config: dict[str, Any] = field(default_factory=dict)
    checksum: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    hardware: dict[str, Any] = field(default_factory=dict)
    format: int = FORMAT

    @property
    def failed(self) -> bool:
        return self.outcome in FAILURES

    def line(self) -> bytes:
        # JSON has no NaN.
        scores = {name: value if math.isfinite(value) else None for name, value in self.scores.items()}
        return json.dumps({**asdict(self), "scores": scores}, separators=(",", ":")).encode() + b"\n"


@dataclass(frozen=True)
class Reporting:
    """What a command says about its report. None of it decides a score."""

    # The declarations of the chosen metrics: title, direction and so on.
    metrics: dict[str, dict[str, Any]] = field(default_factory=dict)
    statistics: dict[str, Any] = field(default_factory=dict)
    # For each task, the datasets of the command that it has no cell for.
    left_out: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    """The planned cells' latest records, in the order of the plan, and the cells that have none."""

    experiment: str
    command: str
    records: list[Record]
    missing: list[Cell]
    reporting: Reporting = field(default_factory=Reporting)


def is_run(folder: str | os.PathLike[str]) -> bool:
    return (Path(folder) / PLAN).is_file()


def multirun_jobs(folder: str | os.PathLike[str]) -> list[Path]:
    """Return the job folders of the multirun in `folder`, in order; none if it holds no multirun."""
    index = Path(folder) / MULTIRUN
    return [Path(folder) / job for job in _read_index(index)["jobs"]] if index.is_file() else []


def read_run(folder: str | os.PathLike[str]) -> Run:
    """Read a run. A record that the plan does not name is stale, and is left out."""
    if not is_run(folder):
        raise FileNotFoundError(f"{folder} holds no run: there is no {PLAN}.")
    plan = _read_index(Path(folder) / PLAN)
    latest = latest_records(folder)
    cells = [Cell(**_migrated(cell, plan["format"])) for cell in plan["cells"]]
    # The plan names the variant: the same settings get another name when the method's YAML file changes.
    records = [replace(latest[cell.key], variant=cell.variant) for cell in cells if cell.key in latest]
    missing = [cell for cell in cells if cell.key not in latest]
    return Run(plan["experiment"], plan["command"], records, missing, Reporting(**plan.get("reporting", {})))


def latest_records(folder: str | os.PathLike[str]) -> dict[str, Record]:
    """Return the last record of each key in the folder, stale ones too."""
    return {record.key: record for record in _read_records(Path(folder) / RECORDS)}


def plan_text(experiment: str, command: str, cells: list[Cell], reporting: Reporting | None = None) -> str:
    """Return the contents of run.json, with one line for each cell."""
    head = json.dumps(
        {
            "format": FORMAT,
            "experiment": experiment,
            "command": command,
            "reporting": asdict(reporting or Reporting()),
        }
    )
    names = [entry.name for entry in fields(Cell)]
    lines = ",\n".join(json.dumps({name: getattr(cell, name) for name in names}) for cell in cells)
    return f'{head[:-1]}, "cells": [\n{lines}\n]}}\n'


def multirun_text(command: str, jobs: list[str]) -> str:
    """Return the contents of multirun.json."""
    return json.dumps({"format": FORMAT, "command": command, "jobs": jobs}, indent=1) + "\n"


def _read_records(path: Path) -> Iterator[Record]:
    if not path.is_file():
        return
    for line in path.read_bytes().splitlines():
        try:
            entry = json.loads(line)
            _check_format(entry, path)
            scores = {name: math.nan if value is None else value for name, value in entry["scores"].items()}
            yield Record(**{**_migrated(entry, entry["format"]), "scores": scores, "format": FORMAT})
        except json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError:
            # A line that a kill cut short. Its cell counts as missing.
            continue


def _migrated(cell: dict[str, Any], version: int) -> dict[str, Any]:
    """A cell or a record in today's format. In format 1, every search ran in the default space."""
    if version == 1 and cell["task"] in ("counterfactual", "images"):
        return {**cell, "space": "ils"}
    return cell


def _read_index(path: Path) -> dict[str, Any]:
    try:
        index: dict[str, Any] = json.loads(path.read_bytes())
        _check_format(index, path)
    except json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError:
        raise ValueError(f"{path} is damaged. Run the same `ils-reproduce` command to rewrite it.") from None
    return index


def _check_format(entry: dict[str, Any], path: Path) -> None:
    if entry["format"] > FORMAT:
        raise ValueError(f"{path} has format {entry['format']}; this ILS reads up to {FORMAT}. Upgrade ILS.")
