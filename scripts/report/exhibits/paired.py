"""Every paired difference of a run, and on the page those of the leading method."""

from collections.abc import Iterator
from itertools import permutations, product

import pandas as pd

from ilsbench.scripts.experiments.peers import FROZEN
from ilsbench.scripts.report.claims.findings import tally
from ilsbench.scripts.report.data.names import DEFAULT, Entrant
from ilsbench.scripts.report.data.results import Results
from ilsbench.scripts.report.data.scores import Scores
from ilsbench.scripts.report.exhibits import Section, exhibit
from ilsbench.scripts.report.render.table import Entry, Panel, Row, Table, difference_entry

type Side = tuple[Scores, Entrant]

_COLUMNS = [
    *(
        "dataset",
        "metric",
        "method",
        "against",
        "seeds",
        "difference",
        "low",
        "high",
        "outcome",
        "interval",
        "rows",
    ),
    *("task", "variant", "against_variant", "space", "against_space", "k", "against_k"),
]


@exhibit(Section.STATISTICS, 10)
def paired_table(results: Results) -> Table:
    lines = [line for first, second in _pairs(results) for line in _lines(first, second)]
    panels = [panel for scores in results.all_scores() for panel in _leader_panels(scores)]
    panels += _space_panels(results)
    note = (
        "Each value is one method's score less another's, on the n seeds and the rows that both have, with "
        f"each at its best k. Under it is its {100 * results.settings.level:g}% interval: Nadeau and "
        "Bengio's corrected t-interval for scores of held-out rows, a bootstrap over seeds and rows for "
        "those of counterfactuals, and otherwise the paired t-interval. It is a win or a loss if that "
        "excludes zero. No correction is made for the number of intervals or for the choice of k. "
        "tables/paired.csv has every pair of methods."
    )
    frame = pd.DataFrame(lines, columns=_COLUMNS, dtype=object)
    return Table("paired", "Paired differences", panels, [note], frame, folded=True)


def _pairs(results: Results) -> Iterator[tuple[Side, Side]]:
    """Each pair both ways round: the methods, each variant with its reference, and a search in two spaces."""
    for scores in results.all_scores():
        pairs = list(permutations(scores.main.values(), 2))
        for entrant in scores.entrants:
            if reference := scores.reference(entrant):
                pairs += [(entrant, reference), (reference, entrant)]
        yield from (((scores, first), (scores, second)) for first, second in dict.fromkeys(pairs))
    yield from _across_spaces(results)


def _across_spaces(results: Results) -> Iterator[tuple[Side, Side]]:
    for first, second in permutations(results.all_scores(), 2):
        if first.task == second.task and first.space != second.space:
            shared = [method for method in first.main if method in second.main]
            yield from (((first, first.main[method]), (second, second.main[method])) for method in shared)


def _lines(first: Side, second: Side) -> Iterator[tuple[object, ...]]:
    (scores, entrant), (others, rival) = first, second
    for dataset, name in product(scores.datasets, scores.metrics):
        series = scores.series(dataset, entrant, name)
        if gap := series.less(others.series(dataset, rival, name)):
            figures = (
                gap.seeds,
                gap.value,
                gap.low,
                gap.high,
                gap.outcome(series.metric.sign),
                gap.interval,
                gap.rows,
            )
            sides = _variant(*first), _variant(*second), scores.space, others.space, *gap.k
            yield dataset, name, entrant.method, rival.method, *figures, scores.task, *sides


def _variant(scores: Scores, entrant: Entrant) -> str:
    """As its records have it."""
    return f"{FROZEN}, {entrant.variant}".removesuffix(f", {DEFAULT}") if scores.frozen else entrant.variant


def _leader_panels(scores: Scores) -> Iterator[Panel]:
    if len(scores.main) > 1:
        leader = scores.main.get("ils_sparse") or next(iter(scores.main.values()))
        rivals = [rival for rival in scores.main.values() if rival != leader]
        pairs = {
            f"{leader.label} less {rival.label}": ((scores, leader), (scores, rival)) for rival in rivals
        }
        yield from _panels(scores, pairs, scores.terms)


def _space_panels(results: Results) -> Iterator[Panel]:
    """The same search in the first space and in each other. Each space has a classifier of its own."""
    first = next(iter(results.all_scores("counterfactual")), None)
    pairs = {
        f"{one[1].label}: {Entrant(one[0].space).name} less {Entrant(other[0].space).name}": (one, other)
        for one, other in _across_spaces(results)
        if one[0] is first
    }
    if first:
        yield from _panels(first, pairs, "between the spaces")


def _panels(scores: Scores, pairs: dict[str, tuple[Side, Side]], terms: str) -> Iterator[Panel]:
    for name in scores.metrics:
        metric = scores.metric(name)
        gaps = {
            heading: [
                own.series(d, entrant, name).less(other.series(d, rival, name)) for d in scores.datasets
            ]
            for heading, ((own, entrant), (other, rival)) in pairs.items()
        }
        if gaps := {heading: column for heading, column in gaps.items() if any(column)}:
            lines = zip(scores.datasets, *gaps.values(), strict=True)
            rows = [
                Row([dataset], [difference_entry(gap, metric) for gap in line]) for dataset, *line in lines
            ]
            counts = [Entry(tally(gap.outcome(metric.sign) for gap in own if gap)) for own in gaps.values()]
            title = f"{metric.title}, {terms}" if terms else metric.title
            yield Panel(
                title,
                ["Dataset"],
                list(gaps),
                rows,
                [Row(["Count"], counts)] * bool(metric.sign),
                metric.hint,
            )
