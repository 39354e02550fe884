"""Questions about a column of text that its raw bytes answer many times faster than its cells do.

The columns are Arrow arrays of type `large_string`.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

BLOCK = 1 << 18


def offsets(cells: pa.Array) -> np.ndarray:
    """Where each cell begins in `raw(cells)`, and where the last one ends."""
    ends = np.frombuffer(cells.buffers()[1], np.int64, len(cells) + 1, 8 * cells.offset)
    return ends - ends[0] if ends[0] else ends


def raw(cells: pa.Array) -> np.ndarray:
    """The bytes of all cells. A null cell may have left some behind."""
    _, ends, data = cells.buffers()
    if not len(cells) or data is None:
        return np.empty(0, np.uint8)
    ends = np.frombuffer(ends, np.int64)
    return np.frombuffer(data, np.uint8)[ends[cells.offset] : ends[cells.offset + len(cells)]]


def from_raw(data: np.ndarray, ends: np.ndarray) -> pa.Array:
    return pa.LargeStringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(data))


def may_hold(cells: pa.Array, character: str) -> bool:
    data = raw(cells)
    # The least byte is quick to find, and often rules the character out.
    return bool(data.min(initial=255) <= ord(character)) and any(_counts(data, character))


def count_of(data: np.ndarray, character: str) -> int:
    return sum(_counts(data, character))


def _counts(data: np.ndarray, character: str) -> Iterator[int]:
    """Blocks that fit in the cache make this five times as fast as `bytes.count`."""
    blocks = (data[start : start + BLOCK] for start in range(0, len(data), BLOCK))
    return (int(np.count_nonzero(block == ord(character))) for block in blocks)


def any_match(cells: pa.Array, pattern: str) -> bool:
    """Whether the regular expression is found in a cell. The first cells usually tell."""
    return any(pc.match_substring_regex(part, pattern).true_count for part in (cells[:64], cells))


def may_have_padding(cells: pa.Array) -> bool:
    """Whether a cell may begin or end with white space."""

    def may_be_space(data: np.ndarray) -> bool:
        return bool(data.view(np.int8).min(initial=127) <= ord(" "))  # bytes outside ASCII are negative

    return may_be_space(raw(cells)) and any(may_be_space(byte_at(cells, at)) for at in (0, -1))


def byte_at(cells: pa.Array, place: int) -> np.ndarray:
    """One byte of each cell, counted from its end if `place` is negative. Arbitrary for a shorter cell."""
    data, ends = raw(cells), offsets(cells)
    if not len(data):
        return np.zeros(len(cells), np.uint8)
    places = (ends[1:] if place < 0 else ends[:-1]) + place if place else ends[:-1]
    return data.take(places, mode="clip")


def is_filled(cells: pa.Array) -> np.ndarray:
    return cells.is_valid().to_numpy(zero_copy_only=False)


def blank(cells: pa.Array, where: pa.Array) -> pa.Array:
    """The cells, of any type, with nulls at these places. Text is not copied."""
    if not where.true_count:
        return cells
    if cells.type != pa.large_string() or cells.offset:
        return pc.if_else(where, pa.scalar(None, cells.type), cells)
    valid = pc.and_not(cells.is_valid(), where.fill_null(False))
    return pa.Array.from_buffers(cells.type, len(cells), [valid.buffers()[1], *cells.buffers()[1:]])


def without_empty(cells: pa.Array) -> pa.Array:
    """The cells with null in place of empty text."""
    ends = offsets(cells)
    is_empty = ends[1:] == ends[:-1]
    return blank(cells, pa.array(is_empty)) if is_empty.any() else cells


def shapes_of(texts: pa.Array, keep_zeros: bool = False) -> pa.DictionaryArray:
    """The texts with each digit as 0, or as 0 or 1. A million numbers or dates have only a few shapes."""
    data = raw(texts)
    excess = data - ord("1" if keep_zeros else "0")
    excess *= excess <= 9 - keep_zeros
    return from_raw(np.subtract(data, excess, out=excess), offsets(texts)).dictionary_encode()
