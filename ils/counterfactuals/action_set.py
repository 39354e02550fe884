"""The rules, compiled for the rows to explain: which changes are allowed, and what they cost."""

from functools import cached_property

import numpy as np

from ils._utils.arrays import differs
from ils.counterfactuals.candidates import Moves
from ils.counterfactuals.domains import Domains
from ils.counterfactuals.rules import Rules

_SLACK, _SINGLE_SLACK = 1e-15, 1e-7  # so that a move of exactly 20% is not lost to rounding


class ActionSet:
    """The methods take arrays that broadcast: a cell's column, the row's `own` code, and a new code."""

    def __init__(self, rules: Rules, domains: Domains, sample: np.ndarray) -> None:
        """`sample` holds the codes of some training rows."""
        self.rules, self.domains, self._sample, columns = rules, domains, sample, rules.columns
        self.lattice, self.every = domains.lattice, np.arange(len(columns))
        self.has_levels = np.array([column.has_levels for column in columns])
        self.is_ordered = np.array([column.kind != "category" for column in columns])
        self._median = np.array([column.median for column in columns])
        self.is_derived = np.isin(self.every, list(rules.derived))
        self._has_values = domains.low <= domains.high
        self.movable = ~rules.frozen & ~self.is_derived & (self._has_values | domains.may_blank)
        # The values to try differ from row to row in these columns.
        self._is_near = np.isfinite(np.minimum(rules.max_move, rules.max_share))
        self.is_relative = self._is_near | (rules.step > 0)
        self.needs_own = self.is_relative | (rules.direction != 0)
        self._stepped_lists = np.flatnonzero((rules.step > 0) & domains.is_listed & self.movable).tolist()
        self._holes = {
            at: codes
            for at, codes in domains.special.items()
            if ((codes >= domains.low[at]) & (codes <= domains.high[at])).any()
        }
        self.is_restricted = bool(self.needs_own[self.movable].any() or self._holes)
        self._moves: dict[tuple[int, int, int | None], Moves] = {}

    def moves(self, size: int, quantiles: int = 0, nearby: int | None = None) -> Moves:
        """Every allowed level; of each other column, `size` evenly spaced values and some quantiles.

        A column that `max_move` keeps near the row's own value gets at most `nearby` of them.
        """
        if (size, quantiles, nearby) not in self._moves:
            self._moves[size, quantiles, nearby] = self._spread(size, quantiles, nearby or size)
        return self._moves[size, quantiles, nearby]

    def values(self, moves: Moves, rows: np.ndarray) -> np.ndarray:
        """The moves' values: one line for all `rows`, or a line for each if some column is relative."""
        relative = np.flatnonzero(~np.isnan(moves.share))
        if not len(relative):
            return moves.value
        columns, place = np.unique(moves.column[relative], return_inverse=True)
        first, last = (end[:, place] for end in self.points(columns, rows[:, columns]))
        own = self.anchor(columns, rows[:, columns])[:, place]
        points = first + np.floor((last - first) * moves.share[relative] + 0.5)
        values = np.tile(moves.value, (len(rows), 1))
        values[:, relative] = self.lattice.value(moves.column[relative], points, own)
        return values

    def limits(self, column: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest new code."""
        rules, low, high = self.rules, self.domains.low[column], self.domains.high[column]
        if not self.needs_own.any():
            return low, high
        own, reach = self.anchor(column, own), self._reach(column, own)
        below = np.where(rules.direction[column] > 0, own, own - reach)
        above = np.where(rules.direction[column] < 0, own, own + reach)
        return np.fmax(low, below), np.fmin(high, above)

    def points(self, column: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last point of the lattice within the limits."""
        (low, high), own = self.limits(column, own), self.anchor(column, own)
        return self.lattice.at_least(column, low, own), self.lattice.at_most(column, high, own)

    def allows(self, column: np.ndarray, own: np.ndarray, value: np.ndarray) -> np.ndarray:
        """Whether a cell may change to `value`, which lies on the lattice or is missing."""
        low, high = self.limits(column, own)
        allowed = (value >= low) & (value <= high)
        for at, codes in self._holes.items():
            allowed &= (column != at) | ~np.isin(value, codes)
        for at in self._stepped_lists:
            allowed &= (column != at) | ~_is_off_step(value - own, self.rules.step[at])
        return allowed | (np.isnan(value) & self.domains.may_blank[column] & ~self.needs_own[column])

    def allows_moves(self, moves: Moves, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        """As `allows`, for each of `rows` and each move. A value that repeats is allowed once."""
        allowed = np.ones((len(rows), len(moves)), dtype=bool)
        for at in np.flatnonzero(
            self.movable & (self.needs_own | np.isin(self.every, list(self._holes)))
        ).tolist():
            span = slice(*moves.column.searchsorted([at, at + 1]))
            own = np.atleast_2d(values)[:, span]
            allowed[:, span] = self.allows(np.array(at), rows[:, [at]], own) & (
                np.diff(own, prepend=np.nan) != 0
            )
        return allowed

    def anchor(self, column: np.ndarray, own: np.ndarray) -> np.ndarray:
        """`own`, or NaN where it is no quantity: missing, an unseen level or a special code."""
        unknown = np.isinf(own) | np.where(self.has_levels[column], own < 0, self.is_special(column, own))
        return np.where(unknown, np.nan, own)

    def is_special(self, column: np.ndarray, value: np.ndarray) -> np.ndarray:
        special = np.zeros((), dtype=bool)
        for at, codes in self.domains.special.items():
            special = special | ((column == at) & (value[..., None] == codes).any(axis=-1))
        return special

    def prepare(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows moved into their ranges, the cells that may change, and those that must but cannot."""
        forced = self.breaks_range(codes) & ~self.is_derived
        # Nothing is above or below an unknown value.
        free = self.movable & (forced | ~(np.isnan(self.anchor(self.every, codes)) & self.needs_own))
        if not forced.any():
            return codes, free, forced
        start = np.where(forced, self.nearest_allowed(codes, codes), codes)
        for at in np.intersect1d(self._stepped_lists, np.flatnonzero(forced.any(axis=0))).tolist():
            options, own = self.rules.values[at], codes[:, [at]]
            gaps = np.where(
                self.allows(np.array(at), own, options), np.nan_to_num(np.abs(options - own)), np.inf
            )
            start[:, at] = np.where(forced[:, at], options[gaps.argmin(axis=1)], codes[:, at])
        return start, free, forced & ~(free & self.allows(self.every, codes, start))

    def breaks_range(self, codes: np.ndarray) -> np.ndarray:
        outside = np.zeros(codes.shape, dtype=bool)
        for at in np.flatnonzero(self.rules.ranged).tolist():
            outside[:, at] = self.is_outside(at, codes[:, at])
        return outside

    def is_outside(self, at: int, value: np.ndarray) -> np.ndarray:
        """Whether codes of one column break its `within` or its `values`."""
        rules = self.rules
        # 0.4 as a float32 is above 0.4, but is meant to be on the limit.
        stored = np.float32 if self.domains.is_single[at] or rules.columns[at].is_single else np.float64
        with np.errstate(over="ignore"):
            value, listed = value.astype(stored), rules.values.get(at, np.zeros(0)).astype(stored)
            inside = (value >= stored(rules.low[at])) & (value <= stored(rules.high[at]))
        if at not in rules.values:
            return ~inside
        return ~np.where(np.isnan(value), np.isnan(listed).any(), inside & np.isin(value, listed))

    def breaches(self, at: int, own: np.ndarray, value: np.ndarray) -> dict[str, np.ndarray]:
        """For each limit that the user set on one column, by its place: which of `value` break it."""
        rules, column = self.rules, np.array(at)
        move, changed = value - self.anchor(column, own), differs(own, value)
        tests = {
            "direction": lambda: changed & ~(move * rules.direction[at] >= 0),
            "max_move": lambda: changed & ~(np.abs(move) <= self._reach(column, own)),
            "step": lambda: changed & _is_off_step(move, rules.step[at]),
            "special": lambda: changed & np.isin(value, rules.special[at]),
            "within": lambda: self.is_outside(at, value),
            "values": lambda: self.is_outside(at, value),
        }
        return {rules.places[at, key]: test() for key, test in tests.items() if (at, key) in rules.places}

    def nearest_allowed(self, codes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Each cell moved to the nearest value that its row may take; an unknown cell to the median."""
        known, own = self.anchor(self.every, codes), self.anchor(self.every, rows)
        points = self.lattice.nearest(self.every, np.where(np.isnan(known), self._median, known), own)
        values = self.lattice.value(self.every, np.clip(points, *self.points(self.every, rows)), own)
        for at in self._holes:  # step off a special code, toward the side that has room
            beside = points[:, at] + np.where(values[:, at] < self.domains.high[at], 1, -1)
            is_special = np.isin(values[:, at], self._holes[at])
            values[is_special, at] = self.lattice.value(np.array(at), beside, own[:, at])[is_special]
        return np.where(self._has_values, values, np.nan)

    def can_store(self, codes: np.ndarray) -> np.ndarray:
        """Whether a training row's cells are possible as they are, with digits that the lattice lacks."""
        domains = self.domains
        is_exact = np.where(
            domains.is_whole, codes == codes.round(), ~domains.is_single | (codes.astype(np.float32) == codes)
        )
        return np.isnan(codes) | (is_exact & ~domains.is_listed & ~self.lattice.relative)

    @cached_property
    def is_raw(self) -> np.ndarray:
        """The columns whose training rows have digits that the lattice lacks, as an answer may too."""
        sample, domains = self._sample, self.domains
        is_free = ~(domains.is_listed | domains.is_whole | self.lattice.relative | self.has_levels)
        at = np.flatnonzero(is_free & [column.kind == "number" for column in self.rules.columns])
        rounded = self.lattice.value(at, self.lattice.nearest(at, sample[:, at]))
        has_more = np.abs(rounded - sample[:, at]) > 2e-7 * np.abs(rounded) * domains.is_single[at]
        return np.isin(self.every, at[has_more.any(axis=0)])

    def distance(self, column: np.ndarray, own: np.ndarray, value: np.ndarray) -> np.ndarray:
        """The share of the training range that a change covers: 1 for a category or an unknown value."""
        share = np.abs(value - self.anchor(column, own)) / self.domains.span[column]
        return np.where(
            differs(own, value), np.where(self.is_ordered[column] & ~np.isnan(share), share, 1.0), 0.0
        )

    def _reach(self, column: np.ndarray, own: np.ndarray) -> np.ndarray:
        share = self.rules.max_share[column]
        by_share = np.where(np.isfinite(share), np.abs(own) * np.minimum(share, 1e100), np.inf)
        slack = np.where(self.domains.is_single[column], _SINGLE_SLACK, _SLACK)
        return np.minimum(self.rules.max_move[column], by_share) * (1 + slack) + slack * np.abs(own)

    def _spread(self, size: int, quantiles: int, nearby: int) -> Moves:
        usable, lattice = self.movable & self._has_values, self.lattice
        first, last = self.points(self.every, np.full(len(self.every), np.nan))
        numbers = np.flatnonzero(usable & ~self.has_levels & ~self.is_relative)
        points = np.linspace(first[numbers], last[numbers], size, axis=1).round()
        if quantiles:  # trees split where the rows are dense, which an even grid may step over
            sample = self.anchor(numbers, self._sample[:, numbers])
            sample = np.sort(np.where(np.isnan(sample), self._median[numbers], sample), axis=0)
            picked = sample[np.linspace(0, len(sample) - 1, quantiles + 2).round().astype(int)[1:-1]]
            picked = lattice.nearest(numbers, picked).clip(first[numbers], last[numbers])
            points = np.sort(np.hstack([points, picked.T]), axis=1)
        line, place = np.nonzero(np.diff(points, prepend=-np.inf))
        parts = [(numbers[line], points[line, place], np.full(len(line), np.nan))]

        for at, constants in self.rules.thresholds().items():  # a condition may allow nothing between them
            if at in numbers and quantiles:
                named = lattice.nearest(np.array(at), constants).clip(first[at], last[at])
                named = np.setdiff1d(named, points[numbers == at])
                parts.append((np.full(len(named), at), named, np.full(len(named), np.nan)))
        for at in np.flatnonzero(usable & (self.has_levels | self.is_relative)).tolist():
            count = int(last[at] - first[at]) + 1
            if not self.has_levels[at]:  # steps from another origin may fit once more
                count = min(count + 1, size, nearby if self._is_near[at] else size)
            share = np.linspace(0, 1, count) if self.is_relative[at] else np.full(count, np.nan)
            parts.append((np.full(count, at), first[at] + np.arange(count), share))
        column, point, share = map(np.concatenate, zip(*parts, strict=True))
        blanks = np.flatnonzero(self.movable & self.domains.may_blank & ~self.needs_own)
        value, share = (
            np.append(array, np.full(len(blanks), np.nan)) for array in (lattice.value(column, point), share)
        )
        order = np.lexsort((value, share, column := np.append(column, blanks)))
        return Moves(column[order], value[order], share[order])


def _is_off_step(move: np.ndarray, step: float) -> np.ndarray:
    return np.abs(move / step - np.round(move / step)) > 1e-6
