"""What calamine does not do with an xlsx file: close the gaps between far cells, and give number formats."""

import re
from collections.abc import Iterator
from functools import cache
from io import BytesIO
from xml.etree import ElementTree
from zipfile import ZipFile

from ilsbench.datasets.files.formats import BUILT_IN, padding, unit_of_format

_STYLES = "xl/styles.xml"
_CELL = rb"<(?:\w+:)?c(?=\s)"
# A cell that closes at once has a format and no value.
_FILLED = re.compile(_CELL + rb"""[^>]*?\sr=["']([A-Z]+)(\d+)["'][^>]*+(?<!/)>""")
_HARMLESS_CELLS = 1_000_000


class Xlsx:
    """The parts of a workbook. Rows and columns count from 0."""

    def __init__(self, book: ZipFile) -> None:
        self._book = book
        links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
        targets = {entry.get("Id"): entry.get("Target", "") for entry in links}
        parts = {_key(part): part for part in book.namelist()}
        self._parts = {
            sheet.get("name"): parts.get(_key(targets[link]), targets[link])
            for sheet in ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/*")
            for attribute, link in sheet.items()
            if attribute.endswith("}id") and link
        }

    def compacted(self, title: str) -> tuple[BytesIO, list[int], list[int]] | None:
        """If the sheet is mostly gaps: a workbook without them, and the rows and columns that are left.

        calamine holds every cell of the rectangle around a sheet's values.
        """
        sheet = self._book.read(self._parts[title])
        # Only a sheet that skips rows or reaches past column Z is worth a look at every cell.
        if not _may_have_gaps(sheet):
            return None
        places = _FILLED.findall(sheet)
        rows = sorted({int(row) - 1 for _, row in places})
        columns = sorted(map(_column_number, {letters for letters, _ in places}))
        if not places or (rows[-1] + 1) * (columns[-1] + 1) < _HARMLESS_CELLS + 4 * len(places):
            return None
        new_rows = {row: b"%d" % at for at, row in enumerate(rows, 1)}
        new_columns = {column: _letters(at) for at, column in enumerate(columns)}

        def moved(cell: re.Match[bytes]) -> bytes:
            place = new_columns[_column_number(cell[1])] + new_rows[int(cell[2]) - 1]
            return sheet[cell.start() : cell.start(1)] + place + sheet[cell.end(2) : cell.end()]

        copy = BytesIO()
        with ZipFile(copy, "w") as book:
            for part in self._book.namelist():
                is_sheet = part == self._parts[title]
                book.writestr(part, _FILLED.sub(moved, sheet) if is_sheet else self._book.read(part))
        return copy, rows, columns

    def formats(self, title: str) -> Iterator[tuple[int, int, str]]:
        """The row, column and number format of each cell that shows a unit or leading zeros."""
        codes = self._codes_by_style() if _STYLES in self._book.namelist() else {}
        if not codes:
            return
        styled = rb"""(?=[^>]*?\ss=["'](%b)["'])[^>]*?\sr=["']([A-Z]+)(\d+)""" % b"|".join(codes)
        for cell in re.finditer(_CELL + styled, self._book.read(self._parts[title])):
            yield int(cell[3]) - 1, _column_number(cell[2]), codes[cell[1]]

    def _codes_by_style(self) -> dict[bytes, str]:
        styles = ElementTree.fromstring(self._book.read(_STYLES))
        formats = BUILT_IN | {
            entry.get("numFmtId", ""): entry.get("formatCode", "")
            for entry in styles.iterfind("{*}numFmts/*")
        }
        codes = (formats.get(style.get("numFmtId", ""), "") for style in styles.iterfind("{*}cellXfs/*"))
        return {
            b"%d" % style: code for style, code in enumerate(codes) if padding(code) or unit_of_format(code)
        }


def _key(part: str) -> str:
    """What the ways of naming one part share. Programs differ in case, slashes and the folder in front."""
    return part.lower().replace("\\", "/").removeprefix("/").removeprefix("xl/")


def _may_have_gaps(sheet: bytes) -> bool:
    last_row = max(map(int, re.findall(rb"""row\s[^>]*?\br=["'](\d+)""", sheet)), default=None)
    is_wide = re.search(rb"""r=["'][A-Z]{2}""", sheet)
    return last_row is None or last_row > 2 * sheet.count(b"row>") or bool(is_wide)


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _letters(column: int) -> bytes:
    return (_letters(column // 26 - 1) if column >= 26 else b"") + bytes([ord("A") + column % 26])
