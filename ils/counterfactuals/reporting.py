"""From the search's terms back to the user's: the list of changes, and reasons."""

from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.columns import Column
from ils._tabular.frames import plain_dtype
from ils._utils.arrays import differs
from ils.counterfactuals.candidates import Candidates
from ils.counterfactuals.problem import Problem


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
        if column.is_group or (column.kind == "number" and dtypes[column.name] == np.float64):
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


def reason_for(problem: Problem, query: int, blocked: np.ndarray, columns: list[Column], search: str) -> str:
    if blocked.any():
        name = columns[blocked.argmax()].name
        return f"{name!r} is outside its range, and no change that is allowed brings it inside."
    forced = differs(problem.start[query], problem.original[query]).sum()
    if forced > problem.max_changes:
        return f"The ranges alone force {forced} changes, and the limit is {problem.max_changes}."
    if not problem.free[query].any():
        return "The constraints let no column change."
    if not problem.wanted(query)[problem.prototypes.predicted].any():
        return "No change that was tried reaches the target, which the model predicts for no training row."
    within = (
        f" with the changes limited to {problem.max_changes}" if problem.max_changes < len(columns) else ""
    )
    if search == "paper":
        return f"Algorithm 4 did not reach the target{within}. The sparse search may."
    free = [repr(columns[at].name) for at in np.flatnonzero(problem.free[query])[:6]]
    which = f"of {', '.join(free)}" if len(free) <= 5 else "that the constraints allow"
    return f"No change {which} was found to reach the target{within}."
