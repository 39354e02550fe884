"""Finds the header: the first row that names the target or the model's columns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median

from ilsbench.datasets.files.spelling import loose, tidy

HEAD_ROWS = 100


def find_header(heads: Mapping[str, Sequence[Sequence[str]]], wanted: Sequence[str]) -> tuple[str, int]:
    """The key and the position of the header, given the first rows for each separator or sheet.

    If no row has a wanted name, the likeliest header is returned, for the error to list.
    """
    names = set(map(loose, wanted))
    best, found = (0, 0), None
    for key, rows in heads.items():
        widths = [sum(map(bool, map(str.strip, row))) for row in rows]
        usual_width = median([width for width in widths if width] or [0])
        for position, width in enumerate(widths):
            # A title or a line of export details may mention a name too.
            if width <= usual_width / 2:
                continue
            matches = len(names.intersection(map(loose, rows[position])))
            if (matches, width) > best:
                best, found = (matches, width), (key, position)
            if matches == len(names):
                break
    if found is None:
        raise ValueError("The file is empty.")
    return found


def column_names(header: Sequence[str]) -> list[str]:
    """Tidy names, with "" for a column that has none."""
    names = [tidy(cell) for cell in header]
    for name, count in Counter(names).items():
        if name and count > 1:
            raise ValueError(f"The column name {name!r} is used {count} times. Give each column its own.")
    return names
