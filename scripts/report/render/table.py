"""A table, apart from the format that it is written in. All of its text is plain text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from ilsbench.metrics.declared import Metric
from ilsbench.scripts.report.data.names import counted
from ilsbench.scripts.report.data.scores import Score
from ilsbench.scripts.report.statistics.paired import Difference

NOTHING = "–"


@dataclass(frozen=True)
class Entry:
    """One cell of a table.

    Attributes
    ----------
    value, numbers : the unrounded value, and those behind its small print, for CSV.
    detail, published, remark : the small print: its spread and count, the paper's figure, and anything else.
    best : it wins, so it is bold.
    changed : a counterfactual changed it, so it is in italics.
    tone : colours it on the page.
    """

    text: str = NOTHING
    value: float | None = None
    numbers: Mapping[str, float | None] = field(default_factory=dict)
    detail: Sequence[str] = ()
    published: str = ""
    remark: str = ""
    best: bool = False
    changed: bool = False
    tone: str = ""

    @property
    def asides(self) -> list[str]:
        lines = [*self.detail, f"paper {self.published}" if self.published else "", self.remark]
        return [line for line in lines if line]


@dataclass(frozen=True)
class Row:
    keys: Sequence[str]
    entries: Sequence[Entry]


@dataclass(frozen=True)
class Panel:
    """A grid. `keys` and `columns` are the headings over each row's keys and entries."""

    title: str
    keys: Sequence[str]
    columns: Sequence[str]
    rows: Sequence[Row]
    totals: Sequence[Row] = ()
    hint: str = ""

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.hint})" if self.hint else self.title


@dataclass(frozen=True)
class Table:
    """Panels under one title. `name` is the stem of its files.

    `lines` replaces the panels in its CSV file, and a `folded` table opens on a click.
    """

    name: str
    title: str
    panels: Sequence[Panel]
    notes: Sequence[str] = field(default_factory=list)
    lines: pd.DataFrame | None = None
    folded: bool = False

    def __bool__(self) -> bool:
        return self.lines is not None or any(panel.rows for panel in self.panels)


def score_entry(score: Score, metric: Metric, show_k: bool = False) -> Entry:
    """A mean, with the standard deviation and the number n of its seeds."""
    k = score.k if show_k else None
    spread = "" if score.spread is None else f"±{score.spread:,.{metric.decimals(score.value)}f} "
    detail = [
        f"{spread}n={score.seeds}",
        f"k={k}" if k else "",
        counted(score.rows, "row") if score.rows else "",
    ]
    numbers = {"sd": score.spread, "n": score.seeds, "k": k, "rows": score.rows}
    return Entry(metric.text(score.value), score.value, numbers, detail)


def difference_entry(gap: Difference | None, metric: Metric, sign: int | None = None) -> Entry:
    """A paired difference with its interval, and what the rule makes of it if `sign` is the better side."""
    if gap is None:
        return Entry()
    outcome = gap.outcome(metric.sign if sign is None else sign)
    ends = [end for end in (gap.low, gap.high) if end is not None]
    # An end must not print as zero, since its sign decides.
    decimals = max(
        [metric.decimals(gap.value), *(-math.floor(math.log10(2 * abs(end))) for end in ends if end)]
    )
    value, *shown = (f"{number:+z,.{decimals}f}" for number in (gap.value, *ends))
    count = f"n={gap.seeds}" + (f", {counted(gap.rows, 'row')}" if gap.rows else "")
    numbers = {"low": gap.low, "high": gap.high, "n": gap.seeds, "rows": gap.rows}
    detail = [f"[{shown[0]}, {shown[1]}]" if shown else "", count]
    return Entry(value, gap.value, numbers, detail, remark=outcome or "", tone=outcome or "")


def count_entry(number: int | None, published: str = "") -> Entry:
    return Entry(NOTHING if number is None else f"{number:,}", number, published=published)
