"""Any linear embedding as the space of an `ILSClassifier`."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

_CHECKED_ROWS = 200


class LinearSpace(BaseEstimator):
    """Fits `method`, and reads its map from what `transform` does, so it needs no `components_`."""

    def __init__(self, method: Any, supervised: bool = False, n_components: int = 2) -> None:
        self.method, self.supervised, self.n_components = method, supervised, n_components

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        refusal = f"{type(self.method).__name__} is no linear space, which a search needs"
        if not hasattr(self.method, "transform"):
            raise ValueError(f"{refusal}: it has no `transform`.")
        self.method.fit_transform(X.copy(), *([y] if self.supervised else []))
        self.mean_, sample = X.mean(axis=0, dtype=float), X[:_CHECKED_ROWS].astype(float)
        origin = self._map(self.mean_[None])
        self.components_ = np.ascontiguousarray((self._map(self.mean_ + np.eye(X.shape[1])) - origin).T)
        expected = self._map(sample) - origin
        # The margin is for a method that computes in float32.
        if not np.allclose(self.transform(sample), expected, atol=1e-3 * np.abs(expected).max()):
            raise ValueError(f"{refusal}: its `transform` is not one matrix product.")
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean_) @ self.components_.T

    def _map(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self.method.transform(rows.copy()), dtype=float)
