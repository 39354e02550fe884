"""Quotes in a CSV file. Arrow's parser takes any quote as it comes, so it would hide one left open."""

import re

import numpy as np

from ilsbench.datasets.files.buffers import BLOCK


class OpenQuoteError(Exception):
    def __init__(self, position: int) -> None:
        self.position = position


def with_regular_quotes(body: memoryview, separator: bytes) -> memoryview:
    """The rows without spaces around quoted fields. A quote that does not end with its field is refused."""
    if _are_regular(np.frombuffer(body, np.uint8), separator):
        return body
    edge = re.escape(separator) + rb"\r\n"
    field = rb'(?<![^%b]) *+(?:("(?:[^"]++|"")*+") *+(?![^%b])|")' % (edge, edge)

    def bare(match: re.Match[bytes]) -> bytes:
        if match[1] is None:
            raise OpenQuoteError(match.start())
        return match[1]

    return memoryview(re.sub(field, bare, body))


def _are_regular(data: np.ndarray, separator: bytes) -> bool:
    """Whether quotes open and close in turn, each at the edge of a field or beside another quote."""
    is_edge = np.zeros(256, dtype=bool)
    is_edge[list(separator + b'\r\n"')] = True
    is_open = 0
    for start in range(0, len(data), BLOCK):
        quotes = np.flatnonzero(data[start : start + BLOCK] == ord('"'))
        before, after = quotes[is_open::2] + (start - 1), quotes[1 - is_open :: 2] + (start + 1)
        # At either end of the file, clipping finds the quote itself.
        if not all(is_edge.take(data.take(side, mode="clip")).all() for side in (before, after)):
            return False
        is_open = (is_open + len(quotes)) % 2
    return not is_open
