"""Tries every move of one column, or of two, on a grid."""

import numpy as np

from ils._utils.arrays import differs, rank_within
from ils._utils.chunks import chunks
from ils.counterfactuals.candidates import Candidates, Moves
from ils.counterfactuals.problem import Problem
from ils.counterfactuals.search import exhaustive, grids
from ils.counterfactuals.search.progress import Progress
from ils.counterfactuals.search.sparsify import sparsify

_FINALISTS = 4


def scan_singles(progress: Progress) -> None:
    """Try every change of one column, on a coarse grid and then on the single grid."""
    problem = progress.problem
    could_be_single = np.flatnonzero(progress.least <= np.maximum(progress.forced, 1))
    progress.found += scan(problem, problem.starts(could_be_single), problem.actions.moves(grids.COARSE))
    query = np.intersect1d(progress.needing_more_than(1), could_be_single)
    if _beam_finds_singles(problem):
        query = query[progress.forced[query] > 0]
    if len(query):
        progress.found += scan(problem, problem.starts(query), grids.single_grid(problem.actions))


def _beam_finds_singles(problem: Problem) -> bool:
    """On a foreign model the beam starts by scoring the whole single grid, which can spare a scan of it.

    It checks only the best scores, though, and with more than two classes a hit may score below a miss.
    """
    is_fine = problem.is_first and problem.max_changes > 1 and not problem.oracle.follows_space
    return is_fine and problem.oracle.ranks_hits_first(problem.target)


def scan_pairs(progress: Progress) -> None:
    """Try every change of two columns on the pair grid, for the queries that need three or more."""
    problem = progress.problem
    query = np.intersect1d(progress.needing_more_than(2), np.flatnonzero(progress.floor <= 2))
    if problem.max_changes < 2 or not problem.is_first or not len(query):
        return
    query = query[~exhaustive.is_small(problem[query])]
    if not len(query) or (moves := grids.pair_grid(problem.actions)) is None:
        return
    for part in chunks(len(query), len(moves) * problem.start.shape[1]):
        starts = problem.starts(query[part])
        values, allowed = problem.options(starts, moves)
        parent, move = np.nonzero(allowed)
        singles = starts.changed(parent, moves.column[move], values[parent, move])
        progress.found += sparsify(problem, scan(problem, singles, moves, after=moves.column[move]))


def scan(
    problem: Problem,
    candidates: Candidates,
    moves: Moves,
    after: np.ndarray | None = None,
    ceiling: np.ndarray | None = None,
) -> Candidates:
    """The best few hits that are one move from a candidate.

    The move is in a column past the candidate's `after`, or keeps the price below its query's `ceiling`.
    """
    found = candidates[:0]
    for part in chunks(len(candidates), len(moves)):
        some = candidates[part]
        if ceiling is not None:
            parent, column, value, _ = affordable(problem, some, moves, ceiling)
        else:
            values, allowed = problem.options(some, moves)
            parent, move = np.nonzero(
                allowed if after is None else allowed & (moves.column > after[part, None])
            )
            column, value = moves.column[move], values[parent, move]
        hits = problem.hits(some, parent, column, value)
        found += _finalists(problem, some, parent[hits], column[hits], value[hits])
    return found[problem.ranks(found) < _FINALISTS]


def affordable(
    problem: Problem, candidates: Candidates, moves: Moves, ceiling: np.ndarray
) -> list[np.ndarray]:
    """The parents, columns, values and extra prices of the moves that stay below each query's `ceiling`."""
    values, allowed = problem.options(candidates, moves)
    parent, move = np.nonzero(allowed)
    column, value = moves.column[move], values[parent, move]
    count, extra = _after_move(problem, candidates, parent, column, value)
    kept = (extra < (ceiling[candidates.query] - problem.prices(candidates))[parent]) & (
        count <= problem.max_changes
    )
    return [array[kept] for array in (parent, column, value, extra)]


def _after_move(
    problem: Problem, candidates: Candidates, parent: np.ndarray, column: np.ndarray, value: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The count of changed columns after each move, and what the move adds to the price."""
    own, current = problem.original[candidates.query[parent], column], candidates.codes[parent, column]
    count = problem.counts(candidates)[parent] + differs(own, value) - differs(own, current)
    return count, problem.price(column, own, value) - problem.price(column, own, current)


def _finalists(
    problem: Problem, candidates: Candidates, parent: np.ndarray, column: np.ndarray, value: np.ndarray
) -> Candidates:
    count, extra = _after_move(problem, candidates, parent, column, value)
    query, tier, price = (
        candidates.query[parent],
        problem.tiers(count),
        (problem.prices(candidates)[parent] + extra).round(9),
    )
    # A further value on the same side of the same column would shrink to the same answer.
    side = (parent * candidates.codes.shape[1] + column) * 2 + (value > problem.original[query, column])
    kept = np.flatnonzero(rank_within(side, price) == 0)
    kept = kept[rank_within(query[kept], tier[kept], price[kept]) < _FINALISTS]
    kept = kept[tier[kept] == problem.lowest(query[kept], tier[kept])[query[kept]]]
    return candidates.changed(parent[kept], column[kept], value[kept])
