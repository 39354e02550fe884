"""Answers as JSON, and as the table of a CSV file or a workbook. `row` and `answer` count from 1 here."""

import json
import math
import os
from collections import defaultdict
from collections.abc import Hashable, Iterable
from datetime import date, timedelta
from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.columns import EXACT
from ils._tabular.description import show
from ils._tabular.spreadsheet import CHANGED, FOLLOWS, cells, free_name, scalar, write_workbook
from ils.counterfactuals.solution import Solution, edits, labelled_rows, lines

_ENCODER = json.JSONEncoder(allow_nan=False, check_circular=False)


def plain(value: Any) -> Any:
    """A cell as JSON can hold it: 36 for 36.0, a date without its midnight, None for any missing value."""
    if isinstance(value, np.generic):
        value = scalar(value)
    if isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return int(value) if value.is_integer() and abs(value) < EXACT else value
    if pd.isna(value) is True:
        return None
    return str(value).removesuffix(" 00:00:00") if isinstance(value, date | timedelta) else str(value)


def plain_cells(values: pd.Series) -> list[Any]:
    """`plain` of each cell, with no call for each where the column's type tells the result."""
    kind = values.dtype.kind
    if kind in "biuU" or isinstance(values.dtype, pd.StringDtype):
        return cells(values)
    if values.dtype == np.float64:
        numbers = values.to_numpy()
        is_whole = (numbers == np.trunc(numbers)) & (np.abs(numbers) < EXACT)
        result = numbers.astype(object)
        result[np.isnan(numbers)] = None
        result[is_whole] = numbers[is_whole].astype(int)
        result[np.isinf(numbers)] = numbers[np.isinf(numbers)].astype(str)
        return result.tolist()
    if kind in "mM":
        positions, distinct = pd.factorize(values)
        return np.array([*map(plain, distinct), None], dtype=object)[positions].tolist()
    return [cell if cell is None or type(cell) is str else plain(cell) for cell in cells(values)]


def plain_columns(frame: pd.DataFrame) -> dict[str, list[Any]]:
    return {str(name): plain_cells(values) for name, values in frame.items()}


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    columns = plain_columns(frame)
    if not columns:
        return [{} for _ in range(len(frame))]
    return [dict(zip(columns, line, strict=True)) for line in zip(*columns.values(), strict=True)]


def json_list(objects: Iterable[dict[str, Any]]) -> str:
    """Strict JSON, with an object on each line."""
    return "[\n" + ",\n".join(map(_ENCODER.encode, objects)) + "\n]\n"


def json_text(solution: Solution, identifiers: pd.DataFrame | None = None) -> str:
    """`identifiers` has a line for each row. By default it is the rows' columns that no answer changes."""
    identifiers = _unused(solution) if identifiers is None else identifiers
    changes, answers = edits(solution.changes), defaultdict(list)
    values = records(solution.counterfactuals[_sources(solution)])
    for outcome, edited in zip(records(solution.outcomes), values, strict=True):
        listed = [
            {"column": plain(column), "before": plain(before), "after": plain(after)}
            for column, before, after in changes[outcome["row"], outcome["answer"]]
        ]
        answers[outcome["row"]].append(
            {
                "becomes": outcome["prediction"],
                "probability": outcome["probability"],
                "cost": outcome["cost"],
                "proven": outcome["proven"],
                "changes": listed,
                "values": edited,
            }
        )
    facts = records(identifiers), plain_cells(pd.Series(solution.predicted)), solution.found.tolist()
    return json_list(
        {
            "row": row + 1,
            "identifiers": own,
            "prediction": prediction,
            "found": found,
            "reason": solution.reasons[row],
            "answers": answers[row],
        }
        for row, (own, prediction, found) in enumerate(zip(*facts, strict=True))
    )


def table(solution: Solution, identifiers: pd.DataFrame | None = None) -> pd.DataFrame:
    """A line for each answer, and one for each row that has none. `ils predict` can read it."""
    identifiers = _unused(solution) if identifiers is None else identifiers
    outcomes, changes, sources = solution.outcomes, edits(solution.changes), _sources(solution)
    order, row = _order(solution)

    def of_answers(values: Any, dtype: Any = object) -> pd.Series:
        return pd.Series(values, dtype=dtype).reindex(order).reset_index(drop=True)

    ours = {
        "found": solution.found[row],
        "answer": of_answers(outcomes["answer"] + 1, "Int64"),
        "prediction": solution.predicted[row],
        "becomes": of_answers(cells(outcomes["prediction"])),
        "changes": of_answers([_listed(solution, changes[key]) for key in lines(outcomes, "row", "answer")]),
        "reason": np.array(solution.reasons, dtype=object)[row],
        "probability": of_answers(outcomes["probability"], float),
        "cost": of_answers(outcomes["cost"], float),
        "proven": of_answers(outcomes["proven"], "boolean"),
    }
    values = pd.concat([solution.counterfactuals[sources], solution.rows.loc[~solution.found, sources]])
    taken = [*identifiers.columns, *sources]
    blocks = [
        pd.DataFrame({free_name("row", taken): row + 1}),
        identifiers.iloc[row],
        pd.DataFrame({free_name(name, taken): column for name, column in ours.items()}),
        values.iloc[order],
    ]
    return pd.concat([block.reset_index(drop=True) for block in blocks], axis=1)


def write_excel(
    solution: Solution, path: str | os.PathLike[str], identifiers: pd.DataFrame | None = None
) -> None:
    frame, sources = table(solution, identifiers), _sources(solution)
    places = {name: at for at, name in enumerate(sources, frame.shape[1] - len(sources))}
    first_line = np.searchsorted(_order(solution)[1], np.arange(len(solution)))
    marks = np.zeros(frame.shape, dtype=np.int8)
    for row, answer, column, before, after in lines(solution.changes, *solution.changes.columns):
        own = solution.columns[column]
        # The levels of a one-hot group are the names of its columns.
        names = own if own == (column,) else [name for name in (before, after) if name in own]
        for name in names:
            marks[first_line[row] + answer, places[name]] = FOLLOWS if column in solution.derived else CHANGED
    write_workbook(frame, path, "Answers", marks)


def _order(solution: Solution) -> tuple[np.ndarray, np.ndarray]:
    """For each line of the table: its place among the answers and then the unanswered rows, and its row."""
    row = np.concatenate([solution.outcomes["row"], np.flatnonzero(~solution.found)])
    order = np.argsort(row, kind="stable")
    return order, row[order]


def _listed(solution: Solution, changes: list[tuple[Hashable, Any, Any]]) -> str:
    return "; ".join(
        f"{name} from {show(before)} to {show(after)}" + (" (follows)" if name in solution.derived else "")
        for name, before, after in changes
    )


def _sources(solution: Solution) -> list[Hashable]:
    return [name for names in solution.columns.values() for name in names]


def _unused(solution: Solution) -> pd.DataFrame:
    return labelled_rows(solution).drop(columns=_sources(solution))
