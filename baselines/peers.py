"""Counterfactual tools for any model, behind one interface."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

import ils
from ils._tabular.decoding import Editor
from ils._tabular.encoding import TableEncoder
from ilsbench.baselines.growing_spheres import GrowingSpheres
from ilsbench.metrics.changes import changed_columns
from ilsbench.metrics.decoding import nearest_codes


@dataclass(frozen=True)
class Setup:
    """A fitted classifier of the classes 0, 1, …, its training rows, and the columns that may not change."""

    model: Any
    train: pd.DataFrame
    labels: np.ndarray
    frozen: list[str]
    seed: int


class Peer(Protocol):
    def fit(self, setup: Setup) -> None: ...

    def explain(self, rows: pd.DataFrame, targets: np.ndarray) -> pd.DataFrame:
        """One line a row, in order: its counterfactual, or the row itself where none was found."""


def one_line_a_row(rows: pd.DataFrame, answers: ils.Answers) -> pd.DataFrame:
    found = np.asarray(answers.found)
    if found.all():
        return answers.counterfactuals
    both = pd.concat([rows[~found], answers.counterfactuals]) if found.any() else rows
    return both.iloc[np.argsort(np.argsort(found, kind="stable"))]


class SparseSearch:
    """`ils.Explainer` with its defaults."""

    def fit(self, setup: Setup) -> None:
        self._explainer, self._frozen = ils.Explainer(setup.model).fit(setup.train), setup.frozen

    def explain(self, rows: pd.DataFrame, targets: np.ndarray) -> pd.DataFrame:
        return one_line_a_row(rows, self._explainer.explain(rows, target=targets, immutable=self._frozen))


class SpheresOnTable(GrowingSpheres):
    """Growing Spheres in the encoded space. The model takes rows, so each point is rounded to the nearest."""

    def fit(self, setup: Setup) -> None:
        self._setup, self._encoder = setup, TableEncoder().fit(setup.train)
        self._movable = np.zeros(self._encoder.n_features_, dtype=bool)
        for column in self._encoder.columns_:
            self._movable[column.features] = column.name not in setup.frozen

    def explain(self, rows: pd.DataFrame, targets: np.ndarray) -> pd.DataFrame:
        encoder = self._encoder
        editor, encoded = Editor(rows, encoder), encoder.transform(rows)

        def frame(owners: np.ndarray, points: np.ndarray) -> pd.DataFrame:
            at, column = np.nonzero(changed_columns(encoded[owners], points, encoder))
            return editor.frame(owners, at, column, nearest_codes(points, encoder)[at, column])

        def is_target(owners: np.ndarray, points: np.ndarray) -> np.ndarray:
            return self._setup.model.predict(frame(owners, points)) == targets[owners]

        return frame(np.arange(len(rows)), self.grow(is_target, encoded, self._movable, self._setup.seed))
