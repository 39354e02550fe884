"""Looks at every allowed move of one column from a state, and keeps the best hit."""

from math import inf, isnan
from typing import NamedTuple

import numpy as np

from ils._trees.forest import Forest
from ils._trees.goals import Goal, is_hit, margin
from ils._trees.walks import Sweep, copy, helper, inlined, stage, sweep


class Offers(NamedTuple):
    """What the rules allow, and at what price. From `start` on, the arrays have a line a query."""

    # Each bin's least and greatest allowed code, or infinity: one line for all queries, or one for each.
    first: np.ndarray
    last: np.ndarray
    cost: np.ndarray
    span: np.ndarray  # NaN where every move counts as the whole range
    median: np.ndarray
    start: np.ndarray
    anchor: np.ndarray  # the row's own code, or NaN if it is no quantity
    low: np.ndarray
    high: np.ndarray
    is_free: np.ndarray
    is_forced: np.ndarray
    taken: np.ndarray  # (queries, answers, columns): no hit may change all of an earlier answer's columns


class Search(NamedTuple):
    """One query's search, and the room that it works in."""

    forest: Forest
    goal: Goal
    offers: Offers
    sweep: Sweep
    home: np.ndarray  # the start's state
    best: np.ndarray  # the best hit's state
    record: np.ndarray  # its count of columns and its price
    is_open: np.ndarray  # the columns to look at
    lead_margin: np.ndarray  # for each column, the best margin that the last look saw, and its bin
    lead_bin: np.ndarray
    scores: np.ndarray  # two lines of room

    @classmethod
    def of(cls, forest: Forest, goal: Goal, offers: Offers) -> Search:
        columns = len(forest.starts) - 1
        home, best, lead_bin = np.zeros((3, columns), dtype=int)
        room = np.zeros(2), np.zeros(columns, dtype=bool), np.zeros(columns), lead_bin
        return cls(forest, goal, offers, Sweep.of(forest), home, best, *room, np.zeros((2, len(forest.base))))


@inlined
def is_changed(search: Search, query: int, column: int, bin: int) -> bool:
    return bin != search.home[column] or search.offers.is_forced[query, column]


@inlined
def offer(search: Search, query: int, column: int, bin: int) -> tuple[float, float]:
    """The bin's allowed code that is nearest to the row's own, and its price: infinite if there is none."""
    offers = search.offers
    code, anchor = offers.start[query, column], offers.anchor[query, column]
    if not is_changed(search, query, column, bin):
        return code, 0.0
    if bin != search.home[column]:
        line, aim = min(query, len(offers.first) - 1), offers.median[column] if isnan(anchor) else anchor
        first, last = offers.first[line, bin], offers.last[line, bin]
        code = last if abs(last - aim) < abs(first - aim) else first
        if code == inf or code < offers.low[query, column] or code > offers.high[query, column]:
            return code, inf
    distance = abs(code - anchor) / offers.span[column]
    return code, offers.cost[column] * (2.0 if isnan(distance) else 1 + distance)


@stage
def _close_taken(search: Search, query: int, state: np.ndarray) -> bool:
    """Close each column that would complete an earlier answer. False if the state holds one already."""
    for taken in search.offers.taken[query]:
        lacking = last = 0
        for column in range(len(taken)):
            if taken[column] and not is_changed(search, query, column, state[column]):
                lacking, last = lacking + 1, column
        if lacking == 0:
            return False
        if lacking == 1:
            search.is_open[last] = False
    return True


@helper
def look(search: Search, query: int, state: np.ndarray) -> float:
    """Try every bin of each open column. Returns the state's own margin."""
    forest, goal, swept, record = search.forest, search.goal, search.sweep, search.record
    count, price, scores = 0, 0.0, search.scores[0]
    for column in range(len(search.offers.cost)):
        search.lead_margin[column] = -inf
        if is_changed(search, query, column, state[column]):
            count, price = count + 1, price + offer(search, query, column, state[column])[1]
    if not _close_taken(search, query, state):
        return -inf
    sweep(forest, state, search.is_open, swept)
    own_margin = margin(forest, goal, query, swept.scores)

    for column in range(len(search.offers.cost)):
        own = state[column]
        was_changed = is_changed(search, query, column, own)
        if not (swept.is_touched[column] or (was_changed and search.is_open[column])):
            continue
        swept.is_touched[column] = False
        copy(swept.scores, scores)
        rest = price - offer(search, query, column, own)[1]
        now, lead, lead_price = own_margin, -inf, inf
        for bin in range(forest.starts[column], forest.starts[column + 1]):
            if swept.has_step[bin]:
                swept.has_step[bin] = False
                for at in range(len(scores)):
                    scores[at] += swept.steps[bin, at]
                    swept.steps[bin, at] = 0
                now = margin(forest, goal, query, scores)
            if now < lead and now < -goal.noise:
                continue
            extra = offer(search, query, column, bin)[1]
            if extra == inf:
                continue
            if now > lead or (now == lead and extra < lead_price):
                lead, lead_price = now, extra
                search.lead_margin[column], search.lead_bin[column] = now, bin
            columns = count - was_changed + is_changed(search, query, column, bin)
            is_cheaper = rest + extra < record[1] * (1 - 1e-12)
            if now >= -goal.noise and (columns < record[0] or (columns == record[0] and is_cheaper)):
                state[column] = bin
                if now > goal.noise or is_hit(forest, goal, query, state, search.scores[1]):
                    copy(state, search.best)
                    record[0], record[1] = columns, rest + extra
                state[column] = own
    return own_margin
