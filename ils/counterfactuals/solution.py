"""The data behind `Answers`, from which its texts, summaries and files are made."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ils.counterfactuals.target import Target

type Edits = dict[tuple[int, int], list[tuple[Hashable, Any, Any]]]


@dataclass(frozen=True, repr=False, eq=False)
class Solution:
    found: np.ndarray
    counterfactuals: pd.DataFrame
    changes: pd.DataFrame
    outcomes: pd.DataFrame
    reasons: list[str | None]
    predicted: np.ndarray
    rows: pd.DataFrame
    target: Target
    shortfalls: dict[int, str]  # what a row lacks, though it is predicted the target
    columns: dict[Hashable, tuple[Hashable, ...]]  # the model's, each with its names in a frame
    derived: list[Hashable]
    other_models: int  # how many models of `robust` agree

    @property
    def already(self) -> np.ndarray:
        """A bool for each row: whether it had the target, within the rules, with no change."""
        return self.found & ~np.isin(np.arange(len(self)), self.changes["row"])

    def __len__(self) -> int:
        return len(self.found)


def edits(changes: pd.DataFrame) -> Edits:
    """The column, before and after of each change, by row and answer."""
    grouped = defaultdict(list)
    for row, answer, column, before, after in lines(changes, *changes.columns):
        grouped[row, answer].append((column, before, after))
    return grouped


def lines(frame: pd.DataFrame, *names: str) -> zip[tuple[Any, ...]]:
    return zip(*(frame[name].tolist() for name in names), strict=True)


def labelled_rows(solution: Solution) -> pd.DataFrame:
    """The rows by position. An index that has a name is data, and becomes a column."""
    rows = solution.rows
    named = [name for name in rows.index.names if name is not None and name not in rows.columns]
    labels = pd.DataFrame({name: rows.index.get_level_values(name) for name in named})
    return pd.concat([labels, rows.reset_index(drop=True)], axis=1) if named else rows.reset_index(drop=True)
