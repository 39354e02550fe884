"""Gives rows the dtypes of a training table, and never loses a value to do so."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ils._tabular.frames import plain_dtype, refuse_absent

_MOST_CODES = 5_000
_TRUTHS = {"true": 1, "false": 0}


class Schema:
    """The columns of a table and their dtypes. It keeps no row."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.columns, self._dtypes = table.columns, table.dtypes.tolist()
        self._cells = {
            at: _Cells.of(table.iloc[:, at])
            for at, dtype in enumerate(self._dtypes)
            if types.is_string_dtype(dtype)
        }
        # Equal dtypes may still differ here: in their objects, or in the order of their categories.
        self._unsure = [
            at
            for at, dtype in enumerate(self._dtypes)
            if types.is_object_dtype(dtype) or isinstance(dtype, pd.CategoricalDtype)
        ]

    def conform(self, frame: pd.DataFrame) -> pd.DataFrame:
        if not frame.columns.equals(self.columns):
            refuse_absent(self.columns.tolist(), frame)
            frame = frame[self.columns]
        dtypes, suspects = frame.dtypes.tolist(), self._unsure
        if dtypes != self._dtypes:
            suspects = [at for at, dtype in enumerate(dtypes) if dtype != self._dtypes[at] or at in suspects]
        conformed = frame
        for at in suspects:
            if dtypes[at] is self._dtypes[at] and isinstance(dtypes[at], pd.CategoricalDtype):
                continue
            values = frame.iloc[:, at]
            if (cast := self._cast(values, at)) is not values:
                conformed = frame.copy(deep=False) if conformed is frame else conformed
                conformed.isetitem(at, cast)
        return conformed

    def _cast(self, values: pd.Series, at: int) -> pd.Series:
        dtype = self._dtypes[at]
        try:
            if isinstance(dtype, pd.CategoricalDtype):
                return _as_category(values, dtype)
            if isinstance(values.dtype, pd.CategoricalDtype | pd.SparseDtype):
                values = pd.Series(np.asarray(values), values.index)
            return self._cells[at].cast(values, dtype) if at in self._cells else _as_quantity(values, dtype)
        except (TypeError, ValueError, ArithmeticError) as error:
            what = {"M": "dates", "m": "durations", "O": f"{dtype} values"}.get(dtype.kind, "numbers")
            cause = str(error).splitlines()[0].split(". You might")[0]
            raise ValueError(f"Column {self.columns[at]!r} must hold {what}: {cause}") from None


@dataclass(frozen=True)
class _Cells:
    """What a column of text or of objects held."""

    content: str
    blanks: tuple[Any, ...] = ()  # how it wrote a missing cell: encoders tell None from NaN
    codes: dict[float, str] = field(default_factory=dict)  # "007" comes back from a CSV file as 7

    @classmethod
    def of(cls, values: pd.Series) -> _Cells:
        content, missing = types.infer_dtype(values), values.isna()
        blanks = tuple({type(blank): blank for blank in values[missing].tolist()}.values())
        if content != "string" or len(levels := values.dropna().unique()) > min(_MOST_CODES, len(values) / 2):
            return cls(content, blanks)  # identifiers are not ours to keep
        numbers = pd.Series(pd.to_numeric(np.asarray(levels), errors="coerce"), levels).dropna()
        return cls(
            content, blanks, {number: text for text, number in numbers.drop_duplicates(keep=False).items()}
        )

    def cast(self, values: pd.Series, dtype: Any) -> pd.Series:
        if types.infer_dtype(values) != self.content:
            if self.content == "date":
                values = _as_quantity(values, np.dtype("M8[us]")).dt.date
            elif self.content == "decimal":
                values = values.map(lambda number: Decimal(str(number)), na_action="ignore")
            elif self.content == "string":
                values = values.astype(object).map(self._text, na_action="ignore")
        if values.dtype != dtype:
            values = values.astype(dtype)
        if len(self.blanks) == 1 and types.is_object_dtype(dtype) and (missing := values.isna()).any():
            cells = values.to_numpy(copy=True)
            cells[missing] = self.blanks[0]
            return pd.Series(cells, values.index, dtype=object)
        return values

    def _text(self, cell: Any) -> str:
        if not types.is_number(cell) or types.is_bool(cell):
            return str(cell)
        return self.codes.get(cell, str(cell).removesuffix(".0"))


