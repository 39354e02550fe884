"""From a point anywhere in the encoded space back to the codes of a row."""

import numpy as np

from ils._tabular.encoding import TableEncoder


def nearest_codes(points: np.ndarray, encoder: TableEncoder, in_range: bool = True) -> np.ndarray:
    """The nearest level of each category, and each number, cut to its training range if `in_range`."""
    low, high, first = (encoder.gather(fact) for fact in ("low", "high", "first_feature"))
    bottom, top = encoder.encode(np.array([low, high]))[:, first]
    slope = np.divide(high - low, top - bottom, out=np.zeros(len(low)), where=top != bottom)
    codes = low + (points[:, first] - bottom) * slope
    if in_range:
        codes = codes.clip(low, high)
    for at, column in enumerate(encoder.columns_):
        own = points[:, column.features]
        if column.is_one_hot:
            level = own.argmax(axis=1)
            codes[:, at] = np.where(level < len(column.levels), level, np.nan)
            continue
        if column.has_levels:
            codes[:, at] = codes[:, at].clip(column.low, column.high).round()
        if column.has_missing:
            codes[own[:, -1] > 0.5, at] = np.nan
    return codes
