"""Exact nearest neighbours among very many points: the leaves of a k-d tree, scanned in batches.

Past some eight dimensions a query must visit thousands of points, and a tree that walks to each of them
waits on memory. Here a leaf is read once for all the queries that come near its box. float32 only rules
points out, with room for its rounding; float64 ranks the rest.
"""

from copy import copy
from typing import Any, Self

import numpy as np
from numba import njit
from numba.extending import register_jitable

from ils._utils.chunks import chunks

UNSETTLED = -1
_LEAF = 512
_FIRST_LEAVES = 16  # the nearest leaves give a query a radius that spares it most others
_SAMPLE = 20_000
_GROUP = 32  # queries in one product
_EPSILON = float(np.finfo(np.float32).eps)
_TINY = 1e-18  # the square of anything less underflows in float32
_FARTHEST = 1e12  # and past this many spreads from the centre, it comes near to overflowing


class Leaves:
    """Each leaf holds points of one label. Queries that lie absurdly far out are left `UNSETTLED`."""

    def __init__(self, points: np.ndarray, labels: np.ndarray) -> None:
        self._points, self._labels = np.ascontiguousarray(points, dtype=float), labels
        sample = points[:: -(-len(points) // _SAMPLE)]
        self._centre = np.median(sample, axis=0)
        self._unit = float(np.ptp(points, axis=0).max()) or 1.0
        scaled = (sample - self._centre) / self._unit
        self._axes = np.linalg.eigh(scaled.T @ scaled).eigenvectors  # boxes fit best along these

        rough = np.empty(points.shape, dtype=np.float32)
        for part in chunks(len(points), points.shape[1], 1 << 17):
            rough[part] = self._turned(points[part])
        self._members = _split(rough, labels)
        self._leaf_labels = labels[self._members[:, 0]]
        del rough

        count, width = len(self._members), points.shape[1]
        self._middles = np.empty((count, width))
        self._offsets = np.empty((count, width + 1, _LEAF), dtype=np.float32)  # the last line has squares
        self._low, self._high = np.empty((2, width, count), dtype=np.float32)
        for part in chunks(count, _LEAF * width, 1 << 17):
            members = self._members[part]
            turned = self._turned(points[np.where(members < 0, members[:, :1], members)]).mT.copy()
            low, high = turned.min(axis=2), turned.max(axis=2)
            self._low[:, part], self._high[:, part], self._middles[part] = low.T, high.T, (low + high) / 2
            turned -= self._middles[part, :, None]
            self._offsets[part, :-1] = turned
            self._offsets[part, -1] = np.where(members < 0, np.inf, np.einsum("ijk,ijk->ik", turned, turned))

    def of_label(self, label: int, points: np.ndarray) -> Self:
        """The same leaves, for one label's `points` alone."""
        own, other = np.flatnonzero(self._leaf_labels == label), copy(self)
        part = slice(own[0], own[-1] + 1)
        places = np.append(np.cumsum(self._labels == label) - 1, -1)
        other._points, other._labels = points, np.full(len(points), label)
        other._members, other._leaf_labels = places[self._members[part]], self._leaf_labels[part]
        other._middles, other._offsets = self._middles[part], self._offsets[part]
        other._low, other._high = self._low[:, part].copy(), self._high[:, part].copy()
        return other

    def nearest(self, queries: np.ndarray, count: int, to_vote: bool = False) -> np.ndarray:
        """Positions of each query's `count` nearest points. `to_vote` is as in `NearestRows`."""
        positions = np.full((len(queries), count), UNSETTLED)
        within = np.flatnonzero(np.abs(queries - self._centre).max(axis=1) < _FARTHEST * self._unit)
        for part in chunks(len(within), len(self._members), 1 << 22):
            positions[within[part]] = self._search(queries[within[part]], count, to_vote)
        return positions

    def _search(self, queries: np.ndarray, count: int, to_vote: bool) -> np.ndarray:
        turned = self._turned(queries)
        slack = 4 * _EPSILON * np.linalg.norm(turned, axis=1) + _TINY  # the rounding of a box's edges
        bounds = _box_distances(turned.astype(np.float32), self._low, self._high)
        best, positions = np.full((len(queries), count), np.inf), np.full((len(queries), count), UNSETTLED)
        reach = np.full(len(queries), np.inf)  # no box past this, squared, can hold a nearer point
        index = self._points, self._members, self._middles, self._offsets

        def scan(limits: np.ndarray, skipped: np.ndarray) -> None:
            visits = _plan(bounds, limits.astype(np.float32), self._leaf_labels, skipped)
            _visit(index, self._unit, queries, turned, slack, reach, visits, best, positions)

        nobody = np.full(len(queries), UNSETTLED)
        scan(np.partition(bounds, first := min(_FIRST_LEAVES, bounds.shape[1] - 1), axis=1)[:, first], nobody)
        undecided = np.ones(len(queries), dtype=bool)
        if to_vote:
            # If a label keeps its majority against all points of the others, more of its own change nothing.
            leader = np.sort(self._labels[positions], axis=1)[:, count // 2]
            # Only those nearer than the last point of that majority can take it away.
            last = np.sort(np.where(self._labels[positions] == leader[:, None], best, np.inf))[:, count // 2]
            scan(np.minimum(reach, _reach(last, slack, turned.shape[1])), leader)
            votes = ((self._labels[positions] == leader[:, None]) & (positions >= 0)).sum(axis=1)
            undecided = (2 * votes <= count) | (positions[:, -1] < 0)
        scan(np.where(undecided, reach, -1), nobody)
        return positions

    def _turned(self, points: np.ndarray) -> np.ndarray:
        return (points - self._centre) @ (self._axes / self._unit)


def _split(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each leaf's points, then -1s. A label's points are halved along their widest axis, again and again."""
    order = np.argsort(labels, kind="stable")
    cells, leaves = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1), []
    while cells:
        cell = cells.pop()
        if len(cell) <= _LEAF:
            leaves.append(np.append(cell, np.full(_LEAF - len(cell), -1)))
            continue
        axis = points[cell[:: -(-len(cell) // _LEAF)]].var(axis=0).argmax()
        half = _LEAF * (-(-len(cell) // _LEAF) // 2)  # so that all leaves but one are full
        cell = cell[np.argpartition(points[cell, axis], half)]
        cells += [cell[half:], cell[:half]]
    return np.array(leaves)


@njit(cache=True, nogil=True, fastmath={"contract", "nnan", "nsz"})
def _box_distances(queries: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The squared distance from each query to each leaf's box."""
    squares = np.zeros((len(queries), low.shape[1]), dtype=np.float32)
    for query in range(len(queries)):
        line = squares[query]
        for axis in range(len(low)):
            value, lows, highs = queries[query, axis], low[axis], high[axis]
            for leaf in range(len(line)):
                gap = value - min(max(value, lows[leaf]), highs[leaf])
                line[leaf] += gap * gap
    return squares


@njit(cache=True, nogil=True)
def _plan(
    bounds: np.ndarray, limits: np.ndarray, labels: np.ndarray, skipped: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Visits to the leaves within each query's limit, but for those of its `skipped` label.

    Returns each leaf's number of visitors, the visitors and their bounds. A leaf that is visited gets a bound
    of NaN, so that no later plan has it again.
    """
    queries, leaves = bounds.shape
    counts = np.zeros(leaves, np.int32)
    for query in range(queries):
        limit, label = limits[query], skipped[query]
        for leaf in range(leaves):
            counts[leaf] += (bounds[query, leaf] <= limit) & (labels[leaf] != label)
    free = np.cumsum(counts) - counts
    visitors, their_bounds = np.empty(counts.sum(), np.int32), np.empty(counts.sum(), np.float32)
    for query in range(queries):
        limit, label = limits[query], skipped[query]
        for leaf in range(leaves if limit >= 0 else 0):
            if (bounds[query, leaf] <= limit) & (labels[leaf] != label):
                visitors[free[leaf]], their_bounds[free[leaf]] = query, bounds[query, leaf]
                free[leaf] += 1
                bounds[query, leaf] = np.nan
    return counts, visitors, their_bounds


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
def _visit(
    index: tuple[np.ndarray, ...],
    unit: float,
    queries: np.ndarray,
    turned: np.ndarray,
    slack: np.ndarray,
    reach: np.ndarray,
    visits: tuple[np.ndarray, ...],
    best: np.ndarray,
    positions: np.ndarray,
) -> None:
    """Carry out a plan: improve each query's `best` squared distances, `positions` and `reach`."""
    points, members, middles, offsets = index
    counts, visitors, bounds = visits
    width = turned.shape[1]
    weights, scores = np.ones((_GROUP, width + 1), np.float32), np.empty((_GROUP, _LEAF), np.float32)
    group, own = np.empty(_GROUP, np.intp), np.empty(_GROUP)
    leaf, visit, end = -1, 0, 0
    while visit < len(visitors):
        while visit == end:
            leaf += 1
            end += counts[leaf]
        taken = 0
        while visit < end and taken < _GROUP:
            group[taken] = visitors[visit]
            taken += bounds[visit] <= reach[visitors[visit]]
            visit += 1
        if not taken:
            continue
        for line in range(taken):
            query, length = group[line], 0.0
            for axis in range(width):
                offset = turned[query, axis] - middles[leaf, axis]
                weights[line, axis] = -2 * offset
                length += offset * offset
            own[line] = length
        np.dot(weights[:taken], offsets[leaf], scores[:taken])  # squared distances, less `own`

        for line in range(taken):
            query, within = group[line], False
            limit = _limit(best[query, -1], own[line], slack[query], width)
            for at in range(_LEAF):
                within |= scores[line, at] <= limit
            if not within:
                continue
            for at in range(_LEAF):
                if scores[line, at] > limit or members[leaf, at] < 0:
                    continue
                point, square = members[leaf, at], 0.0
                for axis in range(width):
                    square += ((points[point, axis] - queries[query, axis]) / unit) ** 2
                if square < best[query, -1]:
                    _insert(best[query], positions[query], square, point)
                    limit = _limit(best[query, -1], own[line], slack[query], width)
            reach[query] = _reach(best[query, -1], slack[query], width)


@register_jitable
def _reach(square: Any, slack: Any, width: int) -> Any:
    """The highest bound that rounding can give the box of a point within `square` of the query."""
    return (np.sqrt(square) * (1 + width * _EPSILON) + slack) ** 2


@njit(cache=True)
def _limit(square: float, own: float, slack: float, width: int) -> np.float32:
    """The highest score that rounding can give a point within `square` of the query."""
    radius = np.sqrt(square) + _EPSILON * slack + _TINY  # turning the points, in float64, errs this little
    return np.float32(radius**2 - own + (width + 4) * _EPSILON * (2 * np.sqrt(own) + radius) ** 2)


@njit(cache=True)
def _insert(squares: np.ndarray, positions: np.ndarray, square: float, point: int) -> None:
    at = len(squares) - 1
    while at and squares[at - 1] > square:
        squares[at], positions[at] = squares[at - 1], positions[at - 1]
        at -= 1
    squares[at], positions[at] = square, point
