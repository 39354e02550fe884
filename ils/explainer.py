"""Counterfactuals for a model that is not ours."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ils._latent.projection import Projection
from ils._latent.regions import Regions
from ils._models import AdaptedModel, adapt
from ils._tabular.columns import kind_of
from ils._tabular.encoding import Groups, TableEncoder, named_columns
from ils._tabular.frames import as_frame, refuse_empty
from ils._tabular.text import holds_measurements, is_identifier, is_text
from ils.counterfactuals.engine import Engine, delegate
from ils.counterfactuals.prototypes import PER_CLASS, SAMPLE_ROWS, survey
from ils.space import ILS

_COMPONENTS = 16
_LABEL_WEIGHT = 2.0
_SAMPLE_CELLS = 1 << 25


class Explainer(BaseEstimator):
    """Explain the predictions of a model that you already have.

    The model is only asked, never changed. A fitted explainer, and so its pickle, keeps each column's range
    or seen values and a sample of about 4,096 training rows, without identifiers and free text.

    Parameters
    ----------
    model : estimator, torch module or function
        A fitted classifier, regressor or outlier detector, or a function from a frame to probabilities.
    one_hot_groups : dict, optional
        Names each group of 0/1 columns that stands for one category, so that at most one of them is set.
    categorical : list of columns, optional
        Columns that are categories, whatever they hold. Those that a pipeline encodes need not be named.
    task : {"classification", "regression"}, optional
        What a function or a network does. The default is classification.

    Attributes
    ----------
    classes_ : ndarray
        The model's classes. It is empty for a regressor.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> frame, y = load_wine(return_X_y=True, as_frame=True)
    >>> explainer = Explainer(DecisionTreeClassifier(random_state=0).fit(frame, y)).fit(frame)
    >>> explainer.explain(frame.head(3)).found.tolist()
    [True, True, True]
    """

    def __init__(
        self,
        model: Any,
        one_hot_groups: Groups | None = None,
        *,
        categorical: Sequence[Hashable] | None = None,
        task: Literal["classification", "regression"] | None = None,
    ) -> None:
        self.model = model
        self.one_hot_groups = one_hot_groups
        self.categorical = categorical
        self.task = task

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn which values each column can take.

        Parameters
        ----------
        X : frame, array or sparse matrix
            The model's training table, or one like it. The model is always asked in these dtypes.
        y : None
            Not used.

        Returns
        -------
        Explainer
            This explainer.

        Examples
        --------
        >>> import pandas as pd
        >>> loans = pd.DataFrame({"income": range(20, 80)})
        >>> Explainer(lambda rows: rows.income > 50).fit(loans).classes_.tolist()
        [0, 1]
        """
        table = as_frame(X)
        refuse_empty(table)
        model = adapt(self.model, table, given=X, task=self.task)
        frame = table[model.columns]
        encoder = self._infer_schema(table, model)

        def codes(positions: np.ndarray) -> np.ndarray:
            return encoder.codes(frame.iloc[positions])

        asked = survey(model, frame, lambda positions: encoder.is_ordinary(codes(positions)))
        prototypes = asked.prototypes(codes)
        size = max(PER_CLASS, min(SAMPLE_ROWS, _SAMPLE_CELLS // encoder.n_features_))
        kept = asked.is_prototype | (np.arange(len(asked.positions)) < size)
        classes = len(model.classes) or len(asked.edges) + 1
        self._guide = guide = SampleGuide(
            encoder, codes(asked.positions[kept]), asked.predicted[kept], classes
        )
        names = table.columns.tolist()
        self.engine_ = Engine(
            model, model.classes, encoder, prototypes, guide, guide.codes, names, "Explainer"
        )
        self.encoder_, self.classes_ = encoder, model.classes
        return self

    def _infer_schema(self, table: pd.DataFrame, model: AdaptedModel) -> TableEncoder:
        named = [
            name for name in named_columns("categorical", self.categorical, table) if name in model.columns
        ]
        found = [name for name in model.categorical if name not in named and not _holds_levels(table[name])]
        # A model may encode an identifier as a category, but no answer may copy one.
        identifiers = [name for name in found if is_identifier(table[name]) or is_text(table[name])]
        categorical = named + [name for name in found if name not in identifiers]
        encoder = TableEncoder(one_hot_groups=self.one_hot_groups, categorical=categorical, lenient=True)
        encoder.fit(table[model.columns].drop(columns=identifiers)).ignored_ += identifiers
        return encoder

    explain = delegate(Engine.explain)
    responsiveness = delegate(Engine.responsiveness)
    describe = delegate(Engine.describe)
    grid = delegate(Engine.grid)
    predict = delegate(Engine.predict)
    predict_proba = delegate(Engine.predict_proba)

    @property
    def space_(self) -> ILS:
        """The latent space that guides the search on a wide table. It is fitted on first use."""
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


def _holds_levels(values: pd.Series) -> bool:
    """Whether a column would be taken for a category anyway."""
    return kind_of(values) in ("category", "ordinal") and not holds_measurements(values)
