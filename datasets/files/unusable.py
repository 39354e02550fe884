"""Columns that a model should not learn from."""

import re

import numpy as np
import pandas as pd

from ils._tabular import inference
from ils._tabular.columns import kind_of
from ilsbench.datasets.files.cells import UNNAMED

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])|[a-z](ID|Id)$")
_SERIAL_NAME = re.compile(r"(?i)(^|[\W_])(no|nr|key)\.?$|[\W_]number$|^(index|row|#|unnamed.*)$")
_ENOUGH_TO_TELL = 10


def why_unusable(name: str, values: pd.Series) -> str | None:
    present = values.dropna() if values.hasnans else values
    if present.empty:
        return "empty"
    # One value and gaps, as in a column of ticks, tells two kinds of row apart.
    if len(present) == len(values) and (present.array == present.array[0]).all():
        return "constant"
    kind = kind_of(values)
    if kind == "number" and _is_serial(name, present.to_numpy()):
        return "identifier"
    if kind == "category" and _is_mostly_distinct(name, present):
        words = present.iloc[:1000].astype(str).str.count(" ").mean() + 1
        return "free text" if words >= 4 else "identifier"
    # Notes and sums beside a table have no heading.
    return "no name" if name.startswith(UNNAMED) else None


def _is_mostly_distinct(name: str, present: pd.Series) -> bool:
    distinct = present.nunique()
    if _ID_NAME.search(name) and distinct > min(50, max(2, len(present) / 2)):
        return True
    return distinct >= max(_ENOUGH_TO_TELL, 0.9 * len(present)) or (
        distinct > 50 and inference.is_text(present)
    )


def _is_serial(name: str, numbers: np.ndarray) -> bool:
    """Whole numbers may all differ by chance, so it takes a telling name or a count from 0 or 1."""
    if numbers.dtype.kind not in "iu" and (numbers != np.floor(numbers)).any():
        return False
    if _ID_NAME.search(name):
        return len(pd.unique(numbers)) > min(50, max(2, len(numbers) / 2))
    counts_rows = numbers.max() - numbers.min() + 1 == len(numbers) >= (20 if numbers.min() <= 1 else 200)
    return bool(counts_rows or _SERIAL_NAME.search(name)) and len(pd.unique(numbers)) == len(numbers)
