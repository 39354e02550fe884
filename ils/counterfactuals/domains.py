"""The values that a change may give each column, by training, the rules and the dtypes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.columns import Column
from ils._tabular.decoding import holds_missing
from ils._tabular.frames import plain_dtype
from ils._tabular.possible import calendar_dates
from ils.counterfactuals.lattice import Lattice
from ils.counterfactuals.rules import Rules


class Domains:
    """A changed cell lies on the lattice from `low` to `high`, or is missing where `may_blank` says so.

    Each of `frames` must be able to store it: the user's rows, then the model's copy of them.
    Without `possible`, as in Algorithm 4, a number takes any value in its training range.
    """

    def __init__(self, rules: Rules, frames: Sequence[pd.DataFrame], possible: bool) -> None:
        self._rules, self._possible, count = rules, possible, len(rules.columns)
        self.low, self.high, self.span = np.zeros(count), np.zeros(count), np.ones(count)
        self.may_blank, self.is_single = np.zeros(count, dtype=bool), np.zeros(count, dtype=bool)
        self.is_whole = np.zeros(count, dtype=bool)  # by its dtype
        self.special: dict[int, np.ndarray] = {}
        self._step, self._tables = np.ones(count), dict[int, np.ndarray]()
        self.dtype_range = np.tile([-np.inf, np.inf], (count, 1))
        for frame in frames:
            self._read_dtypes(
                dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)), frame is frames[0]
            )
        self._least = np.maximum(rules.low, self.dtype_range[:, 0])
        self._most = np.minimum(rules.high, self.dtype_range[:, 1])
        for at, column in enumerate(rules.columns):
            self._read_column(at, column)
            if self.may_blank[at] and not column.is_group:
                self.may_blank[at] = all(holds_missing(frame[column.name].dtype) for frame in frames)

        origin = np.array([column.origin for column in rules.columns])
        self.is_listed = np.isin(np.arange(count), list(self._tables))
        relative = (rules.step > 0) & ~self.is_listed
        self.lattice = Lattice(
            np.where(relative, rules.step, self._step), origin, relative, self.is_single, self._tables
        )
        self._snap(np.flatnonzero(~relative & (self.low <= self.high)))

    def _read_dtypes(self, dtypes: dict[Any, Any], are_users: bool) -> None:
        for at, column in enumerate(self._rules.columns):
            if column.kind != "number":
                continue
            dtype = plain_dtype(dtypes[column.name])
            self.is_single[at] |= are_users and dtype == np.float32
            if dtype.kind in "iu":
                # As a float, the largest 64-bit integer would round up and overflow.
                least, most = np.iinfo(dtype).min, np.floor(np.nextafter(np.iinfo(dtype).max + 1.0, 0))
                self.dtype_range[at], self.is_whole[at] = np.clip(self.dtype_range[at], least, most), True

    def _read_column(self, at: int, column: Column) -> None:
        rules = self._rules
        special = rules.special.get(at, column.special if self._possible else ())
        if len(special):
            is_single = self.is_single[at] or column.is_single
            special = np.union1d(special, np.array(special, np.float32 if is_single else float))
            self.special[at] = special
        usual = np.arange(len(column.levels), dtype=float) if column.has_levels else column.usual(special)
        low, high = (usual[0], usual[-1]) if len(usual) else (0.0, -1.0)
        self.span[at] = high - low if high > low else 1.0
        self._step[at] = max(column.step, self.is_whole[at])
        self.may_blank[at] = (
            column.missing_is_level and (self._possible or column.is_group) and not rules.ranged[at]
        )

        least, most = self._least[at], self._most[at]
        if not column.has_levels and (least > high or most < low):
            # A range that misses the training range offers all of itself, or its only end.
            reach = rules.step[at]
            low = rules.low[at] if np.isfinite(rules.low[at]) else most - reach
            high = rules.high[at] if np.isfinite(rules.high[at]) else least + reach
        self.low[at], self.high[at] = max(low, least), min(high, most)

        if at in rules.values:
            table, self.may_blank[at] = rules.values[at], np.isnan(rules.values[at]).any()
            if at in rules.special:
                table = table[~np.isin(table, special)]
            elif at in self.special:  # the list overrules the inference
                self.special[at] = np.setdiff1d(special, table)
        elif column.has_levels:
            table = usual[~np.isin(usual, special)] if len(special) else usual
        elif not self._possible or rules.step[at]:
            return
        elif column.is_discrete and ((usual >= least) & (usual <= most)).any():
            table = usual
        elif not column.months or not len(table := self._calendar(at, column)):
            return
        self._list(at, table[(table >= least) & (table <= most)])

    def _calendar(self, at: int, column: Column) -> np.ndarray:
        """The dates of the column's calendar unit in its range, or the nearest one past a lone end."""
        low, high, unit = self.low[at], self.high[at], abs(column.months) * 31 * 86_400
        if low == high:
            low, high = max(low - unit, self._least[at]), min(high + unit, self._most[at])
        return calendar_dates(column.origin, column.months, low, high)

    def _list(self, at: int, table: np.ndarray) -> None:
        self.low[at], self.high[at] = (table[0], table[-1]) if len(table) else (0, -1)
        is_run = (
            self._step[at] == 1 and self.high[at] - self.low[at] == len(table) - 1 and not (table % 1).any()
        )
        if len(table) and not (is_run and not self._rules.step[at]):  # a run of whole numbers needs no table
            self._tables[at] = table

    def _snap(self, columns: np.ndarray) -> None:
        """Move the ends onto the lattice. If it has no point between them, take one that is allowed."""
        lattice, low, high = self.lattice, self.low[columns], self.high[columns]
        least, most = self._least[columns], self._most[columns]
        listed = self.is_listed[columns]
        first = np.minimum(lattice.at_least(columns, low), lattice.at_most(columns, most))
        last = np.maximum(lattice.at_most(columns, high), lattice.at_least(columns, least))
        first = np.where(listed, 0, np.maximum(first, lattice.at_least(columns, least)))
        last = np.where(listed, lattice.sizes[columns] - 1, np.minimum(last, lattice.at_most(columns, most)))
        self.low[columns], self.high[columns] = lattice.value(columns, first), lattice.value(columns, last)


class DomainCache:
    """Remembers the last domains that no rule narrowed, which on a wide table take long to build."""

    def __init__(self) -> None:
        self._last: tuple[Any, Domains] | None = None

    def get(self, rules: Rules, frames: Sequence[pd.DataFrame], possible: bool) -> Domains:
        if rules.ranged.any() or rules.step.any() or rules.special:
            return Domains(rules, frames, possible)
        # A category's dtype lists the user's values, which are not ours to keep.
        dtypes = [
            "category" if isinstance(at, pd.CategoricalDtype) else at
            for frame in frames
            for at in frame.dtypes
        ]
        key, last = (possible, [frame.columns.tolist() for frame in frames], dtypes), self._last
        if last is None or last[0] != key:
            self._last = last = key, Domains(Rules(rules.columns), frames, possible)
        return last[1]
