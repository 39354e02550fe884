"""What the stages of a search share."""

from collections.abc import Callable, Iterable

import numpy as np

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
        # It is proven that no allowed answer has fewer columns. A stage may raise it.
        self.floor = np.maximum(self.forced, 1).astype(float)
        self.promising: np.ndarray | None = None  # for each query, the moves that raised its score most

    def needing_more_than(self, columns: int) -> np.ndarray:
        """The queries that an answer of this many columns would improve."""
        counts = self.problem.lowest(self.found.query, self.problem.counts(self.found))
        return np.flatnonzero(
            (counts > np.maximum(columns, self.least)) & (self.least <= self.problem.max_changes)
        )

    @property
    def least(self) -> np.ndarray:
        return np.maximum(self.floor, self.problem.least)

    def finalists(self, candidates: Candidates) -> Candidates:
        """The cheapest few of each query's candidates in its best tier."""
        problem, counts = self.problem, self.problem.counts(candidates)
        tiers = problem.tiers(counts)
        is_best = tiers == problem.lowest(candidates.query, tiers)[candidates.query]
        return candidates[is_best & (problem.ranks(candidates) * counts < _CHANGES_KEPT)]

    def answers(self) -> Candidates:
        """Each query's best hit, if it is within the limit on changes."""
        best = self.problem.best(self.found)
        return best[self.problem.counts(best) <= self.problem.max_changes]


# A stage adds hits to `found`, or makes those that are there smaller.
type Stage = Callable[[Progress], None]


def run(problem: Problem, stages: Iterable[Stage]) -> Progress:
    progress = Progress(problem)
    for stage in stages:
        stage(progress)
    return progress
