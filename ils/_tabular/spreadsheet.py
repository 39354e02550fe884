"""Keep text from running as a formula when a CSV file is opened in a spreadsheet."""

import re
from typing import Any

import pandas as pd

# The first characters that OWASP lists under "CSV injection"; some programs strip spaces first.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
# A signed number, or a lone sign as in a column of "+" and "-", computes nothing.
_HARMLESS = re.compile(r" *[+-]((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?%?)? *")


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a copy with an apostrophe before each cell, label or name that would run as a formula."""
    guarded = frame.copy()
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OSU":
            column = frame.iloc[:, position].astype(object)
            if any(map(_is_formula, column.unique())):
                guarded.isetitem(position, pd.Series(map(_guard, column), frame.index, dtype=object).array)
    guarded.columns = _guard_labels(frame.columns)
    guarded.index = _guard_labels(frame.index)
    return guarded


def csv_text(frame: pd.DataFrame) -> str:
    """The guarded frame as CSV, without its index."""
    guarded = as_text(frame)
    text = guarded.to_csv(index=False, lineterminator="\n")
    # The csv module quotes a carriage return in a cell only if the lines end in one.
    return guarded.to_csv(index=False, lineterminator="\r\n") if "\r" in text else text


def _is_formula(value: Any) -> bool:
    return isinstance(value, str) and bool(_FORMULA.match(value)) and not _HARMLESS.fullmatch(value)


def _guard(value: Any) -> Any:
    return f"'{value}" if _is_formula(value) else value


def _guard_labels(labels: pd.Index) -> pd.Index:
    if isinstance(labels, pd.MultiIndex):
        labels = labels.set_levels([_guard_labels(level) for level in labels.levels])
    elif labels.dtype.kind == "O":
        labels = labels.map(_guard)
    return labels.set_names([_guard(name) for name in labels.names])
