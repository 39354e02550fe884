"""A file's cells by column, before any kind is decided."""

import re
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ils._tabular.units import Unit
from ilsbench.datasets.files.buffers import blank, is_filled, may_have_padding, may_hold, without_empty
from ilsbench.datasets.files.header import UNNAMED
from ilsbench.datasets.files.limits import MAX_FILE_BYTES
from ilsbench.datasets.files.spelling import Spelling, loose
from ilsbench.datasets.files.threads import map_columns
from ilsbench.datasets.files.units import unit_of
lazy from ilsbench.datasets.files.delimited import read_delimited
lazy from ilsbench.datasets.files.parquet import read_parquet
lazy from ilsbench.datasets.files.workbook import read_workbook

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
# A workbook's error cell has no value, so it has none in the CSV that was saved from it.
_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
_TOTALS = re.compile(r"(grand )?(totals?|sum):?")


@dataclass(frozen=True)
class Cells:
    """Text is trimmed, and an empty cell is null. Parquet and workbooks may have typed columns too."""

    columns: dict[str, pa.Array]
    row_numbers: np.ndarray  # from 1, below the header, not counting empty rows
    separator: str | None = None
    stored_fractions: Collection[str] = ()  # text columns in which a workbook held some cells as numbers
    format_units: Mapping[str, Unit] = field(default_factory=dict)  # from a workbook's number formats

    def place(self, name: str, position: int) -> str:
        return f"Column {name!r}, row {self.row_numbers[position]} below the header"

    def require_rows(self) -> None:
        if not len(self.row_numbers):
            raise ValueError("The file has a header but no rows.")

    def unit(self, name: str, values: pd.Series) -> Unit | None:
        """How the file wrote the column that was read as these values."""
        cells = self.columns[name]
        if values.dtype.kind not in "if":
            return None
        return self.format_units.get(name) or (unit_of(cells, values) if is_text(cells) else None)

    def keep(self, rows: np.ndarray) -> Cells:
        if rows.all():
            return self
        columns = {name: cells.filter(rows) for name, cells in self.columns.items()}
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows])


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before the message of a refusal."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def is_text(cells: pa.Array) -> bool:
    return cells.type == pa.large_string()


def is_opaque(cells: pa.Array) -> bool:
    return pa.types.is_nested(cells.type) or "binary" in str(cells.type) or "extension" in str(cells.type)


def read_cells(path: Path, wanted: Sequence[str], spelling: Spelling) -> Cells:
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        raise ValueError(f"The file has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}.")
    if size == 0 and path.is_file():
        raise ValueError("The file is empty.")
    separator, fractions, units = None, set[str](), dict[str, Unit]()
    if path.suffix.lower() in _PARQUET:
        table = read_parquet(path)
    elif path.suffix.lower() in _WORKBOOKS:
        table, fractions, units = read_workbook(path, wanted, spelling)
    else:
        table, separator = read_delimited(path, wanted, spelling.encoding)

    names, parts, rows = table.column_names, dict(enumerate(table.columns)), len(table)
    del table  # so that each column's memory is free for the next, once it is in one piece
    columns = _by_name(names, map_columns(lambda at: _clean(parts.pop(at)), range(len(names)), rows))
    missing = [spelling.missing] if isinstance(spelling.missing, str) else spelling.missing
    markers = [str(marker).strip() for marker in missing]
    known = {name: _without(cells, markers) for name, cells in columns.items()}
    # A Parquet file has no blank lines: its row of nulls is a row.
    if path.suffix.lower() not in _PARQUET and all(cells.null_count for cells in columns.values()):
        filled = reduce(np.logical_or, map(is_filled, columns.values()), np.zeros(rows, dtype=bool))
        if not filled.all():
            known, rows = {name: cells.filter(filled) for name, cells in known.items()}, int(filled.sum())
    return _without_totals(Cells(known, np.arange(1, rows + 1), separator, fractions, units))


def _by_name(names: list[str], cleaned: list[pa.Array]) -> dict[str, pa.Array]:
    """The columns, each once, and without those that have neither a name nor a value."""
    columns: dict[str, pa.Array] = {}
    for name, cells in zip(names, cleaned, strict=True):
        if name.startswith(UNNAMED) and cells.null_count == len(cells):
            continue
        if columns.setdefault(name, cells) is not cells and not cells.equals(columns[name]):
            raise ValueError(
                f"The column name {name!r} is used {names.count(name)} times, "
                "for different values. Give each column its own."
            )
    return columns


def _without_totals(cells: Cells) -> Cells:
    """Leave out a last row that begins with "Total", unless that is a value like any other."""
    if len(cells.row_numbers) < 3:
        return cells
    first = next((column for column in cells.columns.values() if column[-1].is_valid), None)
    if first is None or not is_text(first) or not _TOTALS.fullmatch(loose(first[-1].as_py())):
        return cells
    if first.index(first[-1]).as_py() < len(first) - 1:
        return cells
    warnings.warn(f"Left out the last row, which begins with {first[-1].as_py()!r}.", stacklevel=3)
    return cells.keep(cells.row_numbers < cells.row_numbers[-1])


def _clean(chunks: pa.ChunkedArray) -> pa.Array:
    if chunks.type in (pa.null(), pa.string_view(), pa.string()):
        chunks = chunks.cast(pa.large_string())
    cells = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
    if not is_text(cells):
        return blank(cells, pc.is_nan(cells)) if pa.types.is_floating(cells.type) else cells
    if may_have_padding(cells):
        cells = pc.utf8_trim_whitespace(cells)
    if may_hold(cells, "\r"):
        cells = pc.replace_substring(pc.replace_substring(cells, "\r\n", "\n"), "\r", "\n")
    return without_empty(cells)


def _without(cells: pa.Array, markers: list[str]) -> pa.Array:
    if is_text(cells) and may_hold(cells, "#"):
        markers = [*markers, *_ERRORS]
    if not markers or is_opaque(cells):
        return cells
    return blank(cells, pc.is_in(cells.cast(pa.large_string()), pa.array(markers, pa.large_string())))
