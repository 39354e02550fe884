"""The cells of a job, in the order in which they run."""

import hashlib
import json
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from ils._utils.extras import require
from ilsbench.datasets.loading import check_names
from ilsbench.scripts.records import Cell
from ilsbench.scripts.sweep.checks import check_class, check_settings
from ilsbench.scripts.sweep.config import Job, Settings, is_shipped
from ilsbench.scripts.sweep.provenance import without_paths
from ilsbench.scripts.sweep.survey import Surveyor
from ilsbench.scripts.sweep.work import Limits, Work

# Everything on the smaller datasets runs before anything on those of more rows than this.
LARGE_ROWS = 20_000
TASK_MODULE = "ilsbench.scripts.experiments.{task}"
GRID, EXPLANATIONS, ADDITIONS = range(3)


def plan(job: Job, surveyor: Surveyor | None = None) -> list[Work]:
    """Check the job and list its cells. Every dataset is loaded, so that a mistake in one fails at once."""
    return Planner(job, surveyor or Surveyor()).cells()


class Planner:
    def __init__(self, job: Job, surveyor: Surveyor) -> None:
        self.job, self.settings, self._survey = job, job.settings, surveyor.survey
        self.datasets = [self._dataset_name(entry) for entry in self.settings["datasets"]]
        self.methods = [self._method_name(entry) for entry in self.settings["methods"]]
        check_settings(self.settings)
        if self._runs_dice():
            require("peers", "dice_ml")
        self.limits = Limits(**{name: self.settings[name] for name in Limits.__dataclass_fields__})
        self.planned: dict[str, tuple[tuple[Any, ...], Work]] = {}

    def cells(self) -> list[Work]:
        for task, name in product(self.settings["tasks"], self.datasets):
            getattr(self, f"_plan_{task}")(name)
        if not self.planned:
            raise ValueError(
                "These settings leave no cell to run. Check tasks, datasets, methods, k and seeds."
            )
        works = [work for _, work in sorted(self.planned.values(), key=lambda entry: entry[0])]
        names = {name for work in works for name in (work.cell.task, work.cell.dataset, work.cell.method)}
        check_names("rerun", "task, dataset or method", self.settings["rerun"], sorted(names))
        return works

    def _runs_dice(self) -> bool:
        peers = self.settings["peers"]
        return (
            "peers" in self.settings["tasks"]
            and any(name in peers["datasets"] for name in self.datasets)
            and any(method.startswith("dice") for method in peers["methods"])
        )

    def _dataset_name(self, entry: Any) -> str:
        if type(entry) is int:
            self.settings["dataset"].setdefault(f"openml-{entry}", {"openml_id": entry})
            return f"openml-{entry}"
        check_names("datasets", "dataset", [entry], self.settings["dataset"])
        return str(entry)

    def _method_name(self, entry: Any) -> str:
        if isinstance(entry, str) and "." in entry:
            self.settings["method"].setdefault(entry, {"_target_": entry})
        check_names("methods", "method", [entry], self.settings["method"])
        return str(entry)

    def _plan_embedding(self, name: str) -> None:
        dataset, small, seeds = self._dataset(name), self.settings["small"], self.settings["seeds"]
        runs: list[tuple[int, str, Settings, list[int]]] = [(GRID, each, {}, seeds) for each in self.methods]
        if 0 < self._survey(dataset).rows < small["below_rows"]:
            for method in self.methods:
                runs.append((ADDITIONS, method, {}, small["extra_seeds"]))
                for variant in small["variants"].get(method) or []:
                    is_method = isinstance(variant, str)
                    other, changes = (self._method_name(variant), {}) if is_method else (method, variant)
                    runs.append((ADDITIONS, other, changes, seeds))
        for stage, method, changes, its_seeds in runs:
            settings, differences = self._resolved("method", method, dataset, changes)
            for seed, k in product(its_seeds, self.settings["k"]):
                self._add(stage, "embedding", dataset, method, differences, k, seed, settings)

    def _plan_counterfactual(self, name: str, task: str = "counterfactual") -> None:
        shared = dict(self.settings[task])
        entry = shared.pop("datasets").get(name)
        if entry is None:
            return
        dataset = self._dataset(name, entry.get("view"))
        for method, seed in product(self.settings["searches"], self.settings["seeds"]):
            search, differences = self._resolved("search", method, dataset)
            settings = {"search": search, "neighbours": entry["neighbours"], **shared}
            self._add(EXPLANATIONS, task, dataset, method, differences, entry["k"], seed, settings)

    def _plan_images(self, name: str) -> None:
        self._plan_counterfactual(name, "images")

    def _plan_label_gain(self, name: str) -> None:
        settings = dict(self.settings["label_gain"])
        k = settings.pop("k")
        for seed in self.settings["seeds"] if "ils" in self.methods else []:
            self._add(ADDITIONS, "label_gain", self._dataset(name), "ils", [], k, seed, settings)

    def _plan_peers(self, name: str) -> None:
        peers = self.settings["peers"]
        if name not in peers["datasets"]:
            return
        dataset, frozen = self._dataset(name), peers["datasets"][name].get("frozen")
        for method, seed in product(peers["methods"], self.settings["seeds"]):
            peer, differences = self._resolved("peer", method, dataset)
            for columns in [[], list(frozen)] if frozen else [[]]:
                settings = {"peer": peer, "frozen": columns, "max_rows": peers["max_rows"]}
                variant = ["frozen", *differences] if columns else differences
                self._add(EXPLANATIONS, "peers", dataset, method, variant, None, seed, settings)

    def _dataset(self, name: str, view: str | None = None) -> Settings:
        given = {**self.settings["dataset"][name], "name": name, **({"view": view} if view else {})}
        dataset = {key: value for key, value in given.items() if value not in (None, [])}
        # A worker may have another working folder.
        for key in ("path", "file"):
            if key in dataset and Path(dataset[key]).expanduser().is_file():
                dataset[key] = str(Path(dataset[key]).expanduser().absolute())
        return dataset

    def _resolved(
        self, group: str, name: str, dataset: Settings, changes: Settings | None = None
    ) -> tuple[Settings, list[str]]:
        """Return a method's settings on this dataset, and how they differ from its YAML file."""
        is_images = self._survey(dataset).image_shape is not None
        given = self.settings[group][name]
        in_file = for_data(self.job.catalogue[group].get(name, given), is_images)
        settings = for_data(given, is_images) | (changes or {})
        check_class(f"{group}.{name}", settings, in_file if is_shipped(group, name) else {})
        return settings, list(_differences(settings, in_file))

    def _add(
        self,
        stage: int,
        task: str,
        dataset: Settings,
        method: str,
        differences: list[str],
        k: int | None,
        seed: int,
        settings: Settings,
    ) -> None:
        survey, name, cap = self._survey(dataset), dataset["name"], self.settings["max_rows"]
        # A cap that cuts nothing changes nothing.
        max_rows = cap if cap is not None and cap < survey.rows else None
        data = [name, survey.checksum, survey.test_share, survey.image_shape, max_rows]
        decisive = json.dumps([task, data, method, settings, k, seed, self.limits.threads], sort_keys=True)
        key = hashlib.sha256(decisive.encode()).hexdigest()[:16]
        variant = ", ".join(differences) or "default"
        cell = Cell(task=task, dataset=name, method=method, variant=variant, k=k, seed=seed, key=key)
        module = TASK_MODULE.format(task=task)
        paths = self.job.import_paths
        work = Work(
            cell, module, settings, dataset, max_rows, survey.checksum, self.limits, paths, survey.problem
        )

        # Cheap datasets first, and one split's cells together, since a child caches what they share.
        rows = max_rows or survey.rows
        order = (rows > LARGE_ROWS, stage, work.timed, rows * survey.columns, name, task, seed)
        self.planned.setdefault(key, (order, work))


def for_data(settings: Settings, is_images: bool) -> Settings:
    plain = {key: value for key, value in settings.items() if key != "for_images"}
    return plain | (settings.get("for_images") or {}) if is_images else plain


def _differences(settings: Settings, in_file: Settings) -> Iterator[str]:
    for key in sorted(settings.keys() | in_file.keys()):
        if key not in settings:
            yield f"~{key}"
        elif key not in in_file or settings[key] != in_file[key]:
            value = without_paths(settings[key])
            yield f"{key}={value if isinstance(value, str) else json.dumps(value)}"
