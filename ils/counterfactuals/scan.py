"""Exhaustive search: every move of one column, or of two."""

import numpy as np

from ils._utils.chunks import chunks
from ils.counterfactuals.probes import differs, rank_within
from ils.counterfactuals.puzzle import Drafts, Puzzle
from ils.counterfactuals.rules import Moves

_FINALISTS = 4


def scan(puzzle: Puzzle, drafts: Drafts, moves: Moves, after: np.ndarray | None = None) -> Drafts:
    """The cheapest few hits that are one move from `drafts`; only columns past `after[i]` for draft i."""
    found = drafts[:0]
    for part in chunks(len(drafts), len(moves)):
        some = drafts[part]
        allowed = puzzle.may_try(some, moves.column, moves.value)
        if after is not None:
            allowed &= moves.column > after[part, None]
        parent, move = np.nonzero(allowed)
        hits = puzzle.hits(some, parent, moves.column[move], moves.value[move])
        found += _finalists(puzzle, some, parent[hits], moves.column[move[hits]], moves.value[move[hits]])
    return found[rank_within(found.task, puzzle.counts(found), puzzle.prices(found)) < _FINALISTS]


def scan_pairs(puzzle: Puzzle, task: np.ndarray, moves: Moves) -> Drafts:
    found = puzzle.starts(task[:0])
    for part in chunks(len(task), len(moves) * puzzle.start.shape[1]):
        starts = puzzle.starts(task[part])
        allowed = puzzle.may_try(starts, moves.column, moves.value)
        parent, move = np.nonzero(allowed)
        singles = starts.changed(parent, moves.column[move], moves.value[move])
        found += scan(puzzle, singles, moves, after=moves.column[move])
    return found


def count_pairs(moves: Moves) -> int:
    return int(len(moves) ** 2 - np.square(np.bincount(moves.column)).sum()) // 2


def _finalists(
    puzzle: Puzzle, drafts: Drafts, parent: np.ndarray, column: np.ndarray, value: np.ndarray
) -> Drafts:
    original, current = puzzle.original[drafts.task[parent], column], drafts.codes[parent, column]
    count = puzzle.counts(drafts)[parent] + differs(original, value) - differs(original, current)
    extra = puzzle.rules.price(column, original, value) - puzzle.rules.price(column, original, current)
    price = (puzzle.prices(drafts)[parent] + extra).round(9)
    # A further value on the same side of the same column would shrink to the same answer.
    side = (parent * drafts.codes.shape[1] + column) * 2 + (value > original)
    kept = np.flatnonzero(rank_within(side, price) == 0)
    kept = kept[rank_within(drafts.task[parent[kept]], count[kept], price[kept]) < _FINALISTS]
    task = drafts.task[parent[kept]]
    kept = kept[count[kept] == puzzle.fewest(task, count[kept])[task]]
    return drafts.changed(parent[kept], column[kept], value[kept])
