"""Where a change of one cell moves a row in the latent space."""

from typing import Any

import numpy as np

from ils._latent.basis import CurveEncoder
from ils._tabular.encoding import TableEncoder
from ils._utils.chunks import chunks


class Projection:
    """The plain linear space: a cell moves one feature, so a number moves its row along a line."""

    def __init__(self, encoder: TableEncoder, space: Any) -> None:
        """`space` is a fitted linear map, with `components_` and `mean_`."""
        self.encoder = encoder
        self.vectors = np.ascontiguousarray(space.components_.T)
        self.lengths = np.linalg.norm(self.vectors, axis=1)
        self.mean = space.mean_

    def place(self, codes: np.ndarray) -> np.ndarray:
        latent = np.empty((len(codes), self.vectors.shape[1]))
        for part in chunks(len(codes), len(self.vectors), 1 << 18):
            np.matmul(self.encoder.encode(codes[part]) - self.mean, self.vectors, out=latent[part])
        return latent

    def contribution(self, column: np.ndarray, code: np.ndarray) -> np.ndarray:
        """What each cell adds to its row's position, up to a constant for each column."""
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
        """How far each move takes each state along that state's direction.

        `column` and `value` are each one line that the states share, or have a line a state.
        """
        slopes = directions @ self.vectors.T
        current = self._along(slopes, np.arange(states.shape[1]), states)
        return self._along(slopes, column, value) - _pick(current, column)

    def centres(self) -> np.ndarray:
        """Each column's `contribution` to the average row."""
        centre = self.mean - self.encoder.baseline_
        return np.add.reduceat(centre[:, None] * self.vectors, self.encoder.gather("first_feature"))

    def variances(self, energy: np.ndarray) -> np.ndarray:
        """Each feature's variance over the training rows, from `TableEncoder.energy`."""
        return (energy - np.square(self.mean - self.encoder.baseline_)).clip(0)

    def mean_squares(self, energy: np.ndarray) -> np.ndarray:
        """The mean squared length of each column's `contribution` over the training rows."""
        return np.add.reduceat(energy * np.square(self.lengths), self.encoder.gather("first_feature"))

    def _along(self, slopes: np.ndarray, column: np.ndarray, code: np.ndarray) -> np.ndarray:
        """Each cell's `contribution` along a direction. `slopes` has the features', a line a direction."""
        feature, amount = self.encoder.activations(column, code)
        return _pick(slopes, feature) * amount


class CurveProjection(Projection):
    """The additive model's space: a number moves its row along a broken line, with a corner at each knot.

    `energy` is here the last two lines of `Basis.moments`.
    """

    def __init__(self, encoder: CurveEncoder, space: Any) -> None:
        super().__init__(encoder, space)
        self.basis = encoder.basis_
        self._origin = self.mean @ self.vectors
        self._corners = np.pad(self.vectors, ((0, 1), (0, 0)))
        self._pieces = np.diff(self._corners, axis=0, append=0)

    def place(self, codes: np.ndarray) -> np.ndarray:
        latent = np.empty((len(codes), self.vectors.shape[1]))
        for part in chunks(len(codes), codes.shape[1], 1 << 15):
            latent[part] = self.basis.expand(codes[part]) @ self.vectors - self._origin
        return latent

    def contribution(self, column: np.ndarray, code: np.ndarray) -> np.ndarray:
        node, share = self.basis.locate(column, code)
        return self._corners.take(node, axis=0) + self._pieces.take(node, axis=0) * share[..., None]

    def longest_shift(self, column: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return np.linalg.norm(self.shift(column, before, after), axis=-1)

    def centres(self) -> np.ndarray:
        return np.add.reduceat(self.mean[:, None] * self.vectors, self.basis.starts)

    def variances(self, energy: np.ndarray) -> np.ndarray:
        return (energy[0] - np.square(self.mean)).clip(0)

    def mean_squares(self, energy: np.ndarray) -> np.ndarray:
        with_next = np.einsum("ij,ij->i", self.vectors, self._corners[1:])
        return np.add.reduceat(
            energy[0] * np.square(self.lengths) + 2 * energy[1] * with_next, self.basis.starts
        )

    def _along(self, slopes: np.ndarray, column: np.ndarray, code: np.ndarray) -> np.ndarray:
        node, share = self.basis.locate(column, code)
        slopes = np.pad(slopes, ((0, 0), (0, 2)))
        return _pick(slopes, node) * (1 - share) + _pick(slopes, node + 1) * share


def _pick(table: np.ndarray, places: np.ndarray) -> np.ndarray:
    """From each line of `table`, the entries at one shared line of `places`, or at its own."""
    return table[:, places] if places.ndim == 1 else np.take_along_axis(table, places, axis=1)
