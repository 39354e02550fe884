"""Kernel SHAP (Lundberg and Lee 2017) for a function with two outputs."""

from collections.abc import Callable
from threading import Lock

import numpy as np

# Every coalition of ten players, so that the values are exact up to that many.
_COALITIONS = 2**10 - 2
_GLOBAL_GENERATOR = Lock()


def shapley_vectors(
    place: Callable[[np.ndarray], np.ndarray], players: int, start: np.ndarray, end: np.ndarray
) -> np.ndarray:
    """Each player's share of the way from `start`, with no player present, to `end`, with all of them.

    `place` takes one coalition a row, as flags, and returns their points.
    """
    if not players:
        return np.zeros((0, 2))
    from shap import KernelExplainer

    def points(present: np.ndarray) -> np.ndarray:
        # shap asks for each end in a call of its own, which would triple the calls to the black box.
        if present.min() == present.max():
            return np.tile(end if present.any() else start, (len(present), 1))
        return place(present > 0.5)

    explainer = KernelExplainer(points, np.zeros((1, players)))
    # shap samples from NumPy's global generator. A fixed seed gives a row the same vectors each time.
    with _GLOBAL_GENERATOR:
        state = np.random.get_state()
        np.random.seed(0)
        try:
            coalitions = max(_COALITIONS, 3 * players)
            return explainer.shap_values(np.ones(players), nsamples=coalitions, l1_reg=False, silent=True)
        finally:
            np.random.set_state(state)
