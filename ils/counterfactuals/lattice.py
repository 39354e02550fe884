"""The values that each column can take: whole multiples of the precision seen in training."""

import numpy as np
import pandas as pd

from ils._tabular.decoding import holds_missing
from ils._tabular.encoding import TableEncoder
from ils._tabular.frames import plain_dtype

EVERY = slice(None)


class Lattice:
    """Point i of a column is i steps from zero, as the dtype of `rows` stores it."""

    def __init__(self, encoder: TableEncoder, rows: pd.DataFrame) -> None:
        self.step = encoder.gather("step").astype(float)
        self.least, self.most = np.full(len(self.step), -np.inf), np.full(len(self.step), np.inf)
        self._single = np.zeros(len(self.step), dtype=bool)
        self._takes_missing = self._single.copy()
        dtypes = dict(zip(rows.columns.tolist(), rows.dtypes.tolist(), strict=True))
        for at, column in enumerate(encoder.columns_):
            self._takes_missing[at] = column.is_group or holds_missing(dtypes[column.name])
            if column.kind != "number":
                continue
            dtype = plain_dtype(dtypes[column.name])
            self._single[at] = dtype == np.float32
            if dtype.kind in "iu":
                self.step[at] = max(1.0, self.step[at])
                # As a float, the largest 64-bit integer would round up and overflow.
                self.least[at], self.most[at] = (
                    np.iinfo(dtype).min,
                    np.floor(np.nextafter(np.iinfo(dtype).max + 1.0, 0)),
                )
        # Dividing by a power of ten gives the float nearest to the decimal; multiplying by 0.1 does not.
        self._times = np.maximum(self.step, 1.0)
        self._over = np.maximum(np.round(1 / self.step), 1.0)

    def value(self, column: np.ndarray | slice, point: np.ndarray) -> np.ndarray:
        value = point * self._times[column] / self._over[column] + 0.0
        return (
            np.where(self._single[column], value.astype(np.float32), value) if self._single.any() else value
        )

    def nearest(self, column: np.ndarray | slice, value: np.ndarray) -> np.ndarray:
        return np.round(value / self.step[column])

    def at_least(self, column: np.ndarray | slice, value: np.ndarray) -> np.ndarray:
        point = self.nearest(column, value)
        return point + (self.value(column, point) < value)

    def at_most(self, column: np.ndarray | slice, value: np.ndarray) -> np.ndarray:
        point = self.nearest(column, value)
        return point - (self.value(column, point) > value)

    def can_hold(self, codes: np.ndarray) -> np.ndarray:
        """Whether the dtypes can store these codes as they are."""
        whole = (codes == np.round(codes)) & (codes >= self.least) & (codes <= self.most)
        exact = np.where(np.isfinite(self.most), whole, ~self._single | (codes.astype(np.float32) == codes))
        return np.where(np.isnan(codes), self._takes_missing, exact)
