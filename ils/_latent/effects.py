"""What each value of one column does in a fitted model, for drawing."""

import numpy as np

from ils._latent.basis import bulk
from ils._latent.heads import Head
from ils._latent.projection import CurveProjection, Projection
from ils._latent.stages import Stages

_POINTS = 50
_AVERAGED_ROWS = 256


def drawn_codes(projection: Projection, at: int) -> np.ndarray:
    """A column's levels, or rising values that hold its curve's corners and leave out outliers and codes."""
    column = projection.encoder.columns_[at]
    if column.has_levels:
        return np.arange(float(len(column.levels)))
    if not isinstance(projection, CurveProjection) or not len(knots := projection.basis.knots[at]):
        return np.array([column.low, column.high])
    knots = knots[~np.isin(knots, column.special)]
    knots = knots.clip(*bulk(knots))
    return np.union1d(knots, np.linspace(knots[0], knots[-1], _POINTS))


def of_column(stages: Stages, rows: np.ndarray, at: int, codes: np.ndarray) -> np.ndarray:
    """A line for each code: what it adds to the head's scores or, with another classifier, to the position.

    A network's scores depend on the other cells too, so they are averaged over some of the codes `rows`.
    """
    projection, head, column = stages.projection, stages.classifier, np.array(at)
    centre = projection.centres()[at]
    vectors = projection.contribution(column, codes) - centre
    if not isinstance(head, Head):
        return vectors
    if not head.layers:
        return vectors @ head.weights
    rows = rows[:_AVERAGED_ROWS]
    others = projection.place(rows) - projection.contribution(column, rows[:, at]) + centre
    scores = np.array([head.scores(others + vector).mean(axis=0) for vector in vectors])
    scores -= head.scores(others).mean(axis=0)
    return scores if scores.shape[1] == 1 else scores - scores.mean(axis=1, keepdims=True)
