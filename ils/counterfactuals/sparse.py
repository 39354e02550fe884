"""The sparse search: the fewest changed columns, then the lowest price."""

import numpy as np

from ils.counterfactuals.borrow import borrow
from ils.counterfactuals.climb import Climber
from ils.counterfactuals.probes import rank_within
from ils.counterfactuals.puzzle import Drafts, Puzzle
from ils.counterfactuals.rules import Moves, Rules
from ils.counterfactuals.scan import count_pairs, scan, scan_pairs
from ils.counterfactuals.trim import prune, shrink, undoable

_COARSE = 5
_SINGLE_BUDGET = 2048
_FINEST = 128
_WIDE = 100
_QUANTILES = 4
_PAIR_BUDGET = 10_000
_WEAKEST = 4
_MOST_EXCHANGES = 8
# Shrinking costs more with every change, and matters less, so a task keeps drafts up to this many changes.
_CHANGES_KEPT = 6


def single_grid(rules: Rules) -> Moves:
    """If one of these moves reaches the target, the answer changes one column."""
    numbers = int(np.sum(rules.movable & ~rules.has_levels))
    size = min(_FINEST, _SINGLE_BUDGET // max(1, numbers)) if numbers <= _WIDE else _COARSE
    return rules.moves(size, _QUANTILES)


def pair_grid(rules: Rules) -> Moves | None:
    """If two of these do, it changes at most two. None if the table is too wide to try every pair."""
    grids = (rules.moves(size) for size in (128, 65, 33, 17, 9, _COARSE))
    return next((moves for moves in grids if count_pairs(moves) <= _PAIR_BUDGET), None)


def search(puzzle: Puzzle) -> Drafts:
    """At most one answer for each task. No task's start is a hit already."""
    everyone = np.arange(len(puzzle))
    forced = puzzle.counts(puzzle.starts(everyone))

    def needing_more_than(limit: int) -> np.ndarray:
        counts = puzzle.fewest(found.task, puzzle.counts(found))
        return np.flatnonzero(counts > np.maximum(limit, forced))

    coarse = puzzle.rules.moves(_COARSE)
    found = scan(puzzle, puzzle.starts(everyone), coarse)
    if len(task := needing_more_than(1)):
        fine = single_grid(puzzle.rules)
        if not _climb_finds_singles(puzzle):
            found += scan(puzzle, puzzle.starts(task), fine)
        if puzzle.max_changes > 1 and len(task := needing_more_than(1)):
            climber = Climber(puzzle, coarse if puzzle.judge.follows_space else fine)
            routes = climber.climb(task)
            routes = prune(puzzle, routes + borrow(puzzle, np.setdiff1d(task, routes.task)))
            found += _exchange(puzzle, climber, _fewest(puzzle, routes))
            task = np.intersect1d(needing_more_than(2), everyone[forced <= 2])
            if len(task) and (pairs := pair_grid(puzzle.rules)) is not None:
                found += prune(puzzle, scan_pairs(puzzle, task, pairs))
    return puzzle.best(prune(puzzle, shrink(puzzle, _fewest(puzzle, found))))


def _climb_finds_singles(puzzle: Puzzle) -> bool:
    """On a foreign model the climb starts by scoring the whole single grid, which can spare a scan of it.

    It checks only the best scores, though, and with more than two classes a hit may score below a miss.
    """
    is_plain = puzzle.max_changes > 1 and not puzzle.rules.constraints.ranged.any()
    return is_plain and not puzzle.judge.follows_space and puzzle.wanted.shape[1] == 2


def _fewest(puzzle: Puzzle, drafts: Drafts) -> Drafts:
    """The cheapest few of each task's drafts that tie for the fewest changes."""
    counts = puzzle.counts(drafts)
    fewest = puzzle.fewest(drafts.task, counts)
    rank = rank_within(drafts.task, counts, puzzle.prices(drafts))
    return drafts[(counts == fewest[drafts.task]) & (rank * counts < _CHANGES_KEPT)]


def _exchange(puzzle: Puzzle, climber: Climber, drafts: Drafts) -> Drafts:
    """Swap two of a draft's weakest changes for one other, again and again."""
    current = puzzle.best(drafts)
    for _ in range(_MOST_EXCHANGES):
        if not len(current := current[puzzle.counts(current) > 2]):
            break
        parent, column, value = undoable(puzzle, current)
        rank = rank_within(parent, -puzzle.scores(current, parent, column, value))
        weakest = np.full((len(current), _WEAKEST), -1)
        weakest[parent[rank < _WEAKEST], rank[rank < _WEAKEST]] = np.flatnonzero(rank < _WEAKEST)
        first, second = (weakest[:, side].ravel() for side in np.triu_indices(_WEAKEST, 1))
        first, second = first[second >= 0], second[second >= 0]
        shorter = current.changed(parent[first], column[first], value[first])
        shorter.codes[np.arange(len(second)), column[second]] = value[second]
        current = prune(puzzle, climber.finish(shorter))
        drafts += current
    return drafts
