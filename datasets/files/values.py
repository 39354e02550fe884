"""Turns cells into numbers, dates or levels. A file's columns share one decimal mark and one date order."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ilsbench.datasets.files import dates, numbers
from ilsbench.datasets.files.cells import Cells, is_text
from ilsbench.datasets.files.spelling import Spelling, tidy

# These mean "no value" among numbers, dates and booleans. Among other text they are levels.
MISSING_MARKERS = (
    *("na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "\\n"),
    *("?", "-", "--", "–", "—", "."),
)
_FLAGS = {"number": "--decimal", "date": "--date-order"}
_MAY_BE_GROUPED = r"^[+-]?[1-9]\d{0,2}(\.\d{3})?$"
_SAMPLE = 1_000


def is_marker(cells: pa.Array) -> pa.Array:
    return pc.is_in(pc.ascii_lower(cells), pa.array(MISSING_MARKERS, cells.type))


@dataclass(frozen=True)
class Readings:
    """A column's distinct texts as numbers or dates, in each convention that reads most of them."""

    kind: str
    texts: pa.Array
    positions: np.ndarray  # of each cell in `texts`; -1 where it is missing
    values: dict[str, np.ndarray]

    @classmethod
    def of(cls, cells: pa.Array, kind: str, convention: str | None) -> Readings:
        encoded = pc.if_else(is_marker(cells), None, cells).dictionary_encode()
        texts = encoded.dictionary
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
        return cls(kind, texts, encoded.indices.fill_null(-1).to_numpy(), values)

    @property
    def unread(self) -> np.ndarray:
        """Which of the texts are not of this kind."""
        return np.isnan(next(iter(self.values.values())))

    def is_of_kind(self) -> bool:
        """Whether the column is of this kind, if need be with a few mistakes. "1, 2, 3, 4+" is not."""
        strays, read = self.unread.sum(), (~self.unread).sum()
        if not strays or not read:
            return bool(read)
        share = self.unread[self.positions[self.positions >= 0]].mean()
        return bool(share <= 0.02 or (read >= 10 and (share <= 0.1 or strays <= 2)))


class Converter:
    """Gives columns their values, and refuses a cell that is wrong or ambiguous."""

    def __init__(self, cells: Cells, spelling: Spelling) -> None:
        self._cells = cells
        self._chosen = {"number": spelling.decimal, "date": spelling.date_order}
        self._missing_numbers = pd.to_numeric(pd.Series(spelling.missing, dtype=object), "coerce").dropna()
        self._shown: dict[str, set[str]] = {"number": set(), "date": set()}

    def convert(self, kinds: Mapping[str, str | None]) -> dict[str, pd.Series]:
        """The values of these columns. Where the kind is None, the cells decide it."""
        read = {name: self._read(name, kind) for name, kind in kinds.items()}
        return {
            name: self._mark_missing(self._settle(name, values) if isinstance(values, Readings) else values)
            for name, values in read.items()
        }

    def _mark_missing(self, values: pd.Series) -> pd.Series:
        """A number that means no value does so however it is written: -999.0 as well as -999."""
        if not len(self._missing_numbers) or values.dtype.kind != "f":
            return values
        return values.mask(values.isin(self._missing_numbers))

    def _read(self, name: str, kind: str | None) -> pd.Series | Readings:
        cells = self._cells.columns[name]
        if not is_text(cells):
            typed = _typed(cells, kind)
            if typed is not None:
                return typed
            cells = cells.cast(pa.large_string())
        if kind == "duration":
            return cells.to_pandas()
        if kind == "category":
            return levels(cells)
        for tried in (kind,) if kind else ("number", "date"):
            values = self._plain(cells, tried)
            if values is None:
                values = self._written(cells, tried, must=bool(kind))
            if values is None:
                continue
            if not kind and tried == "number" and _are_codes(cells, values):
                break
            return values
        return levels(cells)

    def _plain(self, cells: pa.Array, kind: str) -> pd.Series | None:
        """The quick way, for cells as programs write them."""
        if kind == "date":
            return dates.plain_dates(cells)
        values = numbers.plain_numbers(cells)
        if values is None:
            return None
        if self._chosen["number"] != "point" and not _are_whole(cells):
            in_doubt = not any(
                pc.match_substring_regex(part, _MAY_BE_GROUPED).false_count for part in (cells[:64], cells)
            )
            if in_doubt or self._chosen["number"]:
                return None
            if pc.match_substring(cells[:_SAMPLE], ".").true_count:
                self._shown["number"].add("point")
        return pd.Series(values)

    def _written(self, cells: pa.Array, kind: str, must: bool) -> Readings | None:
        if not must and len(cells) > _SAMPLE:
            present = cells.drop_null()
            sample = Readings.of(
                present.take(np.arange(0, len(present), len(present) // _SAMPLE + 1)), kind, None
            )
            if len(sample.texts) > 2 and sample.unread.all():
                return None
        readings = Readings.of(cells, kind, None)
        if not must and not readings.is_of_kind():
            return None
        if self._chosen[kind]:
            readings = Readings.of(cells, kind, self._chosen[kind])
        if len(readings.values) == 1:
            self._shown[kind].update(readings.values)
        return readings

    def _settle(self, name: str, readings: Readings) -> pd.Series:
        kind, convention = readings.kind, self._chosen[readings.kind]
        if "comma" in readings.values and not convention and name in self._cells.stored_fractions:
            # A number that a workbook stores as 1.234 is not 1234, whatever its text cells say.
            convention = "point"
            readings = Readings.of(self._cells.columns[name], kind, convention)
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
        values = pd.Series(pd.api.extensions.take(first, readings.positions, allow_fill=True))
        if kind == "date" and dates.have_short_years(readings.texts):
            years = f"{dates.FIRST_SHORT_YEAR} to {dates.FIRST_SHORT_YEAR + 99}"
            warnings.warn(f"Column {name!r} has two-digit years, which are read as {years}.", stacklevel=2)
        return values.dt.tz_localize("UTC") if kind == "date" and dates.have_zones(readings.texts) else values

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


def levels(cells: pa.Array) -> pd.Series:
    """Tidy text, or booleans if every cell is true or false."""
    encoded = cells.dictionary_encode()
    texts = encoded.dictionary
    if pc.match_substring_regex(texts, r"[^ -~]|  ").true_count:
        texts = pa.array([tidy(text) or None for text in texts.to_pylist()], texts.type)
    if len(texts) <= 64:
        lower = pc.ascii_lower(pc.if_else(is_marker(texts), None, texts))
        if set(lower.drop_null().to_pylist()) in ({"true"}, {"false"}, {"true", "false"}):
            return _typed_booleans(pc.equal(lower, "true").take(encoded.indices))
    return texts.take(encoded.indices).to_pandas()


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


def _are_whole(cells: pa.Array) -> bool:
    return not any(pc.match_substring(part, ".").true_count for part in (cells[:64], cells))


def _are_codes(cells: pa.Array, values: pd.Series | Readings) -> bool:
    numbers_read = next(iter(values.values.values())) if isinstance(values, Readings) else values.to_numpy()
    return not (numbers_read > np.floor(numbers_read)).any() and numbers.are_codes(cells)
