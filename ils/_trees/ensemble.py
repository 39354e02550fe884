"""A tree ensemble in one form, whichever library fitted it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from scipy import sparse
from scipy.special import expit, logit, softmax


class Unreadable(Exception):
    """The model is more than trees behind steps that act column by column."""


@dataclass(frozen=True)
class Tree:
    """Arrays with an entry a node. The root comes first, and a leaf's `left` is not above zero.

    A value goes left if it is at most the threshold or, at a node in `categories`, among those listed.
    """

    feature: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    left: np.ndarray
    right: np.ndarray
    values: np.ndarray  # (nodes, width): what a leaf adds to the totals from `output` on
    output: int = 0
    categories: dict[int, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class Link:
    """From the leaves' totals to probabilities, or to a regressor's values."""

    kind: Literal["identity", "exp", "logistic", "softmax"]
    divisor: float = 1.0
    is_single: bool = False  # the library adds the leaves up in float32
    tie_is_second: bool = False  # a lone total of zero means the second class

    def apply(self, totals: np.ndarray) -> np.ndarray:
        scores = totals / self.divisor
        match self.kind:
            case "exp":
                return np.exp(scores)
            case "logistic":
                return expit(scores)
            case "softmax":
                return softmax(scores, axis=1)
        return scores

    def score_of(self, value: np.ndarray) -> np.ndarray:
        """The lone total, over the divisor, at which the link gives `value`."""
        with np.errstate(divide="ignore"):
            if self.kind == "exp":
                return np.log(np.maximum(value, 0))
            return logit(np.clip(value, 0, 1)) if self.kind == "logistic" else value


@dataclass(frozen=True)
class Ensemble:
    trees: list[Tree]
    base: np.ndarray  # the totals before the first tree
    link: Link


@dataclass(frozen=True)
class Learner(ABC):
    """The last step of a pipeline, as one library holds it."""

    model: Any

    @abstractmethod
    def ensemble(self) -> Ensemble: ...

    @abstractmethod
    def features(self, inputs: Any, used: np.ndarray) -> np.ndarray:
        """The numbers that the trees compare with their thresholds, for the features in `used`."""

    @abstractmethod
    def fingerprint(self) -> Hashable:
        """It changes whenever the model's predictions may."""


def as_floats(inputs: Any, used: np.ndarray) -> np.ndarray:
    if sparse.issparse(inputs):
        return inputs.tocsr()[:, used].toarray().astype(float, copy=False)
    if hasattr(inputs, "iloc"):
        return inputs.iloc[:, used].to_numpy(dtype=float, na_value=np.nan)
    return np.asarray(inputs)[:, used].astype(float, copy=False)


def before_rounding(threshold: np.ndarray, inclusive: bool = True) -> np.ndarray:
    """The greatest float64 that, once rounded to float32, is at most `threshold`, or else below it."""
    with np.errstate(over="ignore", invalid="ignore"):
        single = threshold.astype(np.float32)
        is_past = single > threshold if inclusive else single >= threshold
        single = np.where(is_past, np.nextafter(single, np.float32(-np.inf)), single)
        middle = single.astype(float) / 2 + np.nextafter(single, np.float32(np.inf)).astype(float) / 2
        return np.where(middle.astype(np.float32) == single, middle, np.nextafter(middle, -np.inf))
