"""The search for the least cost, however many columns change. It starts from the sparsest answer."""

from dataclasses import replace

import numpy as np

from ils._utils.arrays import rank_within
from ils._utils.chunks import chunks
from ils.counterfactuals.candidates import Candidates, Moves
from ils.counterfactuals.search import exhaustive, grids, sparse
from ils.counterfactuals.search.progress import Progress, Stage, run
from ils.counterfactuals.search.scan import affordable, scan
from ils.counterfactuals.search.sparsify import polish, undoable

_MOST_STEPS = 24
_MOST_TRADES = 4
_TRADED_COLUMNS = 3


def start_from_sparsest(progress: Progress) -> None:
    sparsest = run(replace(progress.problem, objective="fewest"), sparse.STAGES)
    progress.found, progress.floor = sparsest.found, sparsest.floor


def ascend(progress: Progress) -> None:
    """Take the move that gains most for its cost, again and again, and keep the hits beside that path."""
    problem, moves = progress.problem, grids.single_grid(progress.problem.actions)
    current = problem.starts(progress.everyone[np.isfinite(progress.floor)])
    for _ in range(_MOST_STEPS):
        if not len(current) or not len(moves):
            break
        ceiling = _ceiling(progress)
        steps = [_step(progress, current[part], moves, ceiling) for part in chunks(len(current), len(moves))]
        current = Candidates.joined(steps)


def _step(progress: Progress, current: Candidates, moves: Moves, ceiling: np.ndarray) -> Candidates:
    problem = progress.problem
    parent, column, value, extra = affordable(problem, current, moves, ceiling)
    hits = problem.hits(current, parent, column, value)
    cheapest = np.flatnonzero(hits)[rank_within(parent[hits], extra[hits]) == 0]
    progress.found += current.changed(parent[cheapest], column[cheapest], value[cheapest])

    parent, column, value, extra = (array[~hits] for array in (parent, column, value, extra))
    gain = problem.scores(current, parent, column, value) - problem.scores(current)[parent]
    # The best rate often belongs to a tiny move, and such moves would never arrive.
    most = np.zeros(len(current))
    np.maximum.at(most, parent, gain)
    useful = np.flatnonzero(gain > most[parent] / 8)
    rate = np.log(gain[useful] / np.maximum(extra[useful], 1e-12)).round(3)
    taken = useful[rank_within(parent[useful], -rate, -gain[useful]) == 0]
    return current.changed(parent[taken], column[taken], value[taken])


def trade(progress: Progress) -> None:
    """Give up all, half or a quarter of a change, and make up for it in another column."""
    problem, actions = progress.problem, progress.problem.actions
    ceiling = np.full(len(problem), np.inf)
    for _ in range(_MOST_TRADES):
        best = progress.answers()
        best = best[problem.prices(best) < ceiling[best.query]]
        if not len(best):
            break
        ceiling = _ceiling(progress)
        parent, column, own = undoable(problem, best)
        now = best.codes[parent, column]
        dearest = rank_within(parent, -problem.price(column, own, now)) < _TRADED_COLUMNS
        parent, column, own, now = (array[dearest] for array in (parent, column, own, now))
        seeds, anchor = best.changed(parent, column, own), actions.anchor(column, own)
        for share in (0.5, 0.75):
            point = actions.lattice.nearest(column, anchor + share * (now - anchor), anchor)
            value = actions.lattice.value(column, point, anchor)
            is_between = actions.is_ordered[column] & ((value - anchor) * (now - value) > 0)
            kept = is_between & actions.allows(column, own, value)
            seeds += best.changed(parent[kept], column[kept], value[kept])
        progress.found += scan(problem, seeds, grids.single_grid(actions), ceiling=1.02 * ceiling)
        polish(progress)


def _ceiling(progress: Progress) -> np.ndarray:
    answers = progress.answers()
    return progress.problem.lowest(answers.query, progress.problem.prices(answers))


STAGES: tuple[Stage, ...] = (start_from_sparsest, ascend, polish, trade, exhaustive.branch_and_bound)
