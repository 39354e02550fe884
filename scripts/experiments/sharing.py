"""What the tasks have in common: the encoding of a split, and work kept from one cell for the next."""

from collections.abc import Callable
from functools import wraps
from typing import Any
lazy import inspect

lazy import joblib
lazy import numpy as np
lazy import pandas as pd
lazy from hydra.utils import get_object, instantiate
lazy from sklearn.base import BaseEstimator
lazy from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
lazy from sklearn.utils import get_tags

from ilsbench.metrics.declared import REPORT_KEYS
from ilsbench.scripts.experiments.result import Skipped
lazy from ils._tabular.encoding import TableEncoder
lazy from ilsbench.datasets.loading import Split

# The keys of each group's YAML files that the harness reads. They are never passed to the class.
OWN_KEYS = {
    "method": ("supervised", "reduces"),
    "search": ("max_rows",),
    "peer": ("max_rows",),
    "metric": ("holds_out", *REPORT_KEYS),
}


def scaling_of(split: Split) -> str:
    return "range" if split.image_shape is None else "shared"


def fit_encoder(split: Split) -> TableEncoder:
    return TableEncoder(scaling=scaling_of(split)).fit(split.train)


def check_dimension(k: int | None, encoder: TableEncoder, n_rows: int) -> int:
    if k is None:
        raise ValueError("This task needs a latent dimension k.")
    if k > encoder.n_features_:
        raise Skipped(f"k = {k} is above the {encoder.n_features_} features")
    if k >= n_rows:
        raise Skipped(f"k = {k} needs more than the {n_rows} training rows")
    return k


def check_classes(method: Any, k: int | None, labels: np.ndarray) -> None:
    """The labels are 0, 1, …"""
    if isinstance(method, LinearDiscriminantAnalysis) and (k or 0) > labels.max():
        raise Skipped(f"LDA has fewer dimensions than the {labels.max() + 1} classes")


def bound(group: str, settings: dict[str, Any]) -> Callable[..., Any]:
    """The class or function that `settings` name under `_target_`, with the others as its arguments."""
    arguments = {name: value for name, value in settings.items() if name not in OWN_KEYS[group]}
    return instantiate(arguments, _partial_=True, _convert_="all")


def make_method(settings: dict[str, Any], k: int | None, seed: int) -> Any:
    """An embedding method, not yet fitted. It has no k if it does not reduce."""
    arguments = {} if k is None else {"n_components": k}
    if "random_state" in inspect.signature(get_object(settings["_target_"])).parameters:
        arguments["random_state"] = seed
    return bound("method", settings)(**arguments)


def wants_labels(method: Any, settings: dict[str, Any]) -> bool:
    """`supervised` decides. Without it, a `label_weight` asks for them, and so do scikit-learn's own tags."""
    is_required = isinstance(method, BaseEstimator) and get_tags(method).target_tags.required
    return bool(settings.get("supervised", settings.get("label_weight") or is_required))


def keep_last[T](make: Callable[..., T]) -> Callable[..., T]:
    """Remember `make(split, ...)` until it is called with other data or arguments."""
    kept: dict[str, T] = {}

    @wraps(make)
    def remembered(split: Split, *arguments: Any) -> T:
        key = joblib.hash((split, arguments))
        if key not in kept:
            kept.clear()
            kept[key] = make(split, *arguments)
        return kept[key]

    return remembered


def first_rows(rows: pd.DataFrame, *limits: int | None) -> pd.DataFrame:
    return rows.iloc[: min([len(rows), *(limit for limit in limits if limit is not None)])]


def runner_up(predicted: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each row's likeliest class but the predicted one: with two classes, the other."""
    is_own = np.arange(probabilities.shape[1]) == predicted[:, None]
    return np.where(is_own, -1, probabilities).argmax(axis=1)


def toy_split() -> Split:
    """A small table on which to compile a timed search."""
    numbers = np.random.default_rng(0).random((120, 3))
    rows = pd.DataFrame(numbers, columns=["a", "b", "c"])
    rows["d"] = pd.Categorical(np.resize(["x", "y", "z"], len(rows)))
    labels = np.where(numbers[:, 0] > 0.5, "high", "low")
    return Split("toy", rows.iloc[2:], rows.iloc[:2], labels[2:], labels[:2])
