"""Ranks the columns by how far their means differ between two groups of rows."""

import numpy as np

from ils._tabular.columns import Column


def level_shares(column: Column, codes: np.ndarray) -> np.ndarray:
    """The share of rows at each level; last, the share that is missing."""
    missing = len(column.levels)
    return np.bincount(np.nan_to_num(codes, nan=missing).astype(int), minlength=missing + 1) / len(codes)


def gap(column: Column, codes: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """The distance between the groups' means in standard deviations of the whole column.

    A category counts as its one-hot vector, so two levels give the same gap as a column of 0 and 1.
    """
    if column.has_levels:
        overall = level_shares(column, codes)
        distance = np.linalg.norm(level_shares(column, codes[first]) - level_shares(column, codes[second]))
        deviation = np.sqrt((overall * (1 - overall)).sum())
    elif np.isnan(codes[first]).all() or np.isnan(codes[second]).all():
        return 0.0
    else:
        distance, deviation = abs(np.nanmean(codes[first]) - np.nanmean(codes[second])), np.nanstd(codes)
    return float(distance / deviation) if deviation else 0.0


def rank_columns(
    columns: list[Column], codes: np.ndarray, first: np.ndarray, second: np.ndarray
) -> list[tuple[int, float]]:
    """Each column's position and gap, from the widest gap down. A constant column is left out."""
    varying = [
        at for at, column in enumerate(columns) if column.low < column.high or _is_sometimes_set(column)
    ]
    gaps = [(at, gap(columns[at], codes[:, at], first, second)) for at in varying]
    return sorted(gaps, key=lambda pair: -pair[1])


def _is_sometimes_set(column: Column) -> bool:
    return bool(column.levels) and column.has_missing
