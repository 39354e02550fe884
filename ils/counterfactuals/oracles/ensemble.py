"""The oracle of robust answers, which must convince several models."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ils.counterfactuals.candidates import Batch
from ils.counterfactuals.oracles.base import Oracle
from ils.counterfactuals.target import Target


class EnsembleOracle(Oracle):
    """The first of `members` asks the model that is being explained."""

    def __init__(self, members: Sequence[Oracle]) -> None:
        self.members, self.model = members, members[0].model

    def inputs(self, batch: Batch, parts: Iterable[slice]) -> Iterator[Any]:
        return self.members[0].inputs(batch, parts)

    def hits(self, batch: Batch, target: Target) -> np.ndarray:
        hits = np.ones(len(batch), dtype=bool)
        for member in self.members:
            if hits.any():
                hits[hits] = member.hits(batch[hits], target)
        return hits

    def ranks_hits_first(self, target: Target) -> bool:
        return False

    def margins(self, batch: Batch, target: Target) -> np.ndarray:
        # The least margin alone would be blind to a move that convinces every model but one.
        margins = np.array([member.margins(batch, target) for member in self.members])
        return np.minimum(margins, 0).mean(axis=0) + margins.min(axis=0)


class CautiousOracle(EnsembleOracle):
    """Asks, besides, that the members' mean margin be some standard deviations above zero."""

    DEVIATIONS = 2.5

    def hits(self, batch: Batch, target: Target) -> np.ndarray:
        hits = super().hits(batch, target)
        if hits.any():
            hits[hits] = self.margins(batch[hits], target) >= 0
        return hits

    def margins(self, batch: Batch, target: Target) -> np.ndarray:
        # A probability of exactly 0 or 1 would swamp the spread.
        margins = np.array([member.margins(batch, target) for member in self.members]).clip(-10, 10)
        return margins.mean(axis=0) - self.DEVIATIONS * margins.std(axis=0)
