"""Two array operations that NumPy lacks."""

import numpy as np


def differs(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Inequality under which two missing values are equal."""
    return (left != right) & ~(np.isnan(left) & np.isnan(right))


def rank_within(group: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """Each item's place in its group, by the first key, then the next, then its position."""
    order = np.lexsort((*reversed(keys), group))
    ranks = np.empty(len(group), dtype=np.intp)
    ranks[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return ranks
