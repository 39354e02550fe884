"""Which changes are allowed, and what they cost."""

import numpy as np

from ils._tabular.encoding import TableEncoder
from ils._utils.arrays import differs
from ils.counterfactuals.candidates import Moves
from ils.counterfactuals.lattice import EVERY, Lattice
from ils.counterfactuals.rules import Rules


class ActionSet:
    """A changed cell lies on the lattice, within the training range and the user's rules."""

    def __init__(self, encoder: TableEncoder, lattice: Lattice, rules: Rules, seen: np.ndarray) -> None:
        """`seen` holds the codes of some training rows."""
        self._seen = seen
        self.lattice, self.rules = lattice, rules
        self.has_levels = encoder.gather("has_levels")
        self.is_ordered = encoder.gather("kind") != "category"
        self._median = encoder.gather("median")
        low, high = encoder.gather("low"), encoder.gather("high")
        self._span = np.where(high > low, high - low, 1.0)
        # A range that misses the training range offers all of itself, or its only end.
        misses = (rules.low > high) | (rules.high < low)
        ends = [
            np.where(misses & np.isfinite(own), own, np.clip(end, rules.low, rules.high))
            for end, own in ((low, rules.low), (high, rules.high))
        ]
        first = np.minimum(lattice.at_least(EVERY, ends[0]), lattice.at_most(EVERY, rules.high))
        last = np.maximum(lattice.at_most(EVERY, ends[1]), lattice.at_least(EVERY, rules.low))
        self.first = np.maximum(first, lattice.at_least(EVERY, np.maximum(rules.low, lattice.least)))
        self.last = np.minimum(last, lattice.at_most(EVERY, np.minimum(rules.high, lattice.most)))
        self.last[[column.has_levels and not column.levels for column in encoder.columns_]] = -1
        for at, levels in rules.levels.items():
            self.first[at], self.last[at] = levels[0], levels[-1]
        self.movable = ~rules.frozen & (self.first <= self.last)

    def moves(self, size: int, quantiles: int = 0) -> Moves:
        """Every allowed level; of each other column, `size` evenly spaced values and some quantiles."""
        numbers = np.flatnonzero(self.movable & ~self.has_levels)
        points = np.linspace(self.first[numbers], self.last[numbers], size, axis=1).round()
        if quantiles:  # trees split where the rows are dense, which an even grid may step over
            seen = np.sort(self.nearest_allowed(self._seen)[:, numbers], axis=0)
            picked = seen[np.linspace(0, len(seen) - 1, quantiles + 2).round().astype(int)[1:-1]]
            points = np.sort(np.hstack([points, self.lattice.nearest(numbers, picked).T]), axis=1)
        line, place = np.nonzero(np.diff(points, prepend=-np.inf))
        columns, values = [numbers[line]], [self.lattice.value(numbers[line], points[line, place])]
        for at in np.flatnonzero(self.movable & self.has_levels).tolist():
            values.append(self.rules.levels.get(at, np.arange(self.last[at] + 1)))
            columns.append(np.full(len(values[-1]), at))
        order = np.argsort(np.concatenate(columns), kind="stable")
        return Moves(np.concatenate(columns)[order], np.concatenate(values)[order])

    def prepare(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows moved into their ranges, the cells that may change, and those that must but cannot."""
        forced, unknown = self.breaks_range(codes), self.is_unknown(codes)
        # Nothing is above or below an unknown value.
        free = self.movable & (forced | ~(unknown & (self.rules.direction != 0)))
        if not forced.any():
            return codes, free, forced
        start = np.where(forced, self.nearest_allowed(codes), codes)
        allowed = free & (unknown | self.allows(np.arange(codes.shape[1]), codes, start))
        return start, free, forced & ~allowed

    def allows(self, column: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """Whether a change to a value between `first` and `last` keeps the directions and lists of levels."""
        allowed = ~((after - before) * self.rules.direction[column] < 0)
        for at, levels in self.rules.levels.items():
            allowed &= (column != at) | np.isin(after, levels)
        return allowed

    def is_unknown(self, codes: np.ndarray) -> np.ndarray:
        return np.isnan(codes) | (self.has_levels & (codes < 0))

    def breaks_range(self, codes: np.ndarray) -> np.ndarray:
        limits = self.rules
        outside = limits.ranged & ~((codes >= limits.low) & (codes <= limits.high))
        for at, levels in limits.levels.items():
            outside[:, at] = ~np.isin(codes[:, at], levels)
        return outside

    def nearest_allowed(self, codes: np.ndarray) -> np.ndarray:
        """Each cell moved to the nearest value that a change may give it; unknown cells to the median."""
        points = self.lattice.nearest(EVERY, np.where(self.is_unknown(codes), self._median, codes))
        values = self.lattice.value(EVERY, np.clip(points, self.first, self.last))
        for at, levels in self.rules.levels.items():
            falls = self.rules.direction[at] < 0
            place = np.searchsorted(levels, values[:, at], "right" if falls else "left") - falls
            values[:, at] = levels.take(place, mode="clip")
        return values

    def distance(self, column: np.ndarray | slice, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """The share of the training range that a change covers: 1 for a category or a missing value."""
        share = np.where(self.is_ordered[column], np.abs(after - before) / self._span[column], 1.0)
        return np.where(differs(before, after), np.where(np.isnan(share), 1.0, share), 0.0)

    def price(self, column: np.ndarray | slice, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return self.rules.cost[column] * (differs(before, after) + self.distance(column, before, after))
