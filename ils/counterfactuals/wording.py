"""Answers in words: sentences, and the table that a notebook shows."""

from collections import defaultdict
from collections.abc import Hashable
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.description import show
from ils.counterfactuals.solution import Solution, edits, lines
from ils.counterfactuals.target import RangeTarget

_HEADINGS = ["row", "predicted", "answer", "becomes", "probability", "cost", "column", "before", "after"]


def tally(solution: Solution) -> str:
    """How many rows have an answer, apart from those that need none."""
    rows, already = len(solution), int(solution.already.sum())
    answered = int(solution.found.sum()) - already
    if not already:
        return f"{answered:,} of {rows:,} rows have an answer"
    settled = f"{already:,} of {rows:,} rows have the target already"
    if already == rows:
        return settled
    return f"{settled}, and {answered:,} of the {rows - already:,} that need a change have an answer"


def statements(solution: Solution, limit: int) -> list[list[str]]:
    """For each of the first rows: its prediction, and then each answer or the reason that it has none."""
    said = [[_prediction(solution, row)] for row in range(min(limit, len(solution)))]
    changes = edits(_first(solution.changes, limit))
    for row, answer, becomes in lines(_first(solution.outcomes, limit), "row", "answer", "prediction"):
        said[row].append(_advice(solution, row, becomes, changes[row, answer]))
    for row, reason in enumerate(solution.reasons[:limit]):
        if reason:
            said[row].append(f"No answer: {reason}")
    return said


def text(solution: Solution, limit: int) -> str:
    rows = [
        f"Row {label}: " + ("\n  " if len(parts) > 2 else " ").join(parts)
        for label, parts in zip(solution.rows.index, statements(solution, limit), strict=False)
    ]
    return "\n".join(rows if 0 < len(solution) <= limit else [*rows, _footer(solution, limit)])


def html(solution: Solution, limit: int) -> str:
    """A line for each change. What belongs to a row or to an answer stands once, on its first line."""
    changes = edits(_first(solution.changes, limit))
    answers: dict[int, list[list[Any]]] = defaultdict(list)
    fields = "row", "answer", "prediction", "probability", "cost"
    for row, answer, becomes, probability, cost in lines(_first(solution.outcomes, limit), *fields):
        facts = [answer, _outcome(solution, becomes), _probability(probability), f"{cost:.3g}"]
        cells = [
            [f"{column} (follows)" if column in solution.derived else column, show(before), show(after)]
            for column, before, after in sorted(changes[row, answer], key=lambda e: e[0] in solution.derived)
        ]
        answers[row] += _under(facts, cells or [["No change is needed.", "", ""]])
    body = []
    for row, label in enumerate(solution.rows.index[:limit]):
        unanswered = [["", "", "", "", f"No answer: {solution.reasons[row]}", "", ""]]
        body += _under([label, _prediction_of(solution, row)], answers[row] or unanswered)
    table = pd.DataFrame([list(map(str, line)) for line in body], columns=_HEADINGS)
    if solution.outcomes["probability"].isna().all():
        del table["probability"]
    agreed = f" Each answer holds for {_models(solution)}." if solution.other_models else ""
    # Without these classes, a notebook reads what lies between two dollar signs as mathematics.
    page = table.to_html(index=False, classes="tex2jax_ignore mathjax_ignore")
    return f"{page}<p>{escape(_footer(solution, limit) + agreed)}</p>"


def _prediction(solution: Solution, row: int) -> str:
    return f"Predicted {_prediction_of(solution, row)}."


def _prediction_of(solution: Solution, row: int) -> str:
    shortfall = f", but {solution.shortfalls[row]}" if row in solution.shortfalls else ""
    return _outcome(solution, solution.predicted[row]) + shortfall


def _advice(solution: Solution, row: int, becomes: Any, changes: list[tuple[Hashable, Any, Any]]) -> str:
    goal = _goal(solution, row, becomes)
    if not changes:
        return f"It already gets {goal}."
    chosen, following = [], []
    for column, before, after in changes:
        move = f"from {show(before)} to {show(after)}"
        if column in solution.derived:
            following.append(f"{column} ({move})")
        else:
            chosen.append(f"{column} {move}")
    advice = f"To get {goal}, change {_joined(chosen)}"
    if following:
        advice += f"; {_joined(following)} {'follows' if len(following) == 1 else 'follow'}"
    if isinstance(solution.target, RangeTarget):
        advice += f". That gives {_outcome(solution, becomes)}"
    return f"{advice}."


def _goal(solution: Solution, row: int, becomes: Any) -> str:
    target = solution.target
    goal = _range(target.low[row], target.high[row]) if isinstance(target, RangeTarget) else show(becomes)
    if target.threshold is not None:
        goal += f" with a probability of at least {show(target.threshold)}"
    return f"{goal} from {_models(solution)}" if solution.other_models else goal


def _range(low: float, high: float) -> str:
    if np.isinf(high):
        return f"at least {show(low)}"
    return f"at most {show(high)}" if np.isinf(low) else f"between {show(low)} and {show(high)}"


def _models(solution: Solution) -> str:
    return f"this model and {solution.other_models:,} {'other' if solution.other_models == 1 else 'others'}"


def _outcome(solution: Solution, prediction: Any) -> str:
    """A class, or a regressor's value without its noise."""
    return show(float(f"{prediction:.7g}") if isinstance(solution.target, RangeTarget) else prediction)


def _probability(probability: float) -> str:
    return "" if np.isnan(probability) else f"{probability:.3f}"


def _footer(solution: Solution, limit: int) -> str:
    return tally(solution) + (f"; the first {limit} are shown." if len(solution) > limit else ".")


def _first(frame: pd.DataFrame, limit: int) -> pd.DataFrame:
    return frame[frame["row"] < limit]


def _under(heading: list[Any], body: list[list[Any]]) -> list[list[Any]]:
    return [([""] * len(heading) if at else heading) + line for at, line in enumerate(body)]


def _joined(texts: list[str]) -> str:
    return f"{', '.join(texts[:-1])} and {texts[-1]}" if len(texts) > 1 else "".join(texts)
