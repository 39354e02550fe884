"""Columns that a model should not learn from."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from ils._tabular.columns import kind_of
from ils._tabular.text import ID_NAME, is_text
from ilsbench.datasets.files.header import UNNAMED
from ilsbench.datasets.files.numbers import are_whole
from ilsbench.datasets.files.texts import Texts

_SERIAL_NAME = re.compile(r"(?i)(^|[\W_])(no|nr|key)\.?$|[\W_]number$|^(index|row|#|unnamed.*)$")
_ENOUGH_TO_TELL = 10


def why_unusable(name: str, values: pd.Series | Texts) -> str | None:
    if isinstance(values, Texts):
        reason = _fault_of_levels(name, values)
    elif values.dtype == "category" and not values.cat.ordered:
        reason = _fault_of_levels(name, Texts(pa.array(values).cast(pa.large_string())))
    else:
        reason = _fault_of_values(name, values)
    # Notes and sums beside a table have no heading.
    return reason or ("no name" if name.startswith(UNNAMED) else None)


def _fault_of_levels(name: str, column: Texts) -> str | None:
    if not column.is_plainly_distinct():
        levels = column.levels
        if not len(levels.dictionary):
            return "empty"
        # One value and gaps, as in a column of ticks, tells two kinds of row apart.
        if len(levels.dictionary) == 1 and not levels.null_count:
            return "constant"
        if not _is_mostly_distinct(name, levels):
            return None
    words = column.sample.to_pandas().str.count(" ").mean() + 1
    return "free text" if words >= 4 else "identifier"


def _fault_of_values(name: str, values: pd.Series) -> str | None:
    is_known = values.notna()
    if not is_known.any():
        return "empty"
    if is_known.all() and all((part == values.iloc[0]).all() for part in (values.iloc[:64], values)):
        return "constant"
    return "identifier" if kind_of(values) == "number" and _is_serial(name, values) else None


def _is_mostly_distinct(name: str, levels: pa.DictionaryArray) -> bool:
    distinct, present = len(levels.dictionary), len(levels) - levels.null_count
    if ID_NAME.search(name) and distinct > min(50, max(2, present / 2)):
        return True
    return distinct >= max(_ENOUGH_TO_TELL, 0.9 * present) or (distinct > 50 and is_text(levels.to_pandas()))


def _is_serial(name: str, values: pd.Series) -> bool:
    """Whole numbers may all differ by chance, so it takes a telling name or a count from 0 or 1."""
    if not are_whole(values.iloc[:64].dropna().to_numpy()):
        return False
    numbers = values.to_numpy()
    if numbers.dtype.kind == "f" and not are_whole(numbers := numbers[~np.isnan(numbers)]):
        return False
    if ID_NAME.search(name):
        enough = min(50, max(2, len(numbers) / 2))
        return any(len(pd.unique(part)) > enough for part in (numbers[:1000], numbers))
    low, high = numbers.min().item(), numbers.max().item()
    counts_rows = high - low + 1 == len(numbers) >= (20 if low <= 1 else 200)
    return bool(counts_rows or _SERIAL_NAME.search(name)) and bool(np.diff(np.sort(numbers)).all())
