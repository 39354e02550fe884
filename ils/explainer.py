"""Counterfactuals for a model that is not ours."""

from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ils.counterfactuals.donors import FIRST_LOOK, Donors, look_at
from ils.counterfactuals.explain import Explains
from ils.counterfactuals.geometry import Geometry
from ils.counterfactuals.judges import FrameJudge, Judge
from ils.counterfactuals.landscape import Landscape
from ils.counterfactuals.models import BlackBox
from ils.counterfactuals.puzzle import Terrain
from ils.editing import Editor
from ils.encoding import Groups, TableEncoder, as_frame, refuse_absent
from ils.space import ILS

_COMPONENTS = 16
_LABEL_WEIGHT = 2.0


class Explainer(Explains, BaseEstimator):
    """Explain any fitted classifier, torch network, or function from a frame to probabilities.

    The model is only asked, never changed. `fit` learns from a table like the model's training table which
    values each column can take. On wide tables, a latent space that follows the model's predictions picks
    the changes to try.

    Parameters
    ----------
    model : what to explain.
    one_hot_groups : names a group of 0/1 columns that stand for one category, so that exactly one is set.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> frame, y = load_wine(return_X_y=True, as_frame=True)
    >>> explainer = Explainer(DecisionTreeClassifier(random_state=0).fit(frame, y)).fit(frame)
    >>> explainer.explain(frame.head(3)).found.tolist()
    [True, True, True]
    """

    def __init__(self, model: Any, one_hot_groups: Groups | None = None) -> None:
        self.model = model
        self.one_hot_groups = one_hot_groups

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = as_frame(X)
        box = BlackBox(self.model, frame, takes_arrays=isinstance(X, np.ndarray | list))
        frame = frame[box.columns]
        encoder = TableEncoder(one_hot_groups=self.one_hot_groups).fit(frame)

        def ask(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return box.predict(frame.iloc[positions]), box.evidence(frame.iloc[positions])

        asked, predicted, is_donor = look_at(len(frame), len(box.classes), ask)
        kept = is_donor | (np.arange(len(asked)) < FIRST_LOOK)
        self._sample = encoder.codes(frame.iloc[asked[kept]]), predicted[kept]
        self.donors_ = Donors(*(array[is_donor[kept]] for array in self._sample))
        self._box, self.encoder_, self.classes_ = box, encoder, box.classes
        for stale in ("space_", "_sample_terrain"):
            self.__dict__.pop(stale, None)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._box.predict_proba(self._frame(X))

    @cached_property
    def space_(self) -> ILS:
        """The guiding space. It is fitted on first use, since a narrow table may never need it."""
        codes, predicted = self._sample
        features = self.encoder_.encode(np.resize(codes, (max(2, len(codes)), codes.shape[1])))
        space = ILS(min(_COMPONENTS, features.shape[1]), label_weight=_LABEL_WEIGHT)
        return space.fit(features, np.resize(predicted, len(features)))

    @cached_property
    def _sample_terrain(self) -> Terrain:
        geometry, (codes, predicted) = Geometry(self.encoder_, self.space_), self._sample
        return Terrain(geometry, Landscape(geometry.place(codes), predicted, len(self.classes_)))

    def terrain(self, search: str) -> Terrain:
        return self._sample_terrain

    def _frame(self, X: Any) -> pd.DataFrame:
        frame = as_frame(X)
        refuse_absent(self._box.columns.tolist(), frame)
        return frame

    def _positions(self, frame: pd.DataFrame) -> np.ndarray:
        return self._box.predict(frame)

    def _judge(self, editor: Editor, codes: np.ndarray, threshold: float | None) -> Judge:
        return FrameJudge(self._box, threshold, editor, codes)
