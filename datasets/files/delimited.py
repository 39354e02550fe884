"""CSV and TSV: charset-normalizer decodes, and Arrow parses."""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
lazy from charset_normalizer import from_bytes

from ils._tabular.limits import MAX_ROWS, check_size
from ilsbench.datasets.files.buffers import count_of
from ilsbench.datasets.files.header import HEAD_ROWS, column_names, find_header
from ilsbench.datasets.files.quotes import OpenQuoteError, with_regular_quotes

SEPARATORS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_LONGEST_ROW = 1 << 22
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")


def read_delimited(path: Path, wanted: Sequence[str], encoding: str | None) -> tuple[pa.Table, str]:
    """The cells below the header as text, and the separator."""
    content = _as_utf_8(path.read_bytes(), encoding)
    text = memoryview(content)[len(BOM_UTF8) * content.startswith(BOM_UTF8) :]
    data = np.frombuffer(text, np.uint8)
    lines = count_of(data, "\n") or count_of(data, "\r")
    if lines > MAX_ROWS + HEAD_ROWS:
        raise ValueError(f"The file has {lines:,} lines; the limit is {MAX_ROWS:,} rows.")

    heads = {separator: _head(text, separator) for separator in SEPARATORS}
    separator, position = find_header(heads, wanted)
    names = column_names(heads[separator][position])
    check_size(max(lines - HEAD_ROWS, 0), len(names))
    header_lines = _lines_in(text, separator, position + 1)
    body = text[sum(map(len, islice(_lines(text), header_lines))) :]
    has_quotes = content.find(b'"', len(content) - len(body)) >= 0
    try:
        regular = with_regular_quotes(body, separator.encode()) if has_quotes else body
        return _parse(regular, separator, len(names), has_quotes).rename_columns(names), separator
    except OpenQuoteError as error:
        line = header_lines + sum(1 for _ in _lines(body[: error.position + 1]))
        raise ValueError(f'Line {line} has a quote (") that is not closed at the end of its field.') from None
    except pa.ArrowInvalid:
        raise ValueError(_fault(body, separator, len(names), header_lines)) from None


def _as_utf_8(content: bytes, encoding: str | None) -> bytes:
    if encoding:
        try:
            return content.decode(encoding).encode()
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"--encoding {encoding}: {error}.") from None
    # ASCII is UTF-8 already, so there is nothing to decode.
    if content.isascii() and b"\0" not in content[:64]:
        return content
    # A table is not prose, so no sample is judged as language: UTF-8 wins wherever it is valid.
    match = from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if match is not None and match.encoding != "utf_8":
        content = str(match).encode()
    # Text does not open with NULs, but UTF-16 does when it is read as anything else.
    if match is None or b"\0" in content[:64]:
        raise ValueError(
            "The file is not UTF-8, Windows-1252, or UTF-16 with a byte-order mark. Name its --encoding "
            "(utf-16-le for UTF-16 without a mark), unpack it if it is compressed, or end its name in "
            ".xlsx or .parquet if it is one of those."
        )
    return content


def _parse(body: memoryview, separator: str, width: int, has_quotes: bool) -> pa.Table:
    # To share out rows with quotes, Arrow first goes through them all in one thread.
    use_threads = pa.cpu_count() > (2 if has_quotes else 1)
    names = [str(position) for position in range(width)]
    return pyarrow.csv.read_csv(
        pa.BufferReader(body or b"\n"),
        pyarrow.csv.ReadOptions(column_names=names, block_size=_LONGEST_ROW, use_threads=use_threads),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=has_quotes,
            invalid_row_handler=lambda row: "skip" if _is_empty(row.text, separator) else "error",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
    )


def _is_empty(row: str, separator: str) -> bool:
    """An empty row may have any number of fields."""
    return not row.strip(f" \t\r\n{separator}")


def _lines(text: memoryview) -> Iterator[bytes]:
    return (match.group() for match in _LINE.finditer(text))


def _records(text: memoryview, separator: str) -> Any:
    return csv.reader(map(bytes.decode, _lines(text)), delimiter=separator, skipinitialspace=True)


def _head(text: memoryview, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    # With the wrong separator, a wide row is one field that is too long.
    with suppress(csv.Error):
        rows.extend(islice(_records(text, separator), HEAD_ROWS))
    return rows


def _lines_in(text: memoryview, separator: str, records: int) -> int:
    """The lines that the first records take up; a quoted cell may hold line breaks."""
    reader = _records(text, separator)
    sum(1 for _ in islice(reader, records))
    return reader.line_num


def _fault(body: memoryview, separator: str, width: int, header_lines: int) -> str:
    """Why the rows cannot be parsed. Arrow's threads do not know the numbers of their lines."""
    reader, line = _records(body, separator), header_lines + 1
    with suppress(csv.Error):
        for fields in reader:
            if len(fields) != width and not _is_empty("".join(fields), separator):
                amount = "few" if len(fields) < width else "many"
                expected = f"the header has {width}, separated by {separator!r}"
                return f"Line {line} has too {amount} fields: {expected}."
            line = header_lines + reader.line_num + 1
    return (
        f"The rows from line {line} on cannot be read: one has the wrong number of fields, "
        f"or is longer than {_LONGEST_ROW >> 20} MB."
    )
