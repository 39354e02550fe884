"""What the stages of a search share."""

from collections.abc import Callable

import numpy as np

from ils._utils.arrays import rank_within
from ils.counterfactuals.candidates import Candidates
from ils.counterfactuals.problem import Problem

# Shrinking costs more with every change, and matters less, so a query keeps hits up to this many changes.
_CHANGES_KEPT = 6


class Progress:
    """The hits that have been found so far. No query's start is one."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.everyone = np.arange(len(problem))
        self.found = problem.starts(self.everyone[:0])
        self.forced = problem.counts(problem.starts(self.everyone))
        self.promising: np.ndarray | None = None  # for each query, the moves that raised its score most

    def needing_more_than(self, columns: int) -> np.ndarray:
        """The queries that an answer of this many columns would improve."""
        counts = self.problem.fewest(self.found.query, self.problem.counts(self.found))
        return np.flatnonzero(counts > np.maximum(columns, self.forced))

    def finalists(self, candidates: Candidates) -> Candidates:
        """The cheapest few of each query's candidates that tie for the fewest changes."""
        counts = self.problem.counts(candidates)
        fewest = self.problem.fewest(candidates.query, counts)
        rank = rank_within(candidates.query, counts, self.problem.prices(candidates))
        return candidates[(counts == fewest[candidates.query]) & (rank * counts < _CHANGES_KEPT)]


# A stage adds hits to `found`, or makes those that are there smaller.
type Stage = Callable[[Progress], None]
