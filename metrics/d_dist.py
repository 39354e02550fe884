"""The paper's proximity."""

import numpy as np


def d_dist(before: np.ndarray, after: np.ndarray) -> float:
    """The mean Euclidean distance from an encoded row to its counterfactual."""
    return float(np.linalg.norm(after - before, axis=1).mean())
