"""Piecewise-linear features: a number is shared between the two knots around it."""

from collections.abc import Sequence
from math import sqrt
from typing import Any, Self

import numpy as np
from scipy import sparse

from ils._tabular.columns import Column
from ils._tabular.encoding import TableEncoder
from ils._utils.chunks import chunks

_FEWEST_PIECES, _MOST_PIECES = 3, 64
_ALL_PIECES = 2000  # a wide table shares so many between its columns
_FENCE = 2.0


class Basis:
    """One feature, or node, for each knot of a number, each level, and each column's missing value.

    `knots` holds each number's rising knots, and each other column's level codes. The node past the last,
    `size`, stands for what training never showed, and has no feature.
    """

    def __init__(self, columns: Sequence[Column], knots: Sequence[np.ndarray]) -> None:
        self.columns, self.knots = columns, knots
        self._has_levels = np.array([column.has_levels for column in columns])
        self._single = np.array([column.is_single for column in columns])
        has_missing = np.array([column.has_missing for column in columns])
        counts = np.array([len(own) for own in knots])
        widths = np.maximum(1, counts + has_missing)
        self.size = int(widths.sum())
        self.starts = widths.cumsum() - widths
        self.owner = np.repeat(np.arange(len(columns)), widths)
        self._last = self.starts + np.maximum(counts - 1, 0)
        self._missing = np.where(has_missing, self.starts + counts, self.size)
        self._codes, self._steepness = np.full(self.size + 1, np.nan), np.zeros(self.size + 1)
        for start, own in zip(self.starts, knots, strict=True):
            self._codes[start : start + len(own)] = own
            self._steepness[start : start + len(own)][:-1] = 1 / np.diff(own)
        halvings = int(counts[~self._has_levels].max(initial=1) - 1).bit_length()
        self._strides = [1 << power for power in reversed(range(halvings))]

    @classmethod
    def at_quantiles(cls, columns: Sequence[Column], codes: np.ndarray, n_classes: int) -> Self:
        """More rows earn more knots, and more columns or many classes fewer."""
        numbers = max(1, sum(not column.has_levels for column in columns)) * max(1, n_classes / 10)
        pieces = int(np.clip(min(sqrt(len(codes)) / 3, _ALL_PIECES / numbers), _FEWEST_PIECES, _MOST_PIECES))
        knots = [
            np.arange(float(len(column.levels))) if column.has_levels else _knots(values, column, pieces)
            for column, values in zip(columns, codes.T, strict=True)
        ]
        return cls(columns, knots)

    def locate(self, column: np.ndarray, code: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's node, and its share of the way to the next. Past the outer knots nothing changes."""
        if self._single.any():  # a float32 comes back from a CSV file as a slightly different float64
            with np.errstate(over="ignore"):
                code = np.where(self._single[column], code.astype(np.float32), code)
        missing, has_levels = np.isnan(code), self._has_levels[column]
        node = self.starts[column] + np.where(has_levels & (code > 0), code, 0).astype(np.intp)
        last = self._last[column]
        for stride in self._strides:  # a binary search in every column at once
            further = np.minimum(node + stride, last)
            node = np.where(self._codes.take(further) <= code, further, node)
        node = np.where(missing, self._missing[column], np.where(has_levels & (code < 0), self.size, node))
        with np.errstate(over="ignore", invalid="ignore"):
            return node, np.fmax((code - self._codes.take(node)) * self._steepness.take(node), 0)

    def expand(self, codes: np.ndarray) -> sparse.csr_array:
        """The rows' features, two entries a cell. Some entries are zeros."""
        node, share = self.locate(np.arange(codes.shape[1]), codes)
        nodes = np.minimum(np.stack([node, node + 1], axis=2), self.size - 1)
        amounts = np.stack([(node < self.size) - share, share], axis=2)
        lines = np.arange(len(codes) + 1) * 2 * codes.shape[1]
        return sparse.csr_array((amounts.ravel(), nodes.ravel(), lines), (len(codes), self.size))

    def moments(self, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Three lines: each feature's mean, its mean square, and its mean product with the next feature.

        No other two features of a column meet in a row.
        """
        sums = np.zeros((3, self.size + 2))
        for part in chunks(len(codes), codes.shape[1], 1 << 16):
            node, share = self.locate(np.arange(codes.shape[1]), codes[part])
            left, right = (1 - share) * weights[part, None], share * weights[part, None]
            amounts = left, left * (1 - share), left * share, right, right * share
            own = np.array([np.bincount(node.ravel(), each.ravel(), self.size + 1) for each in amounts])
            sums[:, :-1] += own[:3]
            sums[:2, 1:] += own[3:]
        return sums[:, : self.size] / weights.sum()

    def nodes(self, at: int) -> slice:
        return slice(self.starts[at], self.starts[at + 1] if at + 1 < len(self.starts) else self.size)

    def names(self) -> list[str]:
        names = []
        for at, column in enumerate(self.columns):
            spelt = (f"{v:.10g}" if column.kind == "number" else v for v in column.values(self.knots[at]))
            own = [*(f"{column.name}={value}" for value in spelt), f"{column.name} is missing"]
            names += own[: self.nodes(at).stop - self.starts[at]]
        return names


class CurveEncoder(TableEncoder):
    """A `TableEncoder` whose output is the features of `basis_`, which the additive model's space maps."""

    basis_: Basis

    def transform(self, X: Any) -> np.ndarray:
        return self.basis_.expand(self.codes(X)).toarray()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self.basis_.names(), dtype=object)


def bulk(knots: np.ndarray) -> tuple[float, float]:
    """A range that holds all of a column's knots, but for an outer one that is far from the others."""
    inner = knots[1:-1] if len(knots) > 3 else knots
    return inner[0] - 3 * np.ptp(inner), inner[-1] + 3 * np.ptp(inner)


def _fences(values: np.ndarray) -> tuple[float, float]:
    """The least and the greatest of some sorted, distinct values, leaving out those far from the rest."""
    low, high = np.quantile(values, [0.1, 0.9], method="nearest")
    near = values[(values >= low - _FENCE * (high - low)) & (values <= high + _FENCE * (high - low))]
    return near[0], near[-1]


def _knots(values: np.ndarray, column: Column, pieces: int) -> np.ndarray:
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) <= pieces + 1:
        return distinct
    is_usual = ~np.isin(distinct, column.special)
    distinct, counts = distinct[is_usual], counts[is_usual]
    # The root keeps one common value, such as zero, from taking all the knots. The cosine serves the tails.
    mass = np.sqrt(counts)
    even = np.linspace(0, 1, pieces + 1)
    shares = (even + (1 - np.cos(np.pi * even)) / 2) / 2
    quantiles = np.quantile(distinct, shares, weights=mass, method="inverted_cdf")
    # A far commoner value than its neighbours, such as a zero balance, need not lie on their line.
    common = np.flatnonzero(counts > max(len(values) / pieces, 4 * np.median(counts)))
    around = distinct.take(np.concatenate([common - 1, common, common + 1]), mode="clip")
    return np.unique(np.concatenate([quantiles, _fences(distinct), around, column.special]))
