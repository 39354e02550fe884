"""The last resort: copy the cells of a training row that has the target."""

import numpy as np

from ils._utils.arrays import rank_within
from ils._utils.chunks import chunks
from ils.counterfactuals.candidates import Candidates
from ils.counterfactuals.lattice import EVERY
from ils.counterfactuals.problem import Problem
from ils.counterfactuals.search.progress import Progress
from ils.counterfactuals.search.sparsify import sparsify

_FINALISTS = 3


def copy_prototypes(progress: Progress) -> None:
    """For a query without a hit, the nearest few among the prototypes, as far as the rules allow copying."""
    problem = progress.problem
    if not len(query := progress.needing_more_than(problem.start.shape[1])) or problem.max_changes < 2:
        return
    codes, actions = problem.prototypes.codes, problem.actions
    rounded = actions.nearest_allowed(codes)
    found = _copy(problem, query, rounded)
    # Filling a gap or rounding may have cost a prototype its class. Its own cells cannot.
    exact = np.where(actions.lattice.can_hold(codes) & ~actions.breaks_range(codes), codes, rounded)
    found += _copy(problem, np.setdiff1d(query, found.query), exact)
    progress.found += sparsify(problem, found)


def _copy(problem: Problem, query: np.ndarray, cells: np.ndarray) -> Candidates:
    actions, found = problem.actions, problem.starts(query[:0])
    columns = np.arange(cells.shape[1])
    for part in chunks(len(query), cells.size):
        line, prototype = np.nonzero(problem.wanted(query[part])[:, problem.prototypes.predicted])
        owner, copied = query[part][line], cells[prototype]
        allowed = problem.free[owner] & actions.allows(columns, problem.original[owner], copied)
        allowed &= ~np.isnan(copied) | (actions.rules.direction == 0)
        candidates = Candidates(owner, np.where(allowed, copied, problem.start[owner]))
        candidates = candidates[problem.hits(candidates)]
        distances = actions.distance(EVERY, problem.original[candidates.query], candidates.codes).sum(axis=1)
        found += candidates[rank_within(candidates.query, distances.round(9)) < _FINALISTS]
    return found