def _as_category(values: pd.Series, dtype: pd.CategoricalDtype) -> pd.Series:
    """A level that training lacked comes after the others, which keep their codes."""
    levels = dtype.categories
    if values.dtype == dtype and values.dtype.categories.equals(levels):
        return values
    positions, distinct = pd.factorize(values)
    places = {level: at for at, level in enumerate(levels.tolist())}
    by_text = {str(level): at for level, at in places.items()}
    unseen: list[Hashable] = []
    codes = []
    for value in distinct.tolist():
        code = places.get(value, by_text.get(str(value)))
        if code is None:
            code = places.get(_as_level(value, levels))
        if code is None:
            code = len(levels) + len(unseen)
            unseen.append(value)
        codes.append(code)
    if unseen:
        dtype = pd.CategoricalDtype(levels.append(pd.Index(unseen)), dtype.ordered)
    return pd.Series(pd.Categorical.from_codes(np.array([*codes, -1])[positions], dtype=dtype), values.index)


def _as_level(value: Any, levels: pd.Index) -> Any:
    """`value` in the type of `levels`, as it was before a trip through a file."""
    if types.is_string_dtype(levels.dtype):
        same = levels[pd.to_numeric(levels, errors="coerce") == value] if types.is_number(value) else []
        return same[0] if len(same) == 1 else value
    try:
        return _as_quantity(pd.Series([value]), levels.dtype).iloc[0]
    except TypeError, ValueError:
        return value


def _as_quantity(values: pd.Series, dtype: Any) -> pd.Series:
    if dtype.kind in "biuf":
        return _as_number(values, dtype)
    if dtype.kind not in "mM":
        return values.astype(dtype)
    if values.isna().all():
        return pd.Series(pd.NaT, values.index, dtype=dtype)
    if types.is_numeric_dtype(values.infer_objects()):
        raise TypeError("it holds plain numbers")
    if dtype.kind == "m":
        times = pd.to_timedelta(values)
    else:
        zone = getattr(dtype, "tz", None)
        has_zone = pd.Timestamp(values.dropna().iloc[0]).tz is not None
        times = pd.to_datetime(values, format="ISO8601", utc=has_zone)
        times = times.dt.tz_convert(zone) if has_zone else times.dt.tz_localize(zone)
    cast = times.astype(dtype)
    return cast if ((cast == times) | times.isna()).all() else times


def _as_number(values: pd.Series, dtype: Any) -> pd.Series:
    """`values` in `dtype` if it can hold them, and otherwise in a wider one. Floats round to training's."""
    if values.dtype.kind in "mM":
        raise TypeError("it holds dates")
    plain, is_nullable = plain_dtype(dtype), not isinstance(dtype, np.dtype | pd.SparseDtype)
    if values.dtype.kind not in "biuf":
        if plain.kind == "b":
            values = values.map(lambda cell: _TRUTHS.get(str(cell).lower(), cell))
        values = pd.to_numeric(values.astype(object).where(values.notna(), np.nan))
    known = values.dropna().to_numpy()
    with np.errstate(all="ignore"):
        cast = known.astype(plain)
    if plain.kind == "f" and known.dtype.kind == "f":
        holds = np.array_equal(np.isfinite(cast), np.isfinite(known))
    else:
        holds = cast.tolist() == known.tolist()  # Python compares integers with floats exactly
    if holds and (len(known) == len(values) or plain.kind == "f" or is_nullable):
        return values.astype(dtype)
    if len(known) < len(values) and not is_nullable:
        return values.astype(float)
    return values.convert_dtypes() if is_nullable else values
