"""Turns cells into numbers, dates or levels. A file's columns share one decimal mark and one date order."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ilsbench.datasets.files import dates, numbers
from ilsbench.datasets.files.buffers import any_match, is_filled, may_hold, shapes_of
from ilsbench.datasets.files.cells import Cells, is_text
from ilsbench.datasets.files.spelling import Spelling
from ilsbench.datasets.files.texts import Texts, without_markers
from ilsbench.datasets.files.threads import map_columns

_FLAGS = {"number": "--decimal", "date": "--date-order"}
# Any plain number but 12 and 1.234, which could both stand in a column of thousands.
_NEVER_GROUPED = r"(?i)[a-z]|\.(\d{0,2}|\d{4,})$|^[+-]?(0\d*|\d{4,})?\."


@dataclass(frozen=True)
class Readings:
    """A column's texts as numbers or dates, in each convention that reads most of them."""

    kind: str
    texts: pa.Array  # each once, unless there are so many that finding the repeats costs more than it saves
    positions: np.ndarray  # of each cell in `texts`; -1 where it is missing
    values: dict[str, np.ndarray]

    @classmethod
    def of(cls, column: Texts, kind: str, convention: str | None) -> Readings:
        if column.is_long_and_varied() and (kind == "number" or may_hold(column.sample.cells, ":")):
            texts, positions = column.cells, np.arange(len(column.cells))
        else:
            texts, positions = column.encoded.dictionary, column.encoded.indices.fill_null(-1).to_numpy()
        texts = without_markers(texts)
        if texts.null_count:
            known = np.append(is_filled(texts), False)
            texts, positions = texts.drop_null(), np.where(known, np.cumsum(known) - 1, -1)[positions]
        values = (numbers.number_readings if kind == "number" else dates.date_readings)(texts)
        if convention:
            values = {convention: values[convention]}
        failures = {name: np.isnan(reading).sum() for name, reading in values.items()}
        values = {name: values[name] for name in values if failures[name] == min(failures.values())}
        if len(values) > 1 and "ymd" in values and not np.isnan(values["ymd"]).all():
            # 31/01/24 could be a day in 2031. That is in question only if it brings the dates closer.
            spans = {name: np.nanmax(reading) - np.nanmin(reading) for name, reading in values.items()}
            if spans["ymd"] >= min(span for name, span in spans.items() if name != "ymd"):
                del values["ymd"]
        return cls(kind, texts, positions, values)

    @cached_property
    def unread(self) -> np.ndarray:
        """Which of the texts are not of this kind."""
        return np.isnan(next(iter(self.values.values())))

    def is_of_kind(self) -> bool:
        """Whether the column is of this kind, if need be with a few mistakes. "1, 2, 3, 4+" is not."""
        if self.unread.all() or (self.kind == "date" and dates.are_seasons(self.texts.filter(~self.unread))):
            return False
        if not self.unread.any():
            return True
        strays, read = (len(self.texts.filter(part).unique()) for part in (self.unread, ~self.unread))
        share = self.unread[self.positions[self.positions >= 0]].mean()
        return bool(share <= 0.02 or (read >= 10 and (share <= 0.1 or strays <= 2)))


