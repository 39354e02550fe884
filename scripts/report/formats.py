"""A table as Markdown, LaTeX and CSV."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count

import pandas as pd

from ilsbench.scripts.report.table import NOTHING, Entry, Panel, Row, Table

_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")
_LATEX_ESCAPES = str.maketrans(
    {character: rf"\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # After \\ these would be its arguments.
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "≤": r"$\leq$",
        "≈": r"$\approx$",
        "σ": r"$\sigma$",
        "–": "--",
    }
)


def markdown(table: Table, notices: Sequence[str] = ()) -> str:
    blocks = [f"## {_markdown_text(table.title)}", *(f"> {_markdown_text(notice)}" for notice in notices)]
    for panel in table.panels:
        if panel.title:
            blocks.append(f"### {_markdown_text(_heading(panel))}")
        lines = [
            [_markdown_text(heading) for heading in (*panel.keys, *panel.columns)],
            [":--"] * len(panel.keys) + ["--:"] * len(panel.columns),
            *(_cells(row, _markdown_text, _markdown_entry) for row in (*panel.rows, *panel.totals)),
        ]
        blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    return "\n\n".join([*blocks, *map(_markdown_text, table.notes)]) + "\n"


def latex(table: Table, notices: Sequence[str] = ()) -> str:
    """One float for each panel, since a whole table is longer than a page."""
    floats = [r"% Needs \usepackage{booktabs,graphicx}."]
    for position, panel in enumerate(table.panels):
        caption = f"{table.title}: {_heading(panel)}." if panel.title else f"{table.title}."
        small_print = [*notices, *(table.notes if position == 0 else ())]
        lines = [
            r"\begin{table}[htbp]",
            r"\centering",
            rf"\textbf{{{_latex_text(caption)}}}\par\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{'l' * len(panel.keys)}{'r' * len(panel.columns)}}}",
            r"\toprule",
            _latex_line(map(_latex_text, (*panel.keys, *panel.columns))),
        ]
        for rows in filter(None, (panel.rows, panel.totals)):
            lines += [r"\midrule", *(_latex_line(_cells(row, _latex_text, _latex_entry)) for row in rows)]
        lines += [r"\bottomrule", r"\end{tabular}}"]
        if small_print:
            lines.append(rf"\par\smallskip{{\footnotesize {_latex_text(' '.join(small_print))}\par}}")
        floats.append("\n".join([*lines, r"\end{table}"]))
    return "\n\n".join(floats) + "\n"


def frame(table: Table) -> pd.DataFrame:
    """The panels one under another, with unrounded values and a column for each kind of small print."""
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
        " sd": entry.spread,
        " k": entry.k,
        " published": entry.published.replace(",", ""),
        " bold": entry.best or None,
        " remark": entry.remark,
    }


def _heading(panel: Panel) -> str:
    return f"{panel.title} ({panel.hint})" if panel.hint else panel.title


def _cells(row: Row, text: Callable[[str], str], entry: Callable[[Entry], str]) -> list[str]:
    return [*map(text, row.keys), *map(entry, row.entries)]


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))


def _markdown_entry(entry: Entry) -> str:
    value = f"**{_markdown_text(entry.text)}**" if entry.best else _markdown_text(entry.text)
    return f"{value} ({_markdown_text('; '.join(entry.asides))})" if entry.asides else value


def _latex_text(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX_ESCAPES)


def _latex_entry(entry: Entry) -> str:
    value = rf"\textbf{{{_latex_text(entry.text)}}}" if entry.best else _latex_text(entry.text)
    if not entry.asides:
        return value
    stack = r"\\[-3pt]".join([value, *(rf"{{\scriptsize {_latex_text(line)}}}" for line in entry.asides)])
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{stack}\end{{tabular}}"


def _latex_line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
