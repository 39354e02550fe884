"""A column as the page shows it: its cells as text in the user's units, and its slider's ticks."""

import math
import re
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from ils._tabular.columns import DROPPED, EXACT, UNSEEN, Column
from ils._tabular.decoding import holds_missing
from ils._tabular.description import show
from ils._tabular.frames import plain_dtype
from ils._tabular.units import Unit

MISSING = "(missing)"
_TICKS = 100
_EVEN_SHARE = 0.25
# A number with more digits than this was computed, not written.
_WRITTEN_DIGITS = 12
_DAY = 86_400
_EPOCH = datetime(1970, 1, 1)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


class Control:
    """The page knows a cell only as text, which `spell` makes from a code and `read` turns back into one."""

    def __init__(self, column: Column, dtype: Any, unit: Unit | None = None, special: Any = None) -> None:
        """`special` holds codes that are no quantities, in place of the column's own."""
        self.column, self.name = column, str(column.name)
        self.unit = _time_unit(column) if column.kind == "duration" else unit or Unit()
        self.levels = list(map(show, column.levels))
        self._missing = DROPPED if column.is_group else MISSING
        self._special = np.array(column.special if special is None else special, dtype=float)
        self._usual = column.usual(self._special)
        self._dtype = dtype
        self._scale = Decimal(str(self.unit.scale))
        self._decimals = max(self.unit.decimals, round(-math.log10(column.step * float(self._scale))))

    def spell(self, code: float, exact: bool = False) -> str:
        """A computed number is rounded to the column's precision, unless it must be `exact`."""
        if math.isnan(code):
            return self._missing
        if self.column.has_levels:
            return self.levels[int(code)]
        if self.column.kind == "date":
            text = (_EPOCH + timedelta(seconds=float(code))).isoformat(" ")
            return text.removesuffix(" 00:00:00") if self.column.step >= _DAY else text

        # In binary, 0.07 times 100 is not 7.
        stored = Decimal(str(np.float32(code) if self.column.is_single else float(code)))
        number = Decimal(repr(float(stored * self._scale))).normalize()
        if not exact and len(number.as_tuple().digits) > _WRITTEN_DIGITS:
            number = Decimal(repr(round(float(number), self._decimals))).normalize()
        decimals = max(self.unit.decimals, -int(number.as_tuple().exponent))
        digits = format(abs(number), f"{',' * self.unit.thousands}.{decimals}f")
        return f"{'-' * (number < 0)}{self.unit.prefix}{digits}{self.unit.suffix}"

    def export(self, code: float) -> str | float:
        """A cell for a spreadsheet, which could take "-$5" for a formula."""
        is_safe = code >= 0 or (code < 0 and self.unit.suffix == "%")
        return self.spell(code, exact=True) if is_safe else code

    def read(self, text: str) -> float:
        """The code of a text. Any value that the column can hold is taken, in the table's range or not."""
        try:
            if text in self.levels:
                return float(self.levels.index(text))
            if text.strip() in ("", self._missing):
                return self.checked(math.nan)
            if self.column.has_levels:
                return self.checked(UNSEEN)
            return self.checked(
                self._read_date(text) if self.column.kind == "date" else self._read_number(text)
            )
        except ValueError as error:
            raise ValueError(f"{self.name} cannot be “{text}”: {error}.") from None

    def checked(self, code: float) -> float:
        """The code as the column stores it, or an error that says why it cannot."""
        column, dtype = self.column, plain_dtype(self._dtype)
        if math.isnan(code):
            if not (column.has_missing or holds_missing(self._dtype)):
                raise ValueError("this column cannot hold a missing value")
        elif column.has_levels:
            if code == UNSEEN:
                raise ValueError("this column has no such level")
        elif abs(code) > max(EXACT, -column.low, column.high):
            raise ValueError("the number is too large")
        elif dtype.kind in "iu":
            # Otherwise 300 would wrap around in a column of bytes.
            least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
            if not least <= code <= most:
                raise ValueError(f"this column holds only {self.spell(least)} to {self.spell(most)}")
            if not code.is_integer():
                raise ValueError("this column holds whole numbers")
        return float(np.float32(code)) if column.is_single else code

    def remark(self, code: float) -> str:
        """A warning for a value that training gives no example of."""
        low, high, margin = self._usual[0], self._usual[-1], self.column.step / 2
        if math.isnan(code):
            return "" if self.column.has_missing else "No row of the table lacks this value."
        if self.column.has_levels or code in self._special or low - margin <= code <= high + margin:
            return ""
        return f"Outside the usual range, {self.spell(low)} to {self.spell(high)}."

    def typical(self, codes: np.ndarray) -> float:
        """The most frequent level, or the mean as a value that the column can take."""
        if self.column.has_levels:
            levels, counts = np.unique(codes, return_counts=True)
            return float(levels[counts.argmax()])
        present = codes[~np.isnan(codes) & ~np.isin(codes, self._special)]
        if not len(present):
            return float(codes[0])
        return float(self._nearest(present.mean(keepdims=True), self.column.step, present)[0])

    def ticks(self, codes: np.ndarray) -> np.ndarray:
        """The codes at which the slider stops. They lie closest where the rows' `codes` do."""
        low, high, step = self._usual[0], self._usual[-1], self.column.step
        codes = codes[(low <= codes) & (codes <= high)]
        if self.column.is_discrete and len(self._usual) <= _TICKS:
            inner = self._usual
        elif high - low <= _TICKS * step:
            inner = self._nearest(np.arange(low, high, step), step, codes)
        else:
            inner = _spread_over(codes, low, high)
            # Each tick is as round as the distance to its neighbours allows.
            grain = step * 10 ** np.floor(np.log10(np.maximum(np.gradient(inner) / step, 1)))
            inner = self._nearest(inner, grain, codes)[1:-1]
        return np.unique([low, *inner, high, *self._special])

    def _nearest(self, wanted: np.ndarray, grain: Any, codes: np.ndarray) -> np.ndarray:
        """Multiples of `grain`; but values that occur, if the column takes no others."""
        if self.column.is_discrete or self.column.months:
            seen = np.union1d(self._usual, codes)
            return seen[np.interp(wanted, seen, np.arange(len(seen))).round().astype(int)]
        origin = 0 if self.column.kind == "number" else self.column.low
        rounded = origin + np.round((wanted - origin) / grain) * grain
        rounded = rounded.round(max(0, round(-math.log10(self.column.step))))
        return np.clip(rounded, self._usual[0], self._usual[-1])

    def _read_number(self, text: str) -> float:
        unit = self.unit
        digits = text.replace(unit.prefix.strip(), "", 1).strip().removesuffix(unit.suffix.strip())
        digits = "".join(digits.split()).replace("−", "-")
        if _GROUPED.fullmatch(digits) and (unit.thousands or "." in digits):
            digits = digits.replace(",", "")
        if not _NUMBER.fullmatch(digits):
            example = self.spell(self.column.high)
            raise ValueError(f"write a number such as {example}, with a point for decimals")
        return float(Decimal(digits) / self._scale)

    def _read_date(self, text: str) -> float:
        try:
            code = (datetime.fromisoformat(text.strip()) - _EPOCH).total_seconds()
        except ValueError, TypeError:
            raise ValueError(f"write a date such as {self.spell(self.column.high)}") from None
        if self.column.step >= _DAY and code % _DAY and not self.column.low % _DAY:
            raise ValueError("this column holds dates without a time")
        return code


def tick_of(code: float, ticks: np.ndarray) -> float | None:
    """Where a code lies on the slider, counted in ticks."""
    return None if math.isnan(code) else float(np.interp(code, ticks, np.arange(len(ticks))))


def _time_unit(column: Column) -> Unit:
    name, seconds = ("days", _DAY) if column.step >= _DAY else ("min", 60) if column.step >= 60 else ("s", 1)
    return Unit(suffix=f" {name}", scale=Decimal(1) / seconds)


def _spread_over(codes: np.ndarray, low: float, high: float) -> np.ndarray:
    """Quantiles of a blend of the rows with an even spread, which keeps the empty stretches within reach."""
    values, counts = np.unique([low, high, *codes], return_counts=True)
    # A value that most rows share, such as zero, needs no more than one tick.
    weights = np.minimum(counts, max(1, len(codes) / _TICKS))
    ranks = np.cumsum(weights) - weights / 2
    ranks = (ranks - ranks[0]) / (ranks[-1] - ranks[0])
    blend = (1 - _EVEN_SHARE) * ranks + _EVEN_SHARE * (values - low) / (high - low)
    return np.interp(np.linspace(0, 1, _TICKS + 1), blend, values)
