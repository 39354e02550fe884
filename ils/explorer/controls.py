"""Describes each column's control to the page, and checks the codes that come back."""

import math
from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.columns import Column

MISSING = "(missing)"
_SLIDER_STEPS = 50


def describe(column: Column, expected: float) -> dict[str, Any]:
    """`step` is the column's precision, `stride` what an arrow key moves, and `digits` a value's width."""
    facts = {
        "name": str(column.name),
        "kind": column.kind,
        "expected": to_json(expected),
        "expectedText": spell(column, expected),
        "hasMissing": column.has_missing,
    }
    if column.has_levels:
        return facts | {"levels": [str(level) for level in column.levels]}
    steps = max((column.high - column.low) / column.step / _SLIDER_STEPS, 1)
    return facts | {
        "low": column.low,
        "high": column.high,
        "step": column.step,
        "stride": column.step * 10 ** math.floor(math.log10(steps)),
        "digits": max(len(f"{end:.{_decimals(column)}f}") for end in (column.low, column.high)),
        "lowText": _brief(column, column.low),
        "highText": _brief(column, column.high),
        "unit": time_unit(column) if column.kind == "duration" else None,
    }


def spell(column: Column, code: float) -> str:
    """A cell in the user's own units."""
    if math.isnan(code):
        return MISSING
    if column.kind == "number":
        return np.format_float_positional(code, precision=_decimals(column), trim="-")
    if column.kind == "duration":
        name, seconds = time_unit(column)
        return f"{code / seconds:.10g} {name}"
    value = column.values(np.array([code]))[0]
    if column.kind == "date":
        return pd.Timestamp(value).strftime("%Y-%m-%d" if column.step >= 86_400 else "%Y-%m-%d %H:%M:%S")
    return str(value)


def time_unit(column: Column) -> tuple[str, int]:
    """The name and the seconds of the unit that suits a column of durations."""
    return ("days", 86_400) if column.step >= 86_400 else ("min", 60) if column.step >= 60 else ("s", 1)


def _decimals(column: Column) -> int:
    return max(0, round(-math.log10(column.step)))


def _brief(column: Column, code: float) -> str:
    """An end of a slider, where two must fit side by side."""
    text = spell(column, code)
    if column.kind == "date" and column.high - column.low > 86_400:
        return text[: len("2000-01-01")]
    return f"{code:.3g}" if column.kind == "number" and len(text) > 9 else text


def to_json(code: float) -> float | None:
    return None if math.isnan(code) else float(code)


def from_json(column: Column, code: Any) -> float:
    """Refuse what the column cannot hold: 300 would wrap around in a column of bytes."""
    if code is None and column.has_missing:
        return math.nan
    is_inside = isinstance(code, int | float) and column.low <= code <= column.high
    if not is_inside or (column.has_levels and code not in range(len(column.levels))):
        raise ValueError(f"Column {column.name!r} cannot take the value {code!r}.")
    return float(code)
