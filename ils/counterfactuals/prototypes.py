"""Training rows whose cells the search may copy, when no other route reaches the target."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ils._models import Model
from ils._utils.arrays import rank_within

SAMPLE_ROWS = 4096
PER_CLASS = 64
_BANDS = 8


@dataclass(frozen=True)
class Prototypes:
    """`predicted` holds classes. For a regressor it holds bands of its predictions, which `edges` part."""

    codes: np.ndarray
    predicted: np.ndarray
    edges: np.ndarray = field(default_factory=lambda: np.zeros(0))


@dataclass(frozen=True)
class Survey:
    """The training rows that a model was asked about, in random order, and which to keep as prototypes."""

    positions: np.ndarray
    predicted: np.ndarray
    is_prototype: np.ndarray
    edges: np.ndarray

    def prototypes(self, codes: Callable[[np.ndarray], np.ndarray]) -> Prototypes:
        kept = self.is_prototype
        return Prototypes(codes(self.positions[kept]), self.predicted[kept], self.edges)


def survey(model: Model, rows: Any, is_ordinary: Callable[[np.ndarray], np.ndarray]) -> Survey:
    """Ask about a sample, and go on through the other rows while some class has no ordinary row.

    The prototypes of a class are its surest rows, which can reach a threshold, and as many others.
    `is_ordinary` says which positions hold nothing that an answer may not copy.
    """

    def ask(positions: np.ndarray) -> list[np.ndarray]:
        inputs = rows.take(positions, axis=0)
        predicted = model.predict(inputs)
        sureness = (
            predicted if model.is_regressor else model.evidence(inputs)[np.arange(len(predicted)), predicted]
        )
        return [predicted, sureness, is_ordinary(positions)]

    order = np.random.default_rng(0).permutation(len(rows))
    predicted, sureness, ordinary = known = ask(order[:SAMPLE_ROWS])
    while len(predicted) < len(rows) and len(np.unique(predicted[ordinary])) < len(model.classes):
        more = ask(order[len(predicted) : len(predicted) + 8 * SAMPLE_ROWS])
        predicted, sureness, ordinary = known = [
            np.concatenate(pair) for pair in zip(known, more, strict=True)
        ]
    edges = np.zeros(0)
    if model.is_regressor:
        edges = np.quantile(predicted, np.arange(1, _BANDS) / _BANDS)
        predicted, sureness = edges.searchsorted(predicted), np.abs(predicted - np.median(predicted))
    kept = rank_within(predicted, ~ordinary) < PER_CLASS // 2
    kept |= rank_within(predicted, kept, -sureness) < PER_CLASS // 2
    return Survey(order[: len(predicted)], predicted, kept, edges)
