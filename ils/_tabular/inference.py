"""Learns each column's kind, range, precision and levels from the training rows."""

import datetime
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.columns import Column, Kind, factorize, read_group, read_quantities
from ils._tabular.limits import MAX_LEVELS

_SAMPLE_CELLS = 2_000_000
_TIME_STEPS = (86_400.0, 60.0, 1.0)
_FEW_LEVELS = 50


def is_text(values: pd.Series) -> bool:
    """Whether an unordered column is an identifier or free text: many values, mostly distinct."""
    positions, distinct = factorize(values, values.name)
    return len(distinct) > max(_FEW_LEVELS, np.count_nonzero(positions >= 0) / 2)


def survey_levels(values: pd.Series, kind: Kind) -> Column:
    positions, levels = factorize(values, values.name)
    if len(levels) > MAX_LEVELS:
        raise ValueError(
            f"Column {values.name!r} has {len(levels):,} levels; the limit is {MAX_LEVELS:,}. "
            "Leave it out, or merge its rare levels."
        )
    if kind == "ordinal":
        codes = values.cat.codes.to_numpy()
        used = np.unique(codes[codes >= 0])
        levels = values.cat.categories[used].tolist()
        median = float(np.median(np.searchsorted(used, codes[codes >= 0]))) if levels else 0.0
    else:
        levels.sort(key=_level_order)
        median = (len(levels) - 1) / 2
    has_missing = bool((positions < 0).any())
    return Column(
        values.name, kind, 0.0, max(len(levels) - 1.0, 0.0), 1.0, median, has_missing, tuple(levels)
    )


def survey_group(frame: pd.DataFrame, name: Hashable, members: Sequence[Hashable]) -> Column:
    has_missing = bool(np.isnan(read_group(frame[list(members)], name)).any())
    last = len(members) - 1.0
    return Column(name, "category", 0.0, last, 1.0, last / 2, has_missing, tuple(members), is_group=True)


def survey_times(values: pd.Series, kind: Kind) -> Column:
    present = values.dropna()
    timezone = _zone_name(present.iloc[0]) if len(present) else None
    seconds = read_quantities(present, kind, values.name, timezone) if len(present) else np.zeros(1)
    step = next((step for step in _TIME_STEPS if not (seconds % step).any()), 1e-3)
    low, median, high = np.quantile(seconds, [0, 0.5, 1]).tolist()
    return Column(values.name, kind, low, high, step, median, len(present) < len(values), timezone=timezone)


def survey_numbers(names: Sequence[Hashable], numbers: np.ndarray, singles: Sequence[bool]) -> list[Column]:
    """All number columns at once, since a table may have thousands."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    has_missing = np.isnan(numbers.min(axis=0))
    low, high = np.where(np.isnan(low), 0.0, low), np.where(np.isnan(high), 0.0, high)
    refuse_infinities(names, np.array([low, high]))

    sample = np.sort(numbers[:: max(1, min(numbers.size // _SAMPLE_CELLS, len(numbers) // 500))].T)
    last = np.maximum(np.count_nonzero(~np.isnan(sample), axis=1) - 1, 0)
    sample = np.where(np.isnan(sample), low[:, None], sample)
    each = np.arange(len(names))
    median = sample[each, last // 2] / 2 + sample[each, (last + 1) // 2] / 2
    quartile_range = sample[each, last * 3 // 4] - sample[each, last // 4]
    spread = np.where(quartile_range > 0, quartile_range, np.where(high > low, high - low, 1.0))
    step = 1 / 10.0 ** _decimals(np.column_stack([sample, low, high]), spread)
    facts = zip(*(fact.tolist() for fact in (low, high, step, median, has_missing)), strict=True)
    return [
        Column(name, "number", low, high, step, median, has_missing, is_single=single)
        for name, single, (low, high, step, median, has_missing) in zip(names, singles, facts, strict=True)
    ]


def refuse_infinities(names: Sequence[Hashable], numbers: np.ndarray) -> None:
    infinite = np.isinf(numbers).any(axis=0)
    if infinite.any():
        raise ValueError(
            f"Column {names[int(infinite.argmax())]!r} holds infinity (inf). Replace it with a number or NaN."
        )


def _zone_name(moment: Any) -> str | None:
    """A name that pandas reads back. dateutil's zones have none, so their offset stands in."""
    if getattr(moment, "tzinfo", None) is None:
        return None
    is_named = not type(moment.tzinfo).__module__.startswith("dateutil")
    return str(moment.tzinfo if is_named else datetime.timezone(moment.utcoffset()))


def _decimals(sample: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Decimals that each row of `sample` was written with; for raw floats, four digits of its spread."""
    decimals = np.clip(3 - np.floor(np.log10(spread)), 0, 300)
    most = np.maximum(decimals, 4)
    undecided = np.arange(len(sample))
    with np.errstate(over="ignore"):
        for tried in range(int(most.max()) + 1):
            # A few values rule out most columns cheaply.
            fitting = undecided[_fits(sample[undecided, :: max(1, sample.shape[1] // 8)], tried)]
            fitting = fitting[_fits(sample[fitting], tried)]
            decimals[fitting] = tried
            undecided = np.setdiff1d(undecided[most[undecided] > tried], fitting)
    return decimals


def _fits(sample: np.ndarray, decimals: int) -> np.ndarray:
    rounded = sample.round(decimals)
    return ((rounded == sample) | (rounded.astype(np.float32) == sample)).all(axis=1)


def _level_order(level: Any) -> tuple[int, Any]:
    # One order whatever the dtype or the order of the rows.
    return (0, level) if isinstance(level, int | float) else (1, str(level))
