"""One column of a user's table, and the passage between its values and its codes.

A code is a float: a number itself, a date or duration in seconds, or a level's position.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api import types

Kind = Literal["number", "date", "duration", "category", "ordinal"]
UNSEEN = -1.0
DROPPED = "the dropped level"
EXACT = 2**53  # a code holds every whole number below this
_NO_NUMBER = ("", "-", "?", "na", "n/a", "nan", "none", "null")
_EPOCH = pd.Timestamp("1970-01-01").as_unit("s")


@dataclass(frozen=True)
class Column:
    """What the training rows showed of a column. `low`, `high`, `step` and `median` are codes."""

    name: Hashable
    kind: Kind
    low: float
    high: float
    step: float
    median: float
    has_missing: bool
    levels: tuple[Any, ...] = ()
    is_group: bool = False  # the user's own one-hot columns, whose names are the levels
    is_single: bool = False  # training had it in float32
    timezone: str | None = None
    first_feature: int = 0
    is_discrete: bool = False  # a number or date that takes only the values in `seen`
    seen: Sequence[float] = ()  # sorted distinct codes: all if it is discrete, else the lowest and highest
    special: Sequence[float] = ()  # codes that are no quantities, such as -9 for "no record"
    months: int = 0  # dates lie this many months apart; negative if they count from the month's end
    is_mostly_missing: bool = False  # missing is its commonest level, and so means "not applicable"

    @property
    def missing_is_level(self) -> bool:
        """Whether an answer may move to the missing code, which in a group stands for its dropped level."""
        return self.is_mostly_missing or (self.is_group and self.has_missing)

    @property
    def origin(self) -> float:
        """A code from which the steps count."""
        return float(self.usual(self.special)[0]) if self.kind in ("date", "duration") else 0.0

    def usual(self, special: Sequence[float] | np.ndarray) -> np.ndarray:
        """`seen` without `special`, so that its first and last code are the column's range."""
        usual = self._seen[~np.isin(self._seen, special)] if len(special) else self._seen
        return usual if len(usual) else self._seen

    @cached_property
    def _seen(self) -> np.ndarray:
        return np.array(self.seen if len(self.seen) else (self.low, self.high), dtype=float)

    @property
    def has_levels(self) -> bool:
        return self.kind in ("category", "ordinal")

    @property
    def levels_are_numbers(self) -> bool:
        return not self.is_group and all(isinstance(level, Real) for level in self.levels)

    @property
    def is_one_hot(self) -> bool:
        return self.kind == "category" and (len(self.levels) != 2 or self.has_missing)

    @property
    def features(self) -> slice:
        """The column's encoded features; the last one marks a missing value if training had any."""
        width = (len(self.levels) if self.is_one_hot else 1) + self.has_missing
        return slice(self.first_feature, self.first_feature + max(1, width))

    @property
    def sources(self) -> tuple[Hashable, ...]:
        """The names that this column has in a frame."""
        return self.levels if self.is_group else (self.name,)

    def read(self, values: pd.Series) -> np.ndarray:
        """Codes of `values`: NaN where missing, and `UNSEEN` for a level that training lacked."""
        if not self.has_levels:
            return read_quantities(values, self.kind, self.name, self.timezone)
        positions, distinct = factorize(values, self.name)
        known = self._positions
        found = [known.get(level, known.get(_spelling(level), UNSEEN)) for level in distinct]
        return np.array([*found, np.nan])[positions]

    def values(self, codes: np.ndarray) -> Any:
        """The user's values for `codes`, as a NumPy or pandas array."""
        codes = np.asarray(codes, dtype=float)
        if self.has_levels:
            levels = np.fromiter([*self.levels, DROPPED if self.is_group else np.nan], dtype=object)
            return levels[np.nan_to_num(codes, nan=UNSEEN).round().astype(int)]
        if self.kind == "number":
            return codes
        elapsed = pd.to_timedelta(np.round(codes * 1e6), unit="us")
        if self.kind == "duration":
            return elapsed.array
        summer_time = np.ones(len(codes), dtype=bool)
        return (_EPOCH + elapsed).tz_localize(self.timezone, summer_time, "shift_forward").array

    @cached_property
    def _positions(self) -> dict[Any, int]:
        spellings = [_spelling(level) for level in self.levels]
        shared = pd.Index(spellings, dtype=object).duplicated(keep=False)
        aliases = {spelling: at for at, spelling in enumerate(spellings) if not shared[at]}
        return aliases | {level: at for at, level in enumerate(self.levels)}


