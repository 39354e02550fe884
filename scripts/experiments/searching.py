"""What the tasks that explain rows share: their plan, their classifier, and one way to run any search."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

lazy import numpy as np
lazy import pandas as pd

from ilsbench.scripts.experiments import tasks
from ilsbench.scripts.experiments.checking import check_entries, check_mapping, check_whole
from ilsbench.scripts.experiments.result import Skipped
from ilsbench.scripts.experiments.sharing import (
    bound,
    check_classes,
    check_dimension,
    fit_encoder,
    make_method,
    scaling_of,
    wants_labels,
)
from ilsbench.scripts.experiments.task import Planned, Planning, Settings, Stage
lazy from ils import ILSClassifier
lazy from ilsbench.baselines.latent_model import LatentModel
lazy from ilsbench.baselines.linear_space import LinearSpace
lazy from ilsbench.baselines.search import NeedsSpace, Search, Setup
lazy from ilsbench.datasets.loading import Split, check_names

# Enough that a mean of the stored rows is the cell's score, and half the size of every digit.
_ROW_DIGITS = 9


def plan_searches(job: Planning, task: str, shared: Sequence[str]) -> Iterator[Planned]:
    """Each search in each space, on a dataset that the task lists. Each gets the `shared` settings."""
    entry = dict(job.setting(task, "datasets", job.dataset) or {})
    if not entry:
        return
    k, view = entry.pop("k"), entry.pop("view", None)
    entry |= {key: job.setting(task, key) for key in shared}
    for space_name, name in product(job.setting(task, "spaces"), job.setting("searches")):
        space, search = job.choice(["method"], space_name), job.choice(["search", "peer"], name)
        if not space.settings.get("reduces", True):
            raise ValueError(f"{task}.spaces: {space_name} has no k, which the classifier's space needs.")
        for seed in job.setting("seeds"):
            yield Planned(
                stage=Stage.EXPLANATIONS,
                method=name,
                settings={"search": search.settings, "space": space.settings, **entry},
                seed=seed,
                k=k,
                differences=[*search.differences, *(f"space.{text}" for text in space.differences)],
                space=space_name,
                view=view,
            )


def check_own_metrics(settings: Settings, task: str) -> None:
    """Those that a task adds to its own are the user's: the ones that we ship score a space."""
    names = settings[task]["metrics"]
    check_entries(f"{task}.metrics", names, settings, "metric")
    for name in names:
        is_of_a_space = str(settings["metric"].get(name, {}).get("_target_")).startswith("ilsbench.metrics.")
        if is_of_a_space or name in settings["metrics"]:
            raise ValueError(
                f"{task}.metrics: {name} scores a space. This task needs a score(before, after)."
            )
        if name in (*tasks()[task].metrics, "rows", "timed_rows"):
            raise ValueError(f"{task}.metrics: the task has its own {name}. Give yours another name.")


def check_searches(settings: Settings, task: str, optional: Sequence[str]) -> None:
    section = settings[task]
    check_entries("searches", settings["searches"], settings, "search", "peer")
    check_entries(f"{task}.spaces", section["spaces"], settings, "method")
    if not section["spaces"]:
        raise ValueError(f"{task}.spaces takes at least one name.")
    check_whole(f"{task}.clusters", [section["clusters"]])
    check_names(f"{task}.datasets", "dataset", section["datasets"], settings["dataset"])
    for name, entry in section["datasets"].items():
        where = f"{task}.datasets.{name}"
        check_mapping(where, entry)
        check_names(where, "setting", entry, ["k", "neighbours", *optional])
        for key in ("k", "neighbours"):
            check_whole(f"{where}.{key}", [entry.get(key)])


class Subject:
    """The classifier of Table 5 and Fig. 4, in a linear space. Its classes are positions in `classes`."""

    def __init__(self, split: Split, settings: Settings, k: int | None, classifier: Any, seed: int) -> None:
        k = check_dimension(k, fit_encoder(split), len(split.train))
        self.classes, labels = np.unique(split.y_train, return_inverse=True)
        method = make_method(settings["space"], k, seed)
        check_classes(method, k, labels)
        self.model = ILSClassifier(
            n_components=k,
            classifier=classifier,
            space=LinearSpace(method, wants_labels(method, settings["space"])),
            label_weight=0.0,
            clusters=settings["clusters"],
            scaling=scaling_of(split),
            random_state=seed,
        ).fit(split.train, labels)
        self.encoder, fitted = self.model.encoder_, self.model.space_
        latent = self.model.transform(split.train)
        means = np.array([latent[labels == at].mean(axis=0) for at in range(len(self.classes))])
        self.latent_model = LatentModel(
            fitted.components_, fitted.mean_, self.model.classifier_.predict, means, self.encoder.transform
        )
        self.setup = Setup(self.model, split.train, labels, [], seed, self.latent_model)

    def encoded(self, answers: pd.DataFrame | np.ndarray) -> np.ndarray:
        return answers if isinstance(answers, np.ndarray) else self.encoder.transform(answers)


@dataclass(frozen=True)
class Attempt:
    """A search after its set-up, its answers, and the seconds that both took."""

    search: Search
    answers: Any
    seconds: float


def attempt(settings: Settings, setup: Setup, rows: pd.DataFrame, targets: np.ndarray) -> Attempt:
    search: Search = bound("search", settings)()
    # Copies, since a search may write to its input, and the scores need it too.
    asked = rows.copy(), targets.copy()
    start = time.perf_counter()
    try:
        search.fit(setup)
        answers = search.explain(*asked)
    except NeedsSpace as reason:
        raise Skipped(str(reason)) from None
    seconds = time.perf_counter() - start

    if isinstance(answers, np.ndarray) and setup.latent:
        fits = answers.shape == (len(rows), len(setup.latent.mean))
    else:
        fits = isinstance(answers, pd.DataFrame) and len(answers) == len(rows) and {*answers} == {*rows}
        answers = answers[rows.columns] if fits else answers
    if not fits:
        given = f"{type(answers).__name__} {getattr(answers, 'shape', '')}".strip()
        raise ValueError(
            f"{settings['_target_']}.explain gave a {given}. It must give a frame like the rows, of "
            f"{rows.shape}."
        )
    return Attempt(search, answers, seconds)


def row_scores(
    found: np.ndarray, of_answers: dict[str, np.ndarray]
) -> tuple[dict[str, float], dict[str, list[float | None]]]:
    """The means and each row's scores, from those of the rows that were `found`. The others have none."""
    columns = {"success": found.astype(float)}
    for name, values in of_answers.items():
        columns[name] = np.full(len(found), np.nan)
        columns[name][found] = values
    columns = {name: values for name, values in columns.items() if not np.isnan(values).all()}
    rows = {
        name: [None if np.isnan(value) else float(f"{value:.{_ROW_DIGITS}g}") for value in values]
        for name, values in columns.items()
    }
    return {"rows": float(len(found))} | {name: float(np.nanmean(own)) for name, own in columns.items()}, rows
