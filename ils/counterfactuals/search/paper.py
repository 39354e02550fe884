"""Algorithm 4 of the paper, for all rows at once.

Aim at the nearest centroid of the target. Take the one change that ends nearest to it in the latent space,
and repeat until the prediction is the target or no step gains.
"""

import numpy as np

from ils._latent.projection import Geometry
from ils.counterfactuals.puzzle import Drafts, Puzzle

# A step must gain this share of the squared distance at the start.
LEAST_GAIN = 1e-4


def search(puzzle: Puzzle) -> Drafts:
    terrain = puzzle.terrain()
    geometry = terrain.geometry
    latent = geometry.place(puzzle.start)
    residual = terrain.landscape.nearest_centroids(latent, puzzle.wanted[puzzle.row]) - latent
    least = LEAST_GAIN * np.square(residual).sum(axis=1)
    steps = Steps(puzzle, geometry)
    codes, found = puzzle.start.copy(), np.zeros(len(puzzle), dtype=bool)
    task = np.flatnonzero(least > 0)
    while len(task):
        column, value, gain = steps.best(Drafts(task, codes[task]), residual[task])
        task, column, value = (array[gain > least[task]] for array in (task, column, value))
        residual[task] -= geometry.shift(column, codes[task, column], value)
        codes[task, column] = value
        found[task] = puzzle.hits(Drafts(task, codes[task]))
        task = task[~found[task]]
    return Drafts(np.flatnonzero(found), codes[found])


class Steps:
    """Each column's best step toward an aim. A step's gain is the fall in the squared distance."""

    def __init__(self, puzzle: Puzzle, geometry: Geometry) -> None:
        self._puzzle, self._geometry = puzzle, geometry
        rules, encoder = puzzle.rules, geometry.encoder
        self._numbers = numbers = np.flatnonzero(rules.movable & ~rules.has_levels)
        # A number moves z along a line: this far for each unit of the column.
        self._slopes = (
            geometry.vectors[encoder.gather("first_feature")[numbers]] * encoder.scale_[numbers, None]
        )
        self._squares = np.square(self._slopes).sum(axis=1)
        self._inverse = np.divide(1, self._squares, out=np.zeros(len(numbers)), where=self._squares > 0)
        moves = rules.moves(1)
        levels = rules.has_levels[moves.column]
        self._column, self._level = moves.column[levels], moves.value[levels]
        self._ends = geometry.contribution(self._column, self._level)
        self._categories, self._owner = np.unique(self._column, return_inverse=True)
        features = [encoder.columns_[at].features for at in self._categories]
        self._first = np.array([own.start for own in features], dtype=np.intp)
        # Line i: each level's product with the vector of its own column's feature i.
        self._overlaps = np.zeros(
            (max((own.stop - own.start for own in features), default=0), len(self._column))
        )
        for at, own in enumerate(features):
            lines = self._owner == at
            self._overlaps[: own.stop - own.start, lines] = geometry.vectors[own] @ self._ends[lines].T

    def best(self, drafts: Drafts, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The column, value and gain of each draft's best step."""
        each, column = np.arange(len(drafts)), np.zeros(len(drafts), dtype=np.intp)
        value, gain = np.zeros(len(drafts)), np.zeros(len(drafts))
        for columns, options in ((self._numbers, self._number_steps), (self._column, self._level_steps)):
            if len(columns):
                values, gains = options(drafts, residual)
                place = gains.astype(np.float32).argmax(axis=1)
                better = gains[each, place] > gain
                at = each[better], place[better]
                column[better], value[better], gain[better] = columns[at[1]], values[at], gains[at]
        return column, value, gain

    def _number_steps(self, drafts: Drafts, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Equation 2, kept on the lattice and within the constraints. A missing number has no line."""
        rules, numbers = self._puzzle.rules, self._numbers
        everything = len(numbers) == drafts.codes.shape[1]
        current = drafts.codes if everything else drafts.codes[:, numbers]
        pull = residual @ self._slopes.T
        points = rules.lattice.nearest(numbers, current + pull * self._inverse)
        values = rules.lattice.value(
            numbers, points.clip(rules.first[numbers], rules.last[numbers], out=points)
        )
        step = values - current
        gains = step * (2 * pull - step * self._squares)
        allowed = self._puzzle.free[drafts.task][:, numbers] & (gains > 0)
        if rules.constraints.direction.any():
            allowed &= rules.allows(numbers, self._puzzle.original[drafts.task][:, numbers], values)
        return values, np.where(allowed, gains, 0)

    def _level_steps(self, drafts: Drafts, residual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        encoder, vectors = self._geometry.encoder, self._geometry.vectors
        # A step adds one feature's vector and takes away another's; each may be scaled.
        old, was = encoder.activations(self._categories, drafts.codes[:, self._categories])
        pulls = residual @ vectors.T
        leaving = was * (2 * np.take_along_axis(pulls, old, axis=1) + was * self._geometry.lengths[old] ** 2)
        gains = 2 * residual @ self._ends.T - np.square(self._ends).sum(axis=1) - leaving[:, self._owner]
        place = (old - self._first)[:, self._owner]
        gains += 2 * was[:, self._owner] * self._overlaps[place, np.arange(len(self._column))]
        allowed = self._puzzle.may_try(drafts, self._column, self._level)
        return np.broadcast_to(self._level, gains.shape), np.where(allowed, gains, 0)
