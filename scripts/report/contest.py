"""One metric for every dataset and method, with the best in bold: the shape of Tables 2, 3 and 5."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from ilsbench.scripts.report import published
from ilsbench.scripts.report.names import METRICS, WITH_PAPER_SETTINGS, Entrant, Metric
from ilsbench.scripts.report.scores import Score, Scores, standing
from ilsbench.scripts.report.table import Entry, Panel, Row, count_entry, score_entry

_PUBLISHED_AS = {paper: ours for ours, paper in WITH_PAPER_SETTINGS.items()}
_HINTS = {1: "higher is better", -1: "lower is better", 0: ""}


def contest(scores: Scores, name: str, show_k: bool = False) -> Panel:
    metric, main = METRICS[name], scores.main
    entrants = [entrant for entrant in main.values() if _has_column(scores, entrant, name)]
    # A method with the paper's settings would take wins from itself, so it only stands beside the contest.
    rivals = [entrant for entrant in entrants if _PUBLISHED_AS.get(entrant.method) not in main]
    wins, clear_wins = dict.fromkeys(rivals, 0), dict.fromkeys(rivals, 0)
    rows, has_seeds = [], False
    for dataset in scores.datasets if entrants else ():
        field = {rival: score for rival in rivals if (score := scores.best(dataset, rival, name))}
        has_seeds |= any(score.spread is not None for score in field.values())
        winners = list(compress(field, best_among([*field.values()], metric)))
        for winner in winners:
            wins[winner] += 1
            others = [score for rival, score in field.items() if rival != winner]
            clear_wins[winner] += standing(field[winner], others, metric) > 0
        entries = [
            replace(_entry(scores, dataset, entrant, name, show_k), best=entrant in winners)
            for entrant in entrants
        ]
        rows.append(Row([dataset], entries))
    totals = []
    if any(wins.values()):
        totals.append(Row(["wins"], [count_entry(wins.get(entrant)) for entrant in entrants]))
        if has_seeds:
            totals.append(Row(["clear wins"], [count_entry(clear_wins.get(entrant)) for entrant in entrants]))
    return Panel(metric.title, ["Dataset"], [e.label for e in entrants], rows, totals, hint(metric))


def contests(scores: Scores, names: Sequence[str], show_k: bool = False) -> list[Panel]:
    return [panel for name in names if (panel := contest(scores, name, show_k)).rows]


def best_among(field: Sequence[Score | None], metric: Metric) -> list[bool]:
    """Whether each score is the best as printed. One score alone has won nothing."""
    merits = [metric.merit(score.value) for score in field if score]
    if len(merits) < 2 or not metric.sign:
        return [False] * len(field)
    return [score is not None and metric.merit(score.value) == max(merits) for score in field]


def absent_entry(scores: Scores, dataset: str, entrant: Entrant) -> Entry:
    """Why a planned cell has no value."""
    outcomes = scores.outcomes(dataset, entrant)
    for outcome in ("error", "timeout", "not run"):
        if outcome in outcomes:
            return Entry(outcome, tone="absent")
    return Entry("skipped", tone="absent") if outcomes == {"skipped"} else Entry()


def hint(metric: Metric) -> str:
    return _HINTS[metric.sign]


def _has_column(scores: Scores, entrant: Entrant, name: str) -> bool:
    # Only a method with a cheap transform has a held-out score.
    optional = name == "heldout_triplet_accuracy"
    return not optional or any(scores.samples(dataset, entrant, name) for dataset in scores.datasets)


def _entry(scores: Scores, dataset: str, entrant: Entrant, name: str, show_k: bool) -> Entry:
    metric, score = METRICS[name], scores.best(dataset, entrant, name)
    outcomes = scores.outcomes(dataset, entrant)
    printed = published.text(dataset, _PUBLISHED_AS.get(entrant.method, entrant.method), name)
    if score is None:
        return replace(absent_entry(scores, dataset, entrant), published=printed if outcomes else "")
    remarks = []
    limit = published.max_k(entrant.method)
    comparable = scores.best(dataset, entrant, name, limit)
    if printed and comparable and comparable != score:
        remarks.append(f"k≤{limit}: {metric.text(comparable.value)}")
    if outcomes - {"done", "skipped"}:
        remarks.append("incomplete")
    return replace(score_entry(score, metric, show_k), published=printed, remark=", ".join(remarks))
