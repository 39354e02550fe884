"""The largest file that is read, on disk and once it is unpacked."""

MAX_FILE_BYTES = 4_000_000_000
_ALWAYS_ALLOWED = 250_000_000
_MOST_GROWTH = 300


def allowance(file_bytes: int) -> int:
    """The memory that unpacking a workbook or a Parquet file may take."""
    return _ALWAYS_ALLOWED + _MOST_GROWTH * file_bytes


def check_unpacked(unpacked_bytes: int, file_bytes: int, advice: str = "Save the table as CSV.") -> None:
    if unpacked_bytes > allowance(file_bytes):
        raise ValueError(
            f"The file has {file_bytes:,} bytes, and unpacks to more than its limit of "
            f"{allowance(file_bytes) // 10**6:,} MB ({_ALWAYS_ALLOWED // 10**6} MB plus {_MOST_GROWTH} "
            f"times its size). {advice}"
        )
