"""The rows to explain, with all that a search needs to know about them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ils._latent.projection import Geometry
from ils._latent.regions import Landscape
from ils.counterfactuals.donors import Donors
from ils.counterfactuals.judges import Judge
from ils.counterfactuals.lattice import EVERY
from ils.counterfactuals.probes import Probes, differs, rank_within
from ils.counterfactuals.rules import Rules


@dataclass(frozen=True)
class Drafts:
    """Edited rows: `codes[i]` belongs to task `task[i]`."""

    task: np.ndarray
    codes: np.ndarray

    def __len__(self) -> int:
        return len(self.task)

    def __getitem__(self, which: Any) -> Drafts:
        return Drafts(self.task[which], self.codes[which])

    def __add__(self, other: Drafts) -> Drafts:
        return Drafts.joined([self, other])

    @staticmethod
    def joined(parts: Sequence[Drafts]) -> Drafts:
        return Drafts(np.concatenate([at.task for at in parts]), np.concatenate([at.codes for at in parts]))

    def changed(self, parent: np.ndarray, column: np.ndarray, value: np.ndarray) -> Drafts:
        return Drafts(self.task[parent], Probes(self.task, self.codes, parent, column, value).codes())


@dataclass(frozen=True)
class Terrain:
    geometry: Geometry
    landscape: Landscape


@dataclass(frozen=True)
class Puzzle:
    """A task is one row with one set of free columns. The arrays from `row` on have a line a task."""

    judge: Judge
    rules: Rules
    terrain: Callable[[], Terrain]  # built on first use, since most rows of a narrow table never need it
    donors: Donors
    wanted: np.ndarray
    max_changes: int
    row: np.ndarray
    original: np.ndarray
    start: np.ndarray  # the original, with each cell that breaks its range moved into it
    free: np.ndarray

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, task: Any) -> Puzzle:
        lines = {name: getattr(self, name)[task] for name in ("row", "original", "start", "free")}
        return replace(self, **lines)

    def starts(self, task: np.ndarray) -> Drafts:
        return Drafts(task, self.start[task])

    def probes(self, drafts: Drafts, *changes: np.ndarray) -> Probes:
        """The drafts themselves, or with `changes`: arrays of parents, columns and values."""
        row = self.row[drafts.task]
        return Probes(row, drafts.codes, *changes) if changes else Probes.of(row, drafts.codes)

    def hits(self, drafts: Drafts, *changes: np.ndarray) -> np.ndarray:
        return self.judge.hits(self.probes(drafts, *changes), self.wanted)

    def scores(self, drafts: Drafts, *changes: np.ndarray) -> np.ndarray:
        return self.judge.scores(self.probes(drafts, *changes), self.wanted)

    def may_try(self, drafts: Drafts, column: np.ndarray, value: np.ndarray) -> np.ndarray:
        """Which moves are allowed and new. `column` and `value` are shared, or have a line a draft."""
        task, each = drafts.task[:, None], np.arange(len(drafts))[:, None]
        allowed = self.free[task, column] & (drafts.codes[each, column] != value)
        if self.rules.constraints.direction.any() or self.rules.constraints.levels:
            allowed &= self.rules.allows(column, self.original[task, column], value)
        return allowed

    def counts(self, drafts: Drafts) -> np.ndarray:
        return differs(drafts.codes, self.original[drafts.task]).sum(axis=1)

    def prices(self, drafts: Drafts) -> np.ndarray:
        return self.rules.price(EVERY, self.original[drafts.task], drafts.codes).sum(axis=1).round(9)

    def fewest(self, task: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Each task's least count, or infinity if it has none."""
        least = np.full(len(self), np.inf)
        np.minimum.at(least, task, counts)
        return least

    def best(self, drafts: Drafts) -> Drafts:
        """For each task, the draft with the fewest changes, then the lowest price."""
        return drafts[rank_within(drafts.task, self.counts(drafts), self.prices(drafts)) == 0]
