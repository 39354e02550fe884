"""The rows to explain, with all that a search needs to know about them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ils._latent.regions import Guide
from ils._utils.arrays import differs, rank_within
from ils.counterfactuals.action_set import ActionSet
from ils.counterfactuals.candidates import Batch, Candidates, Moves
from ils.counterfactuals.oracles import Oracle
from ils.counterfactuals.prototypes import Prototypes
from ils.counterfactuals.relations import Relations
from ils.counterfactuals.target import Target

type Objective = Literal["fewest", "cost"]

_BROKEN = -1e5  # below any score of the model's
_TIE_BREAK = 1e-7


@dataclass(frozen=True)
class Problem:
    """A query is one row to explain. The arrays from `row` on have a line a query."""

    oracle: Oracle
    target: Target
    actions: ActionSet
    relations: Relations
    guide: Guide
    prototypes: Prototypes
    max_changes: int
    objective: Objective
    tick: Callable[[int], object]  # keeps a progress bar's clock running
    row: np.ndarray
    original: np.ndarray
    start: np.ndarray  # the original, with each cell that breaks its range moved into it
    free: np.ndarray
    least: np.ndarray  # no answer of fewer columns is to be looked for
    taken: np.ndarray  # (queries, answers, columns): no hit may change all of an earlier answer's columns

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, query: Any) -> Problem:
        names = "row", "original", "start", "free", "least", "taken"
        return replace(self, **{name: getattr(self, name)[query] for name in names})

    @property
    def is_first(self) -> bool:
        """Whether it asks for each row's best answer, and not for an alternative."""
        return not self.taken.shape[1]

    def starts(self, query: np.ndarray) -> Candidates:
        return Candidates(query, self.start[query])

    def wanted(self, query: Any) -> np.ndarray:
        return self.target.wanted[self.row[query]]

    def hits(self, candidates: Candidates, *changes: np.ndarray) -> np.ndarray:
        """Which are answers: the candidates, or their `changes` (parents, columns and values)."""
        batch, violation = self._batch(candidates, *changes)
        hits = violation == 0
        if not (changes or self.is_first):
            hits &= ~(self.changed(candidates)[:, None] >= self.taken[candidates.query]).all(axis=2).any(
                axis=1
            )
        if hits.any():
            hits[hits] = self.oracle.hits(batch if hits.all() else batch[hits], self.target)
        return hits

    def scores(self, candidates: Candidates, *changes: np.ndarray) -> np.ndarray:
        """How close each is to a hit. Rounded, so that noise in the last bit breaks no tie."""
        batch, violation = self._batch(candidates, *changes)
        scores, keeps = _BROKEN * (1 + violation), violation == 0
        if keeps.any():
            scores[keeps] = self.oracle.margins(batch if keeps.all() else batch[keeps], self.target)
        return scores.round(6)

    def open(self, candidates: Candidates) -> np.ndarray:
        """The columns that each candidate may change."""
        free = self.free[candidates.query]
        if self.is_first:
            return free
        lacking = self.taken[candidates.query] & ~self.changed(candidates)[:, None]
        count = lacking.sum(axis=2, keepdims=True)
        return free & ~((count == 0) | (lacking & (count == 1))).any(axis=1)

    def options(self, candidates: Candidates, moves: Moves) -> tuple[np.ndarray, np.ndarray]:
        """With a line a candidate: the value of each move, and whether it is allowed and new."""
        original, column = self.original[candidates.query], moves.column
        values = self.actions.values(moves, original)
        allowed = self.open(candidates)[:, column] & differs(candidates.codes[:, column], values)
        if self.actions.is_restricted:
            allowed &= self.actions.allows_moves(moves, original, values)
        return np.broadcast_to(values, allowed.shape), allowed

    def changed(self, candidates: Candidates) -> np.ndarray:
        return differs(candidates.codes, self.original[candidates.query])

    def counts(self, candidates: Candidates) -> np.ndarray:
        return self.changed(candidates).sum(axis=1)

    def price(self, column: np.ndarray, own: np.ndarray, value: np.ndarray) -> np.ndarray:
        """What one cell adds to a candidate's price."""
        cost, distance = self.actions.rules.cost[column], self.actions.distance(column, own, value)
        return cost * distance + differs(own, value) * (cost if self.objective == "fewest" else _TIE_BREAK)

    def prices(self, candidates: Candidates) -> np.ndarray:
        line, column = np.nonzero(self.changed(candidates))
        prices = self.price(
            column, self.original[candidates.query[line], column], candidates.codes[line, column]
        )
        return np.bincount(line, prices, len(candidates)).round(9)

    def tiers(self, counts: np.ndarray) -> np.ndarray:
        """Answers are ranked by this, and then by their price."""
        return counts if self.objective == "fewest" else 1 * (counts > self.max_changes)

    def lowest(self, query: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Each query's least value, or infinity if it has none."""
        least = np.full(len(self), np.inf)
        np.minimum.at(least, query, values)
        return least

    def ranks(self, candidates: Candidates) -> np.ndarray:
        return rank_within(candidates.query, self.tiers(self.counts(candidates)), self.prices(candidates))

    def best(self, candidates: Candidates) -> Candidates:
        return candidates[self.ranks(candidates) == 0]

    def _batch(self, candidates: Candidates, *changes: np.ndarray) -> tuple[Batch, np.ndarray]:
        self.tick(0)
        row = self.row[candidates.query]
        codes = candidates.codes
        return self.relations.apply(
            Batch(row, codes, changes[0], changes[1], changes[2]) if changes else Batch.of(row, codes)
        )
