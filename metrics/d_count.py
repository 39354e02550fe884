"""The paper's sparsity."""

import numpy as np


def d_count(changed: np.ndarray) -> float:
    """The mean share that is changed, from `changed_features` or `changed_columns`."""
    return float(changed.mean())
