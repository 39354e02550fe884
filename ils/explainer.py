"""Counterfactuals for a model that is not ours."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ils._latent.projection import Projection
from ils._latent.regions import Regions
from ils._models import AdaptedModel, adapt
from ils._tabular import inference
from ils._tabular.columns import kind_of
from ils._tabular.encoding import Groups, TableEncoder
from ils._tabular.frames import as_frame, refuse_empty
from ils._tabular.limits import MAX_LEVELS
from ils.counterfactuals.engine import Engine, delegate
from ils.counterfactuals.prototypes import FIRST_LOOK, Prototypes, look_at
from ils.space import ILS

_COMPONENTS = 16
_LABEL_WEIGHT = 2.0
_COMMON_LEVELS = 256


class Explainer(BaseEstimator):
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
        box = adapt(self.model, table, given=X)
        if box.is_regressor:
            raise ValueError("The model must be a classifier, and this is a regressor.")
        frame = table[box.columns]
        asked, predicted, is_prototype = look_at(box, frame)
        narrowed, unused = _narrow_text(frame, frame.iloc[asked[is_prototype]], box)
        encoder = TableEncoder(one_hot_groups=self.one_hot_groups, ignore=unused).fit(narrowed)
        kept = is_prototype | (np.arange(len(asked)) < FIRST_LOOK)
        codes, predicted = encoder.codes(frame.iloc[asked[kept]]), predicted[kept]
        prototypes = Prototypes(codes[is_prototype[kept]], predicted[is_prototype[kept]])
        self._guide = SampleGuide(encoder, codes, predicted, len(box.classes))
        self.engine_ = Engine(
            box, box.classes, encoder, prototypes, self._guide, table.columns.tolist(), "Explainer"
        )
        self.encoder_, self.classes_ = encoder, box.classes
        return self

    explain = delegate(Engine.explain)
    grid = delegate(Engine.grid)
    predict = delegate(Engine.predict)
    predict_proba = delegate(Engine.predict_proba)

    @property
    def space_(self) -> ILS:
        return self._guide.space


@dataclass
class SampleGuide:
    """A space that follows a model's predictions on a sample. It is fitted only if a search asks for it."""

    encoder: TableEncoder
    codes: np.ndarray
    predicted: np.ndarray
    n_classes: int

    @cached_property
    def space(self) -> ILS:
        features = self.encoder.encode(np.resize(self.codes, (max(2, len(self.codes)), self.codes.shape[1])))
        space = ILS(min(_COMPONENTS, features.shape[1]), label_weight=_LABEL_WEIGHT)
        return space.fit(features, np.resize(self.predicted, len(features)))

    @cached_property
    def projection(self) -> Projection:
        return Projection(self.encoder, self.space)

    @cached_property
    def regions(self) -> Regions:
        return Regions(self.projection.place(self.codes), self.predicted, self.n_classes)

    @property
    def predicted_regions(self) -> Regions:
        return self.regions


def _narrow_text(
    frame: pd.DataFrame, prototypes: pd.DataFrame, box: AdaptedModel
) -> tuple[pd.DataFrame, list[Hashable]]:
    """The table to survey, and its identifiers and free text that make no difference to the model.

    Of such a column that does, the search gets the commonest levels, and the prototypes'.
    """
    narrowed, unused = frame.copy(deep=False), []
    for name, dtype in frame.dtypes.items():
        if dtype.kind in "iufb" or kind_of(values := frame[name]) != "category":
            continue
        if not inference.is_text(values) and values.nunique() <= MAX_LEVELS:
            continue
        swapped = prototypes.copy()
        swapped[name] = prototypes[name].array.take(np.roll(np.arange(len(prototypes)), 1))
        if np.array_equal(box.evidence(swapped), box.evidence(prototypes)):
            unused.append(name)
        else:
            common = values.value_counts().index[:_COMMON_LEVELS]
            narrowed[name] = values.where(values.isin(common) | values.isin(prototypes[name]), common[0])
    return narrowed, unused
