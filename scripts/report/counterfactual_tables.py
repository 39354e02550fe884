"""The tables about counterfactuals: Tables 4 and 5, and the peers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ilsbench.scripts.report.contest import absent_entry, best_among, contests
from ilsbench.scripts.report.names import METRICS, Entrant
from ilsbench.scripts.report.results import Results
from ilsbench.scripts.report.scores import Scores
from ilsbench.scripts.report.table import Entry, Panel, Row, Table, count_entry, score_entry

SEARCH_METRICS = (
    *("d_dist", "d_count", "impl", "success"),
    *("well_formed", "seconds_per_row", "continuous_share", "rows"),
)
_PEER_PANELS = {
    "answers": (
        *("rows", "success", "columns_changed", "l1"),
        *("columns_changed_first30", "l1_first30", "impl", "constraints_kept"),
    ),
    "cost": ("seconds_per_row", "seconds_one_row", "model_calls", "model_rows"),
}
PEER_METRICS = (*_PEER_PANELS["answers"], *_PEER_PANELS["cost"])
_SHOWN_COLUMNS = 7
_FROZEN = "frozen"


def searches_table(results: Results) -> Table:
    scores = results.scores["counterfactual"]
    notes = [
        "ILS is the paper's Algorithm 4, ILS sparse our search, GD gradient descent and GSG Growing Spheres, "
        "all on one classifier. Success and seconds cover every row explained; the other measures cover the "
        "rows that succeeded, in the encoded space. The best is bold and counts as a win.",
        "Values marked 'paper' are from Bodria et al. (2022). Their times have no unit or hardware, so only "
        "the order compares; their adult is coded in other units.",
    ]
    return Table("table5", "Table 5. Counterfactuals", contests(scores, SEARCH_METRICS), notes)


def examples_table(results: Results) -> Table:
    dataset, details = results.showcase
    panels = []
    if details:
        first = next(iter(details.values()))
        for position in range(min(len(own["examples"]) for own in details.values())):
            answers = {entrant: own["examples"][position] for entrant, own in details.items()}
            panels.append(_example_panel(position, first["columns"], answers))
    note = (
        "Changed values are bold, in the columns' own units. GD and GSG move in the encoded space, so a "
        "category can end between levels: the nearest is shown, and ≈ marks a change too small to show. A "
        f"wide table shows the {_SHOWN_COLUMNS} columns that matter most to the sparsest answers."
    )
    return Table("table4", f"Table 4. Example counterfactuals on {dataset}", panels, [note])


def peers_table(results: Results) -> Table:
    scores = results.scores["peers"]
    panels = []
    for frozen, title in ((False, "Any column may change"), (True, "With frozen columns")):
        entrants = [entrant for entrant in scores.entrants if (_FROZEN in _settings(entrant)) == frozen]
        for subject, names in _PEER_PANELS.items():
            rows = [row for name in scores.datasets for row in _peer_rows(scores, name, entrants, names)]
            columns = [METRICS[name].title for name in names]
            panels += [Panel(f"{title}: {subject}", ["Dataset", "Tool"], columns, rows)] if rows else []
    note = (
        "Every tool explains one gradient-boosting pipeline; the best on each dataset is bold. Slow tools "
        "get fewer rows, so compare sparsity on the first 30. L1 is in shares of each column's range, and a "
        "changed category counts 1. Seconds a row, model calls and model rows are by the row, with the "
        "tool's set-up; one row is timed after it. Under a time is its ratio to that of ILS sparse."
    )
    return Table("peers", "Beside other counterfactual tools", panels, [note])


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
    return replace(entry, text=f"≈ {entry.text}" if is_hidden else entry.text, best=changed)


def _value(value: float | str | None) -> Entry:
    if isinstance(value, str) or value is None:
        return Entry("missing" if value is None else value)
    return Entry(f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}", value)


def _settings(entrant: Entrant) -> list[str]:
    return entrant.variant.split(", ")


def _peer_rows(scores: Scores, dataset: str, entrants: list[Entrant], names: Sequence[str]) -> list[Row]:
    present = [entrant for entrant in entrants if scores.outcomes(dataset, entrant)]
    entries: dict[Entrant, list[Entry]] = {entrant: [] for entrant in present}
    for name in names:
        metric, field = METRICS[name], {entrant: scores.best(dataset, entrant, name) for entrant in present}
        ours = next((score for entrant, score in field.items() if entrant.method == "ils_sparse"), None)
        for (entrant, score), best in zip(field.items(), best_among([*field.values()], metric), strict=True):
            entry = score_entry(score, metric) if score else absent_entry(scores, dataset, entrant)
            if name.startswith("seconds") and score and ours and ours.value and score is not ours:
                entry = replace(entry, remark=f"{metric.text(score.value / ours.value)} times")
            entries[entrant].append(replace(entry, best=best))
    return [Row([dataset, _without_frozen(entrant).label], own) for entrant, own in entries.items()]


def _without_frozen(entrant: Entrant) -> Entrant:
    rest = ", ".join(setting for setting in _settings(entrant) if setting != _FROZEN)
    return Entrant(entrant.method, rest) if rest else Entrant(entrant.method)
