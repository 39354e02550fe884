"""Schema inference: learns each column's kind, range, precision and levels from the training rows."""

import datetime
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ils._tabular import possible
from ils._tabular.columns import Column, Kind, factorize, read_group, read_quantities
from ils._tabular.limits import MAX_LEVELS
from ils._utils.chunks import chunks

_SAMPLE_CELLS = 2_000_000
_BLANKS = ("", "?", "n/a", "nan", "null")
_TIME_STEPS = (604_800.0, 86_400.0, 3600.0, 60.0, 1.0)


def infer_levels(values: pd.Series, kind: Kind) -> Column:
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
    missing, *counts = np.bincount(positions + 1).tolist()
    facts = 0.0, max(len(levels) - 1.0, 0.0), 1.0, median, missing > 0, tuple(levels)
    special = _special_levels(values, levels)
    return Column(
        values.name, kind, *facts, special=special, is_mostly_missing=possible.is_commonest(missing, counts)
    )


def _special_levels(values: pd.Series, levels: list[Any]) -> tuple[float, ...]:
    """The levels that stand for no value: a blank or "?" unless it is the commonest, or a count's -9."""
    counts = (
        values.value_counts().reindex(pd.Index(levels, dtype=object, tupleize_cols=False)).fillna(0).tolist()
    )
    blanks = [
        at for at, level in enumerate(levels) if isinstance(level, str) and level.strip().lower() in _BLANKS
    ]
    special = [at for at in blanks if not possible.is_commonest(counts[at], counts[:at] + counts[at + 1 :])]
    numbers = pd.to_numeric(
        pd.Series([str(level) for level in levels], dtype=object), errors="coerce"
    ).to_numpy(float)
    order = np.argsort(numbers)[: len(levels) - len(blanks)]
    if np.isfinite(numbers[order]).all():
        codes = possible.special_codes(numbers[order], np.array(counts)[order])
        special += np.flatnonzero(np.isin(numbers, codes)).tolist()
    return tuple(map(float, sorted(special)))


def infer_group(frame: pd.DataFrame, name: Hashable, members: Sequence[Hashable]) -> Column:
    has_missing = bool(np.isnan(read_group(frame[list(members)], name)).any())
    last = len(members) - 1.0
    return Column(name, "category", 0.0, last, 1.0, last / 2, has_missing, tuple(members), is_group=True)


def infer_times(values: pd.Series, kind: Kind) -> Column:
    present = values.dropna()
    timezone = _zone_name(present.iloc[0]) if len(present) else None
    seconds = read_quantities(present, kind, values.name, timezone) if len(present) else np.zeros(1)
    distinct, counts = np.unique(seconds, return_counts=True)
    low, median, high = np.quantile(seconds, [0, 0.5, 1]).tolist()
    special = possible.special_dates(distinct, counts) if kind == "date" else ()
    usual = np.setdiff1d(distinct, special)
    step = next((step for step in _TIME_STEPS if not ((usual - usual[0]) % step).any()), 1e-3)
    facts = _seen(distinct, counts, kind == "date" and step == 86_400 and possible.are_working_days(usual))
    facts |= {"special": special, "months": possible.calendar_months(usual) if kind == "date" else 0}
    has_missing = len(present) < len(values)
    return Column(values.name, kind, low, high, step, median, has_missing, timezone=timezone, **facts)


def infer_numbers(names: Sequence[Hashable], numbers: np.ndarray, singles: Sequence[bool]) -> list[Column]:
    """All number columns at once, since a table may have thousands."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    has_missing = np.isnan(numbers.min(axis=0))
    low, high = np.where(np.isnan(low), 0.0, low), np.where(np.isnan(high), 0.0, high)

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
        Column(name, "number", *own, **_possible_numbers(cells, single))
        for name, single, own, cells in zip(names, singles, facts, _each_column(numbers), strict=True)
    ]


def infer_huge(values: pd.Series, column: Column) -> Column:
    """A column of integers that a code would round. If it is discrete, its values are levels, and exact."""
    if pd.api.types.infer_dtype(values) != "integer":
        return column
    if possible.is_discrete(values.value_counts().to_numpy()):
        return infer_levels(values.astype(pd.CategoricalDtype(ordered=True)), "ordinal")
    inward = np.nextafter([column.low, column.high], column.median)
    return replace(column, is_discrete=False, seen=tuple(inward.tolist()))


def _each_column(numbers: np.ndarray) -> Iterator[np.ndarray]:
    # Reading one column of a wide table would touch a cache line for each cell.
    for part in chunks(numbers.shape[1], len(numbers), 1 << 22):
        yield from np.ascontiguousarray(numbers[:, part].T)


def _possible_numbers(cells: np.ndarray, is_single: bool) -> dict[str, Any]:
    values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
    facts = _seen(values, counts, possible.are_written_dates(values))
    facts |= {"special": possible.special_codes(values, counts), "is_single": is_single}
    for fact in ("seen", "special") if is_single else ():  # the decimals that were meant
        facts[fact] = tuple(np.array(facts[fact], np.float32).astype(str).astype(float).tolist())
    return facts


def _seen(values: np.ndarray, counts: np.ndarray, has_holes: bool) -> dict[str, Any]:
    discrete = has_holes or possible.is_discrete(counts)
    return {"is_discrete": discrete, "seen": tuple(possible.kept_values(values, discrete).tolist())}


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
