"""No embedding at all: what a space must match to have lost nothing."""

import numpy as np


class RawFeatures:
    def fit_transform(self, X: np.ndarray) -> np.ndarray:
        return X

    def transform(self, X: np.ndarray) -> np.ndarray:
        return X
