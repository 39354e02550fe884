"""Sees through a pipeline by pushing values through it: which column makes each feature, and how."""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.columns import Column
from ils._tabular.decoding import Editor
from ils._tabular.encoding import TableEncoder
from ils._tabular.frames import plain_dtype
from ils._trees.ensemble import Unreadable
from ils._trees.pipelines import Pipeline
from ils._trees.reach import Reach
from ils._utils.arrays import differs, rank_within
from ils._utils.chunks import chunks

NO_COLUMN = -1
_SPREAD = 96
_TRIALS = 256


class Probe:
    """Makes rows of any codes. `grids` holds, for each column, the sorted values that are tried first."""

    def __init__(
        self,
        pipeline: Pipeline,
        used: np.ndarray,
        rows: pd.DataFrame,
        encoder: TableEncoder,
        reach: Reach,
        sample: np.ndarray,
    ) -> None:
        self.reach, self._pipeline, self._used = reach, pipeline, used
        schema = copy(encoder)
        schema.columns_ = columns = reach.extended(encoder.columns_)
        self._editor = Editor(rows.iloc[:1], schema)
        self._width = max(encoder.n_features_, used.max(initial=0))
        dtypes = dict(zip(rows.columns.tolist(), reach.dtypes, strict=True))
        grains = np.array([_grain(column, dtypes.get(column.name)) for column in columns])
        self.is_whole, self.is_single = grains == "whole", grains == "single"
        self.grids = [self._grid(at, column, sample[:, at]) for at, column in enumerate(columns)]
        self._filler = np.array([grid[len(grid) // 2] for grid in self.grids])

    def frame(self, codes: np.ndarray) -> pd.DataFrame:
        at, column = np.indices(codes.shape).reshape(2, -1)
        return self._editor.frame(np.zeros(len(codes), dtype=np.intp), at, column, codes.ravel())

    def snapped(self, column: np.ndarray | int, codes: np.ndarray) -> np.ndarray:
        """The nearest codes that the column's dtype can store."""
        codes = np.where(self.is_whole[column], codes.round(), codes)
        return np.where(self.is_single[column], codes.astype(np.float32), codes)

    def next_to(self, column: np.ndarray, codes: np.ndarray, side: int) -> np.ndarray:
        """The neighbour of each code that the dtype can store: above it if `side` is 1, below if -1."""
        double = np.nextafter(codes, side * np.inf)
        single = np.nextafter(codes.astype(np.float32), np.float32(side * np.inf))
        is_whole = self.is_whole[column] & (codes + side != codes)
        return np.where(is_whole, codes + side, np.where(self.is_single[column], single, double))

    def features(self, codes: np.ndarray) -> np.ndarray:
        return np.concatenate([features for _, features in self._parts(codes)])

    def along(self, lines: list[np.ndarray]) -> np.ndarray:
        """The features of rows that run through one line of codes in each column, all at once."""
        rows = max(map(len, lines))
        return self.features(np.column_stack([np.resize(line, rows) for line in lines]))

    def values(self, column: np.ndarray, code: np.ndarray, feature: np.ndarray) -> np.ndarray:
        """For each i, feature `feature[i]` where `column[i]` holds `code[i]`."""
        row, values = rank_within(column), np.empty(len(code))
        codes = np.tile(self._filler, (row.max() + 1, 1))
        codes[row, column] = code
        for part, features in self._parts(codes):
            inside = (row >= part.start) & (row < part.stop)
            values[inside] = features[row[inside] - part.start, feature[inside]]
        return values

    def owners(self) -> tuple[np.ndarray, np.ndarray]:
        """The one column that each feature follows, or `NO_COLUMN`; and the features along the grids."""
        lines = [
            np.append(grid, [np.nan] * blank)
            for grid, blank in zip(self.grids, self.reach.blank.tolist(), strict=True)
        ]
        sizes, every = np.array([len(line) for line in lines]), np.arange(len(lines))
        codes = np.column_stack([np.resize(line, sizes.max()) for line in lines])
        features, each = self.features(codes), np.arange(len(self._used))
        moves = differs(features, features[0])

        # Take the columns whose number has bit b from a row in which the feature moved, and the others
        # from the first row. Whether it still moves is bit b of its column's number.
        witnesses, witness = np.unique(moves.argmax(axis=0), return_inverse=True)
        bits = 1 << np.arange(len(lines).bit_length())
        mixed = np.where((every & bits[:, None, None]) > 0, codes[witnesses], codes[0])
        picks = np.random.default_rng(0).integers(sizes, size=(_TRIALS, len(lines)))
        asked = self.features(np.vstack([codes[picks, every], mixed.reshape(-1, len(lines))]))
        shuffled, mixed = asked[:_TRIALS], asked[_TRIALS:].reshape(len(bits), len(witnesses), len(each))
        owner = np.minimum(bits @ differs(mixed[:, witness, each], features[0]), len(lines) - 1)
        if differs(shuffled, features[picks[:, owner], each]).any():
            raise Unreadable("A feature depends on several columns.")
        return np.where(moves.any(axis=0), owner, NO_COLUMN), features

    def trials(self, sample: np.ndarray) -> np.ndarray:
        """Rows to check a reading on: training rows, mixtures of them, and values between the grids'."""
        random, reach, every = np.random.default_rng(0), self.reach, np.arange(len(self.grids))
        mixed = sample[random.integers(len(sample), size=(_TRIALS // 2, len(every))), every]
        between = np.column_stack(
            [
                np.interp(random.uniform(0, len(grid) - 1, _TRIALS // 2), np.arange(len(grid)), grid)
                for grid in self.grids
            ]
        )
        between[reach.blank & (random.random(between.shape) < 0.2)] = np.nan
        codes = self.snapped(every, np.vstack([sample[:_TRIALS], mixed, between]))
        is_inside = np.where(np.isnan(codes), reach.blank, (codes >= reach.low) & (codes <= reach.high))
        return np.where(is_inside, codes, self._filler)

    def _parts(self, codes: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        for part in chunks(len(codes), self._width, 1 << 22):
            yield part, self._pipeline.features(self.frame(codes[part]), self._used)

    def _grid(self, at: int, column: Column, sample: np.ndarray) -> np.ndarray:
        low, high = self.reach.low[at], self.reach.high[at]
        if column.has_levels:
            return np.arange(high + 1)
        sample = np.unique(sample[np.isfinite(sample)])
        outward = (column.high - column.low or 1) * 4.0 ** np.arange(-1, 5)
        parts: list[Any] = [
            [low, high, 0, *column.seen, *column.special],
            sample[:: len(sample) // _SPREAD + 1],
            np.linspace(column.low, column.high, _SPREAD),
            column.low - outward,
            column.high + outward,
        ]
        return np.unique(self.snapped(at, np.concatenate(parts).clip(low, high)))


def _grain(column: Column, dtype: object) -> str:
    if column.has_levels or (column.kind != "number" and column.step >= 1):
        return "whole"
    if column.kind == "number" and plain_dtype(dtype).kind in "iub":
        return "whole"
    return "single" if column.kind == "number" and plain_dtype(dtype) == np.float32 else "double"
