"""Proximity in the columns' own terms."""

import numpy as np

from ils._tabular.encoding import TableEncoder


def l1_distance(before: np.ndarray, after: np.ndarray, encoder: TableEncoder) -> np.ndarray:
    """The sum of each row's changes, from codes: a number in shares of its range, and a category as 1."""
    span = encoder.gather("high") - encoder.gather("low")
    shares = np.abs(after - before) / np.where(span > 0, span, 1)
    shares = np.where(np.isnan(shares), np.isnan(before) != np.isnan(after), shares)
    return np.where(encoder.gather("has_levels"), shares > 0, shares).sum(axis=1)
