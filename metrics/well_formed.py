"""Whether a counterfactual is a possible row."""

import numpy as np

from ils._tabular.encoding import TableEncoder
from ilsbench.metrics.changes import changed_columns
from ilsbench.metrics.decoding import nearest_codes


def well_formed(before: np.ndarray, after: np.ndarray, encoder: TableEncoder) -> np.ndarray:
    """Which encoded answers have every number in range and one level for each category.

    A test row may itself be outside the training range, so only the changed columns are judged.
    """
    impossible = changed_columns(after, encoder.encode(nearest_codes(after, encoder)), encoder)
    return ~(impossible & changed_columns(before, after, encoder)).any(axis=1)
