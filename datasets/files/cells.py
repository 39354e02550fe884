"""A file's cells by column, before any kind is decided."""

import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ils._tabular.limits import check_size
from ilsbench.datasets.files.delimited import read_delimited
from ilsbench.datasets.files.header import column_names
from ilsbench.datasets.files.spelling import Spelling, loose
from ilsbench.datasets.files.units import Unit, unit_of
from ilsbench.datasets.files.workbook import read_workbook

MAX_FILE_BYTES = 4_000_000_000
UNNAMED = "unnamed column"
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

    def place(self, name: str, position: int) -> str:
        return f"Column {name!r}, row {self.row_numbers[position]} below the header"

    def require_rows(self) -> None:
        if not len(self.row_numbers):
            raise ValueError("The file has a header but no rows.")

    def unit(self, name: str, values: pd.Series) -> Unit | None:
        """How the file wrote the column that was read as these values."""
        cells = self.columns[name]
        return unit_of(cells, values) if values.dtype.kind in "if" and is_text(cells) else None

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
    return cells.type in (pa.string(), pa.large_string())


def is_opaque(cells: pa.Array) -> bool:
    return pa.types.is_nested(cells.type) or "binary" in str(cells.type) or "extension" in str(cells.type)


def is_filled(cells: pa.Array) -> np.ndarray:
    return cells.is_valid().to_numpy(zero_copy_only=False)


def read_cells(path: Path, wanted: Sequence[str], spelling: Spelling) -> Cells:
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        raise ValueError(f"The file has {size:,} bytes; the limit is {MAX_FILE_BYTES:,}.")
    if size == 0 and path.is_file():
        raise ValueError("The file is empty.")
    separator, fractions = None, set[str]()
    if path.suffix.lower() in _PARQUET:
        table = _read_parquet(path)
    elif path.suffix.lower() in _WORKBOOKS:
        table, fractions = read_workbook(path, wanted, spelling)
    else:
        table, separator = read_delimited(path, wanted, spelling.encoding)

    missing = [spelling.missing] if isinstance(spelling.missing, str) else spelling.missing
    columns, filled = {}, np.zeros(len(table), dtype=bool)
    for position, (name, chunks) in enumerate(zip(table.column_names, table.columns, strict=True), 1):
        cells = _clean(chunks)
        filled |= is_filled(cells)
        if name or cells.null_count < len(cells):
            name = name or f"{UNNAMED} {position}"
            errors = _ERRORS if is_text(cells) else ()
            columns[name] = _without(cells, [*errors, *(str(marker).strip() for marker in missing)])
    # A Parquet file has no blank lines: its row of nulls is a row.
    filled |= path.suffix.lower() in _PARQUET
    return _without_totals(Cells(columns, np.cumsum(filled), separator, fractions).keep(filled))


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


def _read_parquet(path: Path) -> pa.Table:
    try:
        with path.open("rb") as file, pq.ParquetFile(file) as parquet:
            check_size(parquet.metadata.num_rows, parquet.metadata.num_columns)
            table = parquet.read()
    except pa.ArrowException as error:
        raise ValueError(f"The file is damaged or is not Parquet ({error}).") from None
    # pandas stores an index without a name under one of its own.
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    return table.rename_columns(column_names(names))


def _clean(chunks: pa.ChunkedArray) -> pa.Array:
    if pa.types.is_null(chunks.type) or pa.types.is_string_view(chunks.type):
        chunks = chunks.cast(pa.string())
    if is_text(chunks):
        cells = pc.utf8_trim_whitespace(chunks).cast(pa.large_string()).combine_chunks()
        return _blank(cells, pc.equal(cells, ""))
    cells = chunks.combine_chunks()
    return _blank(cells, pc.is_nan(cells)) if pa.types.is_floating(cells.type) else cells


def _without(cells: pa.Array, markers: list[str]) -> pa.Array:
    if not markers or is_opaque(cells):
        return cells
    return _blank(cells, pc.is_in(cells.cast(pa.large_string()), pa.array(markers, pa.large_string())))


def _blank(cells: pa.Array, where: pa.Array) -> pa.Array:
    return pc.if_else(where, pa.scalar(None, cells.type), cells) if where.true_count else cells
