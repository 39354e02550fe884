"""Edited rows, in the three forms that a search holds them in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Moves:
    """Values to try, sorted by column. A `share` puts one that far from each row's low to its high limit."""

    column: np.ndarray
    value: np.ndarray
    share: np.ndarray

    @property
    def is_relative(self) -> bool:
        return not np.isnan(self.share).all()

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
    derived: dict[int, np.ndarray] = field(default_factory=dict)  # each candidate's code in these columns

    @classmethod
    def of(cls, row: np.ndarray, states: np.ndarray) -> Self:
        """The states themselves."""
        return cls(row, states, np.arange(len(row)), np.zeros(len(row), dtype=np.intp), states[:, 0])

    def __len__(self) -> int:
        return len(self.parent)

    def __getitem__(self, which: Any) -> Batch:
        derived = {at: codes[which] for at, codes in self.derived.items()}
        return Batch(
            self.row, self.states, self.parent[which], self.column[which], self.value[which], derived
        )

    def cells(self, at: int) -> np.ndarray:
        """Each candidate's code in one column that is not derived."""
        return np.where(self.column == at, self.value, self.states[self.parent, at])

    def codes(self) -> np.ndarray:
        codes = self.states[self.parent]
        codes[np.arange(len(self)), self.column] = self.value
        for at, derived in self.derived.items():
            codes[:, at] = derived
        return codes
