"""One latent space and its scores: a cell of Tables 2 and 3.

A method is a class with `n_components` and `fit_transform(X)`. It is given `random_state` if it takes one,
and scored on the test rows too if it has `transform`. If it has `prepare(X, neighbours)`, that runs once
for all k, outside `fit_seconds`, and the result is passed on as `fit_transform(X, prepared)`.

Details, all whole numbers: rows (the training rows, which are embedded), test_rows, columns,
numeric_columns, categorical_columns, features (encoded), classes; and for a VAE, active_units.
"""

import inspect
import json
import time
from typing import Any

import numpy as np
from hydra.utils import get_object

from ilsbench.datasets.loading import Split
from ilsbench.metrics.folds import assign_folds
from ilsbench.metrics.knn_accuracy import knn_accuracy
from ilsbench.metrics.neighbours import Graph, neighbour_graph
from ilsbench.metrics.nn_accuracy import nn_accuracy
from ilsbench.metrics.outlier_change import N_NEIGHBOURS, outlier_change
from ilsbench.metrics.svm_accuracy import svm_accuracy
from ilsbench.metrics.triplet_accuracy import sample_triplets, triplet_accuracy, triplet_order
from ilsbench.scripts.experiments.result import Result
from ilsbench.scripts.experiments.sharing import build, check_dimension, fit_encoder, keep_last

_warmed: set[str] = set()


class InputSpace:
    """The encoded rows, and all that no method and no k changes."""

    def __init__(self, split: Split, seed: int) -> None:
        self.encoder = fit_encoder(split)
        self.train, self.test = self.encoder.transform(split.train), self.encoder.transform(split.test)
        self.labels = np.unique(split.y_train, return_inverse=True)[1]
        self.folds = assign_folds(self.labels, seed)
        self.triplets = sample_triplets(len(self.train), seed)
        self.order = triplet_order(self.train, self.triplets)
        self.test_triplets = sample_triplets(len(self.test), seed)
        self.test_order = triplet_order(self.test, self.test_triplets)
        self.graph = neighbour_graph(self.train, N_NEIGHBOURS)
        self._prepared: dict[str, Any] = {}

    def neighbours(self, count: int) -> Graph:
        return self.graph.first(count) if count <= N_NEIGHBOURS else neighbour_graph(self.train, count)

    def prepared(self, method: Any, settings: dict[str, Any]) -> tuple[Any, ...]:
        """What `method.fit_transform` takes after the rows."""
        if not hasattr(method, "prepare"):
            return ()
        key = json.dumps(settings, sort_keys=True)
        if key not in self._prepared:
            self._prepared[key] = method.prepare(self.train, self.neighbours)
        return (self._prepared[key],)


_input_space = keep_last(InputSpace)


def make_method(settings: dict[str, Any], k: int, seed: int) -> Any:
    takes_seed = "random_state" in inspect.signature(get_object(settings["_target_"])).parameters
    return build(settings, n_components=k, **({"random_state": seed} if takes_seed else {}))


def warm_up(settings: dict[str, Any]) -> None:
    """Import and compile, so that neither counts as a cell's time."""
    target = settings["_target_"]
    if target in _warmed:
        return
    rows = np.random.default_rng(0).random((100, 4))
    neighbour_graph(rows, N_NEIGHBOURS)
    method = get_object(target)
    # A user's class is only imported: nothing says that it can fit these rows.
    if target.startswith(("ils.", "ilsbench.baselines.")):
        method(n_components=2).fit_transform(rows)
    _warmed.add(target)


def embed(space: InputSpace, settings: dict[str, Any], k: int, seed: int) -> tuple[Any, np.ndarray, float]:
    """The fitted method, its embedding of the training rows, and the seconds that the fit took."""
    method = make_method(settings, k, seed)
    prepared = space.prepared(method, settings)
    rows = space.train.copy()  # a method may write to its input, and the next cell needs it too
    start = time.perf_counter()
    latent = np.asarray(method.fit_transform(rows, *prepared), dtype=float)
    fit_seconds = time.perf_counter() - start
    if latent.shape != (len(rows), k):
        raise ValueError(f"{settings['_target_']} gave an array of {latent.shape}, not {(len(rows), k)}.")
    if not np.isfinite(latent).all():
        raise ValueError(f"{settings['_target_']} gave an embedding with NaN or infinite values.")
    return method, latent, fit_seconds


def run(split: Split, settings: dict[str, Any], k: int | None, seed: int) -> Result:
    space = _input_space(split, seed)
    k = check_dimension(k, space.encoder, len(space.train))
    method, latent, fit_seconds = embed(space, settings, k, seed)

    graph = neighbour_graph(latent, N_NEIGHBOURS)
    scores = {
        "triplet_accuracy": triplet_accuracy(space.order, latent, space.triplets),
        "outlier_change": outlier_change(space.graph, graph),
        "knn_accuracy": knn_accuracy(latent, space.labels, space.folds, graph),
        "svm_accuracy": svm_accuracy(latent, space.labels, space.folds, seed),
        "nn_accuracy": nn_accuracy(latent, space.labels, space.folds, seed),
        "fit_seconds": fit_seconds,
    }
    if hasattr(method, "transform"):
        held_out = method.transform(space.test.copy())
        scores["heldout_triplet_accuracy"] = triplet_accuracy(space.test_order, held_out, space.test_triplets)

    categorical = space.encoder.gather("has_levels")
    details = {
        "rows": len(space.train),
        "test_rows": len(space.test),
        "columns": len(categorical),
        "numeric_columns": int((~categorical).sum()),
        "categorical_columns": int(categorical.sum()),
        "features": space.encoder.n_features_,
        "classes": len(np.union1d(split.y_train, split.y_test)),
    }
    if hasattr(method, "active_units_"):
        details["active_units"] = method.active_units_
    return Result(scores, details)
