"""Checks `sample_weight` and `class_weight`."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from ils._tabular.encoding import unknown_name


def read_sample_weights(given: Any, rows: int) -> np.ndarray | None:
    if given is None:
        return None
    try:
        weights = np.full(rows, float(given)) if isinstance(given, Real) else np.asarray(given, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}") from None
    if weights.shape != (rows,):
        raise ValueError(
            f"sample_weight must have a number for each of {rows} rows, not shape {weights.shape}."
        )
    if not (fine := np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(
            f"sample_weight must be 0 or more, but is {weights[fine.argmin()]} at position {fine.argmin()}."
        )
    if not weights.any():
        raise ValueError("sample_weight is zero in every row.")
    return weights


def read_class_weights(
    given: Any, classes: np.ndarray, labels: np.ndarray, sample_weights: np.ndarray | None
) -> np.ndarray:
    """A weight for each class. One that a dict leaves out gets 1."""
    weights = np.ones(len(classes))
    if isinstance(given, str) and given == "balanced":
        sizes = np.bincount(labels, sample_weights)
        return sizes.mean() / sizes
    if not isinstance(given, Mapping | None):
        raise ValueError(f'class_weight must be "balanced" or a dict from classes to weights, not {given!r}.')
    places = {label: at for at, label in enumerate(classes.tolist())}
    given = given or {}
    for label, weight in given.items():
        if not (isinstance(weight, Real) and 0 <= float(weight) < np.inf):
            raise ValueError(f"class_weight[{label!r}] must be a number, zero or more, not {weight!r}.")
        if label in places:
            weights[places[label]] = weight
        elif not places.keys() <= given.keys():  # else it is a class that one fold of a table lacks
            raise unknown_name("class_weight", label, places, "class")
    if not weights.any():
        raise ValueError("class_weight is zero for every class.")
    return weights
