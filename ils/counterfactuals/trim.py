"""Makes a hit smaller: undoes the changes that it does not need, and shortens the others."""

import numpy as np

from ils.counterfactuals.lattice import EVERY
from ils.counterfactuals.probes import differs, rank_within
from ils.counterfactuals.puzzle import Drafts, Puzzle

# By then the earlier changes have taken up all the slack.
_MOST_SHRUNK = 24


def undoable(puzzle: Puzzle, drafts: Drafts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The parents, columns and values that undo each change which no range forces."""
    original = puzzle.original[drafts.task]
    parent, column = np.nonzero(
        differs(drafts.codes, original) & ~differs(puzzle.start[drafts.task], original)
    )
    return parent, column, original[parent, column]


def prune(puzzle: Puzzle, drafts: Drafts) -> Drafts:
    """Undo changes until undoing any one more would lose the target."""
    codes = drafts.codes.copy()
    # The start itself is no hit, so a single change is always needed.
    active = np.flatnonzero(differs(codes, puzzle.start[drafts.task]).sum(axis=1) > 1)
    while len(active):
        current = Drafts(drafts.task[active], codes[active])
        changes = undoable(puzzle, current)
        spare = puzzle.hits(current, *changes)
        parent, column, value = (array[spare] for array in changes)
        if not len(parent):
            break
        saving = puzzle.rules.price(column, value, current.codes[parent, column])
        order = np.full(current.codes.shape, np.inf)
        order[parent, column] = rank_within(parent, -puzzle.scores(current, parent, column, value), -saving)
        taken = _longest_undo(puzzle, current, order)
        codes[active] = np.where(order < taken[:, None], puzzle.original[current.task], current.codes)
        active = active[taken > 0]
    return Drafts(drafts.task, codes)


def _longest_undo(puzzle: Puzzle, drafts: Drafts, order: np.ndarray) -> np.ndarray:
    """How many of the spare changes can go at once, least missed first. Doubling keeps long lists cheap."""
    spare = np.isfinite(order).sum(axis=1)
    taken, count = np.minimum(spare, 1), 2
    while len(going := np.flatnonzero((taken == count // 2) & (spare >= 2 * count))):
        task = drafts.task[going]
        shorter = np.where(order[going] < count, puzzle.original[task], drafts.codes[going])
        taken[going[puzzle.hits(Drafts(task, shorter))]] = count
        count *= 2
    return taken


def shrink(puzzle: Puzzle, drafts: Drafts) -> Drafts:
    """Move each changed number back toward the original while the target holds, the dearest first."""
    drafts = Drafts(drafts.task, drafts.codes.copy())
    original, rules = puzzle.original[drafts.task], puzzle.rules
    shrinkable = differs(drafts.codes, original) & rules.is_ordered & ~rules.is_unknown(original)
    parent, column = np.nonzero(shrinkable & ~np.isnan(drafts.codes))
    turn = rank_within(parent, -rules.price(EVERY, original, drafts.codes)[parent, column])
    for now in range(min(turn.max(initial=-1) + 1, _MOST_SHRUNK)):
        who, where = parent[turn == now], column[turn == now]
        drafts.codes[who, where] = _bisect(puzzle, drafts[who], where)
    return drafts


def _bisect(puzzle: Puzzle, drafts: Drafts, column: np.ndarray) -> np.ndarray:
    rules, lattice = puzzle.rules, puzzle.rules.lattice
    before, value = puzzle.original[drafts.task, column], drafts.codes[np.arange(len(drafts)), column]
    rises = value > before
    below = np.maximum(lattice.at_most(column, before), rules.first[column] - 1)
    miss = np.where(rises, below, np.minimum(lattice.at_least(column, before), rules.last[column] + 1))
    hit = np.where(rises, lattice.at_least(column, value), lattice.at_most(column, value))
    while len(active := np.flatnonzero(_has_room(miss, hit))):
        # With few drafts, one call asks about several halvings ahead. The path taken is the same.
        depth = max(1, int(np.log2(puzzle.judge.cheap_batch / len(active) + 1)))
        needed = int(np.ceil(np.log2(np.abs(hit - miss)[active].max())))
        depth = -(-needed // -(-needed // depth))
        points = np.column_stack([miss[active], hit[active]])
        for _ in range(depth):
            middles = _middle(points[:, :-1], points[:, 1:])
            points = np.insert(points, np.arange(1, points.shape[1]), middles, axis=1)
        values = lattice.value(column[active, None], points)
        line, place = np.nonzero((points != points[:, :1]) & (points != points[:, -1:]))
        changes = active[line], column[active[line]], values[line, place]
        hits = points == points[:, -1:]
        hits[line, place] = puzzle.hits(drafts, *changes) & rules.allows(
            changes[1], before[changes[0]], changes[2]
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
