"""Training rows whose cells the search may copy, when no other route reaches the target."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ils.counterfactuals.probes import rank_within

FIRST_LOOK = 4096
PER_CLASS = 64

# row positions -> their predicted classes, and a score for every class
Ask = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Donors:
    codes: np.ndarray
    predicted: np.ndarray


def look_at(rows: int, n_classes: int, ask: Ask) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ask about a sample, and go on through the other rows while some class has not been predicted.

    Returns the positions that were asked, their predictions, and which of them to keep as donors: for
    each class the surest, which can reach a threshold, and as many others.
    """
    order = np.random.default_rng(0).permutation(rows)
    predicted, scores = ask(order[:FIRST_LOOK])
    while len(predicted) < rows and len(np.unique(predicted)) < n_classes:
        more = ask(order[len(predicted) : len(predicted) + 8 * FIRST_LOOK])
        predicted, scores = np.concatenate([predicted, more[0]]), np.concatenate([scores, more[1]])
    kept = rank_within(predicted) < PER_CLASS // 2
    kept |= rank_within(predicted, kept, -scores[np.arange(len(predicted)), predicted]) < PER_CLASS // 2
    return order[: len(predicted)], predicted, kept
