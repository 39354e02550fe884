"""Spreadsheets, which calamine parses."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from ilsbench.datasets.files.header import HEAD_ROWS, column_names, find_header
from ilsbench.datasets.files.padding import padded_cells
from ilsbench.datasets.files.spelling import Lookup, Spelling, listed, loose


def read_workbook(path: Path, wanted: Sequence[str], spelling: Spelling) -> tuple[pa.Table, set[str]]:
    """The cells below the header on the sheet that fits, and the mixed columns that store fractions."""
    has_merges = path.suffix.lower() != ".ods"  # calamine cannot list them there
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            titles = book.sheet_names
            if spelling.sheet is not None:
                titles = [Lookup(titles).require(spelling.sheet, "--sheet", "sheet")]
            sheets = {title: book.get_sheet_by_name(title, load_merged_cells=has_merges) for title in titles}
    except CalamineError as error:
        raise ValueError(
            f"The file is damaged, locked with a password or not a workbook ({error})."
        ) from None

    heads = {
        title: [
            [_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False, nrows=HEAD_ROWS)
        ]
        for title, sheet in sheets.items()
    }
    title, position = find_header(heads, wanted)
    _refuse_rivals(heads, title, position, wanted)
    names = column_names(heads[title][position])
    rows = sheets[title].to_python(skip_empty_area=False)
    try:
        padded = list(padded_cells(path, title))
    except ParseError as error:
        raise ValueError(f"The workbook is damaged ({error}).") from None
    # 123 that is shown as 00123 is 00123 in the CSV that is saved from it.
    for line, at, digits in padded:
        cell = rows[line][at] if line < len(rows) and at < len(names) else None
        if isinstance(cell, float) and cell.is_integer():
            rows[line][at] = _text(cell).zfill(digits)
    # A cell merged down over several rows is stored in the first alone.
    for (top, left), (bottom, _) in sheets[title].merged_cell_ranges if has_merges else ():
        if top > position and left < len(names):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    del rows[: position + 1]
    columns = [_column([row[at] for row in rows], spelling.decimal) for at in range(len(names))]
    fractions = {
        name
        for at, name in enumerate(names)
        if columns[at].type == pa.string() and any(_is_fraction(row[at]) for row in rows)
    }
    return pa.table(columns, names=names), fractions


def _refuse_rivals(
    heads: dict[str, list[list[str]]], title: str, position: int, wanted: Sequence[str]
) -> None:
    """Two sheets with the same table cannot be told apart, and reading one would lose the other's rows."""
    header = set(map(loose, heads[title][position])) - {""}
    shared = header & set(map(loose, wanted))
    rivals = [
        other
        for other, rows in heads.items()
        for cells in (set(map(loose, row)) for row in rows)
        if shared and shared <= cells and len(header & cells) > max(1, len(header) / 2)
    ]
    if len(set(rivals)) > 1:
        raise ValueError(
            f"The sheets {listed(list(dict.fromkeys(rivals)))} all fit. Choose one with --sheet."
        )


def _column(cells: list[Any], decimal: str | None) -> pa.Array:
    """A column of one type keeps it; a mixed one becomes text."""
    values = [None if cell == "" else cell for cell in cells]
    types = set(map(type, values)) - {type(None)}
    if types and types <= {int, float}:
        return pa.array([None if cell is None else float(cell) for cell in values], pa.float64())
    if types in ({date}, {timedelta}, {datetime}):
        return pa.array(values)
    return pa.array([_text(cell, decimal) for cell in cells], pa.string())


def _is_fraction(cell: Any) -> bool:
    return isinstance(cell, float) and not cell.is_integer()


def _text(cell: Any, decimal: str | None = None) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", "," if decimal == "comma" else ".")
    return str(cell)
