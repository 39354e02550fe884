"""The oracles of `ILSClassifier`. A candidate is its parent's latent position plus one vector."""

from collections.abc import Iterable, Iterator
from math import ceil
from typing import cast

import numpy as np

from ils._latent.model import LatentModel
from ils._latent.neighbours import KNN
from ils._utils.chunks import chunks
from ils.counterfactuals.candidates import Batch
from ils.counterfactuals.oracles.base import Oracle, Subject
from ils.counterfactuals.target import Target


class LatentOracle(Oracle):
    follows_space, cheap_batch = True, 64

    def __init__(self, subject: Subject) -> None:
        self._latent = cast(LatentModel, subject.model)
        self.model, self._projection = self._latent.head, self._latent.projection

    @classmethod
    def serves(cls, subject: Subject) -> bool:
        return isinstance(subject.model, LatentModel)

    def inputs(self, batch: Batch, parts: Iterable[slice]) -> Iterator[np.ndarray]:
        parents = self._projection.place(batch.states)
        for part in map(batch.__getitem__, parts):
            before = part.states[part.parent, part.column]
            latent = parents[part.parent] + self._projection.shift(part.column, before, part.value)
            for at, codes in part.derived.items():
                latent += self._projection.shift(np.full(len(part), at), part.states[part.parent, at], codes)
            yield latent


class NeighbourOracle(LatentOracle):
    """A KNN's votes are flat almost everywhere. The distances that decide them are not."""

    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.voters = self.model.model.voters_
        if self.model.model.index_.has_leaves:  # each query then costs more than a call does
            self.cheap_batch = 4

    @classmethod
    def serves(cls, subject: Subject) -> bool:
        return isinstance(subject.model, LatentModel) and isinstance(subject.model.head.model, KNN)

    def hits(self, batch: Batch, target: Target) -> np.ndarray:
        if len(batch) < 8 * len(batch.states) or batch.derived:
            return super().hits(batch, target)
        # A step of length r changes each distance by at most r, so a short one cannot close a wide gap.
        votes = self._fewest_votes(target)
        gap = self._gaps(self._projection.place(batch.states), target.wanted[batch.row], votes)
        before = batch.states[batch.parent, batch.column]
        step = self._projection.longest_shift(batch.column, before, batch.value)
        hits = ~(2 * step + 1e-9 < gap[batch.parent])
        if hits.any():
            hits[hits] = super().hits(batch[hits], target)
        return hits

    def margins(self, batch: Batch, target: Target) -> np.ndarray:
        votes = self._fewest_votes(target) if target.threshold else self.voters // 2 + 1
        return -self.ask(lambda _, latent, row: self._gaps(latent, target.wanted[row], votes, True), batch)

    def _fewest_votes(self, target: Target) -> int:
        return max(1, ceil(self.voters * (target.threshold or 1 / len(self.model.classes)) - 1e-9))

    def _gaps(self, latent: np.ndarray, wanted: np.ndarray, votes: int, finite: bool = False) -> np.ndarray:
        """Above zero, some unwanted class has so many nearer rows that no wanted one gets `votes`."""
        gaps = np.empty(len(latent))
        for part in chunks(len(latent), (wanted.shape[1] + latent.shape[1]) * self.voters):
            distances = self._latent.regions.distances(latent[part], max(votes, self.voters - votes + 1))
            if finite:
                distances = np.maximum.accumulate(np.where(np.isinf(distances), 0, distances), axis=2)
            ours = np.where(wanted[part], distances[:, :, votes - 1], np.inf).min(axis=1)
            theirs = np.where(wanted[part], np.inf, distances[:, :, self.voters - votes]).min(axis=1)
            gaps[part] = ours - np.minimum(theirs, 1e100)
        return gaps
