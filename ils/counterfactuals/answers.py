"""What `explain` returns."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.description import show

_SHOWN_ROWS = 60


@dataclass(frozen=True, repr=False, eq=False)
class Answers:
    """Counterfactuals for some rows. `row` always means a position in the rows that were explained.

    Attributes
    ----------
    found : a bool for each row.
    counterfactuals : up to n edited copies of each found row, with its columns, dtypes and index label.
    changes : one line for each changed cell: row, answer, column, before, after.
    outcomes : one line for each counterfactual: row, answer, the class that it reaches as `prediction`.
    reasons : for each row, why it has no answer, or None.
    predicted : the model's class for each row as it is.
    rows : the rows that were explained.
    """

    found: np.ndarray
    counterfactuals: pd.DataFrame
    changes: pd.DataFrame
    outcomes: pd.DataFrame
    reasons: list[str | None]
    predicted: np.ndarray
    rows: pd.DataFrame
    threshold: float | None = None
    shortfalls: dict[int, str] = field(default_factory=dict)
    columns: list[Hashable] = field(default_factory=list)
    derived: list[Hashable] = field(default_factory=list)

    @property
    def already(self) -> np.ndarray:
        """A bool for each row: whether it had the target, within the rules, with no change."""
        return self.found & ~np.isin(np.arange(len(self)), self.changes["row"])

    def __len__(self) -> int:
        return len(self.found)

    def sentences(self) -> list[str]:
        """For each row, its prediction and what would change it."""
        return [" ".join(parts) for parts in self._parts(len(self))]

    def __repr__(self) -> str:
        return self._text(_SHOWN_ROWS)

    def __str__(self) -> str:
        return self._text(len(self))

    def _repr_html_(self) -> str:
        edits, lines = self._edits(_SHOWN_ROWS), defaultdict(list)
        for row, answer, prediction in self._outcomes(_SHOWN_ROWS):
            for change in edits[row, answer] or [("no change is needed", "", "")]:
                lines[row].append((prediction, answer, *change))
        table = pd.DataFrame(
            [
                (label, self.predicted[row], *line)
                for row, label in enumerate(self.rows.index[:_SHOWN_ROWS])
                for line in lines[row] or [("", "", self.reasons[row], "", "")]
            ],
            columns=["row", "predicted", "becomes", "answer", "column", "before", "after"],
        )
        return table.to_html(index=False) + f"<p>{escape(self._summary(_SHOWN_ROWS))}</p>"

    def _text(self, limit: int) -> str:
        lines = [
            f"Row {label}: " + ("\n  " if len(parts) > 2 else " ").join(parts)
            for label, parts in zip(self.rows.index, self._parts(limit), strict=False)
        ]
        return "\n".join(lines if 0 < len(self) <= limit else [*lines, self._summary(limit)])

    def _summary(self, limit: int) -> str:
        more = f"; the first {limit} are shown" if len(self) > limit else ""
        if not (already := self.already.sum()):
            return f"{self.found.sum():,} of {len(self):,} rows have an answer{more}."
        answered = (
            f"{self.found.sum() - already:,} of the {len(self) - already:,} that need a change have an answer"
        )
        return f"{already:,} of {len(self):,} rows have the target already, and {answered}{more}."

    def _parts(self, limit: int) -> list[list[str]]:
        parts = [
            [
                f"Predicted {_outcome(label)}"
                + (f", but {self.shortfalls[row]}." if row in self.shortfalls else ".")
            ]
            for row, label in enumerate(self.predicted[:limit])
        ]
        edits = self._edits(limit)
        for row, answer, prediction in self._outcomes(limit):
            goal = _outcome(prediction)
            if self.threshold is not None:
                goal += f" with a probability of at least {self.threshold:g}"
            changes = [f"{column} from {before} to {after}" for column, before, after in edits[row, answer]]
            listed = " and ".join(filter(None, [", ".join(changes[:-1]), *changes[-1:]]))
            parts[row].append(f"To get {goal}, change {listed}." if changes else f"It already gets {goal}.")
        for row, reason in enumerate(self.reasons[:limit]):
            parts[row] += [f"No answer: {reason}"] if reason else []
        return parts

    def _outcomes(self, limit: int) -> Any:
        return self.outcomes.loc[self.outcomes["row"] < limit, ["row", "answer", "prediction"]].itertuples(
            index=False
        )

    def _edits(self, limit: int) -> dict[tuple[int, int], list[tuple[Any, str, str]]]:
        edits = defaultdict(list)
        for row, answer, column, before, after in self.changes[self.changes["row"] < limit].to_numpy():
            edits[row, answer].append((column, show(before), show(after)))
        return edits


def _outcome(prediction: Any) -> str:
    """A class, or a regressor's value without its noise."""
    return show(float(f"{prediction:.7g}") if isinstance(prediction, float) else prediction)
