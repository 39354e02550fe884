"""Exact saliency. A row's position is the sum of one vector for each column."""

import numpy as np
import pandas as pd

from ils._latent.projection import Projection
from ils._utils.chunks import chunks


def row_saliency(projection: Projection, frame: pd.DataFrame) -> pd.DataFrame:
    codes, centres = projection.encoder.codes(frame), projection.centres()
    lengths = np.empty(codes.shape)
    for part in chunks(len(codes), centres.size):
        vectors = projection.contribution(np.arange(len(centres)), codes[part]) - centres
        lengths[part] = np.linalg.norm(vectors, axis=2)
    return pd.DataFrame(lengths, frame.index, [column.name for column in projection.encoder.columns_])


def model_saliency(projection: Projection, energy: np.ndarray) -> pd.Series:
    """The root mean square of `row_saliency` over the training rows, from their features' second moments."""
    squares = projection.mean_squares(energy) - np.square(projection.centres()).sum(axis=1)
    names = [column.name for column in projection.encoder.columns_]
    return pd.Series(np.sqrt(squares.clip(0)), names, name="saliency").sort_values(
        ascending=False, kind="stable"
    )
