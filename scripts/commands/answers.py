"""The JSON and CSV forms of the answers of `ils explain`. Index labels are positions in the user's file."""

from collections import defaultdict
from typing import Any

import pandas as pd

from ils._tabular.description import show
from ils.counterfactuals.answers import Answers
from ilsbench.scripts.commands.output import free_name, plain, records

FIELDS = ("found", "answer", "prediction", "becomes", "changes", "reason")


def objects(answers: Answers, others: pd.DataFrame) -> list[dict[str, Any]]:
    """An object for each row, with its answers inside."""
    changes, found = _changes(answers), defaultdict(list)
    outcomes = answers.outcomes[["row", "answer", "prediction"]].itertuples(index=False)
    for (row, answer, becomes), values in zip(outcomes, records(answers.counterfactuals), strict=True):
        edits = [
            {"column": column, "before": plain(before), "after": plain(after)}
            for column, before, after in changes[row, answer]
        ]
        found[row].append({"becomes": plain(becomes), "changes": edits, "values": values})
    identifiers = records(others.loc[answers.rows.index])
    return [
        {
            "row": position + 1,
            "identifiers": identifiers[row],
            "prediction": plain(answers.predicted[row]),
            "found": bool(answers.found[row]),
            "reason": answers.reasons[row],
            "answers": found[row],
        }
        for row, position in enumerate(answers.rows.index)
    ]


def table(parts: list[Answers], others: pd.DataFrame) -> pd.DataFrame:
    """A line for each answer, and one for each row that has none. `ils predict` can read it."""
    lines: list[tuple[Any, ...]] = []
    values = []
    for answers in parts:
        changes, predicted = _changes(answers), answers.predicted
        for row, answer, becomes in answers.outcomes[["row", "answer", "prediction"]].itertuples(index=False):
            edits = [f"{name} from {show(old)} to {show(new)}" for name, old, new in changes[row, answer]]
            lines.append((True, answer + 1, predicted[row], becomes, "; ".join(edits), None))
        lines += [
            (False, None, predicted[row], None, None, answers.reasons[row])
            for row in (~answers.found).nonzero()[0]
        ]
        values += [answers.counterfactuals, answers.rows[~answers.found]]

    features = pd.concat(values)
    taken = [*others.columns, *features.columns]
    ours = pd.DataFrame(lines, features.index, [free_name(name, taken) for name in FIELDS], dtype=object)
    numbers = pd.Series(features.index + 1, features.index, name=free_name("row", taken))
    blocks = [numbers, others.loc[features.index], ours, features]
    return pd.concat(blocks, axis=1).sort_index(kind="stable")


def _changes(answers: Answers) -> dict[tuple[int, int], list[tuple[Any, Any, Any]]]:
    """The column, before and after of each change, by row and answer."""
    changes = defaultdict(list)
    for row, answer, column, before, after in answers.changes.itertuples(index=False):
        changes[row, answer].append((column, before, after))
    return changes
