"""The simplest strong search: try every single-column change, and extend the best."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ils._tabular.decoding import Editor
from ils._tabular.encoding import TableEncoder
from ilsbench.baselines.search import Setup


@dataclass
class GreedyScan:
    """Row by row, one model call a change. It tries every level, and a grid of each number's values.

    If some changes reach the target it takes the smallest, and otherwise the one that the model likes best.
    """

    grid: int = 20
    max_changes: int = 30

    def fit(self, setup: Setup) -> None:
        self._model, self._encoder = setup.model, TableEncoder().fit(setup.train)
        codes = self._encoder.codes(setup.train)
        moves = [
            (at, value)
            for at, column in enumerate(self._encoder.columns_)
            if column.name not in setup.frozen
            for value in (range(len(column.levels)) if column.has_levels else self._grid(codes[:, at]))
        ]
        self._columns = np.array([at for at, _ in moves], dtype=np.intp)
        self._values = np.array([value for _, value in moves], dtype=float)
        self._has_levels = self._encoder.gather("has_levels")[self._columns]
        span = (self._encoder.gather("high") - self._encoder.gather("low"))[self._columns]
        self._span = np.where(span > 0, span, 1)

    def explain(self, rows: pd.DataFrame, targets: np.ndarray) -> pd.DataFrame:
        editor, codes = Editor(rows, self._encoder), self._encoder.codes(rows)
        chosen = [self._scan(editor, at, codes[at], target) for at, target in enumerate(targets)]
        owners = np.repeat(np.arange(len(rows)), [len(moves) for moves in chosen])
        moves = np.concatenate(chosen)
        return editor.frame(np.arange(len(rows)), owners, self._columns[moves], self._values[moves])

    def _grid(self, values: np.ndarray) -> np.ndarray:
        """Quantiles of the distinct values too, or a column of mostly zeros would have only its two ends."""
        shares = np.linspace(0, 1, self.grid)
        return np.unique([np.nanquantile(v, shares, method="nearest") for v in (values, np.unique(values))])

    def _scan(self, editor: Editor, row: int, codes: np.ndarray, target: int) -> np.ndarray:
        """The moves that take the row to the target, or none."""
        differences = np.abs(self._values - codes[self._columns])
        sizes = np.where(self._has_levels, 1, differences / self._span)
        free, taken = np.flatnonzero(differences != 0), np.empty(0, dtype=np.intp)
        while len(free) and len(taken) < self.max_changes:
            tried = np.column_stack([np.tile(taken, (len(free), 1)), free])
            at, moves = np.repeat(np.arange(len(free)), tried.shape[1]), tried.ravel()
            frame = editor.frame(np.full(len(free), row), at, self._columns[moves], self._values[moves])
            probabilities = self._model.predict_proba(frame)
            reached = probabilities.argmax(axis=1) == target
            if reached.any():
                return tried[reached][sizes[free[reached]].argmin()]
            taken = tried[np.lexsort([sizes[free], -probabilities[:, target]])[0]]
            free = free[self._columns[free] != self._columns[taken[-1]]]
        return taken[:0]
