"""TriMap (Amid and Warmuth 2019), from the trimap package."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numba
import numpy as np
from sklearn.decomposition import PCA, TruncatedSVD
from trimap import TRIMAP

# As in the library: it reduces wider data to this many features, and starts from components this small.
MAX_FEATURES = 100
START_SCALE = 0.01


class Triplets(NamedTuple):
    """The library's weighted triplets, and the rescaled or reduced rows that it starts from."""

    members: np.ndarray
    weights: np.ndarray
    rows: np.ndarray


@dataclass
class TriMap:
    """The library's TriMap, seeded, with triplets that are sampled once for every k."""

    n_components: int = 2
    n_inliers: int = 12
    n_outliers: int = 4
    n_random: int = 3
    lr: float = 0.1
    n_iters: int = 400
    random_state: int = 0

    def prepare(self, X: np.ndarray, neighbours: Any = None) -> Triplets:
        # The library's `knn_tuple` weighs random triplets ten times more than its default does,
        # so it keeps its own neighbour search.
        with seeded(self.random_state):
            sampled = self._model().sample_triplets(X)
        rows = X.astype(np.float32)
        if X.shape[1] > MAX_FEATURES:
            rows = TruncatedSVD(MAX_FEATURES, random_state=0).fit_transform(rows - rows.mean(axis=0))
        else:
            rows = (rows - rows.min()) / np.ptp(rows)
            rows -= rows.mean(axis=0)
        return Triplets(sampled.triplets, sampled.weights, rows)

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
def _seed_numba(seed: int) -> None:
    np.random.seed(seed)
