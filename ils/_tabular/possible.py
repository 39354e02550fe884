"""Which values a number or date column can take. The tests are cautious: a looser one takes a 60-month term,
a zero balance or a pixel for a code."""

import numpy as np

_FEW, _MANY = 12, 1000
_NEW_VALUE_CHANCE = 0.05
_CODE_ROWS, _CODE_SHARE, _MOST_CODES = 5, 0.01, 5
_ENDS = 16
_DAY = 86_400
_MONTH = np.timedelta64(1, "M")


def is_discrete(counts: np.ndarray) -> bool:
    """Whether a column whose distinct values occur this often is unlikely to have others."""
    if len(counts) <= _FEW and counts.sum() >= 2 * len(counts):
        return len(counts) > 0
    return len(counts) <= _MANY and chance_of_new_value(counts) < _NEW_VALUE_CHANCE


def chance_of_new_value(counts: np.ndarray) -> float:
    """Good and Turing's estimate. The commonest value is left out, since it may just stand for "none"."""
    others = np.delete(counts, counts.argmax()) if len(counts) else counts
    return float(np.sum(others == 1) / others.sum()) if len(others) else 1.0


def is_commonest(count: int, others: list[int]) -> bool:
    """Whether one level has most of the rows, or leads the others by more than chance would give."""
    rival = max(others, default=0)
    return count > sum(others) or count - rival > 2 * (count + rival) ** 0.5


def special_codes(values: np.ndarray, counts: np.ndarray) -> tuple[float, ...]:
    """The sorted distinct `values` that are codes and no quantities: -9 for "no record", or 99999."""
    below = int(np.searchsorted(values, 0))
    is_whole = not (values[:below] % 1).any() if below <= _MOST_CODES else False
    if is_whole and below and len(values) - below >= _MOST_CODES:
        is_common = counts[:below].min() >= _CODE_ROWS and counts[:below].sum() >= _CODE_SHARE * counts.sum()
        is_apart = values[below] - values[below - 1] >= 2 * np.median(np.diff(values[below:]))
        below *= bool(is_common and is_apart)
    else:
        below = 0

    usual, usual_counts = values[below:], counts[below:]
    top = _nines(usual, usual_counts)
    bottom = _nines(-usual[::-1][top:], usual_counts[::-1][top:])
    return (*values[: below + bottom].tolist(), *values[len(values) - top :].tolist())


def _nines(values: np.ndarray, counts: np.ndarray) -> int:
    """How many of the highest values are codes such as 99, 999.9 or 9999, far above the others."""
    if not len(values) or not 90 < values[-1] < 1e15:
        return 0
    power = 10 ** np.ceil(np.log10(values[-1]))
    # Surveys use a few codes below the nines too, such as 97 for "refused".
    first = int(np.searchsorted(values, power - _MOST_CODES))
    short = (power - values[first:]).round(3)
    # A float32 cannot hold more than seven nines.
    is_nines = np.isin(short, [0.01, 0.1, 1, 2, 3, 4, 5]) | ((short == 0) & (power > 1e7))
    if not (len(short) and is_nines.all() and counts[first:].sum() >= _CODE_ROWS and first >= _MOST_CODES):
        return 0
    is_apart = values[first] > 2 * values[first - 1]
    return len(short) + _nines(values[:first], counts[:first]) if is_apart else 0


def special_dates(seconds: np.ndarray, counts: np.ndarray) -> tuple[float, ...]:
    """A first or last date such as 1900-01-01 or 9999-12-31, further from the others than they are apart."""
    if len(seconds) < _MOST_CODES + 2:
        return ()
    days = seconds.astype("datetime64[s]").astype("datetime64[D]").astype(str)
    span, ends = seconds[-2] - seconds[1], ((0, 1), (-1, -2))
    return tuple(
        float(seconds[end])
        for end, inner in ends
        if days[end].endswith(("-01-01", "-12-30", "-12-31"))
        and counts[end] >= _CODE_ROWS
        and abs(seconds[end] - seconds[inner]) > max(span, 3650 * _DAY)
    )


def are_written_dates(values: np.ndarray) -> bool:
    """Whether numbers are months or days, as in 202401 and 20240131, so that most between them are none."""
    if len(values) <= _FEW or not 190_000 < values[0] <= values[-1] < 22_000_000 or (values % 1).any():
        return False
    months, days = np.divmod(values, 100) if values[0] > 19_000_000 else (values, np.ones(1))
    return bool(
        months[-1] < 220_000
        and np.isin(months % 100, range(1, 13)).all()
        and np.isin(days, range(1, 32)).all()
    )


def are_working_days(seconds: np.ndarray) -> bool:
    """Whether so many dates, on several weekdays, avoid the weekend that it is no chance."""
    weekdays = (np.unique(seconds // _DAY) + 3) % 7
    return bool(len(weekdays) >= 30 and weekdays.max() < 5 and np.ptp(weekdays) > 0)


def kept_values(values: np.ndarray, discrete: bool) -> np.ndarray:
    """All of a discrete column's values. Of another, its ends, which give its range without any codes."""
    return values if discrete or len(values) <= 2 * _ENDS else np.append(values[:_ENDS], values[-_ENDS:])


def calendar_months(seconds: np.ndarray) -> int:
    """The months that sorted dates lie apart if all have one place in their month, else 0.

    The result is negative if that place counts from the month's end.
    """
    months = seconds.astype("datetime64[s]").astype("datetime64[M]")
    for sign, edges in ((1, months), (-1, months + _MONTH)):
        offsets = seconds - edges.astype("datetime64[s]").astype(float)
        if len(seconds) > 1 and not np.ptp(offsets) and (sign < 0 or offsets[0] < 28 * _DAY):
            apart = int(np.gcd.reduce(np.diff(months).astype(int)))
            return sign * next(unit for unit in (12, 6, 3, 1) if not apart % unit)
    return 0


def calendar_dates(example: float, months: int, low: float, high: float) -> np.ndarray:
    """The dates from `low` to `high` that lie a multiple of `months` from `example`, all in seconds."""
    own, first, last = np.array([example, low, high]).astype("datetime64[s]").astype("datetime64[M]")
    every = np.arange(first, last + _MONTH, _MONTH)
    edges = np.append(every[(every - own).astype(int) % months == 0], own) + int(months < 0) * _MONTH
    seconds = edges.astype("datetime64[s]").astype(float)
    dates = seconds[:-1] + (example - seconds[-1])
    return dates[(dates >= low) & (dates <= high)]
