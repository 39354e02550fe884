"""CSV and TSV: charset-normalizer decodes, and DuckDB parses."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa
from charset_normalizer import from_bytes

from ils._tabular.limits import MAX_ROWS, check_size
from ilsbench.datasets.files.header import HEAD_ROWS, column_names, find_header

SEPARATORS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_delimited(path: Path, wanted: Sequence[str], encoding: str | None) -> tuple[pa.Table, str]:
    """The cells below the header as text, and the separator."""
    # DuckDB accepts one kind of line end in a file.
    text = _decode(path.read_bytes(), encoding).replace("\r\n", "\n").replace("\r", "\n")
    lines = text.count("\n")
    if lines > MAX_ROWS + HEAD_ROWS:
        raise ValueError(f"The file has {lines:,} lines; the limit is {MAX_ROWS:,} rows.")

    heads = {separator: _head(text, separator) for separator in SEPARATORS}
    separator, position = find_header(heads, wanted)
    names = column_names(heads[separator][position])
    check_size(max(lines - HEAD_ROWS, 0), len(names))
    header_lines = _lines_in(text, separator, position + 1)
    body = text[sum(map(len, islice(_lines(text), header_lines))) :]
    # An empty row may have any number of fields.
    body = re.sub(f"\n[ \t{separator}]+(?=\n)", "\n", f"\n{body}\n")
    del text
    try:
        return _parse(body, separator, len(names)).rename_columns(names), separator
    except duckdb.InvalidInputException as error:
        raise ValueError(_explain(str(error), body, separator, header_lines)) from None


def _decode(content: bytes, encoding: str | None) -> str:
    if encoding:
        try:
            return content.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"--encoding {encoding}: {error}.") from None
    # A table is not prose, so no sample is judged as language: UTF-8 wins wherever it is valid.
    match = from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    # Text does not open with NULs, but UTF-16 does when it is read as anything else.
    if match is None or "\0" in str(match)[:64]:
        raise ValueError(
            "The file is not UTF-8, Windows-1252, or UTF-16 with a byte-order mark. Name its --encoding "
            "(utf-16-le for UTF-16 without a mark), unpack it if it is compressed, or end its name in "
            ".xlsx or .parquet if it is one of those."
        )
    return str(match)


def _parse(body: str, separator: str, width: int) -> pa.Table:
    with TemporaryDirectory() as folder, duckdb.connect(config={"temp_directory": folder}) as connection:
        copy = Path(folder, "rows.csv")
        copy.write_text(body, encoding="utf-8", newline="")
        connection.execute("SET enable_progress_bar = false")
        return connection.read_csv(
            str(copy),
            auto_detect=False,
            header=False,
            columns={f"c{position}": "VARCHAR" for position in range(width)},
            sep=separator,
            quotechar='"',
            escapechar='"',
            # DuckDB forgives a field too many if it is null, so no field may be.
            na_values="\x01",
        ).to_arrow_table()


def _lines(text: str) -> Iterator[str]:
    return (match.group() for match in re.finditer(r".*\n|.+", text))


def _records(text: str, separator: str) -> Any:
    return csv.reader(_lines(text), delimiter=separator, skipinitialspace=True)


def _head(text: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    # With the wrong separator, a wide row is one field that is too long.
    with suppress(csv.Error):
        rows.extend(islice(_records(text, separator), HEAD_ROWS))
    return rows


def _lines_in(text: str, separator: str, records: int) -> int:
    """The lines that the first records take up; a quoted cell may hold line breaks."""
    reader = _records(text, separator)
    try:
        sum(1 for _ in islice(reader, records))
    except csv.Error:
        return records
    return reader.line_num


def _explain(error: str, body: str, separator: str, header_lines: int) -> str:
    """DuckDB's error in one line, with the line's number in the user's file."""
    record = re.search(r"CSV Error on Line: (\d+)", error)
    if not record:
        return f"The file cannot be read as CSV: {error.splitlines()[0]}"
    line = header_lines + _lines_in(body, separator, int(record[1]) - 1)
    fields = re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", error)
    if fields:
        amount = "few" if int(fields[2]) < int(fields[1]) else "many"
        return f"Line {line} has too {amount} fields: the header has {fields[1]}, separated by {separator!r}."
    if "unterminated quote" in error:
        return f'Line {line} has a quote (") that is not closed at the end of its field.'
    return f"Line {line} cannot be read: {error.split('Possible')[0].strip().splitlines()[-1][:200]}"
