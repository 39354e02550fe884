"""What a batch of answers says about the columns, and about groups of rows."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.columns import DROPPED, read_group
from ils._tabular.encoding import unknown_name
from ils.counterfactuals.solution import Solution, labelled_rows


def importance(solution: Solution) -> pd.Series:
    counts = Counter(solution.changes["column"].tolist())
    answers = len(solution.changes[["row", "answer"]].drop_duplicates())
    names = pd.Index(list(solution.columns), name="column", tupleize_cols=False)
    shares = pd.Series([counts[name] / max(answers, 1) for name in solution.columns], names, float)
    return shares.rename("importance").sort_values(ascending=False, kind="stable")


def summary(solution: Solution, by: Any) -> pd.DataFrame:
    # Only a row's first answer counts, so that a row with many alternatives weighs no more than another.
    changes, outcomes = (frame[frame["answer"] == 0] for frame in (solution.changes, solution.outcomes))
    is_chosen = [column not in solution.derived for column in changes["column"]]
    columns = np.bincount(changes["row"].to_numpy()[is_chosen], minlength=len(solution))
    cost = np.bincount(outcomes["row"], outcomes["cost"], len(solution))
    found = solution.found & ~solution.already
    rows = pd.DataFrame(
        {
            "rows": np.ones(len(solution), dtype=int),
            "already": solution.already,
            "found": found,
            "columns": np.where(found, columns, np.nan),
            "cost": np.where(found, cost, np.nan),
        }
    )
    keys = [pd.Series("all", rows.index, pd.CategoricalDtype(["all"]))] if by is None else _keys(solution, by)
    groups = rows.groupby(keys, dropna=False, observed=by is not None)
    table = groups.agg({"rows": "sum", "already": "sum", "found": "sum", "columns": "mean", "cost": "mean"})
    return table.set_axis(["all"]) if by is None else table


def _keys(solution: Solution, by: Any) -> list[pd.Series]:
    """What to group by, with a value for each row's position."""
    rows = labelled_rows(solution)
    known = dict.fromkeys([*rows.columns.tolist(), *solution.columns])

    def is_name(name: Any) -> bool:
        return pd.api.types.is_hashable(name) and name in known

    if is_name(by) or not pd.api.types.is_list_like(by):
        names = [by]
    elif isinstance(by, list | tuple) and by and all(map(is_name, by)):
        names = list(by)
    elif isinstance(by, list | tuple) and len(by) != len(rows) and any(map(is_name, by)):
        names = list(by)  # with a misspelt one among them
    else:
        return [_values(by, solution.rows.index)]
    for name in names:
        if not is_name(name):
            raise unknown_name("by", name, known)
    return [rows[name] if name in rows else _levels(rows, name, solution.columns[name]) for name in names]


def _levels(rows: pd.DataFrame, group: Any, sources: tuple[Any, ...]) -> pd.Series:
    """Which of a one-hot group's columns is set."""
    codes = pd.Series(read_group(rows[list(sources)], group), name=group)
    return codes.map(dict(enumerate(sources))).fillna(DROPPED)


def _values(by: Any, labels: pd.Index) -> pd.Series:
    """An array by position, and a Series by its labels, as pandas would take them."""
    if isinstance(by, pd.Series) and not by.index.equals(labels):
        if by.index.is_unique and labels.isin(by.index).all():
            by = by.reindex(labels)
        elif not by.index.equals(pd.RangeIndex(len(labels))):
            raise ValueError("by: the Series must have each label of the rows once. Or pass an array.")
    if isinstance(by, dict | set) or getattr(by, "ndim", 1) != 1 or len(by) != len(labels):
        raise ValueError(
            f"by must be a column's name, a list of names, or one value for each of the {len(labels):,} rows."
        )
    return pd.Series(by).reset_index(drop=True)
