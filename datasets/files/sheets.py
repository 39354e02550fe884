"""Finds the table in a workbook, which calamine parses. `workbook` runs this in a process of its own."""

import gc
import pickle
import re
import sys
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from python_calamine import CalamineWorkbook

from ils._tabular.units import Unit
from ilsbench.datasets.files.formats import padding, unit_of_format
from ilsbench.datasets.files.header import HEAD_ROWS, column_names, find_header
from ilsbench.datasets.files.limits import check_unpacked
from ilsbench.datasets.files.spelling import Lookup, listed, loose
from ilsbench.datasets.files.xlsx import Xlsx

DAMAGED = "The file is damaged, locked with a password or not a workbook"
_ODS_GAP = re.compile(
    rb'<table:table-row [^>]*number-rows-repeated="\d+"[^>]*>'
    rb"(?:\s*<table:table-cell(?![^>]*value)[^>]*/>)*+\s*</table:table-row>"
)


@dataclass
class _Sheet:
    rows: dict[int, list[Any]]  # those with a value, by their place in the sheet; None is an empty cell
    columns: Sequence[int]  # the place in the sheet of each cell of a row
    merges: Sequence[tuple[tuple[int, int], tuple[int, int]]]


def read_table(
    path: Path, wanted: Sequence[str], title: str | None
) -> tuple[list[str], list[tuple[Any, ...]], dict[str, Unit]]:
    """The names, cells and units of the columns on the sheet that fits."""
    source, xlsx = _unpacked(path)
    with _blaming_the_file():
        book = CalamineWorkbook.from_filelike(source)
    titles = (
        book.sheet_names if title is None else [Lookup(book.sheet_names).require(title, "--sheet", "sheet")]
    )
    with _blaming_the_file():
        # calamine cannot list the merged cells of an ods file.
        sheets = {title: _load(book, title, xlsx, path.suffix.lower() != ".ods") for title in titles}

    heads = {
        title: [list(map(as_text, row)) for row in list(sheet.rows.values())[:HEAD_ROWS]]
        for title, sheet in sheets.items()
    }
    title, position = find_header(heads, wanted)
    _refuse_rivals(heads, title, position, wanted)
    sheet = sheets[title]
    names = column_names(heads[title][position], sheet.columns)
    sheet.rows = dict(list(sheet.rows.items())[position + 1 :])
    with _blaming_the_file():
        units = _apply_formats(sheet, xlsx.formats(title) if xlsx else ())
    _fill_merges(sheet)
    columns = list(zip(*sheet.rows.values(), strict=True)) or [()] * len(names)
    return names, columns, {names[at]: unit for at, unit in units.items()}


def as_text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return "" if cell is None else str(cell)


@contextmanager
def _blaming_the_file() -> Iterator[None]:
    try:
        yield
    # A parser fails in many ways on damaged input, and a panic of calamine's is not even an Exception.
    except BaseException as error:
        raise ValueError(f"{DAMAGED} ({' '.join(str(error).split())[:200]}).") from None


def _unpacked(path: Path) -> tuple[BytesIO, Xlsx | None]:
    """The workbook without compression. Unlike calamine, this checks the checksum of every part."""
    content = path.read_bytes()
    if not content.startswith(b"PK"):
        return BytesIO(content), None
    with _blaming_the_file():
        packed = ZipFile(BytesIO(content))
    check_unpacked(sum(part.file_size for part in packed.infolist()), len(content))
    copy = BytesIO()
    with _blaming_the_file():
        with ZipFile(copy, "w") as book:
            for part in dict.fromkeys(packed.namelist()):
                data = packed.read(part)
                # calamine would spell out the empty rows that an ods file only counts.
                book.writestr(part, _ODS_GAP.sub(b"", data) if part == "content.xml" else data)
        is_xlsx = "xl/workbook.xml" in packed.namelist()
        return BytesIO(copy.getvalue()), Xlsx(ZipFile(copy)) if is_xlsx else None


def _load(book: CalamineWorkbook, title: str, xlsx: Xlsx | None, has_merges: bool) -> _Sheet:
    compacted = xlsx.compacted(title) if xlsx else None
    if compacted:
        book = CalamineWorkbook.from_filelike(BytesIO(compacted[0].getvalue()))
    sheet = book.get_sheet_by_name(title, load_merged_cells=has_merges)
    if sheet.start is None:
        return _Sheet({}, [], [])
    top, left = sheet.start
    places = compacted[1][top:] if compacted else count(top)
    columns = (compacted[2] if compacted else range(left + sheet.width))[left : left + sheet.width]
    rows = {
        place: row
        for place, row in zip(places, sheet.to_python(empty_as_none=True), strict=False)
        if any(row) or row.count(None) < len(row)
    }
    return _Sheet(rows, columns, sheet.merged_cell_ranges if has_merges else [])


def _apply_formats(sheet: _Sheet, formats: Iterable[tuple[int, int, str]]) -> dict[int, Unit]:
    """Give numbers the leading zeros that they show, and return the commonest unit of each column."""
    positions = {column: at for at, column in enumerate(sheet.columns)}
    codes = defaultdict[int, Counter[str]](Counter)
    for place, column, code in formats:
        row, at = sheet.rows.get(place), positions.get(column)
        if row is None or at is None or not isinstance(row[at], float):
            continue
        codes[at][code] += 1
        # 123 that is shown as 00123 is 00123 in the CSV that is saved from it.
        if padding(code) and row[at].is_integer():
            row[at] = as_text(row[at]).zfill(padding(code))
    return {at: unit for at in codes if (unit := unit_of_format(codes[at].most_common(1)[0][0]))}


def _fill_merges(sheet: _Sheet) -> None:
    """A cell merged down over several rows is stored in the first alone."""
    places, positions = list(sheet.rows), {column: at for at, column in enumerate(sheet.columns)}
    for (top, left), (bottom, _) in sheet.merges:
        if top in sheet.rows and left in positions:
            for place in places[bisect_left(places, top) : bisect_right(places, bottom)]:
                sheet.rows[place][positions[left]] = sheet.rows[top][positions[left]]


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


if __name__ == "__main__":
    gc.disable()  # it would go through the rows again and again, and this process is about to end
    try:
        outcome: Any = read_table(*pickle.load(sys.stdin.buffer))
    except (ValueError, OSError) as refusal:
        outcome = refusal
    pickle.dump(outcome, sys.stdout.buffer)
