"""The compiled search for the fewest columns: all single moves, a beam, exchanges, then all pairs."""

from math import inf

import numpy as np

from ils._trees.forest import Forest
from ils._trees.goals import Goal
from ils._trees.moves import Offers, Search, is_changed, look, offer
from ils._trees.pairs import Bounds, scan_pairs
from ils._trees.walks import bin_of, copy, kernel, stage

_WIDTH, _NARROW_WIDTH = 6, 2
_MOST_STEPS = 128
_MOST_EXCHANGED = 8


def solve(
    forest: Forest, goal: Goal, offers: Offers, max_changes: int, most_looks: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each query: its best hit's codes, their count (infinite without a hit), and the proven floor."""
    queries, columns = offers.anchor.shape
    codes, (counts, floors) = np.empty((queries, columns)), np.empty((2, queries))
    beams, margins = np.empty((2, _WIDTH, offers.start.shape[1]), dtype=int), np.empty(_WIDTH)
    search, bounds = Search.of(forest, goal, offers), Bounds.of(forest, columns)
    _solve(search, bounds, beams, margins, int(max_changes), most_looks, codes, counts, floors)
    return codes, counts, floors


@kernel
def _solve(
    search: Search,
    bounds: Bounds,
    beams: np.ndarray,
    margins: np.ndarray,
    max_changes: int,
    most_looks: int,
    codes: np.ndarray,
    counts: np.ndarray,
    floors: np.ndarray,
) -> None:
    offers, record, state = search.offers, search.record, beams[0, 0]
    for query in range(len(codes)):
        for column in range(len(search.home)):
            search.home[column] = search.best[column] = bin_of(
                search.forest, column, offers.start[query, column]
            )
        record[0] = record[1] = inf
        forced = 0
        for is_forced in offers.is_forced[query]:
            forced += is_forced

        # Alternatives are many, so each tries a narrow beam first.
        for width in (_NARROW_WIDTH, _WIDTH):
            if record[0] == inf and (offers.taken.shape[1] or width == _WIDTH):
                _beam_search(search, query, beams, margins[:width], _MOST_STEPS if max_changes > 1 else 1)
        floor = max(forced, 1 if record[0] == 1 else 2)
        if 1 < record[0] < inf:
            _improve(search, query, state)
        # An alternative need not be the sparsest one.
        is_needed = record[0] > (max_changes if offers.taken.shape[1] else 2) or record[0] == inf
        if is_needed and floor == 2 <= max_changes and scan_pairs(search, bounds, query, state, most_looks):
            floor = 2 if record[0] == 2 else 3

        counts[query], floors[query] = record[0], floor
        for column in range(codes.shape[1]):
            codes[query, column] = offer(search, query, column, search.best[column])[0]


@stage
def _open_all(search: Search, query: int) -> None:
    copy(search.offers.is_free[query], search.is_open)


@stage
def _beam_search(search: Search, query: int, beams: np.ndarray, margins: np.ndarray, steps: int) -> None:
    """Raise the margin a move at a time, until a hit is one move away or no move raises it."""
    copy(search.home, beams[0, 0])
    size, to_beat = 1, -inf
    for step in range(steps):
        parents, children, born = beams[step % 2], beams[1 - step % 2], 0
        for parent in parents[:size]:
            _open_all(search, query)
            to_beat = max(to_beat, look(search, query, parent))
            for column in range(len(search.offers.cost)):
                if search.lead_margin[column] > to_beat:
                    born = _admit(children, margins, born, parent, column, search)
        if search.record[0] < inf or not born:
            return
        size = born


@stage
def _admit(
    children: np.ndarray, margins: np.ndarray, size: int, parent: np.ndarray, column: int, search: Search
) -> int:
    """Put a column's best move among the children, who stand in the order of their margins."""
    margin, place = search.lead_margin[column], 0
    while place < size and margins[place] > margin:
        place += 1
    # Equal margins mostly mean the same changes in another order.
    if place == len(margins) or (place < size and margins[place] == margin):
        return size
    size = min(size + 1, len(margins))
    for later in range(size - 1, place, -1):
        margins[later] = margins[later - 1]
        copy(children[later - 1], children[later])
    copy(parent, children[place])
    margins[place], children[place, column] = margin, search.lead_bin[column]
    return size


@stage
def _improve(search: Search, query: int, state: np.ndarray) -> None:
    """Undo or shorten the best hit's changes, and exchange one or two for another, while any of it helps."""
    record, columns, is_alternative = search.record, len(search.offers.cost), search.offers.taken.shape[1] > 0
    while True:
        count, price = record[0], record[1]
        copy(search.best, state)
        for column in range(columns):
            is_free = search.offers.is_free[query, column]
            search.is_open[column] = is_free and is_changed(search, query, column, state[column])
        look(search, query, state)
        is_stuck = record[0] == count and record[1] == price
        if is_stuck and (is_alternative or not _exchange(search, query, state)):
            return


@stage
def _exchange(search: Search, query: int, state: np.ndarray) -> bool:
    """Whether undoing two changes of the best hit, `state`, or one, and making another gave a better hit."""
    home, count, price = search.home, search.record[0], search.record[1]
    first_left = _MOST_EXCHANGED
    for first in range(len(home)):
        if state[first] == home[first] or not first_left:
            continue
        first_bin, state[first] = state[first], home[first]
        first_left -= 1
        second_left = first_left if count > 2 else 0
        for second in range(first, len(home)):
            if second == first or (second_left and state[second] != home[second]):
                second_left -= second != first
                second_bin, state[second] = state[second], home[second]
                _open_all(search, query)
                look(search, query, state)
                state[second] = second_bin
        state[first] = first_bin
    return search.record[0] < count or search.record[1] < price
