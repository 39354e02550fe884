"""Exact saliency. The map is linear, so a row's position is the sum of one vector for each column."""

import numpy as np
import pandas as pd

from ils._latent.projection import Geometry
from ils._utils.chunks import chunks


def _column_centres(geometry: Geometry) -> tuple[np.ndarray, np.ndarray]:
    """Each column's first feature, and what the column adds to the average row."""
    starts = geometry.encoder.gather("first_feature")
    return starts, np.add.reduceat(geometry.centre[:, None] * geometry.vectors, starts)


def column_vectors(geometry: Geometry, codes: np.ndarray) -> np.ndarray:
    """(rows, columns, k): what each column adds to each row's position."""
    starts, offsets = _column_centres(geometry)
    return geometry.contribution(np.arange(len(starts)), codes) - offsets


def row_saliency(geometry: Geometry, frame: pd.DataFrame) -> pd.DataFrame:
    codes = geometry.encoder.codes(frame)
    lengths = np.empty(codes.shape)
    for part in chunks(len(codes), codes.shape[1] * geometry.vectors.shape[1]):
        lengths[part] = np.linalg.norm(column_vectors(geometry, codes[part]), axis=2)
    return pd.DataFrame(lengths, frame.index, [column.name for column in geometry.encoder.columns_])


def model_saliency(geometry: Geometry, energy: np.ndarray) -> pd.Series:
    """The root mean square of `row_saliency` over the training rows, from `TableEncoder.energy`.

    A cell moves at most one feature, so no product of two features is needed.
    """
    starts, offsets = _column_centres(geometry)
    squares = np.add.reduceat(energy * np.square(geometry.lengths), starts) - np.square(offsets).sum(axis=1)
    names = [column.name for column in geometry.encoder.columns_]
    return pd.Series(np.sqrt(squares.clip(0)), names, name="saliency").sort_values(
        ascending=False, kind="stable"
    )
