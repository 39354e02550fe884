"""Numbers the values that each column can take, so that a search can spread out over them and bisect."""

import numpy as np


class Lattice:
    """Point i of a column is i steps from its origin, or entry i of its table.

    The origin of a `relative` column is the row's `own` value. A `single` column is stored as float32.
    """

    def __init__(
        self,
        step: np.ndarray,
        origin: np.ndarray,
        relative: np.ndarray,
        single: np.ndarray,
        tables: dict[int, np.ndarray],
    ) -> None:
        self.step, self.relative, self._origin, self._single = step, relative, origin, single
        # Dividing by a power of ten gives the float nearest to the decimal; multiplying by 0.1 does not.
        is_decimal = (step < 1) & ~relative
        self._times, self._over = (
            np.where(is_decimal, 1.0, step),
            np.where(is_decimal, np.round(1 / step), 1.0),
        )
        self.sizes = np.zeros(len(step), dtype=np.intp)  # of the tables
        self.sizes[list(tables)] = [len(table) for table in tables.values()]
        self._starts = self.sizes.cumsum() - self.sizes
        self._table = np.concatenate([*(tables[at] for at in sorted(tables)), [np.inf]])
        # Complex numbers sort by their real part first, so one search serves every column.
        self._keys = _keys(np.repeat(np.arange(len(step)), self.sizes), self._table[:-1])

    def value(self, column: np.ndarray, point: np.ndarray, own: np.ndarray | float = np.nan) -> np.ndarray:
        origin = self._origin_of(column, own)
        value = point * self._times[column] / self._over[column] + origin
        if self.relative.any():  # 0.1 + 0.2 must be 0.3
            is_tidy = self.relative[column] & (np.abs(value) < 1e6) & (self.step[column] > 1e-6)
            value = np.where(is_tidy & (np.round(origin, 9) == origin), value.round(9), value)
        if len(self._keys):
            sizes = self.sizes[column]
            entry = np.fmax(np.fmin(point, sizes - 1), 0).astype(np.intp)
            value = np.where(sizes > 0, self._table[self._starts[column] + entry], value)
        return (
            np.where(self._single[column], value.astype(np.float32), value) if self._single.any() else value
        )

    def nearest(self, column: np.ndarray, value: np.ndarray, own: np.ndarray | float = np.nan) -> np.ndarray:
        point = np.round((value - self._origin_of(column, own)) / self.step[column])
        if len(self._keys):
            column, value = (np.broadcast_to(array, point.shape) for array in (column, value))
            is_listed = (self.sizes[column] > 0) & ~np.isnan(value)
            column, value = column[is_listed], value[is_listed]
            first = self._starts[column]
            above = np.minimum(self._keys.searchsorted(_keys(column, value)), first + self.sizes[column] - 1)
            below = np.maximum(above - 1, first)
            is_lower = value - self._table[below] < self._table[above] - value
            point[is_listed] = np.where(is_lower, below, above) - first
        return point

    def at_least(self, column: np.ndarray, value: np.ndarray, own: np.ndarray | float = np.nan) -> np.ndarray:
        point = self.nearest(column, value, own)
        return point + (self.value(column, point, own) < value)

    def at_most(self, column: np.ndarray, value: np.ndarray, own: np.ndarray | float = np.nan) -> np.ndarray:
        point = self.nearest(column, value, own)
        return point - (self.value(column, point, own) > value)

    def _origin_of(self, column: np.ndarray, own: np.ndarray | float) -> np.ndarray:
        origin = self._origin[column]
        return (
            np.where(self.relative[column] & np.isfinite(own), own, origin) if self.relative.any() else origin
        )


def _keys(column: np.ndarray, value: np.ndarray) -> np.ndarray:
    keys = column.astype(complex)
    keys.imag = value
    return keys
