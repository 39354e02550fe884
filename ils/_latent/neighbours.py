"""Exact nearest neighbours, and the default classifier."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ils._utils.chunks import chunks

_TREE_UP_TO = 8
_GROUP = 16
_WIDEST = 16_384  # however many points there are, a product needs some dozen queries to be efficient
_JITTER = 1e-9


class NearestRows:
    """A k-d tree in few dimensions. In more, one float32 product that the tree backs up in close calls."""

    def __init__(self, points: np.ndarray) -> None:
        self.points = points

    def nearest(self, queries: np.ndarray, count: int) -> np.ndarray:
        """Positions of each query's `count` nearest points, in any order."""
        size, width = self.points.shape
        if width <= _TREE_UP_TO or size <= count:
            return self._ask_tree(queries, count)
        positions = np.empty((len(queries), count), dtype=np.intp)
        close = np.empty(len(queries), dtype=bool)
        for part in chunks(len(queries), min(size, _WIDEST), 1 << 20):
            positions[part], close[part] = self._ask_product(queries[part], count)
        if close.any():
            positions[close] = self._ask_tree(queries[close], count)
        return positions

    def distances(self, queries: np.ndarray, count: int) -> np.ndarray:
        """Distances to each query's `count` nearest points, nearest first."""
        offsets = self.points.take(self.nearest(queries, count), axis=0)
        offsets -= queries[:, None]
        return np.sqrt(np.sort(np.einsum("ijk,ijk->ij", offsets, offsets)))

    def _ask_tree(self, queries: np.ndarray, count: int) -> np.ndarray:
        # The tree finds no neighbour at all once a squared distance overflows.
        return self._tree.query(queries.clip(-1e150, 1e150), count)[1].reshape(-1, count)

    def _ask_product(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The nearest points by float32, and whether its rounding may have swapped the last for the next."""
        centre, unit, table = self._table
        scaled = np.ones((len(queries), len(table)), dtype=np.float32)
        scaled[:, :-1] = np.clip((queries - centre) / unit, -1e6, 1e6)
        squares, each = scaled @ table, np.arange(len(queries))[:, None]
        members, groups = None, table.shape[1] // _GROUP
        if groups > 2 * count + 32:
            # The nearest points lie in the groups with the least minima, and minima are cheap.
            best = np.argpartition(squares.reshape(-1, _GROUP, groups).min(axis=1), count, axis=1)
            members = (best[:, None, : count + 1] + groups * np.arange(_GROUP)[:, None]).reshape(
                len(each), -1
            )
            squares = squares.take(members + each * table.shape[1])
        nearest = np.argpartition(squares, count, axis=1)[:, : count + 1]
        rough = squares.take(nearest + each * squares.shape[1])
        last, own = rough[:, :count].max(axis=1), np.einsum("ij,ij->i", scaled[:, :-1], scaled[:, :-1])
        reach = 2 * np.sqrt(own) + np.sqrt(np.maximum(last + own, 0))
        close = ~(rough[:, count] - last > len(table) * np.finfo(np.float32).eps * np.square(reach))
        return nearest[:, :count] if members is None else members[each, nearest[:, :count]], close

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.points, leafsize=32, balanced_tree=False)

    @cached_property
    def _table(self) -> tuple[np.ndarray, float, np.ndarray]:
        """[query, 1] @ table is the squared distance, less the query's own square."""
        centre = self.points.mean(axis=0)
        unit = float(np.abs(self.points - centre).max()) or 1.0
        scaled = (self.points - centre) / unit
        table = np.zeros((scaled.shape[1] + 1, -(-len(scaled) // _GROUP) * _GROUP), dtype=np.float32)
        table[-1] = np.inf
        table[:, : len(scaled)] = np.vstack([-2 * scaled.T, np.square(scaled).sum(axis=1)])
        return centre, unit, table


class KNN(ClassifierMixin, BaseEstimator):
    """scikit-learn's `KNeighborsClassifier` with its default settings, faster.

    Training points move by a billionth of their spread. Tables are full of exact ties, which rounding
    would otherwise break one way for a row alone and another way in a batch.
    """

    def __init__(self, n_neighbors: int = 5) -> None:
        self.n_neighbors = n_neighbors

    def fit(self, X: Any, y: Any) -> Self:
        points = np.asarray(X, dtype=float)
        jitter = np.random.default_rng(0).random(points.shape) - 0.5
        self.index_ = NearestRows(points + jitter * (_JITTER * (points.std(axis=0).max() or 1.0)))
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        self.voters_ = min(self.n_neighbors, len(points))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "index_")
        queries, classes = np.asarray(X, dtype=float), len(self.classes_)
        votes = self.labels_[self.index_.nearest(queries, self.voters_)]
        cells = (votes + classes * np.arange(len(queries))[:, None]).ravel()
        return np.bincount(cells, minlength=len(queries) * classes).reshape(-1, classes) / self.voters_

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
