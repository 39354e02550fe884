"""Algorithm 4 of the paper, for all rows at once.

Aim at the nearest centroid of the target. Take the one change that ends nearest to it in the latent space,
and repeat until the prediction is the target or no step gains.
"""

from abc import ABC, abstractmethod

import numpy as np

from ils._latent.projection import CurveProjection, Projection
from ils._utils.chunks import chunks
from ils.counterfactuals.candidates import Candidates, Moves
from ils.counterfactuals.problem import Problem
from ils.counterfactuals.search.progress import Progress

# A step must gain this share of the squared distance at the start.
LEAST_GAIN = 1e-4


def descend(progress: Progress, least_gain: float) -> None:
    problem = progress.problem
    projection, everyone = problem.guide.projection, np.arange(len(problem))
    latent = projection.place(problem.start)
    residual = problem.guide.predicted_regions.nearest_centroids(latent, problem.wanted(everyone)) - latent
    least = least_gain * np.square(residual).sum(axis=1)
    steps = (
        CurveSteps(problem, projection)
        if isinstance(projection, CurveProjection)
        else LineSteps(problem, projection)
    )
    codes, found = problem.start.copy(), np.zeros(len(problem), dtype=bool)
    query = np.flatnonzero(least > 0)
    while len(query):
        column, value, gain = steps.best(Candidates(query, codes[query]), residual[query])
        query, column, value = (array[gain > least[query]] for array in (query, column, value))
        residual[query] -= projection.shift(column, codes[query, column], value)
        codes[query, column] = value
        found[query] = problem.hits(Candidates(query, codes[query]))
        query = query[~found[query]]
    progress.found += Candidates(np.flatnonzero(found), codes[found])


