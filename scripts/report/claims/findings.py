"""From paired differences to the verdict on a part of a claim, and from the parts to the claim's."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from ilsbench.metrics.declared import Metric
from ilsbench.scripts.report.data.names import PAPER_DATASETS, counted, in_order, listed
from ilsbench.scripts.report.render.table import Entry, Panel, Row, difference_entry
from ilsbench.scripts.report.statistics.paired import Difference, Outcome, standing
from ilsbench.scripts.report.statistics.ranks import SignedRankTest, signed_rank_tests

RULE = (
    "On one dataset, a win is an interval of the paired difference that excludes zero. Anything else is a "
    "tie, and with one seed there is no interval. A part about most datasets holds if Wilcoxon's test of "
    "the datasets' differences calls each of its comparisons a win, after Holm's correction among them. It "
    "is untested if a method that it names did not run, or ran on too few datasets for any result to be a "
    "win. A claim is reproduced if all its parts hold, partly if some hold and some fail, and not "
    "reproduced if some fail and none holds. Otherwise it is untested."
)
ALL = "All of them"


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    PARTLY = "partly"
    NOT_REPRODUCED = "not reproduced"
    UNTESTED = "untested"


@dataclass(frozen=True)
class Finding:
    """A part's verdict, the line that sums it up, and the panel from which both are read."""

    verdict: Verdict = Verdict.UNTESTED
    summary: str = "nothing to compare on the same seeds and rows"
    panel: Panel | None = None


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts)
    if Verdict.NOT_REPRODUCED in found:
        return Verdict.PARTLY if Verdict.REPRODUCED in found else Verdict.NOT_REPRODUCED
    return Verdict.REPRODUCED if found == {Verdict.REPRODUCED} else Verdict.UNTESTED


def verdict_of(holds: bool | None) -> Verdict:
    return {True: Verdict.REPRODUCED, False: Verdict.NOT_REPRODUCED, None: Verdict.UNTESTED}[holds]


def all_win(outcomes: Iterable[Outcome | None]) -> bool | None:
    """One comparison that is no win refutes it. Short of that, one that was not made leaves it open."""
    found = set(outcomes)
    if found & {Outcome.TIE, Outcome.LOSS}:
        return False
    return True if found == {Outcome.WIN} else None


def tally(outcomes: Iterable[Outcome | None]) -> str:
    """The counts, out of the datasets that have an interval."""
    known = [outcome for outcome in outcomes if outcome]
    counts = listed(counted(known.count(outcome), outcome) for outcome in Outcome)
    return f"{counts} of {len(known)}" if known else "no interval"


def p_text(p: float) -> str:
    return f"{p:.2g}"


@dataclass(frozen=True)
class Comparisons:
    """Comparisons by name, each with a difference for each dataset. The claim is that all have `sign`."""

    gaps: Mapping[str, Mapping[str, Difference]]
    metric: Metric
    sign: int

    @property
    def datasets(self) -> list[str]:
        return in_order((name for own in self.gaps.values() for name in own), PAPER_DATASETS)

    def outcomes(self, name: str) -> dict[str, Outcome | None]:
        return {dataset: gap.outcome(self.sign) for dataset, gap in self.gaps[name].items()}

    @property
    def standings(self) -> dict[str, Outcome | None]:
        """On each dataset, against whichever rivals ran there: as a table counts its bold figures."""
        columns = [self.outcomes(name) for name in self.gaps]
        return {name: standing(own[name] for own in columns if name in own) for name in self.datasets}

    def tests(self, level: float) -> dict[str, SignedRankTest]:
        gains = {name: [self.sign * gap.value for gap in own.values()] for name, own in self.gaps.items()}
        return signed_rank_tests(gains, level)

    def on_most(self, level: float) -> Finding:
        if not self.datasets:
            return Finding()
        tests = self.tests(level)
        holds = all_win(test.outcome for test in tests.values())
        p = max((test.adjusted or 0 for test in tests.values() if test.outcome), default=0)
        reversed_on = [name for name, test in tests.items() if test.outcome == Outcome.LOSS]
        if holds is None:
            absent = [name for name, test in tests.items() if not test.datasets]
            result = f"no figure for {listed(absent)}" if absent else "too few datasets for a test"
        elif reversed_on:
            result = f"the test finds the opposite for {listed(reversed_on)}"
        else:
            result = f"{'largest ' * (len(tests) > 1)}p = {p_text(p)}"
        last = Row(["Test"], [rank_test_entry(test) for test in tests.values()])
        return Finding(verdict_of(holds), f"{result}; {tally(self.standings.values())}", self.panel([last]))

    def on_each(self, needed: Sequence[str]) -> Finding:
        """For a claim about a few datasets, which no test across them could judge."""
        if not self.datasets:
            return Finding()
        holds = all_win(self.outcomes(name).get(dataset) for name in self.gaps for dataset in needed)
        return Finding(verdict_of(holds), tally(self.standings.values()), self.panel([]))

    def panel(self, last: Sequence[Row]) -> Panel:
        rows = [
            Row(
                [name],
                [difference_entry(own.get(name), self.metric, self.sign) for own in self.gaps.values()],
            )
            for name in self.datasets
        ]
        totals = [Row(["Count"], [Entry(tally(self.outcomes(name).values())) for name in self.gaps]), *last]
        columns = list(self.gaps)
        if len(columns) > 1:
            standings = self.standings
            words = [Entry(word, tone=word) if word else Entry() for word in standings.values()]
            rows = [Row(row.keys, [*row.entries, word]) for row, word in zip(rows, words, strict=True)]
            ends = [Entry(tally(standings.values())), *[Entry()] * len(last)]
            totals = [Row(row.keys, [*row.entries, end]) for row, end in zip(totals, ends, strict=True)]
            columns.append(ALL)
        side = "above" if self.sign > 0 else "below"
        return Panel(self.metric.title, ["Dataset"], columns, rows, totals, f"the claim needs {side} zero")


def rank_test_entry(test: SignedRankTest) -> Entry:
    count = counted(test.datasets, "dataset")
    if test.p is None or test.adjusted is None:
        return Entry(
            "too few datasets" if test.datasets else "no figure", detail=[count] * bool(test.datasets)
        )
    detail = [f"p = {p_text(test.p)}, Holm {p_text(test.adjusted)}", count]
    numbers = {
        "p": float(f"{test.p:.10g}"),
        "holm": float(f"{test.adjusted:.10g}"),
        "datasets": test.datasets,
    }
    return Entry(test.outcome or "too few datasets", None, numbers, detail, tone=test.outcome or "")
