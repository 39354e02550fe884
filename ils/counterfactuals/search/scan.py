"""Exhaustive search: every move of one column, or of two."""

import numpy as np

from ils._utils.arrays import differs, rank_within
from ils._utils.chunks import chunks
from ils.counterfactuals.candidates import Candidates, Moves
from ils.counterfactuals.problem import Problem
from ils.counterfactuals.search import grids
from ils.counterfactuals.search.progress import Progress
from ils.counterfactuals.search.sparsify import sparsify

_FINALISTS = 4


def scan_singles(progress: Progress) -> None:
    """Try every change of one column, on a coarse grid and then on the single grid."""
    problem = progress.problem
    progress.found += scan(problem, problem.starts(progress.everyone), problem.actions.moves(grids.COARSE))
    if not _beam_finds_singles(problem) and len(query := progress.needing_more_than(1)):
        progress.found += scan(problem, problem.starts(query), grids.single_grid(problem.actions))


def _beam_finds_singles(problem: Problem) -> bool:
    """On a foreign model the beam starts by scoring the whole single grid, which can spare a scan of it.

    It checks only the best scores, though, and with more than two classes a hit may score below a miss.
    """
    is_plain = problem.max_changes > 1 and not problem.actions.rules.ranged.any()
    return is_plain and not problem.oracle.follows_space and len(problem.oracle.model.classes) == 2


def scan_pairs(progress: Progress) -> None:
    """Try every change of two columns on the pair grid, for the queries that need three or more."""
    problem = progress.problem
    query = np.intersect1d(progress.needing_more_than(2), np.flatnonzero(progress.forced <= 2))
    if problem.max_changes < 2 or not len(query) or (moves := grids.pair_grid(problem.actions)) is None:
        return
    for part in chunks(len(query), len(moves) * problem.start.shape[1]):
        starts = problem.starts(query[part])
        parent, move = np.nonzero(problem.may_try(starts, moves.column, moves.value))
        singles = starts.changed(parent, moves.column[move], moves.value[move])
        progress.found += sparsify(problem, scan(problem, singles, moves, after=moves.column[move]))


def scan(
    problem: Problem, candidates: Candidates, moves: Moves, after: np.ndarray | None = None
) -> Candidates:
    """The cheapest few hits that are one move from a candidate, in a column past its `after`."""
    found = candidates[:0]
    for part in chunks(len(candidates), len(moves)):
        some = candidates[part]
        allowed = problem.may_try(some, moves.column, moves.value)
        if after is not None:
            allowed &= moves.column > after[part, None]
        parent, move = np.nonzero(allowed)
        hits = problem.hits(some, parent, moves.column[move], moves.value[move])
        found += _finalists(problem, some, parent[hits], moves.column[move[hits]], moves.value[move[hits]])
    return found[rank_within(found.query, problem.counts(found), problem.prices(found)) < _FINALISTS]


def _finalists(
    problem: Problem, candidates: Candidates, parent: np.ndarray, column: np.ndarray, value: np.ndarray
) -> Candidates:
    original, current = problem.original[candidates.query[parent], column], candidates.codes[parent, column]
    count = problem.counts(candidates)[parent] + differs(original, value) - differs(original, current)
    extra = problem.actions.price(column, original, value) - problem.actions.price(column, original, current)
    price = (problem.prices(candidates)[parent] + extra).round(9)
    # A further value on the same side of the same column would shrink to the same answer.
    side = (parent * candidates.codes.shape[1] + column) * 2 + (value > original)
    kept = np.flatnonzero(rank_within(side, price) == 0)
    kept = kept[rank_within(candidates.query[parent[kept]], count[kept], price[kept]) < _FINALISTS]
    query = candidates.query[parent[kept]]
    kept = kept[count[kept] == problem.fewest(query, count[kept])[query]]
    return candidates.changed(parent[kept], column[kept], value[kept])
