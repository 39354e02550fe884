"""Exact saliency. The map is linear, so a row's position is the sum of one vector for each column."""

import numpy as np
import pandas as pd

from ils._latent.projection import Projection
from ils._utils.chunks import chunks


def _column_centres(projection: Projection) -> tuple[np.ndarray, np.ndarray]:
    """Each column's first feature, and what the column adds to the average row."""
    starts = projection.encoder.gather("first_feature")
    return starts, np.add.reduceat(projection.centre[:, None] * projection.vectors, starts)


def column_vectors(projection: Projection, codes: np.ndarray) -> np.ndarray:
    """(rows, columns, k): what each column adds to each row's position."""
    starts, offsets = _column_centres(projection)
    return projection.contribution(np.arange(len(starts)), codes) - offsets


def row_saliency(projection: Projection, frame: pd.DataFrame) -> pd.DataFrame:
    codes = projection.encoder.codes(frame)
    lengths = np.empty(codes.shape)
    for part in chunks(len(codes), codes.shape[1] * projection.vectors.shape[1]):
        lengths[part] = np.linalg.norm(column_vectors(projection, codes[part]), axis=2)
    return pd.DataFrame(lengths, frame.index, [column.name for column in projection.encoder.columns_])


def model_saliency(projection: Projection, energy: np.ndarray) -> pd.Series:
    """The root mean square of `row_saliency` over the training rows, from `TableEncoder.energy`.

    A cell moves at most one feature, so no product of two features is needed.
    """
    starts, offsets = _column_centres(projection)
    squares = np.add.reduceat(energy * np.square(projection.lengths), starts) - np.square(offsets).sum(axis=1)
    names = [column.name for column in projection.encoder.columns_]
    return pd.Series(np.sqrt(squares.clip(0)), names, name="saliency").sort_values(
        ascending=False, kind="stable"
    )
