"""Training rows whose cells the search may copy, when no other route reaches the target."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ils._models import Model
from ils._utils.arrays import rank_within

FIRST_LOOK = 4096
PER_CLASS = 64


@dataclass(frozen=True)
class Prototypes:
    codes: np.ndarray
    predicted: np.ndarray


def look_at(model: Model, rows: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ask about a sample, and go on through the other rows while some class has not been predicted.

    Returns the positions that were asked, their predictions, and which of them to keep as prototypes: for
    each class the surest, which can reach a threshold, and as many others.
    """

    def ask(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inputs = rows.take(positions, axis=0)
        predicted = model.predict(inputs)
        return predicted, model.evidence(inputs)[np.arange(len(predicted)), predicted]

    order = np.random.default_rng(0).permutation(len(rows))
    predicted, scores = ask(order[:FIRST_LOOK])
    while len(predicted) < len(rows) and len(np.unique(predicted)) < len(model.classes):
        more = ask(order[len(predicted) : len(predicted) + 8 * FIRST_LOOK])
        predicted, scores = np.concatenate([predicted, more[0]]), np.concatenate([scores, more[1]])
    kept = rank_within(predicted) < PER_CLASS // 2
    kept |= rank_within(predicted, kept, -scores) < PER_CLASS // 2
    return order[: len(predicted)], predicted, kept
