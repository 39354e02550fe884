"""The cells of a job, in the order in which they run."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ilsbench.datasets.loading import check_names
from ilsbench.metrics.declared import REPORT_KEYS
from ilsbench.scripts.experiments import tasks
from ilsbench.scripts.experiments.task import Choice, Planned
from ilsbench.scripts.records import Cell, Reporting
from ilsbench.scripts.sweep.checks import check_class, check_settings
from ilsbench.scripts.sweep.code import own_code, targets
from ilsbench.scripts.sweep.config import Job, Settings, is_shipped
from ilsbench.scripts.sweep.provenance import without_paths
from ilsbench.scripts.sweep.survey import Surveyor
from ilsbench.scripts.sweep.usage import Usage, check_usage
from ilsbench.scripts.sweep.work import Limits, Work

# Everything on the smaller datasets runs before anything on those of more rows than this.
LARGE_ROWS = 20_000
TASK_MODULE = "ilsbench.scripts.experiments.{task}"


@dataclass(frozen=True)
class Plan:
    job: Job
    works: list[Work]
    reporting: Reporting
    # The datasets that the user asked for.
    requested: list[str]


def plan_jobs(jobs: Sequence[Job], surveyor: Surveyor) -> list[Plan]:
    """Check a command's jobs and list their cells. Each dataset is loaded, so a mistake fails at once."""
    planners = [Planner(job, surveyor) for job in jobs]
    plans = [planner.plan() for planner in planners]
    check_usage([planner.usage for planner in planners])
    return plans


def plan(job: Job) -> list[Work]:
    return plan_jobs([job], Surveyor())[0].works


class Planner:
    def __init__(self, job: Job, surveyor: Surveyor) -> None:
        self.job, self.settings, self.survey = job, job.settings, surveyor.survey
        self.usage = Usage(job, [self._dataset_name(entry) for entry in self.settings["datasets"]])
        check_settings(self.settings)
        self.limits = Limits(**{name: self.settings[name] for name in Limits.__dataclass_fields__})
        self._planned: dict[str, tuple[tuple[Any, ...], Work]] = {}
        self._code = cache(own_code)

    def plan(self) -> Plan:
        for task, name in product(self.settings["tasks"], self.usage.datasets):
            view = DatasetView(self, name)
            for cell in tasks()[task].plan(view):
                self._add(task, self.dataset(name, cell.view), cell)
                self.usage.cells[task].add(name)
            if name in self.usage.cells[task]:
                self.usage.read |= {*view.read, ("dataset", name)}
                self.usage.chosen |= view.chosen
        works = [work for _, work in sorted(self._planned.values(), key=lambda entry: entry[0])]
        names = {name for work in works for name in (work.cell.task, work.cell.dataset, work.cell.method)}
        check_names(
            "rerun", "task, dataset or method", self.settings["rerun"] if works else [], sorted(names)
        )
        chosen = sorted({name for group, name, _ in self.usage.chosen if group == "metric"})
        metrics = {name: _declaration(self.settings["metric"][name]) for name in chosen}
        reporting = Reporting(metrics, self.settings["statistics"], self.usage.left_out)
        return Plan(self.job, works, reporting, self.usage.requested)

    def dataset(self, name: str, view: str | None = None) -> Settings:
        given = {**self.settings["dataset"][name], "name": name, **({"view": view} if view else {})}
        dataset = {key: value for key, value in given.items() if value not in (None, [])}
        # A worker may have another working folder.
        for key in ("path", "file"):
            if key in dataset and Path(dataset[key]).expanduser().is_file():
                dataset[key] = str(Path(dataset[key]).expanduser().absolute())
        return dataset

    def _dataset_name(self, entry: Any) -> str:
        if type(entry) is int:
            self.settings["dataset"].setdefault(f"openml-{entry}", {"openml_id": entry})
            return f"openml-{entry}"
        check_names("datasets", "dataset", [entry], self.settings["dataset"])
        return str(entry)

    def _add(self, task: str, dataset: Settings, planned: Planned) -> None:
        survey, name, cap = self.survey(dataset), dataset["name"], self.settings["max_rows"]
        # A cap that cuts nothing changes nothing.
        max_rows = cap if cap is not None and cap < survey.rows else None
        data = [name, survey.checksum, survey.test_share, survey.image_shape, max_rows]
        code = self._code(frozenset(targets(planned.settings)))
        decisive = [
            task,
            data,
            planned.method,
            planned.settings,
            planned.k,
            planned.seed,
            self.limits.threads,
        ]
        # Only where there is one, so that a cell with neither keeps the key that format 1 gave it.
        decisive += filter(None, [planned.space, code])
        key = hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()[:16]
        cell = Cell(
            task=task,
            dataset=name,
            method=planned.method,
            variant=", ".join(planned.differences) or "default",
            space=planned.space,
            k=planned.k,
            seed=planned.seed,
            key=key,
        )
        work = Work(
            cell,
            TASK_MODULE.format(task=task),
            planned.settings,
            dataset,
            max_rows,
            survey.checksum,
            self.limits,
            self.job.import_paths,
            survey.problem,
            code,
        )

        # Cheap datasets first, and one split's cells together, since a child caches what they share.
        rows = max_rows or survey.rows
        order = (
            rows > LARGE_ROWS,
            planned.stage,
            work.timed,
            rows * survey.columns,
            name,
            task,
            planned.seed,
        )
        self._planned.setdefault(key, (order, work))


