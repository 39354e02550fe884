"""Judges ask the model about candidate rows, in batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from ils._latent.neighbours import KNN
from ils._latent.projection import Geometry
from ils._latent.regions import Landscape
from ils._models.adapters import NO_CLASS, Classifier
from ils._tabular.decoding import Editor
from ils._utils.chunks import chunks
from ils.counterfactuals.probes import Probes, differs


class Judge(ABC):
    """`wanted` has a line for each explained row, true for the classes that would do."""

    follows_space: bool  # whether the model sees rows only through the latent space
    cheap_batch: int  # about this many candidates cost no more than the call itself
    voters = 10  # how many neighbours say which way a class lies

    def __init__(self, model: Classifier, threshold: float | None) -> None:
        self._model, self._threshold = model, threshold

    @abstractmethod
    def _ask(self, method: Callable[[Any], np.ndarray], probes: Probes) -> np.ndarray: ...

    def predict(self, probes: Probes) -> np.ndarray:
        return self._ask(self._model.predict, probes)

    def hits(self, probes: Probes, wanted: np.ndarray) -> np.ndarray:
        if not len(probes):
            return np.zeros(0, dtype=bool)
        row = probes.row[probes.parent]
        if self._threshold is None:
            predicted = self._ask(self._model.try_predict, probes)
            return wanted[row, predicted] & (predicted != NO_CLASS)
        return (wanted[row] & (self._ask(self._model.predict_proba, probes) >= self._threshold)).any(axis=1)

    def scores(self, probes: Probes, wanted: np.ndarray) -> np.ndarray:
        """How close each candidate is to a hit. Rounded, so that noise in the last bit breaks no tie."""
        return (
            self._margins(probes, wanted[probes.row[probes.parent]]).round(6) if len(probes) else np.zeros(0)
        )

    def _margins(self, probes: Probes, wanted: np.ndarray) -> np.ndarray:
        evidence = self._ask(self._model.evidence, probes)
        evidence = np.where(np.isnan(evidence), np.where(wanted, -1e4, 0.0), evidence)
        best, rival = (np.where(side, evidence, -1e4).max(axis=1) for side in (wanted, ~wanted))
        if self._threshold is not None:
            rival = np.logaddexp.reduce(np.where(wanted, -1e4, evidence), axis=1)
        return best - rival


class FrameJudge(Judge):
    """Shows a user's model frames like the user's own."""

    follows_space, cheap_batch = False, 1024

    def __init__(self, model: Classifier, threshold: float | None, editor: Editor, codes: np.ndarray) -> None:
        super().__init__(model, threshold)
        self._editor, self._codes = editor, codes

    def _ask(self, method: Callable[[Any], np.ndarray], probes: Probes) -> np.ndarray:
        state, column = np.nonzero(differs(probes.states, self._codes[probes.row]))
        starts = np.searchsorted(state, np.arange(len(probes.states) + 1))
        parts = chunks(len(probes), max(128, self._codes.shape[1]), 1 << 21)
        return np.concatenate([method(self._frame(probes[part], starts, column)) for part in parts])

    def _frame(self, probes: Probes, starts: np.ndarray, changed: np.ndarray) -> pd.DataFrame:
        """State j differs from its row in the columns `changed[starts[j]:starts[j + 1]]`."""
        row = probes.row[probes.parent]
        counts = np.diff(starts)[probes.parent]
        at = np.repeat(np.arange(len(probes)), counts)
        column = changed[np.arange(len(at)) + (starts[probes.parent] - counts.cumsum() + counts)[at]]
        inherited = column != probes.column[at]
        at, column = at[inherited], column[inherited]
        own = np.flatnonzero(differs(probes.value, self._codes[row, probes.column]))
        code = np.concatenate([probes.states[probes.parent[at], column], probes.value[own]])
        return self._editor.frame(row, np.append(at, own), np.append(column, probes.column[own]), code)


class LatentJudge(Judge):
    """Asks a classifier of latent rows. A candidate is its parent's position plus one vector."""

    follows_space, cheap_batch = True, 64

    def __init__(self, model: Classifier, threshold: float | None, geometry: Geometry) -> None:
        super().__init__(model, threshold)
        self._geometry = geometry

    def _ask(self, method: Callable[[Any], np.ndarray], probes: Probes) -> np.ndarray:
        parents = self._geometry.place(probes.states)

        def place(part: Probes) -> np.ndarray:
            before = part.states[part.parent, part.column]
            return parents[part.parent] + self._geometry.shift(part.column, before, part.value)

        return np.concatenate([method(place(probes[part])) for part in chunks(len(probes), 64)])


class NeighbourJudge(LatentJudge):
    """A KNN's votes are flat almost everywhere. The distances that decide them are not."""

    def __init__(
        self, model: Classifier, threshold: float | None, geometry: Geometry, knn: KNN, landscape: Landscape
    ) -> None:
        super().__init__(model, threshold, geometry)
        self.voters, self._landscape = knn.voters_, landscape
        self._fewest_votes = max(1, ceil(self.voters * (threshold or 1 / len(knn.classes_)) - 1e-9))

    def hits(self, probes: Probes, wanted: np.ndarray) -> np.ndarray:
        if len(probes) < 8 * len(probes.states):
            return super().hits(probes, wanted)
        # A step of length r changes each distance by at most r, so a short one cannot close a wide gap.
        gap = self._gaps(self._geometry.place(probes.states), wanted[probes.row], self._fewest_votes)
        before = probes.states[probes.parent, probes.column]
        step = self._geometry.longest_shift(probes.column, before, probes.value)
        hits = ~(2 * step + 1e-9 < gap[probes.parent])
        hits[hits] = super().hits(probes[hits], wanted)
        return hits

    def _margins(self, probes: Probes, wanted: np.ndarray) -> np.ndarray:
        votes = self._fewest_votes if self._threshold else self.voters // 2 + 1
        return -self._gaps(self._ask(np.asarray, probes), wanted, votes, finite=True)

    def _gaps(self, latent: np.ndarray, wanted: np.ndarray, votes: int, finite: bool = False) -> np.ndarray:
        """Above zero, some unwanted class has so many nearer rows that no wanted one gets `votes`."""
        gaps = np.empty(len(latent))
        for part in chunks(len(latent), (wanted.shape[1] + latent.shape[1]) * self.voters):
            distances = self._landscape.distances(latent[part], max(votes, self.voters - votes + 1))
            if finite:
                distances = np.maximum.accumulate(np.where(np.isinf(distances), 0, distances), axis=2)
            ours = np.where(wanted[part], distances[:, :, votes - 1], np.inf).min(axis=1)
            theirs = np.where(wanted[part], np.inf, distances[:, :, self.voters - votes]).min(axis=1)
            gaps[part] = ours - np.minimum(theirs, 1e100)
        return gaps
