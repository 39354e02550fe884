"""The tables about counterfactuals: Tables 4 and 5, and the peers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ilsbench.scripts.experiments import tasks
from ilsbench.scripts.report.data.names import Entrant
from ilsbench.scripts.report.data.results import Results
from ilsbench.scripts.report.data.scores import Scores
from ilsbench.scripts.report.exhibits import Section, exhibit
from ilsbench.scripts.report.exhibits.contest import absent_entry, contests, field_entry, reading
from ilsbench.scripts.report.exhibits.coverage import left_out
from ilsbench.scripts.report.render.table import Entry, Panel, Row, Table, count_entry
from ilsbench.scripts.report.statistics.paired import Outcome

_SHOWN_COLUMNS = 7
_ROWS = (
    "Success covers every row explained, and the measures of an answer cover the rows that succeeded. Slow "
    "searches get fewer rows, so two are compared only on the rows that both have, and their times only on "
    "batches of the same rows."
)


@exhibit(Section.COUNTERFACTUALS, 30, task="counterfactual")
def searches_table(results: Results) -> Table:
    panels = [
        panel for own in results.all_scores("counterfactual") for panel in contests(results, own, _names(own))
    ]
    notes = [
        "ILS is the paper's Algorithm 4, ILS sparse our search, GD gradient descent and GSG Growing "
        f"Spheres. In each space, all explain one classifier, and are scored on the encoded rows. {_ROWS}",
        reading(results),
    ]
    if results.paper_datasets:
        notes.append(
            "Values marked 'paper' are from Bodria et al. (2022). Their times have no unit or hardware, so "
            "only the order compares; their adult is coded in other units."
        )
    return Table("table5", "Table 5. Counterfactuals", panels, [*notes, left_out(results, "counterfactual")])


@exhibit(Section.COUNTERFACTUALS, 20)
def examples_table(results: Results) -> Table:
    dataset, details = results.showcase
    panels = []
    if details:
        first = next(iter(details.values()))
        for position in range(min(len(own["examples"]) for own in details.values())):
            answers = {entrant: own["examples"][position] for entrant, own in details.items()}
            panels.append(_example_panel(position, first["columns"], answers))
    note = (
        "Changed values are in italics, in the columns' own units. GD and GSG move in the encoded space, "
        "so a category can end between levels: the nearest is shown, and ≈ marks a change too small to "
        f"show. A wide table shows the {_SHOWN_COLUMNS} columns that matter most to the sparsest answers."
    )
    return Table("table4", f"Table 4. Example counterfactuals on {dataset}", panels, [note])


@exhibit(Section.COUNTERFACTUALS, 60, task="peers")
def peers_table(results: Results) -> Table:
    panels = []
    for scores in results.all_scores("peers"):
        for subject, is_cost in (("Answers", False), ("Cost", True)):
            names = [name for name in _names(scores) if (scores.metric(name).covers == "timed") == is_cost]
            rows = [row for dataset in scores.datasets for row in _peer_rows(scores, dataset, names)]
            columns = [scores.metric(name).title for name in names]
            panels.append(Panel(scores.titled(subject), ["Dataset", "Tool"], columns, rows))
    note = (
        f"Every tool explains one gradient-boosting pipeline. {_ROWS} L1 is in shares of each column's "
        "range, and a changed category counts 1. Seconds a row, model calls and model rows are by the row, "
        "with the tool's set-up; one row is timed after it."
    )
    return Table(
        "peers",
        "Beside other counterfactual tools",
        panels,
        [note, reading(results), left_out(results, "peers")],
    )


def _names(scores: Scores) -> list[str]:
    """The task's own metrics, and then a user's."""
    return list(dict.fromkeys([*tasks()[scores.task].metrics, *scores.metrics]))


def _example_panel(position: int, columns: list[str], answers: dict[Entrant, dict[str, Any]]) -> Panel:
    row = next(iter(answers.values()))
    found = [answer["changed"] for answer in answers.values() if answer["found"]]
    weights = [sum(changed[at] / max(1, sum(changed)) for changed in found) for at in range(len(columns))]
    shown = sorted(sorted(range(len(columns)), key=lambda at: -weights[at])[:_SHOWN_COLUMNS])
    rows = [Row(["The row"], [*(_value(row["before"][at]) for at in shown), Entry(), Entry()])]
    for entrant, answer in answers.items():
        entries = [*[Entry()] * len(shown), Entry("not found", tone="absent"), Entry()]
        if answer["found"]:
            entries = [_answered(answer, at) for at in shown]
            entries += [count_entry(sum(answer["changed"])), Entry("yes" if answer["well_formed"] else "no")]
        rows.append(Row([entrant.label], entries))
    title = (
        f"Row {position + 1}: labelled {row['label']}, predicted {row['predicted']}, target {row['target']}"
    )
    headings = [*(columns[at] for at in shown), "Columns changed", "Possible row"]
    return Panel(title, ["Method"], headings, rows)


def _answered(answer: dict[str, Any], at: int) -> Entry:
    entry, changed = _value(answer["after"][at]), answer["changed"][at]
    is_hidden = changed and entry.text == _value(answer["before"][at]).text
    return replace(entry, text=f"≈ {entry.text}" if is_hidden else entry.text, changed=changed)


def _value(value: float | str | None) -> Entry:
    if isinstance(value, str) or value is None:
        return Entry("missing" if value is None else value)
    return Entry(f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}", value)


def _peer_rows(scores: Scores, dataset: str, names: Sequence[str]) -> list[Row]:
    present = [entrant for entrant in scores.entrants if scores.outcomes(dataset, entrant)]

    def entry(entrant: Entrant, name: str) -> Entry:
        series, field = (
            scores.series(dataset, entrant, name),
            [scores.series(dataset, each, name) for each in present],
        )
        if not series:
            return absent_entry(scores, dataset, entrant)
        return replace(field_entry(series, field), best=series.against(field) == Outcome.WIN)

    return [Row([dataset, entrant.label], [entry(entrant, name) for name in names]) for entrant in present]