class DatasetView:
    """What a task plans from, on one dataset. It notes what the task reads."""

    def __init__(self, planner: Planner, dataset: str) -> None:
        self._planner, self.dataset = planner, dataset
        self.read: set[tuple[str, ...]] = set()
        self.chosen: set[tuple[str, str, bool]] = set()

    @cached_property
    def rows(self) -> int:
        return self._planner.survey(self._planner.dataset(self.dataset)).rows

    def setting(self, *path: str) -> Any:
        self.read.add(path)
        found: Any = self._planner.settings
        for name in path:
            found = None if found is None else found.get(name)
        return found

    def choice(self, groups: Sequence[str], name: str, changes: Settings | None = None) -> Choice:
        settings = self._planner.settings
        group = next((group for group in groups if name in settings[group]), groups[0])
        given = settings[group].setdefault(name, {"_target_": name})
        is_images = bool(settings["dataset"][self.dataset].get("image_shape"))
        whole_file, changes = self._planner.job.catalogue[group].get(name, given), changes or {}
        in_file, resolved = for_data(whole_file, is_images), for_data(given, is_images) | changes
        check_class(group, name, resolved, in_file if is_shipped(group, name) else {})
        self.chosen.add((group, name, is_images))
        # A command's method has one name on tables and on images, or it would lack one kind in the report.
        before = _flat(whole_file) | {key: in_file[key] for key in changes if key in in_file}
        return Choice(name, resolved, list(_differences(_flat(given) | changes, before)))


def _declaration(settings: Settings) -> Settings:
    """What the report needs of a metric. Its function may declare the direction, if its settings do not."""
    declared = {key: value for key, value in settings.items() if key in REPORT_KEYS}
    if "higher_is_better" not in declared:
        score = resolve_name(settings["_target_"])
        declared["higher_is_better"] = bool(getattr(score, "higher_is_better", True))
    return declared


def for_data(settings: Settings, is_images: bool) -> Settings:
    plain = {key: value for key, value in settings.items() if key != "for_images"}
    return plain | (settings.get("for_images") or {}) if is_images else plain


def _flat(settings: Settings) -> Settings:
    on_images = settings.get("for_images") or {}
    return for_data(settings, False) | {f"for_images.{key}": value for key, value in on_images.items()}


def _differences(settings: Settings, in_file: Settings) -> Iterator[str]:
    for key in sorted(settings.keys() | in_file.keys()):
        if key not in settings:
            yield f"~{key}"
        elif key not in in_file or settings[key] != in_file[key]:
            value = without_paths(settings[key])
            yield f"{key}={value if isinstance(value, str) else json.dumps(value)}"
