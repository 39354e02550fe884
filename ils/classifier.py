"""A classifier in the latent space, for raw tables (Algorithm 1)."""

import os
from functools import cached_property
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
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ils import storage
from ils._latent import selection
from ils._latent.neighbours import KNN
from ils._latent.projection import Geometry
from ils._latent.regions import Landscape
from ils._latent.saliency import model_saliency, row_saliency
from ils._models.adapters import Classifier
from ils._tabular.decoding import Editor
from ils._tabular.encoding import Groups, Ignore, TableEncoder
from ils._tabular.frames import as_frame, as_named_frame
from ils._tabular.labels import read_labels
from ils.counterfactuals.donors import Donors, look_at
from ils.counterfactuals.explain import Explains
from ils.counterfactuals.judges import Judge, LatentJudge, NeighbourJudge
from ils.counterfactuals.puzzle import Terrain
from ils.space import ILS

_CLUSTERED_ROWS = 20_000


class ILSClassifier(
    Explains, ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, BaseEstimator
):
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
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        frame = as_frame(X)
        classes, labels = read_labels(y, len(frame))
        encoder = TableEncoder(self.scaling, self.one_hot_groups, self.ignore).fit(frame)
        codes = encoder.codes(frame)
        space = ILS(sigma=self.sigma, device=self.device, random_state=self.random_state)
        self._choose(space, encoder, codes, labels)
        space.set_params(n_components=self.n_components_, label_weight=self.label_weight_)
        features = encoder.encode(codes, np.float32)
        space.fit(features, labels)
        self.energy_ = encoder.energy(features)
        del features

        self.target_name_ = getattr(y, "name", None)
        self.missing_texts_: list[str] = []  # `ils fit --missing` sets it, for later files
        self.input_names_ = frame.columns.tolist()
        self.adopt(encoder, space, classes, Geometry(encoder, space).place(codes), labels)

        def ask(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return self._box.predict(self.latent_[positions]), self._box.evidence(self.latent_[positions])

        asked, predicted, is_donor = look_at(len(frame), len(classes), ask)
        self.donors_ = Donors(codes[asked[is_donor]], predicted[is_donor])
        return self

    def adopt(
        self, encoder: TableEncoder, space: ILS, classes: np.ndarray, latent: np.ndarray, labels: np.ndarray
    ) -> None:
        """Take stages that are already fitted, and fit the classifier on the latent training rows."""
        self.classifier_ = self._new_classifier().fit(latent, labels)
        self.encoder_, self.space_, self.classes_ = encoder, space, classes
        self.latent_, self.labels_ = latent, labels
        self._geometry = Geometry(encoder, space)
        self._box = Classifier(self.classifier_)
        self.n_features_in_ = len(self.input_names_)
        for stale in ("feature_names_in_", "_voters", "_predictions"):
            self.__dict__.pop(stale, None)
        if all(isinstance(name, str) for name in self.input_names_):
            self.feature_names_in_ = np.array(self.input_names_, dtype=object)

    def transform(self, X: Any) -> np.ndarray:
        """The rows' positions in the latent space."""
        check_is_fitted(self, "classes_")
        return self._place(self._frame(X))

    @available_if(lambda self: self.classifier is None or hasattr(self.classifier, "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "classes_")
        return self._box.predict_proba(self._place(self._frame(X)))

    def saliency(self, rows: Any = None) -> pd.Series | pd.DataFrame:
        """How far each column moves each of `rows` from the average row, in the latent space.

        Without `rows`, the root mean square of that over the training rows, largest first.
        """
        check_is_fitted(self, "classes_")
        if rows is None:
            return model_saliency(self._geometry, self.energy_)
        return row_saliency(self._geometry, self._frame(rows))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as arrays and JSON; `ils.load` reads it."""
        check_is_fitted(self, "classes_")
        storage.save(self, path)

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
        if type(classifier) is KNeighborsClassifier:
            metric = classifier.metric
            euclidean = metric == "euclidean" or (metric == "minkowski" and classifier.p == 2)
            if euclidean and classifier.weights == "uniform" and not classifier.metric_params:
                return KNN(classifier.n_neighbors)
        # Unseeded, it would differ between two fits, and between a saved model and its loaded copy.
        unseeded = [name for name, value in classifier.get_params().items() if value is None]
        return classifier.set_params(**{name: 0 for name in unseeded if name.endswith("random_state")})

    def _frame(self, X: Any) -> pd.DataFrame:
        return as_named_frame(X, self.input_names_, "ILSClassifier")

    def _place(self, frame: pd.DataFrame) -> np.ndarray:
        return self._geometry.place(self.encoder_.codes(frame))

    def _positions(self, frame: pd.DataFrame) -> np.ndarray:
        return self._box.predict(self._place(frame))

    def _judge(self, editor: Editor, codes: np.ndarray, threshold: float | None) -> Judge:
        if isinstance(self.classifier_, KNN):
            return NeighbourJudge(self._box, threshold, self._geometry, self.classifier_, self._voters)
        return LatentJudge(self._box, threshold, self._geometry)

    def terrain(self, search: str) -> Terrain:
        by_votes = search == "sparse" and isinstance(self.classifier_, KNN)
        return Terrain(self._geometry, self._voters if by_votes else self._predictions)

    @cached_property
    def _voters(self) -> Landscape:
        return Landscape(self.classifier_.index_.points, self.labels_, len(self.classes_))

    @cached_property
    def _predictions(self) -> Landscape:
        latent = self.latent_
        if len(latent) > _CLUSTERED_ROWS:
            sample = np.random.default_rng(0).choice(len(latent), _CLUSTERED_ROWS, replace=False)
            latent = np.concatenate([latent[sample], self._geometry.place(self.donors_.codes)])
        return Landscape(latent, self._box.predict(latent), len(self.classes_))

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
