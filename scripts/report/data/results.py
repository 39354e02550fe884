"""A run's records, arranged for the tables, figures and verdicts."""

import statistics
from collections.abc import Hashable
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import yaml

from ilsbench.metrics.declared import Metric
from ilsbench.scripts.experiments import tasks
from ilsbench.scripts.experiments.peers import FROZEN
from ilsbench.scripts.records import Cell, Record, Run
from ilsbench.scripts.report.data.names import (
    ACCURACIES,
    DEFAULT,
    MEAN_ACCURACY,
    METHODS,
    OPENML_IDS,
    PAPER_DATASETS,
    Entrant,
    in_order,
)
from ilsbench.scripts.report.data.scores import Scores
from ilsbench.scripts.report.statistics.paired import Observation, Settings

# Scores that say how many rows the others cover.
COUNTS = ("rows", "timed_rows")
_SPACE_ORDER = ("triplet_accuracy", "outlier_change", *ACCURACIES, MEAN_ACCURACY, "test_accuracy")


class Results:
    """Nothing here depends on the order in which the cells finished."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.settings = Settings(**run.reporting.statistics)
        self.records = sorted(run.records, key=cell_key)
        self.missing = sorted(run.missing, key=cell_key)
        self.failed = [record for record in self.records if record.failed]
        self._planned = list(dict.fromkeys(map(entrant_of, (*run.records, *run.missing))))
        self._scores: dict[tuple[str, str, bool], Scores] = {}
        for record in self.records:
            scores = self.scores_of(record)
            found = _observations(record, scores) if record.outcome == "done" else {}
            scores.add(record.dataset, entrant_of(record), found, record.k, record.seed, record.outcome)
        for cell in self.missing:
            self.scores_of(cell).add(cell.dataset, entrant_of(cell), {}, outcome="not run")

    def scores_of(self, cell: Cell) -> Scores:
        key = cell.task, cell.space, FROZEN in cell.variant.split(", ")
        if key not in self._scores:
            self._scores[key] = self.scores(*key)
        return self._scores[key]

    def scores(self, task: str, space: str = "", frozen: bool = False) -> Scores:
        """They are empty if the run has no such cells."""
        return self._scores.get((task, space, frozen)) or Scores(
            task, declared(task, self.run.reporting.metrics), self.settings, space, frozen, self._planned
        )

    def all_scores(self, *only: str) -> list[Scores]:
        """The scores under each space and set of constraints, of these tasks or of all."""
        names = in_order((task for task, _, _ in self._scores), tasks())
        spaces = in_order((space for _, space, _ in self._scores), METHODS)
        order = sorted(self._scores, key=lambda key: (names.index(key[0]), spaces.index(key[1]), key[2]))
        return [self._scores[key] for key in order if not only or key[0] in only]

    @property
    def spaces(self) -> Scores:
        return self.scores("embedding")

    def done(self, task: str, dataset: str | None = None) -> list[Record]:
        return [
            record
            for record in self.records
            if record.task == task and record.outcome == "done" and dataset in (None, record.dataset)
        ]

    def details(self, task: str, dataset: str) -> dict[Entrant, dict[str, Any]]:
        """The details of each method in the first space, at the first seed, where all saw the same rows."""
        for scores in self.all_scores(task):
            if records := [record for record in self.done(task, dataset) if record.space == scores.space]:
                seed = min(record.seed for record in records)
                first = {entrant_of(record): record.details for record in records if record.seed == seed}
                return {entrant: first[entrant] for entrant in scores.main.values() if entrant in first}
        return {}

    def facts(self, dataset: str) -> dict[str, Any]:
        """The counts of Table 1, or nothing if no embedding of the dataset has finished."""
        return next((record.details for record in self.done("embedding", dataset)), {})

    @property
    def showcase(self) -> tuple[str, dict[Entrant, dict[str, Any]]]:
        """The table behind Table 4 and Figures 1 and 3, and its details: adult, or else the narrowest."""
        widths = {
            r.dataset: len(r.details["columns"])
            for r in self.done("counterfactual")
            if "columns" in r.details
        }
        dataset = min(widths, key=lambda name: (name != "adult", widths[name]), default="")
        return dataset, self.details("counterfactual", dataset)

    @property
    def datasets(self) -> list[str]:
        return in_order((cell.dataset for cell in (*self.records, *self.missing)), PAPER_DATASETS)

    @property
    def paper_datasets(self) -> list[str]:
        """Those that the paper uses. Other data under one of its names is not among them."""
        others = {
            record.dataset
            for record in self.records
            if (source := record.config.get("dataset"))
            and source.get("openml_id") != OPENML_IDS.get(record.dataset)
        }
        return [name for name in self.datasets if name in PAPER_DATASETS and name not in others]

    @property
    def row_caps(self) -> dict[str, int]:
        """`max_rows` for each dataset that it cut."""
        return {record.dataset: cap for record in self.records if (cap := record.config.get("max_rows"))}


def declared(task: str, chosen: dict[str, dict[str, Any]]) -> dict[str, Metric]:
    """A task's metrics, and those `chosen` by the run. A space's are the files of conf/metric."""
    if task != "embedding":
        own = tasks()[task].metrics if task in tasks() else {}
        added = {name: Metric.from_settings(name, given) for name, given in chosen.items() if name not in own}
        return {**own, **{name: replace(metric, covers="answers") for name, metric in added.items()}}
    given = _shipped_metrics() | chosen
    metrics = {name: Metric.from_settings(name, settings) for name, settings in given.items()}
    metrics.setdefault(MEAN_ACCURACY, Metric("Mean of the three accuracies", 1, 3, interval="corrected"))
    return {name: metrics[name] for name in in_order(metrics, _SPACE_ORDER)}


@cache
def _shipped_metrics() -> dict[str, dict[str, Any]]:
    paths = files("ilsbench.conf").joinpath("metric").iterdir()
    return {
        path.name.removesuffix(".yaml"): yaml.safe_load(path.read_bytes())
        for path in paths
        if path.name.endswith(".yaml")
    }


def _observations(record: Record, scores: Scores) -> dict[str, Observation]:
    source, details = record.config.get("dataset", {}), record.details
    split = record.checksum, record.config.get("max_rows"), details.get("test_rows"), source.get("test_share")
    # Without the counts, the default split's: a third of the rows are for testing.
    share = source.get("test_share", 0.33)
    ratio = details["test_rows"] / details["rows"] if "test_rows" in details else share / (1 - share)
    found = {
        name: Observation(
            value,
            split,
            _cover(record, scores.metric(name)),
            np.array(record.rows[name], dtype=float) if name in record.rows else None,
            ratio,
            _step(name, scores.metric(name), details),
        )
        for name, value in record.scores.items()
        if name not in COUNTS or record.task == "embedding"
    }
    if record.task == "embedding" and found.keys() >= {*ACCURACIES}:
        mean = statistics.fmean(found[name].value for name in ACCURACIES)
        found.setdefault(MEAN_ACCURACY, replace(found[ACCURACIES[0]], value=mean))
    return found


def _step(name: str, metric: Metric, details: dict[str, Any]) -> float:
    """What one row adds to a score that is a share of rows. It is 0 for any other."""
    if "test_rows" not in details:
        return 0.0
    if metric.interval == "corrected":
        return 1 / details["test_rows"]
    return 1 / details["rows"] if name == "outlier_change" else 0.0


def _cover(record: Record, metric: Metric) -> Hashable:
    """Every search takes the first test rows, so their number says which, though not which it answered."""
    rows = record.scores.get("rows", ())
    return {
        "split": (),
        "rows": rows,
        "answers": rows if record.scores.get("success", 1) == 1 else None,
        "timed": record.scores.get("timed_rows", rows),
    }[metric.covers]


def entrant_of(cell: Cell) -> Entrant:
    """Frozen columns are terms of the contest, and no setting of the method."""
    return Entrant(
        cell.method, ", ".join(part for part in cell.variant.split(", ") if part != FROZEN) or DEFAULT
    )


def cell_key(cell: Cell) -> tuple[str, str, str, str, str, int, int]:
    return cell.task, cell.dataset, cell.space, cell.method, cell.variant, cell.k or 0, cell.seed
