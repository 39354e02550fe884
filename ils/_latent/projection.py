"""Where a change of one cell moves a row in the latent space."""

from typing import Any

import numpy as np

from ils._tabular.encoding import TableEncoder
from ils._utils.chunks import chunks


class Projection:
    def __init__(self, encoder: TableEncoder, space: Any) -> None:
        """`space` is a fitted linear map, with `components_` and `mean_`."""
        self.encoder = encoder
        self.vectors = np.ascontiguousarray(space.components_.T)
        self.lengths = np.linalg.norm(self.vectors, axis=1)
        self._mean = space.mean_
        self.centre = space.mean_ - encoder.baseline_  # the average row's activations

    def place(self, codes: np.ndarray) -> np.ndarray:
        latent = np.empty((len(codes), self.vectors.shape[1]))
        for part in chunks(len(codes), len(self.vectors), 1 << 18):
            np.matmul(self.encoder.encode(codes[part]) - self._mean, self.vectors, out=latent[part])
        return latent

    def contribution(self, column: np.ndarray, code: np.ndarray) -> np.ndarray:
        feature, amount = self.encoder.activations(column, code)
        return self.vectors[feature] * amount[..., None]

    def shift(self, column: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return self.contribution(column, after) - self.contribution(column, before)

    def longest_shift(self, column: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """An upper bound on the length of `shift`, without building it."""
        (old, was), (new, now) = (self.encoder.activations(column, code) for code in (before, after))
        apart = self.lengths[old] * np.abs(was) + self.lengths[new] * np.abs(now)
        return np.where(old == new, self.lengths[new] * np.abs(now - was), apart)

    def gains(
        self, states: np.ndarray, directions: np.ndarray, column: np.ndarray, value: np.ndarray
    ) -> np.ndarray:
        """How far each move takes each state along that state's direction."""
        slopes = directions @ self.vectors.T
        feature, amount = self.encoder.activations(np.arange(states.shape[1]), states)
        current = np.take_along_axis(slopes, feature, axis=1) * amount
        feature, amount = self.encoder.activations(column, value)
        return np.take_along_axis(slopes, np.atleast_2d(feature), axis=1) * amount - current[:, column]
