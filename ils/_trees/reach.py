"""The values of a table's columns for which its trees are read."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.columns import UNSEEN, Column, factorize
from ils._tabular.decoding import holds_missing
from ils._tabular.frames import plain_dtype


@dataclass(frozen=True)
class Reach:
    """Each column's codes from `low` to `high`, and a missing value where `blank` says so.

    The levels in `unseen`, which training lacked, get the codes after the column's own.
    """

    dtypes: list[Any]
    unseen: dict[int, tuple[Any, ...]]
    low: np.ndarray
    high: np.ndarray
    blank: np.ndarray

    @classmethod
    def of(cls, rows: pd.DataFrame, codes: np.ndarray, columns: list[Column]) -> tuple[Reach, np.ndarray]:
        """What some rows need, and their codes with a code for each unseen level."""
        unseen: dict[int, tuple[Any, ...]] = {}
        for at in np.flatnonzero((codes == UNSEEN).any(axis=0)).tolist():
            if (column := columns[at]).has_levels:
                values = rows[column.name][codes[:, at] == UNSEEN]
                positions, levels = factorize(values, column.name)
                codes = codes if unseen else codes.copy()
                codes[codes[:, at] == UNSEEN, at] = len(column.levels) + positions
                unseen[at] = tuple(levels)
        low, high = np.fmin.reduce(codes), np.fmax.reduce(codes)
        return cls(rows.dtypes.tolist(), unseen, low, high, np.isnan(codes).any(axis=0)), codes

    def covers(self, other: Reach) -> bool:
        is_outside = (other.low < self.low) | (other.high > self.high) | (other.blank & ~self.blank)
        return not is_outside.any() and self.unseen == other.unseen and self.dtypes == other.dtypes

    def including(self, low: np.ndarray, high: np.ndarray, blank: np.ndarray) -> Reach:
        return replace(
            self, low=np.fmin(self.low, low), high=np.fmax(self.high, high), blank=self.blank | blank
        )

    def with_training(self, rows: pd.DataFrame, columns: list[Column], margin: float) -> Reach:
        """Also the training values, and `margin` times a number's range on each side, short of a new sign."""
        ends, dtypes = [], dict(zip(rows.columns.tolist(), self.dtypes, strict=True))
        for column in columns:
            low, high = min((column.low, *column.seen[:1])), max((column.high, *column.seen[-1:]))
            if not column.has_levels:
                extra = (high - low or 1) * (margin if column.kind == "number" else min(margin, 1))
                low, high = low / (1 + margin) if 0 <= low <= extra else low - extra, high + extra
                if (dtype := plain_dtype(dtypes[column.name])).kind in "iu":
                    least, most = np.iinfo(dtype).min, np.floor(np.nextafter(np.iinfo(dtype).max + 1.0, 0))
                    low, high = max(np.ceil(low), least), min(np.floor(high), most)
            blank = column.has_missing and (column.is_group or holds_missing(dtypes[column.name]))
            ends.append((low, high, blank))
        low, high, blank = np.array(ends, dtype=float).T
        return self.including(low, high, blank > 0)

    def extended(self, columns: list[Column]) -> list[Column]:
        return [
            replace(column, levels=column.levels + self.unseen[at]) if at in self.unseen else column
            for at, column in enumerate(columns)
        ]