def _spelling(level: Any) -> tuple[str]:
    """What a level shares with itself after a trip through a CSV file, where "1" returns as 1."""
    text = str(level).removesuffix(" 00:00:00")
    try:
        number = float(text)
    except ValueError:
        return (text,)
    return (repr(number) if abs(number) < EXACT else text,)


def factorize(values: pd.Series, name: Hashable) -> tuple[np.ndarray, list[Any]]:
    """Each cell's position among the distinct values (-1 if missing), and those values."""
    try:
        positions, distinct = pd.factorize(values.array)
    except TypeError as error:
        raise TypeError(
            f"Column {name!r}: each cell of the argument must be a string, a date or a number ({error})."
        ) from None
    return positions, [item.item() if isinstance(item, np.generic) else item for item in distinct.tolist()]


def kind_of(values: pd.Series) -> Kind:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return "ordinal" if values.dtype.ordered else "category"
    content = types.infer_dtype(values)
    if content == "complex":
        raise ValueError(f"Complex data not supported: column {values.name!r}.")
    if content in ("integer", "floating", "mixed-integer-float", "decimal"):
        return "number"
    if content in ("datetime64", "datetime", "date"):
        return "date"
    return "duration" if content in ("timedelta64", "timedelta") else "category"


def read_quantities(values: pd.Series, kind: Kind, name: Hashable, timezone: str | None) -> np.ndarray:
    """Codes of numbers, dates or durations. Dates count by the wall clock, so midnight stays midnight."""
    try:
        if kind == "number":
            if values.dtype.kind in "mM":
                raise TypeError("it holds dates")
            return parse_numbers(values)
        if values.isna().all():
            return np.full(len(values), np.nan)
        if types.is_numeric_dtype(values):
            raise TypeError("it holds plain numbers")
        if kind == "duration":
            return pd.to_timedelta(values).dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)
        has_zone = pd.Timestamp(values.dropna().iloc[0]).tz is not None
        dates = pd.DatetimeIndex(pd.to_datetime(values, format="ISO8601", utc=has_zone))
        if has_zone:
            dates = dates.tz_convert(timezone).tz_localize(None)
        return (dates.as_unit("us") - _EPOCH).total_seconds().to_numpy()
    except (TypeError, ValueError) as error:
        cause = str(error).splitlines()[0].split(". You might")[0]
        raise ValueError(f"Column {name!r} must hold {kind}s: {cause}") from None


def parse_numbers(values: pd.Series) -> np.ndarray:
    if values.dtype.kind == "O":
        values = values.astype(object).mask(values.astype(str).str.strip().str.lower().isin(_NO_NUMBER))
    return pd.to_numeric(values).to_numpy(dtype=float, na_value=np.nan)


def read_group(block: pd.DataFrame, name: Hashable) -> np.ndarray:
    """Codes of a one-hot group. A row with none of them set has the dropped level, whose code is NaN."""
    flags = block.to_numpy(dtype=float, na_value=0.0)
    broken = ((flags != 0) & (flags != 1)).any(axis=1) | (flags.sum(axis=1) > 1)
    if broken.any():
        raise ValueError(
            f"one_hot_groups[{name!r}]: the row at position {broken.argmax()} is not one-hot. "
            "Its columns must be 0 or 1, with at most one set."
        )
    return np.where(flags.any(axis=1), flags.argmax(axis=1), np.nan)