class Steps(ABC):
    """Each column's best step toward an aim. A step's gain is the fall in the squared distance."""

    def __init__(self, problem: Problem, projection: Projection) -> None:
        self._problem, self._projection, actions = problem, projection, problem.actions
        self._numbers = np.flatnonzero(actions.movable & ~actions.has_levels)
        moves = actions.moves(1)
        levels = actions.has_levels[moves.column]
        self._column, self._level = moves.column[levels], moves.value[levels]
        self._levels = Moves(self._column, self._level, np.full(len(self._level), np.nan))

    def best(self, candidates: Candidates, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The column, value and gain of each candidate's best step."""
        each, column = np.arange(len(candidates)), np.zeros(len(candidates), dtype=np.intp)
        value, gain = np.zeros(len(candidates)), np.zeros(len(candidates))
        for columns, options in ((self._numbers, self._number_steps), (self._column, self._level_steps)):
            if len(columns):
                values, gains = options(candidates, residual)
                place = gains.astype(np.float32).argmax(axis=1)
                better = gains[each, place] > gain
                at = each[better], place[better]
                column[better], value[better], gain[better] = columns[at[1]], values[at], gains[at]
        return column, value, gain

    @abstractmethod
    def _number_steps(self, candidates: Candidates, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """With a line a candidate: a value for each of `_numbers`, and its gain if it is allowed."""

    @abstractmethod
    def _level_steps(self, candidates: Candidates, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same for each of `_levels`."""

    def _nearest_allowed(self, candidates: Candidates, ideal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Values of `_numbers`, on the lattice and within the limits, and whether the rules allow them."""
        actions, numbers = self._problem.actions, self._numbers
        own = self._problem.original[candidates.query][:, numbers] if actions.is_restricted else np.nan
        points = actions.lattice.nearest(numbers, ideal, own)
        values = actions.lattice.value(
            numbers, points.clip(*actions.points(numbers, np.asarray(own)), out=points), own
        )
        allowed = self._problem.open(candidates)[:, numbers]
        if actions.is_restricted:
            allowed &= actions.allows(numbers, np.asarray(own), values)
        return values, allowed


class LineSteps(Steps):
    """In the plain space, a number moves z along a line."""

    def __init__(self, problem: Problem, projection: Projection) -> None:
        super().__init__(problem, projection)
        encoder, numbers = projection.encoder, self._numbers
        # How far z moves for each unit of the column.
        self._slopes = (
            projection.vectors[encoder.gather("first_feature")[numbers]] * encoder.scale_[numbers, None]
        )
        self._squares = np.square(self._slopes).sum(axis=1)
        self._inverse = np.divide(1, self._squares, out=np.zeros(len(numbers)), where=self._squares > 0)
        self._ends = projection.contribution(self._column, self._level)
        self._categories, self._owner = np.unique(self._column, return_inverse=True)
        features = [encoder.columns_[at].features for at in self._categories]
        self._first = np.array([own.start for own in features], dtype=np.intp)
        # Line i: each level's product with the vector of its own column's feature i.
        self._overlaps = np.zeros(
            (max((own.stop - own.start for own in features), default=0), len(self._column))
        )
        for at, own in enumerate(features):
            lines = self._owner == at
            self._overlaps[: own.stop - own.start, lines] = projection.vectors[own] @ self._ends[lines].T

    def _number_steps(self, candidates: Candidates, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Equation 2. A missing number has no line."""
        everything = len(self._numbers) == candidates.codes.shape[1]
        current = candidates.codes if everything else candidates.codes[:, self._numbers]
        pull = residual @ self._slopes.T
        values, allowed = self._nearest_allowed(candidates, current + pull * self._inverse)
        step = values - current
        gains = step * (2 * pull - step * self._squares)
        return values, np.where(allowed & (gains > 0), gains, 0)

    def _level_steps(self, candidates: Candidates, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        encoder, vectors = self._projection.encoder, self._projection.vectors
        # A step adds one feature's vector and takes away another's; each may be scaled.
        old, was = encoder.activations(self._categories, candidates.codes[:, self._categories])
        pulls = residual @ vectors.T
        leaving = was * (
            2 * np.take_along_axis(pulls, old, axis=1) + was * self._projection.lengths[old] ** 2
        )
        gains = 2 * residual @ self._ends.T - np.square(self._ends).sum(axis=1) - leaving[:, self._owner]
        place = (old - self._first)[:, self._owner]
        gains += 2 * was[:, self._owner] * self._overlaps[place, np.arange(len(self._column))]
        allowed = self._problem.options(candidates, self._levels)[1]
        return np.broadcast_to(self._level, gains.shape), np.where(allowed, gains, 0)


class CurveSteps(Steps):
    """In the additive model's space, a number moves z along a broken line. Equation 2 holds on each piece."""

    def __init__(self, problem: Problem, projection: CurveProjection) -> None:
        super().__init__(problem, projection)
        knots = [projection.basis.knots[at] for at in self._numbers.tolist()]
        self._numbers = np.repeat(self._numbers, [len(own[1:]) for own in knots])  # once for each piece
        self._low = np.concatenate([[], *(own[:-1] for own in knots)])
        self._high = np.concatenate([[], *(own[1:] for own in knots)])
        self._starts = projection.contribution(self._numbers, self._low)
        pieces = projection.contribution(self._numbers, self._high) - self._starts
        squares = np.square(pieces).sum(axis=1, keepdims=True)
        self._duals = np.divide(pieces, squares, out=np.zeros(pieces.shape), where=squares > 0)

    def best(self, candidates: Candidates, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        width = max(len(self._numbers), len(self._column), candidates.codes.shape[1]) * residual.shape[1]
        parts = [
            Steps.best(self, candidates[part], residual[part])
            for part in chunks(len(candidates), width, 1 << 18)
        ]
        column, value, gain = map(np.concatenate, zip(*parts, strict=True))
        return column, value, gain

    def _number_steps(self, candidates: Candidates, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        aims = self._aims(candidates, residual, self._numbers)
        share = np.einsum("ijk,jk->ij", aims - self._starts, self._duals).clip(0, 1)
        values, allowed = self._nearest_allowed(candidates, self._low + share * (self._high - self._low))
        return values, self._gains(aims, residual, self._numbers, values) * allowed

    def _level_steps(self, candidates: Candidates, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, allowed = self._problem.options(candidates, self._levels)
        aims = self._aims(candidates, residual, self._column)
        return values, self._gains(aims, residual, self._column, self._level) * allowed

    def _aims(self, candidates: Candidates, residual: np.ndarray, column: np.ndarray) -> np.ndarray:
        """The contribution with which each column alone would take each candidate to its aim."""
        current = self._projection.contribution(self._problem.actions.every, candidates.codes)
        return current[:, column] + residual[:, None]

    def _gains(
        self, aims: np.ndarray, residual: np.ndarray, column: np.ndarray, value: np.ndarray
    ) -> np.ndarray:
        left = aims - self._projection.contribution(column, value)
        return np.square(residual).sum(axis=1, keepdims=True) - np.einsum("ijk,ijk->ij", left, left)
