"""A target, as a test of a forest's scores."""

from math import exp, inf, log, log1p
from typing import NamedTuple

import numpy as np

from ils._trees.forest import Forest
from ils._trees.walks import add_leaf, copy, helper, inlined, leaf_of, stage

# A lone score must lie WITHIN `low` and `high`, or BEYOND one of them. Of several scores, a wanted one must
# be the LARGEST, or its SHARE must reach `low`, or the logarithm of its SOFTMAX must.
WITHIN, BEYOND, LARGEST, SHARE, SOFTMAX = range(5)
_FAR = 1e300


class Goal(NamedTuple):
    """`test` has an entry a member. `low` and `high` have a line a query, with an entry a member."""

    test: np.ndarray
    low: np.ndarray
    high: np.ndarray
    wanted: np.ndarray
    noise: float  # a margin nearer to zero than this is decided by how the model rounds


@inlined
def _leaders(goal: Goal, query: int, scores: np.ndarray, first: int) -> tuple[int, int]:
    """Where the best wanted and the best unwanted score lie, or -1. Among equals the first wins."""
    ours = theirs = -1
    for label in range(goal.wanted.shape[1]):
        at = first + label
        if goal.wanted[query, label]:
            ours = at if ours < 0 or scores[at] > scores[ours] else ours
        elif theirs < 0 or scores[at] > scores[theirs]:
            theirs = at
    return ours, theirs


@inlined
def member_margin(forest: Forest, goal: Goal, query: int, member: int, scores: np.ndarray) -> float:
    """At least zero for a hit."""
    test, first = goal.test[member], forest.members[member].output
    low, high = goal.low[query, member], goal.high[query, member]
    if test == BEYOND:
        return max(low - scores[first], scores[first] - high)
    if test == WITHIN:
        return min(scores[first] - low, high - scores[first], _FAR)
    ours, theirs = _leaders(goal, query, scores, first)
    if test == LARGEST:
        return scores[ours] - scores[theirs] if theirs >= 0 else 1.0
    if test == SHARE:
        return scores[ours] - low
    total = 0.0
    for at in range(first, first + goal.wanted.shape[1]):
        total += exp(min(scores[at] - scores[ours], 700.0))
    return -log(total) - low


@inlined
def margin(forest: Forest, goal: Goal, query: int, scores: np.ndarray) -> float:
    """The least margin alone would be blind to a move that convinces every member but one."""
    least, shortfall = inf, 0.0
    for member in range(len(goal.test)):
        own = member_margin(forest, goal, query, member, scores)
        least, shortfall = min(least, own), shortfall + min(own, 0.0)
    return least + shortfall / len(goal.test)


@helper
def is_hit(forest: Forest, goal: Goal, query: int, state: np.ndarray, scores: np.ndarray) -> bool:
    """Adds the leaves up in the model's own order and precision, for a tie such as 50 votes to 50."""
    copy(forest.base, scores)
    for tree in range(len(forest.trees)):
        add_leaf(forest, tree, leaf_of(forest, tree, state), scores)
    for member in range(len(goal.test)):
        own = forest.members[member]
        for at in range(own.output, own.output + own.width):
            scores[at] /= own.divisor
        lead = member_margin(forest, goal, query, member, scores)
        if lead < 0:
            return False
        if lead == 0 and goal.test[member] == LARGEST:
            ours, theirs = _leaders(goal, query, scores, own.output)
            if theirs < ours:
                return False
    return True


@stage
def route(
    forest: Forest, goal: Goal, query: int, member: int, scores: np.ndarray, way: int
) -> tuple[int, int, float]:
    """A score to raise, one to lower (or -1 for none), and how far they must move together, or infinity.

    Every hit makes such a move for some `way`: a class, or 0 for down and 1 for up.
    """
    test, first = goal.test[member], forest.members[member].output
    low, high = goal.low[query, member], goal.high[query, member]
    if test == BEYOND:
        return (first, -1, high - scores[first]) if way else (-1, first, scores[first] - low)
    if test == WITHIN:
        if way:
            return -1, -1, inf
        return (first, -1, low - scores[first]) if scores[first] < low else (-1, first, scores[first] - high)
    ours, theirs = first + way, _leaders(goal, query, scores, first)[1]
    if not goal.wanted[query, way]:
        return -1, -1, inf
    if test == SHARE:
        return ours, -1, low - scores[ours]
    if theirs < 0:
        return -1, -1, -inf
    lead = 0.0 if test == LARGEST else min(low - log1p(-exp(low)), 16.0)
    return ours, theirs, lead + scores[theirs] - scores[ours]
