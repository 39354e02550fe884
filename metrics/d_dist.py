"""The paper's proximity."""

import numpy as np


def d_dist(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The Euclidean distance from each encoded row to its counterfactual."""
    return np.linalg.norm(after - before, axis=1)
