"""Tables for a spreadsheet, as CSV or as a workbook. In neither can a user's text run as a formula."""

import math
import os
import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
lazy from xlsxwriter import Workbook
lazy from xlsxwriter.exceptions import FileCreateError

from ils._utils.atomic import replacing
lazy from ils._tabular.frames import plain_dtype

CHANGED, FOLLOWS = 1, 2

# The first characters that OWASP lists under "CSV injection"; some programs strip spaces first.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
# A signed number, or a lone sign as in a column of "+" and "-", computes nothing.
_HARMLESS = re.compile(r" *[+-]((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?%?)? *")

_MARKS: list[dict[str, Any]] = [
    {},
    {"bg_color": "#FFE699", "bold": True},
    {"bg_color": "#FFF6DA", "italic": True},
]
_HEADER = {"bold": True, "bottom": 1}
_MOST_LINES, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767
_DIGITS = 15  # Excel rounds a longer number
_FIRST_DAY = datetime(1900, 3, 1)  # programs disagree about the days before it
_WIDEST = 60


def free_name(name: str, taken: Iterable[Any]) -> str:
    """A name for a column of ours that hides none of the user's."""
    names = {str(other).casefold() for other in taken}
    while name.casefold() in names:
        name = f"ils_{name}"
    return name


def cells(values: pd.Series) -> list[Any]:
    """A column as Python's own values. A float32 gains no digits that the user never saw."""
    if plain_dtype(values.dtype) == np.float32:
        return values.to_numpy(np.float32, na_value=np.nan).astype(str).astype(float).tolist()
    if values.dtype.kind in "biuU" or isinstance(values.dtype, pd.StringDtype):
        return values.to_numpy(object, na_value=None).tolist()
    return values.tolist()


def scalar(value: np.generic) -> Any:
    """A NumPy scalar as Python's own."""
    if isinstance(value, np.floating):
        return float(str(value))
    return pd.Series([value]).item() if value.dtype.kind in "mM" else value.item()


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a copy with an apostrophe before each cell, label or name that would run as a formula."""
    guarded = frame.copy()
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OSU":
            column = frame.iloc[:, position].astype(object)
            if any(map(_is_formula, column.unique())):
                guarded.isetitem(position, pd.Series(map(_guard, column), frame.index, dtype=object).array)
    guarded.columns = _guard_labels(frame.columns)
    guarded.index = _guard_labels(frame.index)
    return guarded


def csv_text(frame: pd.DataFrame) -> str:
    """The guarded frame as CSV, without its index."""
    guarded = as_text(frame)
    text = guarded.to_csv(index=False, lineterminator="\n")
    # The csv module quotes a carriage return in a cell only if the lines end in one.
    return guarded.to_csv(index=False, lineterminator="\r\n") if "\r" in text else text


def check_sheet(lines: int, columns: int) -> None:
    for count, most, what in ((lines, _MOST_LINES, "lines"), (columns, _MOST_COLUMNS, "columns")):
        if count > most:
            raise ValueError(f"A sheet holds {most:,} {what}, but this needs {count:,}. Write CSV or JSON.")


def write_workbook(
    frame: pd.DataFrame, path: str | os.PathLike[str], title: str, marks: np.ndarray | None = None
) -> None:
    """One sheet, without the index. `marks` has the frame's shape, and holds 0, CHANGED or FOLLOWS."""
    if Path(path).suffix.lower() != ".xlsx":
        raise ValueError(f"The name of a workbook must end in .xlsx, unlike {path}.")
    check_sheet(*frame.shape)
    columns = [[str(name), *cells(values)] for name, values in frame.items()]
    marks = np.zeros(frame.shape, dtype=np.int8) if marks is None else marks
    with replacing(path) as temporary, TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        try:
            with Workbook(temporary, options) as book:
                _Sheet(book, title).fill(columns, marks)
        except FileCreateError as error:
            raise OSError(f"Cannot write {path}: {error.args[0].strerror}.") from None


class _Exact(float):
    """XlsxWriter formats a number with 16 digits, and some need 17 to be read back as they were."""

    def __format__(self, _: str) -> str:
        return repr(self).removesuffix(".0")


