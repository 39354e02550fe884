"""Makes a hit smaller: undoes the changes that it does not need, and shortens the others."""

import numpy as np

from ils._utils.arrays import differs, rank_within
from ils.counterfactuals.candidates import Candidates
from ils.counterfactuals.problem import Problem
from ils.counterfactuals.search.progress import Progress

# By then the earlier changes have taken up all the slack.
_MOST_SHRUNK = 24
_RESOLUTION = 2.0**-32


def polish(progress: Progress) -> None:
    problem = progress.problem
    progress.found = sparsify(problem, shrink(problem, progress.finalists(progress.found)))


def undoable(problem: Problem, candidates: Candidates) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The parents, columns and values that undo each change which no range forces."""
    original = problem.original[candidates.query]
    parent, column = np.nonzero(
        differs(candidates.codes, original) & ~differs(problem.start[candidates.query], original)
    )
    return parent, column, original[parent, column]


def sparsify(problem: Problem, candidates: Candidates) -> Candidates:
    """Undo changes until undoing any one more would lose the target."""
    codes = candidates.codes.copy()
    # The start itself is no hit, so a single change is always needed.
    active = np.flatnonzero(differs(codes, problem.start[candidates.query]).sum(axis=1) > 1)
    while len(active):
        current = Candidates(candidates.query[active], codes[active])
        changes = undoable(problem, current)
        spare = problem.hits(current, *changes)
        parent, column, value = (array[spare] for array in changes)
        if not len(parent):
            break
        saving = problem.price(column, value, current.codes[parent, column])
        order = np.full(current.codes.shape, np.inf)
        order[parent, column] = rank_within(parent, -problem.scores(current, parent, column, value), -saving)
        taken = _longest_undo(problem, current, order)
        codes[active] = np.where(order < taken[:, None], problem.original[current.query], current.codes)
        active = active[taken > 0]
    return Candidates(candidates.query, codes)


def _longest_undo(problem: Problem, candidates: Candidates, order: np.ndarray) -> np.ndarray:
    """How many of the spare changes can go at once, least missed first. Doubling keeps long lists cheap."""
    spare = np.isfinite(order).sum(axis=1)
    taken, count = np.minimum(spare, 1), 2
    while len(going := np.flatnonzero((taken == count // 2) & (spare >= 2 * count))):
        query = candidates.query[going]
        shorter = np.where(order[going] < count, problem.original[query], candidates.codes[going])
        taken[going[problem.hits(Candidates(query, shorter))]] = count
        count *= 2
    return taken


def shrink(problem: Problem, candidates: Candidates) -> Candidates:
    """Move each changed number back toward the original while the target holds, the dearest first."""
    candidates = Candidates(candidates.query, candidates.codes.copy())
    original, actions = problem.original[candidates.query], problem.actions
    shrinkable = differs(candidates.codes, original) & actions.is_ordered & ~np.isnan(candidates.codes)
    parent, column = np.nonzero(shrinkable)
    known = ~np.isnan(actions.anchor(column, original[parent, column]))
    parent, column = parent[known], column[known]
    turn = rank_within(
        parent, -problem.price(column, original[parent, column], candidates.codes[parent, column])
    )
    for now in range(min(turn.max(initial=-1) + 1, _MOST_SHRUNK)):
        who, where = parent[turn == now], column[turn == now]
        candidates.codes[who, where] = _bisect(problem, candidates[who], where)
    return candidates


def _bisect(problem: Problem, candidates: Candidates, column: np.ndarray) -> np.ndarray:
    actions, lattice = problem.actions, problem.actions.lattice
    own, value = problem.original[candidates.query, column], candidates.codes[np.arange(len(column)), column]
    rises, (first, last) = value > own, actions.points(column, own)
    below = np.maximum(lattice.at_most(column, own, own), first - 1)
    miss = np.where(rises, below, np.minimum(lattice.at_least(column, own, own), last + 1))
    hit = np.where(rises, lattice.at_least(column, value, own), lattice.at_most(column, value, own))
    # Closer than this to the boundary, rounding decides, and the model may not repeat its verdict.
    enough = np.maximum(_RESOLUTION * np.abs(hit - miss), 1)
    while len(active := np.flatnonzero((np.abs(hit - miss) > enough) & _has_room(miss, hit))):
        # With few candidates, one call asks about several halvings ahead. The path taken is the same.
        depth = max(1, int(np.log2(problem.oracle.cheap_batch / len(active) + 1)))
        needed = int(np.ceil(np.log2((np.abs(hit - miss) / enough)[active].max())))
        depth = -(-needed // -(-needed // depth))
        points = np.column_stack([miss[active], hit[active]])
        for _ in range(depth):
            middles = _middle(points[:, :-1], points[:, 1:])
            points = np.insert(points, np.arange(1, points.shape[1]), middles, axis=1)
        values = lattice.value(column[active, None], points, own[active, None])
        line, place = np.nonzero((points != points[:, :1]) & (points != points[:, -1:]))
        changes = active[line], column[active[line]], values[line, place]
        hits = points == points[:, -1:]
        hits[line, place] = problem.hits(candidates, *changes) & actions.allows(
            changes[1], own[changes[0]], changes[2]
        )
        each, left = np.arange(len(active)), np.zeros(len(active), dtype=np.intp)
        for level in reversed(range(depth)):
            left += np.where(hits[each, left + (1 << level)], 0, 1 << level)
        moved = points[each, left + 1] != hit[active]
        value[active[moved]] = values[each, left + 1][moved]
        miss[active], hit[active] = points[each, left], points[each, left + 1]
    return value


def _middle(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return left + np.trunc((right - left) / 2)


def _has_room(miss: np.ndarray, hit: np.ndarray) -> np.ndarray:
    middle = _middle(miss, hit)
    return (middle != miss) & (middle != hit)
