"""The cells of an xlsx sheet that show leading zeros. calamine gives values without their number formats."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

_STYLES = "xl/styles.xml"


def padded_cells(path: Path, title: str) -> Iterator[tuple[int, int, int]]:
    """The row and column, from 0, and the number of digits of each cell with a format such as 00000."""
    if path.suffix.lower() not in (".xlsx", ".xlsm") or not is_zipfile(path):
        return
    with ZipFile(path) as book:
        digits = _digits_by_style(book) if _STYLES in book.namelist() else {}
        if not digits:
            return
        with book.open(_sheet_part(book, title)) as sheet:
            for _, element in ElementTree.iterparse(sheet):
                style = element.get("s", "0")
                if style in digits and (place := re.fullmatch(r"([A-Z]+)(\d+)", element.get("r", ""))):
                    yield int(place[2]) - 1, _column_number(place[1]) - 1, digits[style]
                element.clear()


def _digits_by_style(book: ZipFile) -> dict[str, int]:
    styles = ElementTree.fromstring(book.read(_STYLES))
    formats = {
        entry.get("numFmtId"): entry.get("formatCode", "") for entry in styles.iterfind("{*}numFmts/*")
    }
    codes = (formats.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/*"))
    return {str(style): len(code) for style, code in enumerate(codes) if re.fullmatch("00+", code)}


def _sheet_part(book: ZipFile, title: str) -> str:
    sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    sheet = {sheet.get("name"): sheet for sheet in sheets}[title]
    [link] = (value for name, value in sheet.items() if name.endswith("}id"))
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    targets = {entry.get("Id"): entry.get("Target", "") for entry in links}
    return posixpath.join("xl", targets[link]).lstrip("/")


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
