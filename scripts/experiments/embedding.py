"""One latent space and its scores: a cell of Tables 2 and 3.

A method is a class with `n_components` and `fit_transform(X)`. It is given `random_state` if it takes one,
and scored on the test rows too if it has `transform`. If it has `prepare(X, neighbours)`, that runs once
for all k, outside `fit_seconds`, and the result is passed on as `fit_transform(X, prepared)`. A supervised
method gets `fit_transform(X, y)`.

Details, all whole numbers: rows (the training rows, which are embedded), test_rows, columns,
numeric_columns, categorical_columns, features (encoded), classes; for a VAE, active_units; and supervised
(true) for a method that got the labels.
"""

import json
import time
from collections.abc import Iterator
from itertools import product
from typing import Any

lazy import numpy as np
lazy from hydra.utils import get_object

from ilsbench.metrics.declared import HELD_OUT
from ilsbench.scripts.experiments.checking import check_entries, check_list, check_whole
from ilsbench.scripts.experiments.result import Result
from ilsbench.scripts.experiments.scoring import chosen_metrics, scores_of
from ilsbench.scripts.experiments.sharing import (
    check_classes,
    check_dimension,
    fit_encoder,
    keep_last,
    make_method,
    wants_labels,
)
from ilsbench.scripts.experiments.task import Planned, Planning, Settings, Stage, Task
lazy from ilsbench.datasets.loading import Split, check_names
lazy from ilsbench.metrics.embedding import Embedding, Points, Rows

# Where a cell's settings hold its metrics. Without this key they are `FORMAT_1_METRICS`.
METRICS_KEY = "_metrics_"
_TRIPLETS = {"_target_": "ilsbench.metrics.triplet_accuracy.score", "per_row": 5, "at_least": 50_000}
_NETWORK = {"hidden": 100, "batch_size": 200, "penalty": 1e-4, "learning_rate": 0.02}
_SCHEDULE = {"epochs": 25, "min_steps": 100, "max_steps": 7000}
_FOLDS = {"folds": 5, "holds_out": True}
# What every record of format 1 was scored with. A cell with just these keeps its key and its record.
FORMAT_1_METRICS: dict[str, Settings] = {
    "triplet_accuracy": _TRIPLETS,
    "heldout_triplet_accuracy": _TRIPLETS,
    "outlier_change": {
        "_target_": "ilsbench.metrics.outlier_change.score",
        "neighbours": 20,
        "threshold": 1.5,
    },
    "knn_accuracy": {"_target_": "ilsbench.metrics.knn_accuracy.score", "neighbours": 5, **_FOLDS},
    "svm_accuracy": {"_target_": "ilsbench.metrics.svm_accuracy.score", "landmarks": 100, "C": 1.0, **_FOLDS},
    "nn_accuracy": {"_target_": "ilsbench.metrics.nn_accuracy.score", **_NETWORK, **_SCHEDULE, **_FOLDS},
    "fit_seconds": {"_target_": "ilsbench.metrics.fit_seconds.score", "holds_out": True},
}


def plan(job: Planning) -> Iterator[Planned]:
    metrics, methods, seeds = _metrics(job), job.setting("methods"), job.setting("seeds")
    runs: list[tuple[Stage, str, Settings, list[int]]] = [(Stage.GRID, each, {}, seeds) for each in methods]
    if 0 < job.rows < job.setting("small", "below_rows"):
        for method in methods:
            runs.append((Stage.ADDITIONS, method, {}, job.setting("small", "extra_seeds")))
            for variant in job.setting("small", "variants", method) or []:
                other, changes = (variant, {}) if isinstance(variant, str) else (method, variant)
                runs.append((Stage.ADDITIONS, other, changes, seeds))
    for stage, name, changes, its_seeds in runs:
        method = job.choice(["method"], name, changes)
        settings = method.settings | ({} if metrics == FORMAT_1_METRICS else {METRICS_KEY: metrics})
        dimensions = job.setting("k") if settings.get("reduces", True) else [None]
        for seed, k in product(its_seeds, dimensions):
            yield Planned(
                stage=stage, method=name, settings=settings, seed=seed, k=k, differences=method.differences
            )


def _metrics(job: Planning) -> dict[str, Settings]:
    chosen = chosen_metrics(job, job.setting("metrics"))
    for name, settings in chosen.items():
        if name.startswith(HELD_OUT) and settings.get("holds_out"):
            raise ValueError(
                f"metrics: {name.removeprefix(HELD_OUT)} has no held-out form. Leave out {HELD_OUT}."
            )
    return chosen


def check(settings: Settings) -> None:
    small = settings["small"]
    check_entries("methods", settings["methods"], settings, "method")
    check_entries(
        "metrics", [str(name).removeprefix(HELD_OUT) for name in settings["metrics"]], settings, "metric"
    )
    check_whole("k", settings["k"])
    check_whole("small.extra_seeds", small["extra_seeds"], least=0)
    check_whole("small.below_rows", [small["below_rows"]], least=0)
    check_names("small.variants", "method", small["variants"], [*settings["method"], *settings["methods"]])
    for name, variants in small["variants"].items():
        check_list(f"small.variants.{name}", variants or [])
        named = [variant for variant in variants or [] if isinstance(variant, str)]
        check_entries(f"small.variants.{name}", named, settings, "method")
        for variant in variants or []:
            if not isinstance(variant, str | dict):
                raise ValueError(
                    f"small.variants.{name} takes names of methods, or settings, not {variant!r}."
                )
    if not settings["metrics"]:
        raise ValueError("metrics takes at least one name.")
    for name, metric in settings["metric"].items():
        if name.startswith(HELD_OUT):
            raise ValueError(
                f"metric.{name}: {HELD_OUT}NAME means NAME on the test rows. Give it another name."
            )
        check_names(
            f"metric.{name}.interval", "interval", [metric.get("interval", "plain")], ["plain", "corrected"]
        )
        check_whole(f"metric.{name}.digits", [metric.get("digits", 0)], least=0)
    flags = {"metric": ("higher_is_better", "significant", "holds_out"), "method": ("supervised", "reduces")}
    for group, keys in flags.items():
        for (name, entry), key in product(settings[group].items(), keys):
            if not isinstance(entry.get(key, True), bool):
                raise ValueError(f"{group}.{name}.{key} is true or false, not {entry[key]!r}.")


