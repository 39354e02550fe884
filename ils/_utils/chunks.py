"""Slices that bound the memory of vectorised work."""

from collections.abc import Iterator


def chunks(rows: int, width: int, cells: int = 1 << 20) -> Iterator[slice]:
    """Cover `rows` rows with slices of about `cells` cells, at `width` cells a row."""
    size = max(1, cells // max(1, width))
    return (slice(start, min(start + size, rows)) for start in range(0, rows, size))
