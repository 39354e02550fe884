"""Tries every change of two columns, but for the pairs that a bound rules out."""

from math import inf
from typing import NamedTuple

import numpy as np

from ils._trees.forest import Forest
from ils._trees.goals import member_margin, route
from ils._trees.moves import Search, look, offer
from ils._trees.walks import branch, copy, inlined, leaf_of, stage, sweep

_WIDEST = 1024


class Bounds(NamedTuple):
    """Changing columns a and b, a < b, gains at most `alone[a] + alone[b] + extra[a, b]`."""

    alone: np.ndarray
    extra: np.ndarray
    may_hit: np.ndarray
    # The best leaf of one tree that needs one column, or two.
    best_single: np.ndarray
    best_pair: np.ndarray
    stack: np.ndarray
    seen: np.ndarray

    @classmethod
    def of(cls, forest: Forest, columns: int) -> Bounds:
        width = columns if columns <= _WIDEST else 0
        (alone, best_single), (extra, best_pair) = np.zeros((2, width)), np.zeros((2, width, width))
        lists = np.empty((2, np.diff(forest.trees["root"], append=len(forest.nodes)).max() + 1, 3), dtype=int)
        return cls(alone, extra, np.zeros((width, width), dtype=bool), best_single, best_pair, *lists)


@stage
def scan_pairs(search: Search, bounds: Bounds, query: int, state: np.ndarray, most_looks: int) -> bool:
    """Whether it saw them all. It does not start if that takes too many looks. `state` is room to work in."""
    columns, starts = len(bounds.alone), search.forest.starts
    if not columns:
        return False
    _mark_pairs(search, bounds, query)
    looks = 0
    for first in range(columns):
        if _open_partners(search, bounds, first):
            looks += starts[first + 1] - starts[first]
    if looks > most_looks:
        return False
    copy(search.home, state)
    for first in range(columns):
        for bin in range(starts[first], starts[first + 1]):
            if bin != search.home[first] and offer(search, query, first, bin)[1] < inf:
                if not _open_partners(search, bounds, first):
                    break
                state[first] = bin
                look(search, query, state)
        state[first] = search.home[first]
    return True


@stage
def _open_partners(search: Search, bounds: Bounds, first: int) -> bool:
    has_any = False
    for second in range(len(bounds.alone)):
        search.is_open[second] = bounds.may_hit[first, second]
        has_any |= bounds.may_hit[first, second]
    return has_any


@stage
def _mark_pairs(search: Search, bounds: Bounds, query: int) -> None:
    """Set `may_hit[a, b]` for each pair that may convince the hardest member. a has the fewer bins."""
    forest, goal, scores, columns = search.forest, search.goal, search.sweep.scores, len(bounds.alone)
    is_free, is_forced, forced = search.offers.is_free[query], search.offers.is_forced[query], 0
    for column in range(columns):
        search.is_open[column], forced = False, forced + is_forced[column]
        for other in range(columns):
            bounds.may_hit[column, other] = False
    sweep(forest, search.home, search.is_open, search.sweep)
    hardest, least = 0, inf
    for member in range(len(goal.test)):
        own = member_margin(forest, goal, query, member, scores)
        if own < least:
            hardest, least = member, own
    for column in range(columns):
        search.is_open[column] = is_free[column]

    for way in range(max(2, forest.members[hardest].width)):
        up, down, needed = route(forest, goal, query, hardest, scores, way)
        if needed == inf:
            continue
        for tree in range(len(forest.trees)):
            own_tree = forest.trees[tree]
            raised, lowered = up - own_tree.output, down - own_tree.output
            raised = raised if 0 <= raised < own_tree.width else -1
            lowered = lowered if 0 <= lowered < own_tree.width else -1
            if raised >= 0 or lowered >= 0:
                _add_tree(search, bounds, tree, raised, lowered)
        for a in range(columns):
            for b in range(a + 1, columns):
                gain, bounds.extra[a, b] = bounds.alone[a] + bounds.alone[b] + bounds.extra[a, b], 0
                if gain < needed - goal.noise or not (is_free[a] and is_free[b]):
                    continue
                if np.int64(is_forced[a]) + is_forced[b] == forced:
                    a_is_shorter = (
                        forest.starts[a + 1] - forest.starts[a] <= forest.starts[b + 1] - forest.starts[b]
                    )
                    bounds.may_hit[(a, b) if a_is_shorter else (b, a)] = True
            bounds.alone[a] = 0


@inlined
def _worth(forest: Forest, leaf: int, raised: int, lowered: int) -> float:
    worth = forest.scores[leaf + raised] if raised >= 0 else 0.0
    return worth - forest.scores[leaf + lowered] if lowered >= 0 else worth


@stage
def _add_tree(search: Search, bounds: Bounds, tree: int, raised: int, lowered: int) -> None:
    """Add the most that a tree can gain, over the leaves that changes of up to two columns can reach."""
    forest, stack, seen = search.forest, bounds.stack, bounds.seen
    own = _worth(forest, leaf_of(forest, tree, search.home), raised, lowered)
    stack[0, 0], stack[0, 1], stack[0, 2] = forest.trees[tree].root, -1, -1
    depth, count = 1, 0
    while depth:
        depth -= 1
        at, a, b = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        while forest.nodes[at].left:
            node = forest.nodes[at]
            column = np.int64(node.column)
            at = branch(forest, node, search.home[column])[0]
            is_known = (column == a) | (column == b)
            if search.is_open[column] and (is_known or a < 0):
                stack[depth, 0] = node.left if at == node.right else node.right
                stack[depth, 1], stack[depth, 2] = (a, b) if is_known else (min(b, column), max(b, column))
                depth += 1
        gain = _worth(forest, forest.nodes[at].start, raised, lowered) - own
        if gain > 0:
            seen[count, 0], seen[count, 1], count = a, b, count + 1
            if a < 0:
                bounds.best_single[b] = max(bounds.best_single[b], gain)
            else:
                bounds.best_pair[a, b] = max(bounds.best_pair[a, b], gain)
    for line in range(count):
        a, b = seen[line, 0], seen[line, 1]
        if a >= 0:
            bounds.extra[a, b] += max(
                0, bounds.best_pair[a, b] - bounds.best_single[a] - bounds.best_single[b]
            )
            bounds.best_pair[a, b] = 0
    for line in range(count):
        if seen[line, 0] < 0:
            bounds.alone[seen[line, 1]] += bounds.best_single[seen[line, 1]]
            bounds.best_single[seen[line, 1]] = 0
