"""The values that a search tries for each column."""

import numpy as np

from ils.counterfactuals.action_set import ActionSet
from ils.counterfactuals.candidates import Moves

COARSE = 5
_FINEST = 128
_SINGLE_BUDGET = 2048
_PAIR_BUDGET = 10_000
_WIDE = 100
_QUANTILES = 4
_NEARBY = 33


def single_grid(actions: ActionSet) -> Moves:
    """If one of these moves reaches the target, the answer changes one column."""
    numbers = int(np.sum(actions.movable & ~actions.has_levels))
    size = min(_FINEST, _SINGLE_BUDGET // max(1, numbers)) if numbers <= _WIDE else COARSE
    return actions.moves(size, _QUANTILES, _NEARBY)


def pair_grid(actions: ActionSet) -> Moves | None:
    """If two of these do, it changes at most two. None if the table is too wide to try every pair."""
    grids = (actions.moves(size, 0, _NEARBY) for size in (_FINEST, 65, 33, 17, 9, COARSE))
    return next((moves for moves in grids if _count_pairs(moves) <= _PAIR_BUDGET), None)


def _count_pairs(moves: Moves) -> int:
    return int(len(moves) ** 2 - np.square(np.bincount(moves.column)).sum()) // 2
