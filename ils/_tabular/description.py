"""What was inferred about each column, for a person to check."""

from collections.abc import Hashable, Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.columns import Column

_LISTED = 6
_UNITS = {604_800: "a week", 86_400: "a day", 3600: "an hour", 60: "a minute", 1: "a second"}


def show(value: Any) -> str:
    """A cell as a person would write it."""
    if pd.isna(value):
        return "missing"
    if isinstance(value, float | np.floating):
        digits = 12 if abs(float(value)) < 1e6 else 16  # a large offset must not hide the change
        return str(value).removesuffix(".0") if len(str(value)) < 14 else f"{value:.{digits}g}"
    return str(value).removesuffix(" 00:00:00") if isinstance(value, date) else str(value)


def describe(columns: Sequence[Column], names: Sequence[Hashable]) -> pd.DataFrame:
    """A line for each of a table's `names`, or for its one-hot group."""
    owners = {name: column for column in columns for name in column.sources}
    lines = {}
    for name in names:
        if (column := owners.get(name)) is None:
            lines[name] = "left out", False, "", "", ""
            continue
        missing = "" if not column.has_missing or column.is_group else "may be left"
        missing = "a level" if missing and column.missing_is_level else missing
        discrete = column.has_levels or column.is_discrete
        lines[column.name] = column.kind, discrete, _values(column), _listed(column, column.special), missing
    index = pd.Index(list(lines), name="column", tupleize_cols=False)
    return pd.DataFrame(list(lines.values()), index, ["kind", "discrete", "values", "special", "missing"])


def _values(column: Column) -> str:
    if column.has_levels:
        codes = [*range(len(column.levels)), *[np.nan] * (column.is_group and column.has_missing)]
        return _listed(column, codes, " < " if column.kind == "ordinal" else ", ")
    usual = column.usual(column.special)
    if column.is_discrete and len(usual) <= _LISTED:
        return _listed(column, usual)
    extent = _listed(column, usual[[0, -1]], " to ")
    if column.is_discrete:
        return f"{len(usual):,} values from {extent}"
    if column.months:
        step = f"{abs(column.months)} months" if abs(column.months) > 1 else "a month"
    else:
        step = show(column.step) if column.kind == "number" else _UNITS.get(int(column.step), "a millisecond")
    return f"{extent}, in steps of {step}"


def _listed(column: Column, codes: Any, between: str = ", ") -> str:
    text = between.join(map(show, column.values(np.array(codes[:_LISTED], dtype=float))))
    return f"{text}{between}… ({len(codes):,} levels)" if len(codes) > _LISTED else text
