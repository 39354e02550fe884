"""Columns that a model should not learn from."""

import re

import numpy as np
import pandas as pd

from ils._tabular.columns import kind_of
from ils._tabular.text import is_text
from ilsbench.datasets.files.header import UNNAMED
from ilsbench.datasets.files.numbers import are_whole
from ilsbench.datasets.files.texts import Texts

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])|[a-z](ID|Id)$")
_SERIAL_NAME = re.compile(r"(?i)(^|[\W_])(no|nr|key)\.?$|[\W_]number$|^(index|row|#|unnamed.*)$")
_ENOUGH_TO_TELL = 10


def why_unusable(name: str, values: pd.Series | Texts) -> str | None:
    if isinstance(values, Texts):
        if values.is_plainly_distinct():
            return _identifier_or_prose(values.sample.to_pandas())
        values = values.levels.to_pandas()
    present = values.dropna() if values.hasnans else values
    if present.empty:
        return "empty"
    # One value and gaps, as in a column of ticks, tells two kinds of row apart.
    first = present.array[0]
    if len(present) == len(values) and all(
        (part == first).all() for part in (present.array[:64], present.array)
    ):
        return "constant"
    kind = kind_of(values)
    if kind == "number" and _is_serial(name, present.to_numpy()):
        return "identifier"
    if kind == "category" and _is_mostly_distinct(name, present):
        return _identifier_or_prose(present.iloc[:1000])
    # Notes and sums beside a table have no heading.
    return "no name" if name.startswith(UNNAMED) else None


def _identifier_or_prose(sample: pd.Series) -> str:
    words = sample.astype(str).str.count(" ").mean() + 1
    return "free text" if words >= 4 else "identifier"


def _is_mostly_distinct(name: str, present: pd.Series) -> bool:
    if isinstance(present.dtype, pd.CategoricalDtype) and len(present.cat.categories) <= min(
        len(present) / 2, 50 if _ID_NAME.search(name) else np.inf
    ):
        return False
    distinct = present.nunique()
    if _ID_NAME.search(name) and distinct > min(50, max(2, len(present) / 2)):
        return True
    return distinct >= max(_ENOUGH_TO_TELL, 0.9 * len(present)) or (distinct > 50 and is_text(present))


def _is_serial(name: str, numbers: np.ndarray) -> bool:
    """Whole numbers may all differ by chance, so it takes a telling name or a count from 0 or 1."""
    if numbers.dtype.kind not in "iu" and not are_whole(numbers):
        return False
    if _ID_NAME.search(name):
        enough = min(50, max(2, len(numbers) / 2))
        return any(len(pd.unique(part)) > enough for part in (numbers[:1000], numbers))
    low, high = numbers.min().item(), numbers.max().item()
    counts_rows = high - low + 1 == len(numbers) >= (20 if low <= 1 else 200)
    return bool(counts_rows or _SERIAL_NAME.search(name)) and bool(np.diff(np.sort(numbers)).all())