# Its settings are `methods`, `k`, `metrics` and `small`, and its metrics are the files of conf/metric.
TASK = Task(title="The spaces", plan=plan, needs="a method, a k and a seed", check=check, order=1)


class InputSpace:
    """A split's encoded rows, and what its methods prepare from them."""

    def __init__(self, split: Split, seed: int) -> None:
        self.encoder = fit_encoder(split)
        # A class that only the test rows have comes last.
        classes = [*np.unique(split.y_train), *np.setdiff1d(split.y_test, split.y_train)]
        positions = {name: at for at, name in enumerate(classes)}
        self.n_classes = len(classes)
        self.train, self.test = (
            Rows(self.encoder.transform(frame), np.array([positions[name] for name in labels]), seed)
            for frame, labels in ((split.train, split.y_train), (split.test, split.y_test))
        )

    def prepared(self, method: Any, settings: Settings) -> tuple[Any, ...]:
        """What `method.fit_transform` takes after the rows."""
        if not hasattr(method, "prepare"):
            return ()
        key = "prepared", json.dumps(settings, sort_keys=True)
        return (self.train.keep(key, lambda: method.prepare(self.train.coordinates, self.train.neighbours)),)


_input_space = keep_last(InputSpace)
_warmed: set[str] = set()


def split_settings(settings: Settings) -> tuple[Settings, dict[str, Settings]]:
    """A cell's settings, as those of its method and those of its metrics."""
    method = {key: value for key, value in settings.items() if key != METRICS_KEY}
    return method, settings.get(METRICS_KEY, FORMAT_1_METRICS)


def warm_up(settings: Settings) -> None:
    """Import and compile, so that neither counts as a cell's time."""
    for metric in split_settings(settings)[1].values():
        get_object(metric["_target_"])
    target = settings["_target_"]
    if target in _warmed:
        return
    rows = np.random.default_rng(0).random((100, 4))
    Points(rows).neighbours(1)
    method = get_object(target)
    # A user's class is only imported: nothing says that it can fit these rows.
    if target.startswith(("ils.", "ilsbench.baselines.")) and settings.get("reduces", True):
        method(n_components=2).fit_transform(rows)
    _warmed.add(target)


def embed(space: InputSpace, settings: Settings, k: int | None, seed: int) -> tuple[Any, Embedding]:
    """The fitted method, and its embedding of the training rows."""
    method, train, target = make_method(settings, k, seed), space.train, settings["_target_"]
    supervised = wants_labels(method, settings)
    if supervised and not hasattr(method, "transform"):
        raise ValueError(
            f"{target} needs `transform`: with labels, it is scored only on rows that it did not see."
        )
    check_classes(method, k, train.labels)

    def checked(latent: Any, rows: Rows) -> np.ndarray:
        latent = np.asarray(latent, dtype=float)
        shape = len(rows.labels), k or latent.shape[-1]
        if latent.shape != shape:
            raise ValueError(f"{target} gave an array of {latent.shape}, not {shape}.")
        if not np.isfinite(latent).all():
            raise ValueError(f"{target} gave an embedding with NaN or infinite values.")
        return latent

    # Each call gets a copy: a method may write to its input, and the next cell needs it too.
    def embed_test() -> Embedding:
        return Embedding(
            space.test, Points(checked(method.transform(space.test.coordinates.copy()), space.test))
        )

    def refit(seen: np.ndarray) -> np.ndarray:
        again = make_method(settings, k, seed)
        again.fit_transform(train.coordinates[seen], train.labels[seen])
        return checked(again.transform(train.coordinates.copy()), train)

    arguments = (
        train.coordinates.copy(),
        *([train.labels.copy()] if supervised else space.prepared(method, settings)),
    )
    start = time.perf_counter()
    latent = method.fit_transform(*arguments)
    seconds = time.perf_counter() - start
    latent = checked(latent, train)
    return method, Embedding(
        train,
        # The raw features have the rows' own neighbours, which are dear to find again.
        train if np.array_equal(latent, train.coordinates) else Points(latent),
        seconds,
        embed_test if hasattr(method, "transform") else None,
        refit if supervised else None,
    )


def run(split: Split, settings: Settings, k: int | None, seed: int) -> Result:
    settings, metrics = split_settings(settings)
    space = _input_space(split, seed)
    if settings.get("reduces", True):
        check_dimension(k, space.encoder, len(split.train))
    method, embedding = embed(space, settings, k, seed)

    categorical = space.encoder.gather("has_levels")
    details = {
        "rows": len(split.train),
        "test_rows": len(split.test),
        "columns": len(categorical),
        "numeric_columns": int((~categorical).sum()),
        "categorical_columns": int(categorical.sum()),
        "features": space.encoder.n_features_,
        "classes": space.n_classes,
    }
    if hasattr(method, "active_units_"):
        details["active_units"] = method.active_units_
    if embedding.refit:
        details["supervised"] = True
    return Result(scores_of(embedding, metrics), details)