class _Sheet:
    """Each cell is written by its type. XlsxWriter's own `write` would guess formulas and links from text."""

    def __init__(self, book: Workbook, title: str) -> None:
        def styles(layout: str) -> list[Any]:
            return [book.add_format(mark | {"num_format": layout}) for mark in _MARKS]

        self._sheet, self._header = book.add_worksheet(title), book.add_format(_HEADER)
        self._plain = [None, *map(book.add_format, _MARKS[1:])]
        self._day, self._moment = styles("yyyy-mm-dd"), styles("yyyy-mm-dd hh:mm:ss")
        self._duration = styles("[h]:mm:ss")

    def fill(self, columns: list[list[Any]], marks: np.ndarray) -> None:
        """Each column starts with its name."""
        self._names = [column[0] for column in columns]
        for at, column in enumerate(columns):
            longest = max(
                len(f"{cell:.9g}" if isinstance(cell, float) else str(cell)) for cell in column[:200]
            )
            self._sheet.set_column(at, at, min(longest + 4, _WIDEST))
        self._sheet.freeze_panes(1, 0)
        self._sheet.autofilter(0, 0, len(marks), len(columns) - 1)
        body = zip(*columns, strict=True)
        for at, name in enumerate(next(body)):
            self._text(0, at, name, self._header)
        for line, (values, own) in enumerate(zip(body, marks, strict=True), 1):
            for at, (value, mark) in enumerate(zip(values, own.tolist(), strict=True)):
                self._cell(line, at, value, mark)

    def _cell(self, line: int, at: int, value: Any, mark: int) -> None:
        sheet, style = self._sheet, self._plain[mark]
        if isinstance(value, float) and math.isfinite(value):
            sheet.write_number(line, at, _Exact(value), style)
        elif isinstance(value, str) and value:
            self._text(line, at, value, style)
        elif isinstance(value, bool):
            sheet.write_boolean(line, at, value, style)
        elif _is_short_number(value):
            sheet.write_number(line, at, float(value), style)
        elif value is None or isinstance(value, str) or pd.isna(value) is True:
            sheet.write_blank(line, at, None, style)
        elif isinstance(value, np.generic):
            self._cell(line, at, scalar(value), mark)
        elif isinstance(value, timedelta) and value >= timedelta(0):
            sheet.write_datetime(line, at, value, self._duration[mark])
        elif isinstance(value, date) and (moment := pd.Timestamp(value)).tz is None and moment >= _FIRST_DAY:
            styles = self._day if moment == moment.normalize() else self._moment
            sheet.write_datetime(line, at, moment.to_pydatetime(warn=False), styles[mark])
        else:  # a sheet has no type that holds it, as for a time zone or a long whole number
            self._text(line, at, str(value), style)

    def _text(self, line: int, at: int, text: str, style: Any) -> None:
        if self._sheet.write_string(line, at, text, style):  # it reports that it cut the text short
            raise ValueError(
                f"A cell holds {_LONGEST_TEXT:,} characters, but column {self._names[at][:60]!r} has more "
                f"in line {line + 1:,} of the sheet. Write CSV or JSON."
            )


def _is_short_number(value: Any) -> bool:
    """Whether it is an exact number of which a sheet keeps every digit."""
    if isinstance(value, Decimal):
        return value.is_finite() and len(value.normalize().as_tuple().digits) <= _DIGITS
    return isinstance(value, int) and abs(value) < 10**_DIGITS


def _is_formula(value: Any) -> bool:
    return isinstance(value, str) and bool(_FORMULA.match(value)) and not _HARMLESS.fullmatch(value)


def _guard(value: Any) -> Any:
    return f"'{value}" if _is_formula(value) else value


def _guard_labels(labels: pd.Index) -> pd.Index:
    if isinstance(labels, pd.MultiIndex):
        labels = labels.set_levels([_guard_labels(level) for level in labels.levels])
    elif labels.dtype.kind == "O":
        labels = labels.map(_guard)
    return labels.set_names([_guard(name) for name in labels.names])
