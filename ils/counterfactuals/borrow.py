"""The last resort: copy the cells of a training row that has the target."""

import numpy as np

from ils._utils.chunks import chunks
from ils.counterfactuals.lattice import EVERY
from ils.counterfactuals.probes import rank_within
from ils.counterfactuals.puzzle import Drafts, Puzzle

_FINALISTS = 3


def borrow(puzzle: Puzzle, task: np.ndarray) -> Drafts:
    """The nearest few hits among the donors, as far as the constraints allow copying them."""
    codes, rules = puzzle.donors.codes, puzzle.rules
    rounded = rules.nearest_allowed(codes)
    found = _copy(puzzle, task, rounded)
    # Filling a gap or rounding may have cost a donor its class. Its own cells cannot.
    exact = np.where(rules.lattice.can_hold(codes) & ~rules.breaks_range(codes), codes, rounded)
    return found + _copy(puzzle, np.setdiff1d(task, found.task), exact)


def _copy(puzzle: Puzzle, task: np.ndarray, cells: np.ndarray) -> Drafts:
    rules, found = puzzle.rules, puzzle.starts(task[:0])
    columns = np.arange(cells.shape[1])
    for part in chunks(len(task), cells.size):
        line, donor = np.nonzero(puzzle.wanted[puzzle.row[task[part]]][:, puzzle.donors.predicted])
        owner, copied = task[part][line], cells[donor]
        allowed = puzzle.free[owner] & rules.allows(columns, puzzle.original[owner], copied)
        allowed &= ~np.isnan(copied) | (rules.constraints.direction == 0)
        drafts = Drafts(owner, np.where(allowed, copied, puzzle.start[owner]))
        drafts = drafts[puzzle.hits(drafts)]
        distances = rules.distance(EVERY, puzzle.original[drafts.task], drafts.codes).sum(axis=1)
        found += drafts[rank_within(drafts.task, distances.round(9)) < _FINALISTS]
    return found
