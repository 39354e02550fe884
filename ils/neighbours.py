"""Exact nearest neighbours, and the default classifier."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ils.chunks import chunks

_TREE_UP_TO = 8
_GROUP = 16
_JITTER = 1e-9


class NearestRows:
    """A k-d tree in few dimensions. In more, one float32 product that the tree backs up in close calls."""

    def __init__(self, points: np.ndarray) -> None:
        self.points = points

    def query(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Distances and positions of the `count` nearest points, nearest first."""
        size, width = self.points.shape
        if width <= _TREE_UP_TO or size < 4 * (count + 1):
            return self._ask_tree(queries, count)
        distances, positions = np.empty((len(queries), count)), np.empty((len(queries), count), dtype=np.intp)
        for part in chunks(len(queries), size + 8 * count * width, 1 << 21):
            distances[part], positions[part] = self._ask_product(queries[part], count)
        return distances, positions

    def _ask_tree(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        distances, positions = self._tree.query(queries, count)
        return distances.reshape(-1, count), positions.reshape(-1, count)

    def _ask_product(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        centre, unit, table = self._table
        scaled = np.clip((queries - centre) / unit, -1e6, 1e6)
        squares = np.column_stack([scaled, np.ones(len(scaled))]).astype(np.float32) @ table
        each = np.arange(len(queries))[:, None]
        # The nearest points lie in the groups with the least minima, and minima are cheap.
        group = min(_GROUP, 1 << max(0, int(np.log2(table.shape[1] / (count + 1)) / 2)))
        groups = table.shape[1] // group
        best = np.argpartition(squares.reshape(-1, group, groups).min(axis=1), count, axis=1)[:, : count + 1]
        members = (best[:, None, :] + groups * np.arange(group)[:, None]).reshape(len(queries), -1)
        rough = squares.take(members + each * table.shape[1])
        nearest = np.argpartition(rough, count, axis=1)[:, : count + 1]
        rough, positions = rough[each, nearest], members[each, nearest[:, :count]]

        offsets = self.points.take(positions, axis=0, mode="clip") - queries[:, None]
        distances = np.sqrt(np.einsum("ijk,ijk->ij", offsets, offsets))
        order = distances.argsort(axis=1)
        distances, positions = distances[each, order], positions[each, order]

        reach = 2 * np.sqrt(np.square(scaled).sum(axis=1)) + distances[:, -1] / unit
        rounding = 2 * len(table) * np.finfo(np.float32).eps * np.square(reach)
        close = ~(rough[:, count] - rough[:, :count].max(axis=1) > rounding)
        if close.any():
            distances[close], positions[close] = self._ask_tree(queries[close], count)
        return distances, positions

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
        votes = self.labels_[self.index_.query(queries, self.voters_)[1]]
        cells = (votes + classes * np.arange(len(queries))[:, None]).ravel()
        return np.bincount(cells, minlength=len(queries) * classes).reshape(-1, classes) / self.voters_

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