class Converter:
    """Gives columns their values, and refuses a cell that is wrong or ambiguous."""

    def __init__(self, cells: Cells, spelling: Spelling) -> None:
        self._cells = cells
        self._chosen = {"number": spelling.decimal, "date": spelling.date_order}
        self._missing_numbers = pd.to_numeric(pd.Series(spelling.missing, dtype=object), "coerce").dropna()
        self._shown: dict[str, set[str]] = {"number": set(), "date": set()}

    def convert(self, kinds: Mapping[str, str | None]) -> dict[str, pd.Series | Texts]:
        """The values of these columns; a category stays `Texts`. Where the kind is None, the cells decide."""
        read = map_columns(lambda name: self._read(name, kinds[name]), kinds, len(self._cells.row_numbers))
        return {
            name: self._mark_missing(self._settle(name, values) if isinstance(values, Readings) else values)
            for name, values in zip(kinds, read, strict=True)
        }

    def _mark_missing(self, values: pd.Series | Texts) -> pd.Series | Texts:
        """A number that means no value does so however it is written: -999.0 as well as -999."""
        if isinstance(values, Texts) or not len(self._missing_numbers) or values.dtype.kind != "f":
            return values
        return values.mask(values.isin(self._missing_numbers))

    def _read(self, name: str, kind: str | None) -> pd.Series | Readings | Texts:
        cells = self._cells.columns[name]
        if not is_text(cells):
            typed = _typed(cells, kind)
            if typed is not None:
                return typed
            cells = cells.cast(pa.large_string())
        if kind == "duration":
            return cells.to_pandas()
        column = Texts(cells)
        for tried in ("number", "date"):
            if kind not in (None, tried):
                continue
            values = self._plain(column, tried)
            if values is None:
                values = self._written(column, tried, must=bool(kind))
            if values is None:
                continue
            if not kind and tried == "number":
                if _are_codes(cells, values):
                    break
                self._refuse_grades(name, values)
            return values
        booleans = column.booleans()
        return column if booleans is None else _typed_booleans(booleans)

    def _plain(self, column: Texts, kind: str) -> pd.Series | None:
        """The quick way, for cells as programs write them."""
        parse = dates.plain_dates if kind == "date" else numbers.plain_numbers
        sample = without_markers(column.sample.cells)
        # A cast that fails still goes through every cell, so a sample is tried first.
        if sample.null_count == len(sample) > 0 or parse(sample[:64]) is None:
            return None
        cells = column.cells
        values = None if sample.null_count else parse(cells)
        if values is None and (cells := without_markers(cells)) is not column.cells:
            values = parse(cells)
        if values is None:
            return None
        if kind == "number" and self._chosen["number"] != "point" and _has_points(cells):
            if self._chosen["number"] or not any_match(cells, _NEVER_GROUPED):
                return None
            self._shown["number"].add("point")
        return pd.Series(values, copy=False)

    def _written(self, column: Texts, kind: str, must: bool) -> Readings | None:
        if not must and column.is_long_and_varied() and Readings.of(column.sample, kind, None).unread.all():
            return None
        readings = Readings.of(column, kind, None)
        if not must and not readings.is_of_kind():
            return None
        if self._chosen[kind]:
            readings = Readings.of(column, kind, self._chosen[kind])
        if len(readings.values) == 1:
            self._shown[kind].update(readings.values)
        return readings

    def _refuse_grades(self, name: str, values: pd.Series | Readings) -> None:
        if isinstance(values, Readings) and (marked := numbers.may_be_grades(values.texts)) is not None:
            text, place = self._first(name, values, marked)
            raise ValueError(
                f"{place}: {text!r} can be read in more than one way, as a grade or as a negative number. "
                f"Pass --category {name!r} or --number {name!r}."
            )

    def _settle(self, name: str, readings: Readings) -> pd.Series:
        kind, convention = readings.kind, self._chosen[readings.kind]
        if "comma" in readings.values and not convention and name in self._cells.stored_fractions:
            # A number that a workbook stores as 1.234 is not 1234, whatever its text cells say.
            convention = "point"
            readings = Readings.of(Texts(self._cells.columns[name]), kind, convention)
        if readings.unread.any():
            text, place = self._first(name, readings, readings.unread)
            chosen = f" with {_FLAGS[kind]} {convention}" if convention else ""
            raise ValueError(
                f"{place}: {text!r} is not a {kind}{chosen}. Correct it, or pass --missing {text!r} if it "
                f"means no value, or fit with --category {name!r}."
            )
        options = {way: values for way, values in readings.values.items() if way in self._shown[kind]}
        options = options or readings.values
        first, *others = options.values()
        differing = np.any([first != other for other in others], axis=0)
        if np.any(differing) and not self._points_are_decimal(readings):
            text, place = self._first(name, readings, differing)
            choices = " or ".join(f"{_FLAGS[kind]} {option}" for option in options)
            raise ValueError(
                f"{place}: the {kind} {text!r} can be read in more than one way. Pass {choices}."
            )
        gap = np.array("nan" if kind == "number" else "NaT", first.dtype)
        values = pd.Series(np.append(first, gap).take(readings.positions), copy=False)
        if kind != "date":
            return values
        shapes = shapes_of(readings.texts).dictionary
        if dates.have_short_years(shapes):
            years = f"{dates.FIRST_SHORT_YEAR} to {dates.FIRST_SHORT_YEAR + 99}"
            warnings.warn(f"Column {name!r} has two-digit years, which are read as {years}.", stacklevel=2)
        return values.dt.tz_localize("UTC") if dates.have_zones(shapes) else values

    def _points_are_decimal(self, readings: Readings) -> bool:
        """Locales that write a thousand as 1.000 do not separate fields with commas."""
        return (
            readings.kind == "number"
            and self._cells.separator in (",", None)
            and not pc.match_substring(readings.texts, ",").true_count
        )

    def _first(self, name: str, readings: Readings, marked: np.ndarray) -> tuple[str, str]:
        """The first of the marked texts, and where it stands."""
        position = int(marked.argmax())
        row = int((readings.positions == position).argmax())
        return readings.texts[position].as_py()[:60], self._cells.place(name, row)


def refuse_infinity(name: str, values: pd.Series, cells: Cells) -> None:
    if values.dtype.kind == "f" and (infinite := np.isinf(values.to_numpy())).any():
        raise ValueError(
            f"{cells.place(name, int(infinite.argmax()))} holds infinity. Correct it, or pass "
            f"--missing={cells.columns[name][int(infinite.argmax())]} if it means no value."
        )


def _typed(cells: pa.Array, kind: str | None) -> pd.Series | None:
    """The values of a column that the file has typed, if that type is the wanted kind."""
    types, cell_type = pa.types, cells.type
    if types.is_integer(cell_type) or types.is_floating(cell_type) or types.is_decimal(cell_type):
        exact = cells if not types.is_decimal(cell_type) else cells.cast(pa.string()).cast(pa.float64())
        return exact.to_pandas() if kind in (None, "number") else None
    if types.is_boolean(cell_type):
        return cells.cast(pa.int8()).to_pandas() if kind == "number" else _typed_booleans(cells)
    if types.is_date(cell_type) or types.is_timestamp(cell_type):
        return cells.to_pandas(date_as_object=False).dt.as_unit("us") if kind in (None, "date") else None
    if types.is_duration(cell_type) or (types.is_dictionary(cell_type) and kind is None):
        return cells.to_pandas()
    return None


def _typed_booleans(cells: pa.Array) -> pd.Series:
    return cells.to_pandas().astype("boolean" if cells.null_count else bool)


def _has_points(cells: pa.Array) -> bool:
    return may_hold(cells, ".") and any_match(cells, r"\.")


def _are_codes(cells: pa.Array, values: pd.Series | Readings) -> bool:
    read = next(iter(values.values.values())) if isinstance(values, Readings) else values.to_numpy()
    if (read[:64] > np.floor(read[:64])).any():
        return False
    return numbers.are_codes(cells) and not (read > np.floor(read)).any()
