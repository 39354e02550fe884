"""Counterfactuals for a model that is not ours."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ils._latent.projection import Geometry
from ils._latent.regions import Landscape
from ils._models.adapters import BlackBox
from ils._tabular import inference
from ils._tabular.columns import kind_of
from ils._tabular.decoding import Editor
from ils._tabular.encoding import Groups, TableEncoder
from ils._tabular.frames import as_frame, as_named_frame, refuse_absent, refuse_empty
from ils._tabular.limits import MAX_LEVELS
from ils.counterfactuals.donors import FIRST_LOOK, Donors, look_at
from ils.counterfactuals.explain import Explains
from ils.counterfactuals.judges import FrameJudge, Judge
from ils.counterfactuals.puzzle import Terrain
from ils.space import ILS

_COMPONENTS = 16
_LABEL_WEIGHT = 2.0
_COMMON_LEVELS = 256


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
        table = as_frame(X)
        refuse_empty(table)
        box = BlackBox(self.model, table, takes_arrays=isinstance(X, np.ndarray | list))
        frame = table[box.columns]

        def ask(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return box.predict(frame.iloc[positions]), box.evidence(frame.iloc[positions])

        asked, predicted, is_donor = look_at(len(frame), len(box.classes), ask)
        narrowed, unused = _narrow_text(frame, frame.iloc[asked[is_donor]], box)
        encoder = TableEncoder(one_hot_groups=self.one_hot_groups, ignore=unused).fit(narrowed)
        kept = is_donor | (np.arange(len(asked)) < FIRST_LOOK)
        self._sample = encoder.codes(frame.iloc[asked[kept]]), predicted[kept]
        self.donors_ = Donors(*(array[is_donor[kept]] for array in self._sample))
        self._box, self.encoder_, self.classes_ = box, encoder, box.classes
        self.input_names_ = table.columns.tolist()
        for stale in ("space_", "_sample_terrain"):
            self.__dict__.pop(stale, None)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "classes_")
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
        frame = as_named_frame(X, self.input_names_, "Explainer")
        refuse_absent(self._box.columns.tolist(), frame)
        return frame

    def _positions(self, frame: pd.DataFrame) -> np.ndarray:
        return self._box.predict(frame)

    def _judge(self, editor: Editor, codes: np.ndarray, threshold: float | None) -> Judge:
        return FrameJudge(self._box, threshold, editor, codes)


def _narrow_text(
    frame: pd.DataFrame, donors: pd.DataFrame, box: BlackBox
) -> tuple[pd.DataFrame, list[Hashable]]:
    """The table to survey, and its identifiers and free text that make no difference to the model.

    Of such a column that does, the search gets the commonest levels, and the donors' so that it cannot fail.
    """
    narrowed, unused = frame.copy(deep=False), []
    for name, dtype in frame.dtypes.items():
        if dtype.kind in "iufb" or kind_of(values := frame[name]) != "category":
            continue
        if not inference.is_text(values) and values.nunique() <= MAX_LEVELS:
            continue
        swapped = donors.copy()
        swapped[name] = donors[name].array.take(np.roll(np.arange(len(donors)), 1))
        if np.array_equal(box.evidence(swapped), box.evidence(donors)):
            unused.append(name)
        else:
            common = values.value_counts().index[:_COMMON_LEVELS]
            narrowed[name] = values.where(values.isin(common) | values.isin(donors[name]), common[0])
    return narrowed, unused
