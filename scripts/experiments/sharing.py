"""What the tasks have in common: the encoding of a split, and work kept from one cell for the next."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import joblib
from hydra.utils import instantiate

from ils.encoding import TableEncoder
from ilsbench.datasets.loading import Split
from ilsbench.scripts.experiments.result import Skipped

T = TypeVar("T")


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


def keep_last(make: Callable[..., T]) -> Callable[..., T]:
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
