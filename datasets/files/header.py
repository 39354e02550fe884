"""Finds the header: the first row that names the target or the model's columns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

from ilsbench.datasets.files.spelling import loose, tidy

HEAD_ROWS = 100


def find_header(heads: Mapping[str, Sequence[Sequence[Any]]], wanted: Sequence[str]) -> tuple[str, int]:
    """The key and the position of the header, given the first rows for each separator or sheet.

    If no row has a wanted name, the likeliest header is returned, for the error to list.
    """
    names = set(map(loose, wanted))
    best, found = (0, 0), None
    for key, rows in heads.items():
        filled = [[cell for cell in row if str(cell).strip()] for row in rows]
        usual_width = median([len(row) for row in filled if row] or [0])
        candidates = [
            (len(names.intersection(map(loose, row))), position)
            for position, row in enumerate(filled)
            # A title or a line of export details may mention a name too.
            if len(row) > usual_width / 2
        ]
        if candidates:
            matches, position = max(candidates, key=lambda candidate: candidate[0])
            if (matches, len(filled[position])) > best:
                best, found = (matches, len(filled[position])), (key, position)
    if found is None:
        raise ValueError("The file is empty.")
    return found


def column_names(header: Sequence[Any]) -> list[str]:
    """Tidy names, with "" for a column that has none."""
    names = [tidy(str(cell)) for cell in header]
    for name, count in Counter(names).items():
        if name and count > 1:
            raise ValueError(f"The column name {name!r} is used {count} times. Give each column its own.")
    return names
