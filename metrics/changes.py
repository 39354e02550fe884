"""What a counterfactual changes. Rows are encoded, and each line of `after` answers that of `before`."""

import numpy as np

from ils._tabular.encoding import TableEncoder

# Encoded features are of size 1, so a smaller difference is rounding.
ROUNDING = 1e-9


def changed_features(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return np.abs(after - before) > ROUNDING


def changed_columns(before: np.ndarray, after: np.ndarray, encoder: TableEncoder) -> np.ndarray:
    """A column has changed if any of its features has."""
    return np.logical_or.reduceat(changed_features(before, after), encoder.gather("first_feature"), axis=1)


def continuous_features(encoder: TableEncoder) -> np.ndarray:
    """Marks the features that hold a number or a date, and not a level or a missing value."""
    continuous = np.zeros(encoder.n_features_, dtype=bool)
    continuous[encoder.gather("first_feature")] = ~encoder.gather("has_levels")
    return continuous
