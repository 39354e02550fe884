"""Tries everything that could beat the best hit, for the queries that have few possible answers."""

import numpy as np

from ils._utils.arrays import differs
from ils._utils.chunks import chunks
from ils.counterfactuals.candidates import Candidates
from ils.counterfactuals.problem import Problem
from ils.counterfactuals.search.progress import Progress

MOST_COMBINATIONS = 20_000
MOST_VALUES = 255


def combinations(problem: Problem) -> np.ndarray:
    """A bound on each query's possible answers; infinite if a column has too many values to list."""
    actions = problem.actions
    columns = np.flatnonzero(problem.free.any(axis=0))
    first, last = actions.points(columns, problem.original[:, columns])
    own = problem.original[:, columns]
    low, high = actions.limits(columns, own)
    # Staying is one more choice, unless the row's own value is among those counted.
    is_counted = (
        (own >= low)
        & (own <= high)
        & (actions.nearest_allowed(problem.original, problem.original)[:, columns] == own)
    )
    sizes = np.maximum(last - first + 1, 0) + actions.domains.may_blank[columns] + ~is_counted
    with np.errstate(over="ignore"):
        return np.where(problem.free[:, columns], np.where(sizes > MOST_VALUES, np.inf, sizes), 1).prod(
            axis=1
        )


def is_small(problem: Problem) -> np.ndarray:
    if 2.0 ** min(problem.free.sum(axis=1).min(initial=99), 99) > MOST_COMBINATIONS**2:
        return np.zeros(len(problem), dtype=bool)
    return combinations(problem) <= MOST_COMBINATIONS


def branch_and_bound(progress: Progress) -> None:
    problem = progress.problem
    small = np.flatnonzero(is_small(problem) & np.isfinite(progress.floor))
    if not problem.is_first:  # an alternative need not be the best one, but none may be missed
        small = np.setdiff1d(small, progress.answers().query)
    if not len(small):
        return
    best = progress.answers()
    tier = problem.lowest(best.query, problem.tiers(problem.counts(best)))
    price = problem.lowest(best.query, problem.prices(best))
    size = int(combinations(problem[small]).max())
    for part in chunks(len(small), size * problem.start.shape[1], 1 << 22):
        candidates, counts = _better(problem, small[part], tier, price)
        for count in np.unique(counts):
            tried = candidates[(counts == count) & (problem.tiers(counts) <= tier[candidates.query])]
            hits = problem.best(tried[problem.hits(tried)])
            progress.found += hits
            tier[hits.query] = problem.tiers(count)
    if problem.objective == "fewest":
        progress.floor[small] = np.minimum(tier[small], problem.max_changes + 1)


def _better(
    problem: Problem, query: np.ndarray, tier: np.ndarray, price: np.ndarray
) -> tuple[Candidates, np.ndarray]:
    """Every allowed edit that ranks above `tier` and `price`, and its count. It grows a column at a time."""
    rows, moves = Candidates(query, problem.original[query]), problem.actions.moves(MOST_VALUES + 1)
    values, allowed = problem.options(rows, moves)
    is_forced = differs(problem.start[query], rows.codes)
    line, codes, counts, prices = (
        np.arange(len(query)),
        rows.codes,
        np.zeros(len(query), dtype=int),
        np.zeros(len(query)),
    )
    for at in np.union1d(moves.column[allowed.any(axis=0)], np.flatnonzero(is_forced.any(axis=0))):
        own = moves.column == at
        extra = problem.price(np.array(at), rows.codes[:, [at]], values[:, own])
        limit, owner = problem.tiers(counts + 1), query[line]
        budget = np.where(
            limit < tier[owner], np.inf, np.where(limit == tier[owner], price[owner] - 1e-9, -1)
        )
        budget = np.where(counts < problem.max_changes, budget, -1)
        parent, move = np.nonzero(allowed[:, own][line] & (prices[:, None] + extra[line] < budget[:, None]))
        grown = codes[parent]
        grown[:, at] = values[:, own][line[parent], move]
        stays = ~is_forced[line, at]
        counts, prices = (
            np.append(counts[stays], counts[parent] + 1),
            np.append(prices[stays], prices[parent] + extra[line[parent], move]),
        )
        line, codes = np.append(line[stays], line[parent]), np.concatenate([codes[stays], grown])
    return Candidates(query[line], codes)[counts > 0], counts[counts > 0]
