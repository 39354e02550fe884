"""The last resort: copy the cells of a training row that has the target."""

import numpy as np

from ils._utils.arrays import rank_within
from ils._utils.chunks import chunks
from ils.counterfactuals.candidates import Candidates
from ils.counterfactuals.problem import Problem
from ils.counterfactuals.search.progress import Progress
from ils.counterfactuals.search.sparsify import sparsify

_FINALISTS = 3


def copy_prototypes(progress: Progress) -> None:
    """For a query without a hit, the nearest few among the prototypes, as far as the rules allow copying."""
    problem = progress.problem
    if problem.max_changes < 2 or not problem.is_first:
        return
    # Filling a gap or rounding may cost a prototype its class. Its own cells cannot.
    for exact in (False, True):
        query = progress.needing_more_than(problem.start.shape[1])
        for part in chunks(len(query), problem.prototypes.codes.size):
            copies = _copies(problem, query[part], exact)
            hits = copies[problem.hits(copies)]
            distances = problem.actions.distance(
                problem.actions.every, problem.original[hits.query], hits.codes
            )
            progress.found += sparsify(
                problem, hits[rank_within(hits.query, distances.sum(axis=1).round(9)) < _FINALISTS]
            )


def _copies(problem: Problem, query: np.ndarray, exact: bool) -> Candidates:
    actions, every = problem.actions, problem.actions.every
    line, prototype = np.nonzero(problem.wanted(query)[:, problem.prototypes.predicted])
    codes, own, start = (
        problem.prototypes.codes[prototype],
        problem.original[query[line]],
        problem.start[query[line]],
    )
    copied = actions.nearest_allowed(codes, own)
    allowed = actions.allows(every, own, copied)
    if exact:
        is_known = ~np.isnan(actions.anchor(every, codes)) & ~actions.is_special(every, codes)
        is_unruled = ~(actions.rules.ranged | actions.needs_own)
        as_it_is = actions.can_store(codes) & (actions.allows(every, own, codes) | (is_known & is_unruled))
        copied, allowed = np.where(as_it_is, codes, copied), as_it_is | (allowed & is_known)
    return Candidates(query[line], np.where(allowed & problem.free[query[line]], copied, start))
