"""Dates as people write them."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ilsbench.datasets.files.buffers import blank, from_raw, may_hold, offsets, raw, shapes_of, without_empty
from ilsbench.datasets.files.spelling import DATE_ORDERS

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTH_NUMBERS = {name[:length]: at for at, name in enumerate(_MONTHS, 1) for length in (3, 4, 9)}
_PART, _GAP = r"\d{1,4}|[a-z]{3,9}", r"(?:st|nd|rd|th)?(?:[./,-] ?|\.? )"
_DATE = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<a>{_PART}){_GAP}(?P<b>{_PART}){_GAP}(?P<c>\d{{1,4}})"
    r"(?:(?:t|,? +)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|[+-](?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?)?$"
)
# Forms without three separate parts. A month stands for its first day.
_REWRITES = (
    (r"\pZ", " "),
    (r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3"),
    (r"^(\d\d?)([a-z]{3})(\d\d|\d{4})$", r"\1 \2 \3"),
    (r"^((?:19|20)\d\d)[/-](\d\d)$", r"\1-\2-01"),
    (r"^(?:(\d\d?)[/-]|([a-z]{3,9})\.?[ /-])((?:19|20)\d\d)$", r"\3-\1\2-01"),
)
FIRST_SHORT_YEAR = 1950
_MANY = 5_000
_NO_DATE = np.datetime64("NaT", "us")


def plain_dates(cells: pa.Array) -> pd.Series | None:
    """The dates of a column in ISO form, all with a time zone or all without, else None."""
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            cells[:64].cast(pa.timestamp("us", zone))  # A cast that fails still goes through every cell.
            return cells.cast(pa.timestamp("us", zone)).to_pandas()
    return None


def are_seasons(texts: pa.Array) -> bool:
    """Whether each text is a year and the next one, such as 2009-10, and so is no month."""
    seasons = (re.fullmatch(r"(\d{4})[/-](\d\d)", text.as_py()) for text in texts)
    return all(years and (int(years[1]) + 1) % 100 == int(years[2]) for years in seasons)


def have_zones(texts: pa.Array) -> bool:
    return pc.match_substring_regex(texts, r"(?i):\d\d.*(z|utc|gmt|[+-]\d\d:?\d*)$").true_count > 0


def have_short_years(texts: pa.Array) -> bool:
    return pc.match_substring_regex(texts, r"\d{4}").false_count > 0


def date_readings(texts: pa.Array) -> dict[str, np.ndarray]:
    """The texts' moments in each order of day, month and year; NaT where a text is no date."""
    return (len(texts) > _MANY and may_hold(texts, ":") and _by_day_and_time(texts)) or _readings(texts)


def _by_day_and_time(texts: pa.Array) -> dict[str, np.ndarray] | None:
    """The readings of many moments from those of their days and their times, which are far fewer."""
    shapes = shapes_of(texts)
    hours = pc.find_substring_regex(shapes.dictionary, r"\d+:").to_numpy()
    if (hours < 0).any():
        return None
    # Each text is cut in two, in place.
    cuts = offsets(texts).repeat(2)[:-1]
    cuts[1::2] += hours.take(shapes.indices.to_numpy())
    halves = from_raw(raw(texts), cuts).dictionary_encode()
    pieces, positions = halves.dictionary, halves.indices.to_numpy()
    is_time = pc.match_substring(pieces, ":")
    at_midnight = _readings(_joined(pieces.filter(pc.invert(is_time)), "0:00"))
    times = _readings(_joined("1970-01-01 ", pieces.filter(is_time)))["ymd"] - np.datetime64(0, "us")
    is_time = np.asarray(is_time)
    ranks = np.where(is_time, np.cumsum(is_time), np.cumsum(~is_time)) - 1
    day, time = ranks.take(positions[::2]), times.take(ranks.take(positions[1::2]))
    return {order: days.take(day) + time for order, days in at_midnight.items()}


def _joined(*parts: pa.Array | str) -> pa.Array:
    texts = (pa.scalar(part, pa.large_string()) if isinstance(part, str) else part for part in (*parts, ""))
    return pc.binary_join_element_wise(*texts)


def _readings(texts: pa.Array) -> dict[str, np.ndarray]:
    texts = pc.ascii_lower(texts)
    for pattern, replacement in _REWRITES:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    matches = pc.extract_regex(texts, _DATE)
    readings = {order: np.full(len(texts), "NaT", dtype="datetime64[us]") for order in DATE_ORDERS}
    if matches.null_count == len(texts):
        return readings
    parts = matches.drop_null()
    a, b, c = (_Part.of(parts.field(name)) for name in "abc")
    days = {"dmy": _days(c, b, a), "mdy": _days(c, a, b), "ymd": _days(a, b, c)}
    # A year in front or a month's name leaves no choice, whatever order the other cells have.
    evident = np.where(a.length == 4, days["ymd"], _NO_DATE)
    named = np.where(np.isnan(a.number + b.number), _first_known(days["dmy"], days["mdy"]), _NO_DATE)
    evident, time = _first_known(evident, named), _time_of_day(parts)
    for order, reading in readings.items():
        reading[np.asarray(matches.is_valid())] = _first_known(evident, days[order]) + time
    return readings


class _Part(NamedTuple):
    """One of a date's three parts, in each text."""

    length: np.ndarray
    number: np.ndarray  # NaN for a word
    month: np.ndarray  # the number, or that of the month which the word names

    @classmethod
    def of(cls, texts: pa.Array) -> _Part:
        number, names = _number(texts, np.nan), pc.index_in(texts, pa.array(_MONTH_NUMBERS, texts.type))
        named = pa.array(_MONTH_NUMBERS.values(), pa.float64()).take(names).to_numpy(zero_copy_only=False)
        return cls(pc.binary_length(texts).to_numpy(), number, _first_known(number, named))


def _first_known(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(first), second, first)


def _days(year: _Part, month: _Part, day: _Part) -> np.ndarray:
    short = FIRST_SHORT_YEAR + (year.number - FIRST_SHORT_YEAR) % 100
    years, months = np.select([year.length == 4, year.length == 2], [year.number, short], np.nan), month.month
    valid = (years >= 1) & (months >= 1) & (months <= 12) & (day.number >= 1) & (day.length <= 2)
    first = np.where(valid, (years - 1970) * 12 + months - 1, 0).astype("int64").astype("datetime64[M]")
    dates = first + np.where(valid, day.number - 1, 0).astype("int64").astype("timedelta64[D]")
    return np.where(valid & (dates.astype("datetime64[M]") == first), dates, _NO_DATE)


def _time_of_day(parts: pa.StructArray) -> np.ndarray:
    """The time since midnight, in UTC where a zone is given."""
    hour, minute, second, zone_hours, zone_minutes = (
        _number(parts.field(name), 0) for name in ("hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    is_am, is_pm, is_west = (
        np.asarray(pc.starts_with(parts.field(name), start))
        for name, start in (("half", "a"), ("half", "p"), ("zone", "-"))
    )
    hour = np.where(is_am | is_pm, hour % 12 + 12 * is_pm, hour)
    offset = (zone_hours * 60 + zone_minutes) * np.where(is_west, -1, 1)
    seconds = (hour * 60 + minute - offset) * 60 + second
    return (seconds * 1e6).round().astype("int64").astype("timedelta64[us]")


def _number(digits: pa.Array, otherwise: float) -> np.ndarray:
    numbers = blank(without_empty(digits), pc.ascii_is_alpha(digits)).cast(pa.float64())
    return numbers.fill_null(otherwise).to_numpy()
