"""The classifier as a search in the encoded space sees it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class LatentModel:
    """A linear map and a classifier of its output. Classes are positions: 0, 1, …

    `encode` turns a frame of rows into the features that `project` and `predict` take.
    """

    components: np.ndarray
    mean: np.ndarray
    classify: Callable[[np.ndarray], np.ndarray]
    class_means: np.ndarray
    encode: Callable[[Any], np.ndarray] = np.asarray

    def project(self, rows: np.ndarray) -> np.ndarray:
        return rows @ self.components.T - self.components @ self.mean

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.classify(self.project(rows))
