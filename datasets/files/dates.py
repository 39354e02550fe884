"""Dates as people write them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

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
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|(?P<zone_hours>[+-]\d\d):?(?P<zone_minutes>\d\d)?)?)?$"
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


def plain_dates(cells: pa.Array) -> pd.Series | None:
    """The dates of a column in ISO form without time zones, else None."""
    try:
        cells[:64].cast(pa.timestamp("us"))
        return cells.cast(pa.timestamp("us")).to_pandas()
    except pa.ArrowInvalid:
        return None


def have_zones(texts: pa.Array) -> bool:
    return pc.match_substring_regex(texts, r"(?i):\d\d.*(z|utc|gmt|[+-]\d\d:?\d*)$").true_count > 0


def have_short_years(texts: pa.Array) -> bool:
    return pc.match_substring_regex(texts, r"\d{4}").false_count > 0


def date_readings(texts: pa.Array) -> dict[str, np.ndarray]:
    """The texts' moments in each order of day, month and year; NaT where a text is no date."""
    texts = pc.ascii_lower(texts)
    for pattern, replacement in _REWRITES:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    matches = pc.extract_regex(texts, _DATE)
    readings = {order: np.full(len(texts), "NaT", dtype="datetime64[us]") for order in DATE_ORDERS}
    if matches.null_count == len(texts):
        return readings
    parts = pa.Table.from_struct_array(matches.drop_null()).to_pandas()
    a, b, c, time = parts["a"], parts["b"], parts["c"], _time_of_day(parts)
    days = {"dmy": _days(c, b, a), "mdy": _days(c, a, b), "ymd": _days(a, b, c)}
    # A year in front or a month's name leaves no choice, whatever order the other cells have.
    evident = days["ymd"].where(a.str.len() == 4)
    evident = evident.fillna(days["dmy"].fillna(days["mdy"]).where(a.str.isalpha() | b.str.isalpha()))
    for order, reading in readings.items():
        reading[np.asarray(matches.is_valid())] = evident.fillna(days[order]) + time
    return readings


def _days(year: pd.Series, month: pd.Series, day: pd.Series) -> pd.Series:
    years = _number(year).where(year.str.len().isin((2, 4)))
    years = years.where(year.str.len() == 4, FIRST_SHORT_YEAR + (years - FIRST_SHORT_YEAR) % 100)
    named = month[month.str.isalpha()].map(_MONTH_NUMBERS).astype(float)
    months, days = _number(month).fillna(named), _number(day).where(day.str.len() <= 2)
    valid = (years >= 1) & months.between(1, 12) & (days >= 1)
    first = np.where(valid, (years - 1970) * 12 + months - 1, 0).astype("int64").astype("datetime64[M]")
    dates = first.astype("datetime64[D]") + np.where(valid, days - 1, 0).astype("int64")
    return pd.Series(dates.astype("datetime64[us]")).where(valid & (dates.astype("datetime64[M]") == first))


def _time_of_day(parts: pd.DataFrame) -> np.ndarray:
    """The time since midnight, in UTC where a zone is given."""
    hour, minute, second, zone_hours, zone_minutes = (
        _number(parts[name].str.lstrip("+-")).fillna(0)
        for name in ("hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    hour = hour.where(parts["half"] == "", hour % 12 + 12 * (parts["half"] == "pm"))
    offset = (zone_hours * 60 + zone_minutes) * np.where(parts["zone"].str.startswith("-"), -1, 1)
    seconds = (hour * 60 + minute - offset) * 60 + second
    return (seconds * 1e6).round().to_numpy(dtype="int64").astype("timedelta64[us]")


def _number(digits: pd.Series) -> pd.Series:
    numbers = pa.array(digits.where(digits.str.match(r"\d"))).cast(pa.float64())
    return pd.Series(numbers.to_numpy(zero_copy_only=False))
