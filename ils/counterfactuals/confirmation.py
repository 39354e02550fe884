"""From hits to answers. The models are asked again, about the frame that the user gets."""

from typing import Any

import numpy as np
import pandas as pd

from ils._models import Model
from ils._tabular.columns import Column
from ils._tabular.frames import plain_dtype
from ils._utils.arrays import differs, rank_within
from ils.counterfactuals.answers import Answers
from ils.counterfactuals.candidates import Batch, Candidates
from ils.counterfactuals.problem import Problem
from ils.counterfactuals.request import Request

_NOT_REPEATED = "The model, asked again, gave another result for the same row."


def confirm(
    request: Request,
    problem: Problem,
    models: list[Model],
    classes: np.ndarray,
    found: Candidates,
    predicted: np.ndarray,
    floors: np.ndarray,
    reasons: dict[int, str],
) -> Answers:
    """`problem` has a query for each row, and the first of `models` is the one that is explained."""
    model, target, frame, actions = models[0], problem.target, request.frame, problem.actions
    reached, probability = predicted[:0], np.full(len(found), np.nan)
    holds = np.ones(len(found), dtype=bool)
    if problem.oracle.predicted is None:
        complete, edited = request.edited(found)
        judge, inputs = model, edited
    else:
        complete, edited = request.edited(found + Candidates(problem.row, problem.original))
        judge, inputs = problem.oracle.ask_once(model, edited)
        expected, predicted = predicted, judge.predict(inputs[len(found) :])
        holds = (expected == predicted)[found.query] | model.is_regressor
        complete, edited, inputs = (lines[: len(found)] for lines in (complete, edited, inputs))
    if len(found):
        reached = target.predict(judge, inputs, found.query)
        holds &= target.accepts(reached, found.query)
        for other in models[1:]:
            holds &= target.hits(other, edited, found.query)
        if model.has_probabilities:
            probability = judge.predict_proba(inputs)[np.arange(len(found)), reached]
    reasons |= dict.fromkeys(np.setdiff1d(found.query, found.query[holds]).tolist(), _NOT_REPEATED)
    found, complete, edited = found[holds], complete[holds], edited[holds]

    row, answer = found.query, rank_within(found.query)
    line, column = np.nonzero(problem.changed(found))
    distances = actions.distance(column, request.codes[row[line], column], found.codes[line, column])
    outcomes = {
        "row": row,
        "answer": answer,
        "prediction": reached[holds] if model.is_regressor else classes[reached[holds]],
        "probability": probability[holds],
        "cost": np.bincount(line, actions.rules.cost[column] * distances, len(found)).astype(float),
        "proven": problem.counts(found) <= floors[row],
    }
    return Answers(
        found=np.isin(problem.row, row),
        counterfactuals=edited.set_axis(frame.index[row]),
        changes=list_changes(request.encoder.columns_, frame, edited, request.codes, complete, answer),
        outcomes=pd.DataFrame(outcomes),
        reasons=[reasons.get(at) for at in range(len(frame))],
        predicted=predicted if model.is_regressor else classes[predicted],
        rows=frame,
        target=target,
        shortfalls=_shortfalls(problem, models, frame, predicted, row[problem.counts(found) == 0]),
        columns={column.name: column.sources for column in request.encoder.columns_},
        derived=[actions.rules.columns[at].name for at in actions.rules.derived],
        other_models=len(models) - 1,
    )


def _shortfalls(
    problem: Problem, models: list[Model], frame: pd.DataFrame, predicted: np.ndarray, unchanged: np.ndarray
) -> dict[int, str]:
    """Why a row that is predicted to have the target is no answer as it is."""
    rows = np.setdiff1d(np.flatnonzero(problem.target.accepts(predicted, problem.row)), unchanged)
    if not len(rows):
        return {}
    own, threshold = problem.original[rows], problem.target.threshold
    breaks = problem.actions.breaks_range(own).any(axis=1) | (
        problem.relations.apply(Batch.of(rows, own))[1] > 0
    )
    texts = [
        "it breaks a rule" if flag or len(models) == 1 else "not by every robust model" for flag in breaks
    ]
    if threshold is not None:
        probabilities = models[0].predict_proba(frame.iloc[rows])[np.arange(len(rows)), predicted[rows]]
        for at in np.flatnonzero(probabilities < threshold):
            shown = np.floor(probabilities[at] * 1000 + 1e-9) / 1000  # rounding up could reach the threshold
            texts[at] = f"with a probability of {shown:g}, below {threshold:g}"
    return dict(zip(rows.tolist(), texts, strict=True))


def list_changes(
    columns: list[Column],
    rows: pd.DataFrame,
    edited: pd.DataFrame,
    codes: np.ndarray,
    candidates: Candidates,
    answer: np.ndarray,
) -> pd.DataFrame:
    at, place = np.nonzero(differs(candidates.codes, codes[candidates.query]))
    row = candidates.query[at]
    names = np.fromiter((column.name for column in columns), dtype=object)
    before, after = np.empty(len(at), dtype=object), np.empty(len(at), dtype=object)
    # Codes of float64 and whole numbers are the values themselves, which spares a wide table's lookups.
    dtypes = dict(zip(rows.columns.tolist(), rows.dtypes.tolist(), strict=True))
    order = np.argsort(place, kind="stable")
    changed, starts = np.unique(place[order], return_index=True)
    for position, lines in zip(changed.tolist(), np.split(order, starts[1:]), strict=False):
        column = columns[position]
        pair = codes[row[lines], position], candidates.codes[at[lines], position]
        if column.is_group or (
            column.kind == "number" and dtypes[column.name] == np.float64 and not column.is_single
        ):
            before[lines], after[lines] = map(column.values, pair)
        elif column.kind == "number" and dtypes[column.name] in (np.uint8, np.int32):
            before[lines], after[lines] = (side.astype(int) for side in pair)
        else:
            before[lines] = _cells(rows[column.name].array.take(row[lines]))
            after[lines] = _cells(edited[column.name].array.take(at[lines]))
    cells = {"column": names[place], "before": before, "after": after}
    as_they_are = {name: pd.Series(values, dtype=object) for name, values in cells.items()}
    return pd.DataFrame({"row": row, "answer": answer[at], **as_they_are})


def _cells(array: Any) -> np.ndarray:
    # Arrow would hand out a float32 as a float64, with digits that the user never saw.
    is_single = plain_dtype(array.dtype) == np.float32
    return np.fromiter(array.to_numpy(np.float32, na_value=np.nan) if is_single else array, dtype=object)
