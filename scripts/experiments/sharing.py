"""What the tasks have in common: the encoding of a split, and work kept from one cell for the next."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import joblib
import numpy as np
import pandas as pd
from hydra.utils import instantiate

from ils._tabular.encoding import TableEncoder
from ilsbench.datasets.loading import Split
from ilsbench.scripts.experiments.result import Skipped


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


def build(settings: dict[str, Any], **arguments: Any) -> Any:
    """The object that `settings` name under `_target_`. `max_rows` is the task's setting, not its own."""
    own = {name: value for name, value in settings.items() if name != "max_rows"}
    return instantiate(own, _partial_=True, _convert_="all")(**arguments)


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
