"""A table, apart from the format that it is written in. All of its text is plain text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ilsbench.scripts.report.names import Metric
from ilsbench.scripts.report.scores import Score

NOTHING = "–"


@dataclass(frozen=True)
class Entry:
    """One cell. `value` and `spread` are the unrounded numbers, for CSV; `tone` colours it on the page."""

    text: str = NOTHING
    value: float | None = None
    spread: float | None = None
    spread_text: str = ""
    k: int | None = None
    published: str = ""
    remark: str = ""
    best: bool = False
    tone: str = ""

    @property
    def asides(self) -> list[str]:
        """The small print under the value."""
        own = [f"±{self.spread_text}" if self.spread_text else "", f"k={self.k}" if self.k else ""]
        lines = [
            " ".join(filter(None, own)),
            f"paper {self.published}" if self.published else "",
            self.remark,
        ]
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


@dataclass(frozen=True)
class Table:
    """Panels under one title. `name` is the stem of its files."""

    name: str
    title: str
    panels: Sequence[Panel]
    notes: Sequence[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(panel.rows for panel in self.panels)


def score_entry(score: Score, metric: Metric, show_k: bool = False) -> Entry:
    spread = "" if score.spread is None else f"{score.spread:,.{metric.decimals(score.value)}f}"
    return Entry(metric.text(score.value), score.value, score.spread, spread, score.k if show_k else None)


def count_entry(number: int | None, published: str = "") -> Entry:
    return Entry(NOTHING if number is None else f"{number:,}", number, published=published)
