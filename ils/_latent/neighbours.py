"""Exact nearest neighbours, and a classifier by their vote."""

from functools import cached_property
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from ils._tabular.frames import densified
from ils._utils.chunks import chunks
lazy from ils._latent.leaves import Leaves

_TREE_UP_TO = 8
_GROUP = 16
_WIDEST = 16_384  # however many points there are, a product needs some dozen queries to be efficient
_LEAVES_FROM = 1 << 16  # with fewer points, loading compiled code costs more than it saves
_LEAVES_UP_TO = 128
_JITTER = 1e-9


class NearestRows:
    """A k-d tree in few dimensions. In more, one float32 product, or `Leaves` if the points are many.

    The tree answers what those two cannot settle.
    """

    def __init__(self, points: np.ndarray, labels: np.ndarray | None = None) -> None:
        """`labels` are the points' classes, as positions."""
        self.points = points
        self.labels = np.broadcast_to(0, len(points)) if labels is None else labels

    def by_label(self) -> dict[int, NearestRows]:
        """Each label's points on their own."""
        indexes = {at: NearestRows(self.points[self.labels == at]) for at in np.unique(self.labels).tolist()}
        for at, index in indexes.items():
            if index.has_leaves and "_leaves" in vars(self):  # building them again would take seconds
                index._leaves = self._leaves.of_label(at, index.points)
        return indexes

    def nearest(self, queries: np.ndarray, count: int, to_vote: bool = False) -> np.ndarray:
        """Positions of each query's `count` nearest points, in any order.

        With `to_vote`, other points may stand in for them, if the same label is proven to have the majority.
        """
        size, width = self.points.shape
        if width <= _TREE_UP_TO or size <= count:
            return self._ask_tree(queries, count)
        if self.has_leaves:
            positions = self._leaves.nearest(queries, count, to_vote)
            unsettled = positions[:, -1] < 0
        else:
            positions = np.empty((len(queries), count), dtype=np.intp)
            unsettled = np.empty(len(queries), dtype=bool)
            for part in chunks(len(queries), min(size, _WIDEST), 1 << 20):
                positions[part], unsettled[part] = self._ask_product(queries[part], count)
        if unsettled.any():
            positions[unsettled] = self._ask_tree(queries[unsettled], count)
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

    @property
    def has_leaves(self) -> bool:
        return len(self.points) >= _LEAVES_FROM and _TREE_UP_TO < self.points.shape[1] <= _LEAVES_UP_TO

    @cached_property
    def _leaves(self) -> Leaves:
        return Leaves(self.points, self.labels)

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
    """An exact, fast classifier by the vote of the nearest neighbours in Euclidean distance.

    It predicts as scikit-learn's `KNeighborsClassifier` does with its default settings, but where several
    training rows are equally near. Tables are full of such ties, which rounding would break one way for a row
    alone and another way in a batch. So training rows move by a billionth of their spread, always the same
    way. A tied vote goes to the first class.

    Parameters
    ----------
    n_neighbors : int, default=5
        How many training rows vote. If there are fewer, all do.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The classes, sorted.
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> import ils
    >>> knn = ils.KNN(3).fit([[0], [1], [2], [3]], ["low", "low", "high", "high"])
    >>> knn.predict([[0.9], [2.6]]).tolist()
    ['low', 'high']

    The paper's model is a KNN in the latent space:

    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> ils.ILSClassifier(2, classifier=ils.KNN(5)).fit(X, y).predict(X[:2]).tolist()
    [0, 0]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_neighbors": [Interval(Integral, 1, None, closed="left")]
    }

    def __init__(self, n_neighbors: int = 5) -> None:
        self.n_neighbors = n_neighbors

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the training rows.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Finite numbers.
        y : array-like of shape (n_samples,)
            The rows' classes.

        Returns
        -------
        KNN
            This classifier.

        Examples
        --------
        >>> knn = KNN(3).fit([[0], [1], [2], [3]], ["low", "low", "high", "high"])
        >>> knn.classes_.tolist()
        ['high', 'low']
        """
        self._validate_params()
        points, y = validate_data(self, densified(X), y, dtype=float)
        if type_of_target(y, input_name="y", raise_unknown=True) == "continuous":
            raise ValueError("Unknown label type: the target is continuous. A KNN needs classes.")
        moved = np.random.default_rng(0).random(points.shape)
        moved -= 0.5
        moved *= _JITTER * (points.std(axis=0).max() or 1.0)
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        self.index_ = NearestRows(np.add(points, moved, out=moved), self.labels_)
        self.voters_ = min(int(self.n_neighbors), len(points))
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the votes.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows to classify.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The shares, in the order of `classes_`.

        Examples
        --------
        >>> knn = KNN(3).fit([[0], [1], [2], [3]], ["low", "low", "high", "high"])
        >>> knn.predict_proba([[0.9]]).round(2).tolist()
        [[0.33, 0.67]]
        """
        return self._tally(self._queries(X)) / self.voters_

    def predict(self, X: Any) -> np.ndarray:
        """The class with the most votes.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows to classify.

        Returns
        -------
        ndarray of shape (n_samples,)
            A class for each row.

        Examples
        --------
        >>> knn = KNN(3).fit([[0], [1], [2], [3]], ["low", "low", "high", "high"])
        >>> knn.predict([[2.6]]).tolist()
        ['high']
        """
        queries = self._queries(X)
        parts = chunks(len(queries), len(self.classes_))
        return self.classes_[
            np.concatenate([self._tally(queries[part], True).argmax(axis=1) for part in parts])
        ]

    def _queries(self, X: Any) -> np.ndarray:
        # A search asks thousands of times, and scikit-learn's checks take longer than a small query.
        if self._is_plain(X):
            return X
        check_is_fitted(self, "index_")
        return validate_data(self, densified(X), dtype=float, reset=False)

    def _is_plain(self, X: Any) -> bool:
        if type(X) is not np.ndarray or not hasattr(self, "index_") or hasattr(self, "feature_names_in_"):
            return False
        fits = X.dtype == float and X.shape[1:] == (self.n_features_in_,) and len(X) > 0
        return fits and bool(np.isfinite(X).all())

    def _tally(self, queries: np.ndarray, to_vote: bool = False) -> np.ndarray:
        votes, classes = self.labels_[self.index_.nearest(queries, self.voters_, to_vote)], len(self.classes_)
        cells = (votes + classes * np.arange(len(votes))[:, None]).ravel()
        return np.bincount(cells, minlength=len(votes) * classes).reshape(-1, classes)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
