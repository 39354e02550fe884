"""A table as Markdown and CSV."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

import pandas as pd

from ilsbench.scripts.report.render.table import NOTHING, Entry, Table

_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")


def markdown(table: Table, notices: Sequence[str] = ()) -> str:
    blocks = [f"## {_markdown_text(table.title)}", *(f"> {_markdown_text(notice)}" for notice in notices)]
    for panel in table.panels:
        if panel.title:
            blocks.append(f"### {_markdown_text(panel.heading)}")
        lines = [
            [_markdown_text(heading) for heading in (*panel.keys, *panel.columns)],
            [":--"] * len(panel.keys) + ["--:"] * len(panel.columns),
            *(
                [*map(_markdown_text, row.keys), *map(_markdown_entry, row.entries)]
                for row in (*panel.rows, *panel.totals)
            ),
        ]
        blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    return "\n\n".join([*blocks, *map(_markdown_text, filter(None, table.notes))]) + "\n"


def frame(table: Table) -> pd.DataFrame:
    """The panels one under another, with unrounded values and a column for each kind of small print."""
    if table.lines is not None:
        return table.lines
    # A heading is known by its count too, since a user's column may be named like one of the table's own.
    lines: list[dict[tuple[str, int], object]] = []
    for panel in table.panels:
        for row in (*panel.rows, *panel.totals):
            cells: list[tuple[str, object]] = [
                ("Panel", panel.title),
                *zip(panel.keys, row.keys, strict=True),
            ]
            for column, entry in zip(panel.columns, row.entries, strict=True):
                cells += [(column + suffix, part) for suffix, part in _parts(entry).items()]
            repeats: dict[str, Iterator[int]] = defaultdict(count)
            lines.append({(heading, next(repeats[heading])): value for heading, value in cells})
    headings = dict.fromkeys(heading for line in lines for heading in line)
    used = [heading for heading in headings if any(line.get(heading) not in (None, "") for line in lines)]
    values = [[line.get(heading) for heading in used] for line in lines]
    return pd.DataFrame(values, columns=[heading for heading, _ in used], dtype=object)


def _parts(entry: Entry) -> dict[str, object]:
    return {
        "": entry.value if entry.value is not None or entry.text == NOTHING else entry.text,
        **{f" {name}": number for name, number in entry.numbers.items()},
        " published": entry.published.replace(",", ""),
        " bold": entry.best or None,
        " changed": entry.changed or None,
        " remark": entry.remark,
    }


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))


def _markdown_entry(entry: Entry) -> str:
    mark = "**" if entry.best else "*" if entry.changed else ""
    value = mark + _markdown_text(entry.text) + mark
    return f"{value} ({_markdown_text('; '.join(entry.asides))})" if entry.asides else value
