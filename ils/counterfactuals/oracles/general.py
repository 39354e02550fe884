"""The oracle of any model: it shows the model frames like the user's own."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from ils._tabular.decoding import Editor
from ils._utils.arrays import differs
from ils.counterfactuals.candidates import Batch
from ils.counterfactuals.oracles.base import Oracle, Subject

# A call of a scikit-learn pipeline costs about as much as this many cells more.
_CHEAP_CELLS = 1 << 16


class GeneralOracle(Oracle):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self.cheap_batch = min(max(_CHEAP_CELLS // subject.codes.shape[1], 1024), 8192)
        self._editor, self._codes = Editor(subject.rows, subject.encoder), subject.codes

    def inputs(self, batch: Batch, parts: Iterable[slice]) -> Iterator[pd.DataFrame]:
        state, column = np.nonzero(differs(batch.states, self._codes[batch.row]))
        starts = np.searchsorted(state, np.arange(len(batch.states) + 1))
        return (self._frame(batch[part], starts, column) for part in parts)

    def _frame(self, batch: Batch, starts: np.ndarray, changed: np.ndarray) -> pd.DataFrame:
        """State j differs from its row in the columns `changed[starts[j]:starts[j + 1]]`."""
        row = batch.row[batch.parent]
        counts = np.diff(starts)[batch.parent]
        at = np.repeat(np.arange(len(batch)), counts)
        column = changed[np.arange(len(at)) + (starts[batch.parent] - counts.cumsum() + counts)[at]]
        inherited = column != batch.column[at]
        at, column = at[inherited], column[inherited]
        own = np.flatnonzero(differs(batch.value, self._codes[row, batch.column]))
        edits = [
            (at, column, batch.states[batch.parent[at], column]),
            (own, batch.column[own], batch.value[own]),
        ]
        for place, codes in batch.derived.items():
            moved = np.flatnonzero(differs(codes, self._codes[row, place]))
            edits.append((moved, np.full(len(moved), place), codes[moved]))
        return self._editor.frame(row, *map(np.concatenate, zip(*edits, strict=True)))
