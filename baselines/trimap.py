"""TriMap (Amid and Warmuth 2019), from the trimap package."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np
from sklearn.decomposition import PCA, TruncatedSVD
from trimap import TRIMAP
from trimap.trimap_ import (
    euclid_dist,
    find_p,
    find_weights,
    sample_knn_triplets,
    sample_random_triplets,
    tempered_log,
)

from ilsbench.metrics.neighbours import neighbour_graph

# As in the library: it reduces wider data to this many features, and starts from components this small.
MAX_FEATURES = 100
START_SCALE = 0.01
# As on the library's default route. Its `knn_tuple` route weighs random triplets ten times more.
RANDOM_WEIGHT = 0.1
# The candidates beyond `n_inliers`, and the neighbours whose mean distance is a row's scale.
EXTRA_NEIGHBOURS = 50
SCALE_NEIGHBOURS = slice(3, 6)
EUCLIDEAN = 0


class Triplets(NamedTuple):
    """The library's weighted triplets, and the rescaled or reduced rows that it starts from."""

    members: np.ndarray
    weights: np.ndarray
    rows: np.ndarray


@dataclass
class TriMap:
    """The library's TriMap, seeded, on exact neighbours, with triplets that are sampled once for every k.

    The library's own search is Annoy, which returns wrong neighbours on Apple Silicon with no error.
    """

    n_components: int = 2
    n_inliers: int = 12
    n_outliers: int = 4
    n_random: int = 3
    lr: float = 0.1
    n_iters: int = 400
    random_state: int = 0

    def prepare(self, X: np.ndarray, neighbours: Any = None) -> Triplets:
        if len(X) < self.n_inliers + 2:
            raise ValueError(f"TriMap needs n_inliers + 2 = {self.n_inliers + 2} rows, and has {len(X)}.")
        # The shared `neighbours` are those of X, and TriMap's are those of these rows.
        rows = X.astype(np.float32)
        if X.shape[1] > MAX_FEATURES:
            rows = TruncatedSVD(MAX_FEATURES, random_state=0).fit_transform(rows - rows.mean(axis=0))
        else:
            rows = (rows - rows.min()) / np.ptp(rows)
            rows -= rows.mean(axis=0)
        with seeded(self.random_state):
            return self._sample(rows)

    def fit_transform(self, X: np.ndarray, prepared: Triplets | None = None) -> np.ndarray:
        members, weights, rows = prepared or self.prepare(X)
        k = self.n_components
        if X.shape[1] > MAX_FEATURES:
            start = rows[:, :k]
        else:
            start = PCA(k, random_state=self.random_state).fit_transform(rows)
        with seeded(self.random_state):
            model = self._model(triplets=members, weights=weights)
            return model.fit_transform(rows, init=np.ascontiguousarray(START_SCALE * start))

    def _sample(self, rows: np.ndarray) -> Triplets:
        """Take the library's default steps from a neighbour graph to triplets. It accepts no graph there."""
        temperature = self._model().weight_temp
        graph = neighbour_graph(rows, self.n_inliers + EXTRA_NEIGHBOURS - 1).with_own_rows()
        indices, distances = graph.indices.astype(np.int32), graph.distances.astype(np.float32)
        scales = np.maximum(distances[:, SCALE_NEIGHBOURS].mean(axis=1), 1e-10)
        similarities = find_p(distances, scales, indices)

        near = sample_knn_triplets(similarities, indices, self.n_inliers, self.n_outliers)
        near_weights = find_weights(near, similarities, indices, _outlier_distances(rows, near), scales)
        random = sample_random_triplets(rows, self.n_random, scales, EUCLIDEAN)
        members = np.vstack([near, random[:, :3].astype(np.int32)])
        weights = np.hstack([near_weights, RANDOM_WEIGHT * random[:, 3]])
        weights[np.isnan(weights)] = 0
        return Triplets(members, tempered_log(1 + (weights - weights.min()), temperature), rows)

    def _model(self, **sampled: np.ndarray) -> TRIMAP:
        return TRIMAP(
            n_dims=self.n_components,
            n_inliers=self.n_inliers,
            n_outliers=self.n_outliers,
            n_random=self.n_random,
            lr=self.lr,
            n_iters=self.n_iters,
            **sampled,
        )


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """The library takes no seed. It draws from Numba's generator, which is one a thread."""
    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    _seed_numba(seed)
    try:
        yield
    finally:
        numba.set_num_threads(threads)


@numba.njit(cache=True)
def _outlier_distances(rows: np.ndarray, triplets: np.ndarray) -> np.ndarray:
    distances = np.empty(len(triplets), dtype=np.float32)
    for position, (anchor, _, outlier) in enumerate(triplets):
        distances[position] = euclid_dist(rows[anchor], rows[outlier])
    return distances


@numba.njit(cache=True)
def _seed_numba(seed: int) -> None:
    np.random.seed(seed)
