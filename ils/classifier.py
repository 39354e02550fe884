"""A classifier in the latent space, for raw tables (Algorithm 1)."""

import os
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    clone,
)
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ils._latent import selection
from ils._latent.model import LatentModel
from ils._latent.neighbours import KNN
from ils._latent.projection import Projection
from ils._latent.regions import CLUSTERS
from ils._latent.saliency import model_saliency, row_saliency
from ils._models import Model
from ils._storage import archive
from ils._tabular.encoding import Groups, Ignore, TableEncoder
from ils._tabular.frames import as_frame
from ils._tabular.labels import read_labels
from ils.counterfactuals.engine import Engine, delegate
from ils.counterfactuals.prototypes import Prototypes, survey
from ils.space import ILS


class ILSClassifier(ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, BaseEstimator):
    """Encode a table, learn its latent space, classify there, and explain with counterfactuals.

    Parameters
    ----------
    n_components : k, or a list to choose from by cross-validation; "auto" is the paper's ten, from 2 to 30.
        A k above the number of encoded features is cut to it.
    classifier : any scikit-learn classifier, which is cloned; by default five nearest neighbours.
    label_weight : as in `ILS`, or a list to choose from; "auto" is 0, 0.5 and 2.
    sigma, device, random_state : as in `ILS`.
    scaling : "range" scales each number by its own range; "shared" puts all on one scale, as for pixels.
    one_hot_groups : names a group of 0/1 columns that stand for one category.
    space : a linear transformer to fit in place of `ILS`, with `n_components`, `components_` and `mean_`.
    clusters : how many centroids of each class Algorithm 4 may aim at.
    categorical : columns that are categories, though they hold numbers.
    ignore : columns to leave out; "auto" finds identifiers and free text among the text columns.

    Attributes
    ----------
    encoder_, space_, classifier_ : the three stages. The last predicts positions in `classes_`.
    n_components_, label_weight_ : the values in use.
    cv_accuracy_, cv_rows_ : their cross-validated accuracy and its sample's size; None if both were given.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> frame, y = load_wine(return_X_y=True, as_frame=True)
    >>> ILSClassifier().fit(frame, y).explain(frame.head(2), target=1).found.tolist()
    [True, True]
    """

    def __init__(
        self,
        n_components: Any = "auto",
        *,
        classifier: Any = None,
        label_weight: Any = "auto",
        sigma: float | str = "scale",
        scaling: str = "range",
        one_hot_groups: Groups | None = None,
        ignore: Ignore = "auto",
        categorical: Any = None,
        space: Any = None,
        clusters: int = CLUSTERS,
        device: str = "cpu",
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.classifier = classifier
        self.label_weight = label_weight
        self.sigma = sigma
        self.scaling = scaling
        self.one_hot_groups = one_hot_groups
        self.ignore = ignore
        self.categorical = categorical
        self.space = space
        self.clusters = clusters
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        frame = as_frame(X)
        classes, labels = read_labels(y, len(frame))
        encoder = TableEncoder(self.scaling, self.one_hot_groups, self.ignore, self.categorical).fit(frame)
        codes = encoder.codes(frame)
        space = ILS(sigma=self.sigma, device=self.device, random_state=self.random_state)
        self._choose(space, encoder, codes, labels)
        space.set_params(label_weight=self.label_weight_)
        space = clone(space if self.space is None else self.space).set_params(n_components=self.n_components_)
        features = encoder.encode(codes, np.float32)
        space.fit(features, labels)
        self.energy_ = encoder.energy(features)
        del features

        self.target_name_ = getattr(y, "name", None)
        self.missing_texts_: list[str] = []  # `ils fit --missing` sets it, for later files
        self.input_names_ = frame.columns.tolist()
        self.adopt(encoder, space, classes, Projection(encoder, space).place(codes), labels, codes)
        return self

    def adopt(
        self,
        encoder: TableEncoder,
        space: ILS,
        classes: np.ndarray,
        latent: np.ndarray,
        labels: np.ndarray,
        rows: Prototypes | np.ndarray,
    ) -> None:
        """Take fitted stages, and fit the classifier. `rows` are the training codes, or their prototypes."""
        self.classifier_ = self._new_classifier().fit(latent, labels)
        self.encoder_, self.space_, self.classes_ = encoder, space, classes
        self.latent_, self.labels_ = latent, labels
        if isinstance(rows, np.ndarray):
            codes = rows
            asked = survey(Model(self.classifier_), latent, lambda at: encoder.is_ordinary(codes[at]))
            rows = asked.prototypes(lambda at: codes[at])
        projection = Projection(encoder, space)
        self._model = model = LatentModel(
            self.classifier_, projection, latent, labels, rows.codes, self.clusters
        )
        self.engine_ = Engine(
            model, classes, encoder, rows, model, rows.codes, self.input_names_, "ILSClassifier"
        )
        self.n_features_in_ = len(self.input_names_)
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in self.input_names_):
            self.feature_names_in_ = np.array(self.input_names_, dtype=object)

    explain = delegate(Engine.explain)
    responsiveness = delegate(Engine.responsiveness)
    describe = delegate(Engine.describe)
    grid = delegate(Engine.grid)
    predict = delegate(Engine.predict)
    predict_proba = available_if(
        lambda self: self.classifier is None or hasattr(self.classifier, "predict_proba")
    )(delegate(Engine.predict_proba))

    def transform(self, X: Any) -> np.ndarray:
        """The rows' positions in the latent space."""
        check_is_fitted(self, "classes_")
        return self._model.place(self.engine_.frame(X))

    def saliency(self, rows: Any = None) -> pd.Series | pd.DataFrame:
        """How far each column moves each of `rows` from the average row, in the latent space.

        Without `rows`, the root mean square of that over the training rows, largest first.
        """
        check_is_fitted(self, "classes_")
        if rows is None:
            return model_saliency(self._model.projection, self.energy_)
        return row_saliency(self._model.projection, self.engine_.frame(rows))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as arrays and JSON; `ils.load` reads it."""
        check_is_fitted(self, "classes_")
        archive.write(self, path)

    def _choose(self, space: ILS, encoder: TableEncoder, codes: np.ndarray, labels: np.ndarray) -> None:
        widest = encoder.n_features_
        dimensions = _choices("n_components", self.n_components, selection.DIMENSIONS, Integral, 1)
        dimensions = sorted({min(k, widest) for k in dimensions})
        weights = _choices("label_weight", self.label_weight, selection.LABEL_WEIGHTS, Real, 0)
        space._validate_params()
        chosen: tuple[int, float, float | None] = dimensions[0], weights[0], None
        self.cv_rows_ = None
        if len(dimensions) * len(weights) > 1 and len(labels) > 2:
            rows = selection.sample(labels, np.random.default_rng(space.seed()))
            features, self.cv_rows_ = encoder.encode(codes[rows]), len(rows)
            chosen = selection.choose(
                space, self._new_classifier(), features, labels[rows], dimensions, weights
            )
        self.n_components_, self.label_weight_, self.cv_accuracy_ = chosen

    def _new_classifier(self) -> Any:
        if self.classifier is None:
            return KNN()
        classifier = clone(self.classifier)
        # Unseeded, it would differ between two fits, and between a saved model and its loaded copy.
        unseeded = [name for name, value in classifier.get_params().items() if value is None]
        return classifier.set_params(**{name: 0 for name in unseeded if name.endswith("random_state")})

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _choices(argument: str, given: Any, automatic: Any, kind: Any, least: int) -> list[Any]:
    if isinstance(given, str) and given == "auto":
        return list(automatic)
    listed = list(given) if pd.api.types.is_list_like(given) else [given]
    if not listed or not all(isinstance(value, kind) and least <= value < np.inf for value in listed):
        what = "a whole number" if kind is Integral else "a number"
        raise ValueError(
            f'{argument} must be "auto", {what} from {least} up, or a list of them: got {given!r}.'
        )
    return sorted({int(value) if kind is Integral else float(value) for value in listed})
