"""What the model must say of a counterfactual."""

from abc import ABC, abstractmethod
from collections.abc import Set
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ils._models import NO_CLASS, Model


@dataclass(frozen=True)
class Target(ABC):
    """`wanted` has a line for each explained row, true for the classes, or bands of values, that would do.

    The methods take a model, candidates in the form that it reads, and the row that each is an edit of.
    """

    wanted: np.ndarray
    threshold: float | None

    @abstractmethod
    def predict(self, model: Model, inputs: Any, row: np.ndarray) -> np.ndarray:
        """The prediction that `accepts` judges."""

    @abstractmethod
    def accepts(self, predicted: np.ndarray, row: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def margins(self, model: Model, inputs: Any, row: np.ndarray) -> np.ndarray:
        """A score that rises as a candidate nears a hit."""

    def hits(self, model: Model, inputs: Any, row: np.ndarray) -> np.ndarray:
        return self.accepts(self.predict(model, inputs, row), row)


@dataclass(frozen=True)
class ClassTarget(Target):
    def predict(self, model: Model, inputs: Any, row: np.ndarray) -> np.ndarray:
        if self.threshold is None:
            return model.try_predict(inputs)
        probabilities = np.where(self.wanted[row], model.predict_proba(inputs), -1)
        return np.where(probabilities.max(axis=1) >= self.threshold, probabilities.argmax(axis=1), NO_CLASS)

    def accepts(self, predicted: np.ndarray, row: np.ndarray) -> np.ndarray:
        return self.wanted[row, predicted] & (predicted != NO_CLASS)

    def margins(self, model: Model, inputs: Any, row: np.ndarray) -> np.ndarray:
        wanted, evidence = self.wanted[row], model.evidence(inputs)
        evidence = np.where(np.isnan(evidence), np.where(wanted, -1e4, 0.0), evidence)
        best, rivals = np.where(wanted, evidence, -1e4).max(axis=1), np.where(wanted, -1e4, evidence)
        return best - (rivals.max(axis=1) if self.threshold is None else np.logaddexp.reduce(rivals, axis=1))


@dataclass(frozen=True)
class RangeTarget(Target):
    """A regressor's prediction from `low` to `high`. `predicted` is each row's own."""

    low: np.ndarray
    high: np.ndarray
    predicted: np.ndarray
    unit: float

    def predict(self, model: Model, inputs: Any, row: np.ndarray) -> np.ndarray:
        return model.try_predict(inputs)

    def accepts(self, predicted: np.ndarray, row: np.ndarray) -> np.ndarray:
        return (predicted >= self.low[row]) & (predicted <= self.high[row])

    def margins(self, model: Model, inputs: Any, row: np.ndarray) -> np.ndarray:
        predicted = model.try_predict(inputs)
        inside = np.minimum(predicted - self.low[row], self.high[row] - predicted) / self.unit
        return np.nan_to_num(inside, nan=-1e4).clip(-1e4, 1e4)

    def near_side(self) -> RangeTarget:
        """The range without the end that lies further from each row."""
        is_below = self.predicted < self.low
        return replace(
            self, low=np.where(is_below, self.low, -np.inf), high=np.where(is_below, np.inf, self.high)
        )


def read_classes(target: Any, threshold: Any, classes: np.ndarray, predicted: np.ndarray) -> Target:
    if threshold is not None:
        if not (isinstance(threshold, Real) and 0 < float(threshold) <= 1):
            raise ValueError(f"threshold must be a probability above 0 and at most 1, not {threshold!r}.")
        threshold = float(threshold)
    if target is None:
        return ClassTarget(np.arange(len(classes)) != predicted[:, None], threshold)
    if isinstance(target, dict):
        raise ValueError(
            f"target must be a class, a set of them, or a list with one for each row: {target!r}."
        )
    target = target.item() if isinstance(target, np.ndarray) and not target.ndim else target
    is_shared = isinstance(target, Set) or not pd.api.types.is_list_like(target)
    targets = [target] if is_shared else list(target)
    if not is_shared and len(targets) != len(predicted):
        raise ValueError(
            f"target lists {len(targets)} classes for {len(predicted)} rows. Give one, one a row, or a set."
        )
    places = {label: at for at, label in enumerate(classes.tolist())}
    wanted = np.zeros((len(targets), len(classes)), dtype=bool)
    for line, labels in zip(wanted, targets, strict=True):
        for label in labels or [labels] if isinstance(labels, Set) else [labels]:
            if not pd.api.types.is_hashable(label) or label not in places:
                listed = ", ".join(map(repr, list(places)[:30]))
                raise ValueError(f"target: there is no class {label!r}. The classes are: {listed}.")
            line[places[label]] = True
    return ClassTarget(np.broadcast_to(wanted, (len(predicted), len(classes))), threshold)


def read_range(target: Any, threshold: Any, edges: np.ndarray, predicted: np.ndarray) -> Target:
    """`edges` cut the predictions for the training rows into bands."""
    if threshold is not None:
        raise ValueError("The model is a regressor, so it has no probability for a threshold to apply to.")
    ranges = [target] if _is_range(target) or not pd.api.types.is_list_like(target) else list(target)
    if not all(map(_is_range, ranges)) or not (_is_range(target) or len(ranges) == len(predicted)):
        raise ValueError(
            "The model is a regressor, so target must be a range (low, high), with None for no limit, "
            f"or a list with one for each row: got {target!r}."
        )
    ends = np.array([tuple(pair) for pair in ranges], dtype=float).reshape(-1, 2)
    low, high = np.broadcast_to(np.where(np.isnan(ends), [-np.inf, np.inf], ends), (len(predicted), 2)).T
    if (low > high).any():
        raise ValueError(f"target is upside down: {low[(low > high).argmax()]:g} is above its other end.")
    bands = np.arange(len(edges) + 1)
    wanted = (bands >= edges.searchsorted(low[:, None])) & (bands <= edges.searchsorted(high[:, None]))
    return RangeTarget(wanted, None, low, high, predicted, float(np.ptp(edges)) or 1.0)


def _is_range(pair: Any) -> bool:
    if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
        return False
    return all(end is None or isinstance(end, Real) for end in pair) and not all(end is None for end in pair)
