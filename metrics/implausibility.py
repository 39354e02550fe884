"""The paper's `impl`."""

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from ilsbench.metrics.d_dist import d_dist


def implausibility(counterfactuals: np.ndarray, population: np.ndarray) -> np.ndarray:
    """The distance from each counterfactual to the nearest row of `population`."""
    return d_dist(population[pairwise_distances_argmin(counterfactuals, population)], counterfactuals)
