"""Parquet, which Arrow parses. A few bytes can stand for gigabytes, so it is measured as it is read."""

from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ils._tabular.limits import check_size
from ilsbench.datasets.files.header import column_names
from ilsbench.datasets.files.limits import check_unpacked

_BATCH_ROWS = 32_768
_BATCH_BYTES = 32_000_000


def read_parquet(path: Path) -> pa.Table:
    with path.open("rb") as file:
        try:
            table = _read(file, path.stat().st_size)
            # pandas stores an index without a name under one of its own.
            names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
        except (pa.ArrowException, OSError, UnicodeError) as error:
            cause = " ".join(str(error).split())
            raise ValueError(f"The file is damaged or is not Parquet ({cause}).") from None
    return table.rename_columns(column_names(names))


def _read(file: BinaryIO, file_bytes: int) -> pa.Table:
    parquet = pq.ParquetFile(file, page_checksum_verification=True)
    metadata, schema = parquet.metadata, parquet.schema_arrow
    check_size(metadata.num_rows, metadata.num_columns)
    # A row group's `column` would say more, but it ends the process if the file is damaged.
    pages = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
    row_bytes = sum(kind.bit_width // 8 for kind in schema.types if pa.types.is_primitive(kind))
    check_unpacked(max(pages, metadata.num_rows * row_bytes), file_bytes)

    # A long text may be stored once for a million rows, so batches start small and are measured.
    batches, unpacked = [], 0
    for batch in parquet.iter_batches(batch_size=1):
        batch.validate(full=True)
        batches.append(batch)
        size = sum(map(_decoded_bytes, batch.columns))
        check_unpacked(unpacked := unpacked + size, file_bytes)
        fitting = len(batch) * _BATCH_BYTES // (size + 1)
        parquet.reader.set_batch_size(max(1, min(16 * len(batch), fitting, _BATCH_ROWS)))
    table = pa.Table.from_batches(batches, schema)
    if len(table) != metadata.num_rows:
        raise OSError(f"it has {len(table):,} of its {metadata.num_rows:,} rows")
    return table


def _decoded_bytes(cells: pa.Array) -> int:
    if pa.types.is_dictionary(cells.type) and cells.type.value_type in (pa.string(), pa.large_string()):
        return pc.sum(pc.binary_length(cells.dictionary).take(cells.indices), min_count=0).as_py()
    return cells.nbytes
