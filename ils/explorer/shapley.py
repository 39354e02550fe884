"""Shapley values of a function with two outputs: exact, or by Kernel SHAP (Lundberg and Lee 2017)."""

from collections.abc import Callable
from math import comb
from threading import Lock

import numpy as np

# It takes a second to import, which a narrow table never needs.
lazy from shap import KernelExplainer

EXACT_PLAYERS = 10
_GLOBAL_GENERATOR = Lock()

Place = Callable[[np.ndarray], np.ndarray]


def shapley_vectors(place: Place, players: int, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Each player's share of the way from `start`, with no player present, to `end`, with all of them.

    `place` takes one coalition a row, as flags, and returns their points.
    """
    return _exact(place, players) if players <= EXACT_PLAYERS else _sampled(place, players, start, end)


def _exact(place: Place, players: int) -> np.ndarray:
    present = np.arange(2**players)[:, None] >> np.arange(players) & 1
    others = present.sum(axis=1, keepdims=True) - present
    # The chance that just these others come before the player in a random order.
    chance = np.array([1 / (players * comb(players - 1, size)) for size in range(players)])[others]
    return np.where(present, chance, -chance).T @ place(present == 1)


def _sampled(place: Place, players: int, start: np.ndarray, end: np.ndarray) -> np.ndarray:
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
            coalitions = max(2**EXACT_PLAYERS - 2, 3 * players)
            return explainer.shap_values(np.ones(players), nsamples=coalitions, l1_reg=False, silent=True)
        finally:
            np.random.set_state(state)
