"""The classifier as a search in the encoded space sees it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class LatentModel:
    """A linear map and a classifier of its output. Classes are positions: 0, 1, …

    A search is a class with `search(model, rows, targets, seed)`, which returns one encoded point a row.
    Where it finds nothing, that is the row itself.
    """

    components: np.ndarray
    mean: np.ndarray
    classify: Callable[[np.ndarray], np.ndarray]
    class_means: np.ndarray

    def project(self, rows: np.ndarray) -> np.ndarray:
        return rows @ self.components.T - self.components @ self.mean

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.classify(self.project(rows))
