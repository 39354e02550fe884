"""The rows to explain, with all that a search needs to know about them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ils._latent.regions import Guide
from ils._utils.arrays import differs, rank_within
from ils.counterfactuals.action_set import ActionSet
from ils.counterfactuals.candidates import Batch, Candidates
from ils.counterfactuals.lattice import EVERY
from ils.counterfactuals.oracles import Oracle
from ils.counterfactuals.prototypes import Prototypes
from ils.counterfactuals.target import Target


@dataclass(frozen=True)
class Problem:
    """A query is one row with one set of free columns. The arrays from `row` on have a line a query."""

    oracle: Oracle
    target: Target
    actions: ActionSet
    guide: Guide
    prototypes: Prototypes
    max_changes: int
    row: np.ndarray
    original: np.ndarray
    start: np.ndarray  # the original, with each cell that breaks its range moved into it
    free: np.ndarray

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, query: Any) -> Problem:
        lines = {name: getattr(self, name)[query] for name in ("row", "original", "start", "free")}
        return replace(self, **lines)

    def starts(self, query: np.ndarray) -> Candidates:
        return Candidates(query, self.start[query])

    def wanted(self, query: Any) -> np.ndarray:
        return self.target.wanted[self.row[query]]

    def hits(self, candidates: Candidates, *changes: np.ndarray) -> np.ndarray:
        """Which reach the target: the candidates, or their `changes` (parents, columns and values)."""
        batch = self._batch(candidates, *changes)
        return self.oracle.hits(batch, self.target) if len(batch) else np.zeros(0, dtype=bool)

    def scores(self, candidates: Candidates, *changes: np.ndarray) -> np.ndarray:
        """How close each is to a hit. Rounded, so that noise in the last bit breaks no tie."""
        batch = self._batch(candidates, *changes)
        return self.oracle.margins(batch, self.target).round(6) if len(batch) else np.zeros(0)

    def may_try(self, candidates: Candidates, column: np.ndarray, value: np.ndarray) -> np.ndarray:
        """Which moves are allowed and new. `column` and `value` are shared, or have a line a candidate."""
        query, each = candidates.query[:, None], np.arange(len(candidates))[:, None]
        allowed = self.free[query, column] & (candidates.codes[each, column] != value)
        if self.actions.rules.direction.any() or self.actions.rules.levels:
            allowed &= self.actions.allows(column, self.original[query, column], value)
        return allowed

    def counts(self, candidates: Candidates) -> np.ndarray:
        return differs(candidates.codes, self.original[candidates.query]).sum(axis=1)

    def prices(self, candidates: Candidates) -> np.ndarray:
        prices = self.actions.price(EVERY, self.original[candidates.query], candidates.codes)
        return prices.sum(axis=1).round(9)

    def fewest(self, query: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Each query's least count, or infinity if it has none."""
        least = np.full(len(self), np.inf)
        np.minimum.at(least, query, counts)
        return least

    def best(self, candidates: Candidates) -> Candidates:
        """For each query, the candidate with the fewest changes, then the lowest price."""
        rank = rank_within(candidates.query, self.counts(candidates), self.prices(candidates))
        return candidates[rank == 0]

    def _batch(self, candidates: Candidates, *changes: np.ndarray) -> Batch:
        row = self.row[candidates.query]
        return Batch(row, candidates.codes, *changes) if changes else Batch.of(row, candidates.codes)
