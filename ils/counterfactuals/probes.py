"""Candidate rows, stored as a few states and many single changes to them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np


@dataclass(frozen=True)
class Probes:
    """Candidate i is `states[parent[i]]` with `value[i]` in `column[i]`. State j started as row `row[j]`."""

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

    def __getitem__(self, which: Any) -> Probes:
        return Probes(self.row, self.states, self.parent[which], self.column[which], self.value[which])

    def codes(self) -> np.ndarray:
        codes = self.states[self.parent]
        codes[np.arange(len(self)), self.column] = self.value
        return codes


def differs(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Inequality under which two missing values are equal."""
    return (left != right) & ~(np.isnan(left) & np.isnan(right))


def rank_within(group: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """Each item's place in its group, by the first key, then the next, then its position."""
    order = np.lexsort((*reversed(keys), group))
    ranks = np.empty(len(group), dtype=np.intp)
    ranks[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return ranks
