"""Edited rows, in the three forms that a search holds them in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Moves:
    """Values to try, sorted by column."""

    column: np.ndarray
    value: np.ndarray

    def __len__(self) -> int:
        return len(self.column)


@dataclass(frozen=True)
class Candidates:
    """Whole rows: `codes[i]` is an edit of query `query[i]`."""

    query: np.ndarray
    codes: np.ndarray

    def __len__(self) -> int:
        return len(self.query)

    def __getitem__(self, which: Any) -> Candidates:
        return Candidates(self.query[which], self.codes[which])

    def __add__(self, other: Candidates) -> Candidates:
        return Candidates.joined([self, other])

    @staticmethod
    def joined(parts: Sequence[Candidates]) -> Candidates:
        queries, codes = [part.query for part in parts], [part.codes for part in parts]
        return Candidates(np.concatenate(queries), np.concatenate(codes))

    def changed(self, parent: np.ndarray, column: np.ndarray, value: np.ndarray) -> Candidates:
        return Candidates(self.query[parent], Batch(self.query, self.codes, parent, column, value).codes())


@dataclass(frozen=True)
class Batch:
    """What an oracle is asked about: a few states, and so many single changes that millions fit in memory.

    Candidate i is `states[parent[i]]` with `value[i]` in `column[i]`. State j is an edit of row `row[j]`.
    """

    row: np.ndarray
    states: np.ndarray
    parent: np.ndarray
    column: np.ndarray
    value: np.ndarray

    @classmethod
    def of(cls, row: np.ndarray, states: np.ndarray) -> Self:
        """The states themselves."""
        return cls(row, states, np.arange(len(row)), np.zeros(len(row), dtype=np.intp), states[:, 0])

    def __len__(self) -> int:
        return len(self.parent)

    def __getitem__(self, which: Any) -> Batch:
        return Batch(self.row, self.states, self.parent[which], self.column[which], self.value[which])

    def codes(self) -> np.ndarray:
        codes = self.states[self.parent]
        codes[np.arange(len(self)), self.column] = self.value
        return codes
