"""Kernel SHAP (Lundberg and Lee 2017) for a function with two outputs."""

from collections.abc import Callable
from threading import Lock

import numpy as np

# Every coalition of ten players, so that the values are exact up to that many.
_COALITIONS = 2**10 - 2
_GLOBAL_GENERATOR = Lock()


def shapley_vectors(position: Callable[[np.ndarray], np.ndarray], players: int) -> np.ndarray:
    """Each player's share of `position(all) - position(none)`; `position` takes a coalition a row."""
    if not players:
        return np.zeros((0, 2))
    from shap import KernelExplainer

    explainer = KernelExplainer(lambda present: position(present > 0.5), np.zeros((1, players)))
    # shap samples from NumPy's global generator. A fixed seed gives a row the same vectors each time.
    with _GLOBAL_GENERATOR:
        state = np.random.get_state()
        np.random.seed(0)
        try:
            coalitions = max(_COALITIONS, 3 * players)
            return explainer.shap_values(np.ones(players), nsamples=coalitions, l1_reg=False, silent=True)
        finally:
            np.random.set_state(state)
