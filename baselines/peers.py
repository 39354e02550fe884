"""Our own searches, and Growing Spheres on a table, behind the interface of `search`."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

import ils
from ils._tabular.decoding import Editor
from ils._tabular.encoding import TableEncoder
from ils.counterfactuals.search import paper
from ilsbench.baselines.growing_spheres import GrowingSpheres
from ilsbench.baselines.search import Setup, latent_model
from ilsbench.metrics.changes import changed_columns
from ilsbench.metrics.decoding import nearest_codes


def one_line_a_row(rows: pd.DataFrame, answers: ils.Answers) -> pd.DataFrame:
    found = np.asarray(answers.found)
    if found.all():
        return answers.counterfactuals
    both = pd.concat([rows[~found], answers.counterfactuals]) if found.any() else rows
    return both.iloc[np.argsort(np.argsort(found, kind="stable"))]


@dataclass
class LatentSearch:
    """`ILSClassifier.explain` with these `options`: Algorithm 4 if `search` is "paper", or ours."""

    search: str = "sparse"
    least_gain: float = paper.LEAST_GAIN
    options: dict[str, Any] = field(default_factory=dict)

    def fit(self, setup: Setup) -> None:
        latent_model(setup, self)
        self._engine = replace(setup.model.engine_, least_gain=self.least_gain)

    def explain(self, rows: pd.DataFrame, targets: np.ndarray) -> pd.DataFrame:
        answers = self._engine.explain(rows, target=targets, search=self.search, **self.options)
        return one_line_a_row(rows, answers)


@dataclass
class SparseSearch:
    """`ils.Explainer`, which needs only the model's predictions. `options` go to its `explain`."""

    options: dict[str, Any] = field(default_factory=dict)

    def fit(self, setup: Setup) -> None:
        self._explainer, self._frozen = ils.Explainer(setup.model).fit(setup.train), setup.frozen

    def explain(self, rows: pd.DataFrame, targets: np.ndarray) -> pd.DataFrame:
        answers = self._explainer.explain(rows, target=targets, immutable=self._frozen, **self.options)
        return one_line_a_row(rows, answers)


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
