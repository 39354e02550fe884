"""Finds the header: the first row that names the target or the model's columns."""

from collections.abc import Mapping, Sequence
from statistics import median

from ilsbench.datasets.files.spelling import loose, tidy

HEAD_ROWS = 100
UNNAMED = "unnamed column"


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


def column_names(header: Sequence[str], places: Sequence[int] | None = None) -> list[str]:
    """Tidy names. A column without one is called by its place in the file."""
    places = range(len(header)) if places is None else places
    return [tidy(cell) or f"{UNNAMED} {place + 1}" for cell, place in zip(header, places, strict=True)]
