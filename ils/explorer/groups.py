"""Finds the rows of a group, and ranks the columns by how far two groups differ in them."""

import numpy as np
lazy from matplotlib.path import Path

from ils._tabular.columns import Column
from ils.explorer.state import State


def members(state: State, group: str) -> np.ndarray:
    """Positions among the drawn rows. A group is "", "predicted:CLASS" or a lasso, "SPACE:x,y,x,y,…"."""
    kind, _, choice = group.partition(":")
    if not group:
        return np.zeros(0, dtype=int)
    if kind == "predicted":
        return np.flatnonzero(state.predicted == state.class_at(choice))
    outline = np.array(choice.split(","), dtype=float).reshape(-1, 2)
    return np.flatnonzero(Path(outline).contains_points(state.points(kind)))


def level_shares(column: Column, codes: np.ndarray) -> np.ndarray:
    """The share of rows at each level; last, the share that is missing."""
    missing = len(column.levels)
    return np.bincount(np.nan_to_num(codes, nan=missing).astype(int), minlength=missing + 1) / len(codes)


def gap(column: Column, codes: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    """The distance between the groups' means in standard deviations of the whole column.

    A category counts as its one-hot vector, so two levels give the same gap as a column of 0 and 1.
    Any other column counts as its values or as the flag for a missing one, whichever differs more.
    """
    if not column.has_levels:
        return max(_gap_of_means(values, first, second) for values in (codes, np.isnan(codes)))
    overall = level_shares(column, codes)
    distance = np.linalg.norm(level_shares(column, codes[first]) - level_shares(column, codes[second]))
    return float(distance / np.sqrt((overall * (1 - overall)).sum())) if distance else 0.0


def rank_columns(
    columns: list[Column], codes: np.ndarray, first: np.ndarray, second: np.ndarray
) -> list[tuple[int, float]]:
    """Each column's position and gap, from the widest gap down. A constant column is left out."""
    is_missing = np.isnan(codes)
    is_sometimes_set = is_missing.any(axis=0) & ~is_missing.all(axis=0)
    varying = np.flatnonzero(is_sometimes_set | (np.fmin.reduce(codes) < np.fmax.reduce(codes))).tolist()
    gaps = [(at, gap(columns[at], codes[:, at], first, second)) for at in varying]
    return sorted(gaps, key=lambda pair: -pair[1])


def _gap_of_means(values: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    if np.isnan(values[first]).all() or np.isnan(values[second]).all():
        return 0.0
    distance, deviation = abs(np.nanmean(values[first]) - np.nanmean(values[second])), np.nanstd(values)
    return float(distance / deviation) if deviation else 0.0
