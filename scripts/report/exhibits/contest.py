"""One metric for every dataset and method, with the winner in bold: the shape of Tables 2, 3 and 5."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ilsbench.scripts.experiments import tasks
from ilsbench.scripts.report.data import published
from ilsbench.scripts.report.data.names import WITH_PAPER_SETTINGS, Entrant, counted
from ilsbench.scripts.report.data.results import Results
from ilsbench.scripts.report.data.scores import Scores, Series, at_best_k, score_of
from ilsbench.scripts.report.exhibits import Section, exhibit, tasks_with_tables
from ilsbench.scripts.report.render.table import Entry, Panel, Row, Table, count_entry, score_entry
from ilsbench.scripts.report.statistics.paired import Outcome, on_same_rows

_PUBLISHED_AS = {paper: ours for ours, paper in WITH_PAPER_SETTINGS.items()}


def reading(results: Results) -> str:
    return (
        "Each value is a mean over n seeds, ± their standard deviation. It is bold if it wins: on the same "
        f"seeds and rows, the {100 * results.settings.level:g}% interval of its difference from each rival "
        "excludes zero. With one seed there is no interval, so nothing is bold."
    )


@exhibit(Section.MORE)
def plain_tables(results: Results) -> Iterator[Table]:
    """A task that has no table of its own still shows its scores."""
    for name, task in tasks().items():
        if name not in tasks_with_tables():
            panels = [
                panel for own in results.all_scores(name) for panel in contests(results, own, own.metrics)
            ]
            yield Table(name, task.title, panels, [reading(results)])


def contests(results: Results, scores: Scores, names: Iterable[str]) -> list[Panel]:
    """A panel for each metric that has scores. While nothing has finished, each shows why not."""
    present, comparable = scores.metrics, results.paper_datasets
    return [contest(scores, name, comparable) for name in names if name in present or not present]


def contest(scores: Scores, name: str, paper_datasets: Sequence[str]) -> Panel:
    metric, datasets = scores.metric(name), scores.datasets
    entrants = [entrant for entrant in scores.main.values() if _has_column(scores, entrant, name)]
    rivals = [entrant for entrant in scores.rivals if entrant in entrants]
    standings: dict[Entrant, list[Outcome | None]] = {rival: [] for rival in rivals}
    rows = []
    for dataset in datasets:
        field = {entrant: scores.series(dataset, entrant, name) for entrant in entrants}
        for rival in rivals:
            standings[rival].append(field[rival].against([field[other] for other in rivals]))
        entries = [
            _entry(scores, dataset, entrant, name, dataset in paper_datasets, list(field.values()))
            for entrant in entrants
        ]
        wins = [entrant in rivals and standings[entrant][-1] == Outcome.WIN for entrant in entrants]
        rows.append(
            Row([dataset], [replace(entry, best=won) for entry, won in zip(entries, wins, strict=True)])
        )
    totals = [Row(["wins"], [_wins(standings.get(entrant, [])) for entrant in entrants])]
    has_intervals = any(any(own) for own in standings.values())
    columns = [entrant.label for entrant in entrants]
    return Panel(scores.titled(metric.title), ["Dataset"], columns, rows, totals * has_intervals, metric.hint)


def field_entry(series: Series, field: Sequence[Series], show_k: bool = False) -> Entry:
    """The series' best score. If others have fewer rows, its mean on the shared ones is under it."""
    score = series.best
    if score is None:
        return Entry()
    entry = score_entry(score, series.metric, show_k)
    if score.rows and (sides := at_best_k([series, *filter(None, field)])):
        shared = on_same_rows([sample for _, sample in sides])[0]
        if shared and (common := score_of(shared)).rows not in (None, score.rows):
            return replace(
                entry,
                remark=f"{series.metric.text(common.value)} on the shared {counted(common.rows or 0, 'row')}",
            )
    return entry


def absent_entry(scores: Scores, dataset: str, entrant: Entrant) -> Entry:
    """Why a planned cell has no value."""
    outcomes = scores.outcomes(dataset, entrant)
    for outcome in ("error", "timeout", "not run"):
        if outcome in outcomes:
            return Entry(outcome, tone="absent")
    return Entry("skipped", tone="absent") if outcomes == {"skipped"} else Entry()


def _wins(standings: Sequence[Outcome | None]) -> Entry:
    judged = sum(map(bool, standings))
    if not judged:
        return Entry()
    return replace(count_entry(standings.count(Outcome.WIN)), numbers={"n": judged}, detail=[f"of {judged}"])


def _has_column(scores: Scores, entrant: Entrant, name: str) -> bool:
    """A method whose cells finished without this score has none: it may lack `transform`."""
    has_finished = any("done" in scores.outcomes(dataset, entrant) for dataset in scores.datasets)
    is_optional = scores.metric(name).covers == "split" and has_finished
    return not is_optional or any(scores.series(dataset, entrant, name) for dataset in scores.datasets)


def _entry(
    scores: Scores, dataset: str, entrant: Entrant, name: str, is_published: bool, field: list[Series]
) -> Entry:
    series, outcomes = scores.series(dataset, entrant, name), scores.outcomes(dataset, entrant)
    printed = published.text(dataset, _PUBLISHED_AS.get(entrant.method, entrant.method), name) * is_published
    if not series:
        return replace(absent_entry(scores, dataset, entrant), published=printed if outcomes else "")
    entry = field_entry(series, field, show_k=scores.task == "embedding")
    remarks = [entry.remark]
    limit = published.max_k(entrant.method)
    if printed and (comparable := series.up_to(limit).best) and comparable != series.best:
        remarks.append(f"k≤{limit}: {series.metric.text(comparable.value)}")
    if outcomes - {"done", "skipped"}:
        remarks.append("incomplete")
    return replace(entry, published=printed, remark=", ".join(filter(None, remarks)))
