"""A table as LaTeX, which compiles by itself and under `\\input` in any document."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ilsbench.scripts.report.render.table import Entry, Panel, Row, Table

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho - sigma tau upsilon "
    "phi chi psi omega"
)
_ESCAPES = (
    {character: rf"\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # After \\ these would be its arguments.
    | {chr(ord("α") + at): f"$\\{name}$" for at, name in enumerate(_GREEK.split()) if name != "-"}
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
        "–": "--",
    }
)
# What pdfLaTeX can set with no package: ASCII, a few more letters, and these accents on a letter.
_PLAIN = re.compile(r"[ -~ßæÆœŒøØłŁ€£°]")
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
# \@nodocument is \relax once a document has begun.
_OPENING = r"""% Compile this file alone, or \input it. It looks best with \usepackage{booktabs,graphicx}.
\expandafter\ifx\csname @nodocument\endcsname\relax\else
\documentclass{article}\usepackage[margin=2cm]{geometry}\usepackage{booktabs,graphicx}\def\ilsalone{}\begin{document}
\fi
\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}\providecommand{\bottomrule}{\hline}
\providecommand{\resizebox}[3]{#3}"""
_CLOSING = r"\ifdefined\ilsalone\expandafter\enddocument\fi"
_LINE_WIDTH, _NOTE_WIDTH = 42, 110
# A float must fit on a page, and LaTeX holds only so many that it has not placed.
_PAGE_LINES, _HELD_FLOATS = 38, 12


def latex(table: Table, notices: Sequence[str] = ()) -> str:
    """A float for each panel, or several for a long one. The labels are tab:NAME, tab:NAME-2, …"""
    title = re.sub(r"^Table \d+\. ", "", table.title)
    floats: list[str] = []
    for panel in table.panels:
        small_print = " ".join([*notices, *(() if floats else table.notes)])
        for part, rows in enumerate(pages := list(_pages(panel, len(small_print) // _NOTE_WIDTH))):
            caption = (f"{title}: {panel.heading}" if panel.title else title) + (
                ", continued." if part else "."
            )
            label = f"tab:{table.name}" + (f"-{len(floats) + 1}" if floats else "")
            is_last = part == len(pages) - 1
            text = _float(
                panel, [rows, panel.totals if is_last else ()], caption, label, small_print * is_last
            )
            floats.append(text + "\n\\clearpage" * ((len(floats) + 1) % _HELD_FLOATS == 0))
    return "\n\n".join([_OPENING, *floats, _CLOSING]) + "\n"


def _pages(panel: Panel, note_lines: int) -> Iterator[list[Row]]:
    room = _PAGE_LINES - note_lines - sum(map(_height, panel.totals))
    page: list[Row] = []
    for row in panel.rows:
        if page and sum(map(_height, [*page, row])) > room:
            yield page
            page = []
        page.append(row)
    yield page


def _height(row: Row) -> float:
    """In lines. Small print takes about two thirds of one."""
    entries = (len(_wrapped(entry.text)) + 0.7 * len(_small_lines(entry)) for entry in row.entries)
    return max([*(len(_wrapped(key)) for key in row.keys), *entries])


def _float(panel: Panel, groups: Iterable[Sequence[Row]], caption: str, label: str, small_print: str) -> str:
    lines = [
        r"\begin{table}[htbp]",
        r"\centering",
        rf"\caption{{{_text(caption)}}}",
        rf"\label{{{label}}}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{'l' * len(panel.keys)}{'r' * len(panel.columns)}}}",
        r"\toprule",
        _line(
            [
                *map(_text, panel.keys),
                *(_stack(map(_text, _wrapped(name, 18)), "r") for name in panel.columns),
            ]
        ),
    ]
    for rows in filter(None, groups):
        lines.append(r"\midrule")
        for row in rows:
            keys = (_stack(map(_text, _wrapped(key)), "l") for key in row.keys)
            lines.append(_line([*keys, *map(_entry, row.entries)]))
    lines += [r"\bottomrule", r"\end{tabular}}"]
    if small_print:
        lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize {_text(small_print)}}}")
    return "\n".join([*lines, r"\end{table}"])


def _entry(entry: Entry) -> str:
    style = r"\textbf{%s}" if entry.best else r"\textit{%s}" if entry.changed else "%s"
    value = [style % _text(line) for line in _wrapped(entry.text)]
    return _stack(
        [*value, *(rf"{{\scriptsize {_text(line)}}}" for line in _small_lines(entry))], "r", "[-3pt]"
    )


def _small_lines(entry: Entry) -> list[str]:
    """The spread and counts share a line, so that the paper's twelve datasets fit on one page."""
    joined = replace(entry, detail=[" ".join(filter(None, entry.detail))])
    return [line for aside in joined.asides for line in _wrapped(aside)]


def _wrapped(text: str, width: int = _LINE_WIDTH) -> list[str]:
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False) or [""]


def _stack(parts: Iterable[str], side: str, gap: str = "") -> str:
    lines = list(parts)
    stacked = rf"\\{gap}".join(lines)
    return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}" if len(lines) > 1 else stacked


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _text(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split()))))


def _character(character: str) -> str:
    """One that pdfLaTeX has no glyph for would stop it, so its code point stands in."""
    if character in _ESCAPES or _PLAIN.fullmatch(character):
        return _ESCAPES.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"
