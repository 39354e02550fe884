"""The paper's sparsity."""

import numpy as np


def d_count(changed: np.ndarray) -> np.ndarray:
    """The share of each row that is changed, from `changed_features` or `changed_columns`."""
    return changed.mean(axis=1)
