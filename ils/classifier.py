"""A classifier in the latent space, for raw tables."""

import os
from collections.abc import Mapping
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
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from ils._latent import selection
from ils._latent.basis import CurveEncoder
from ils._latent.model import LatentModel
from ils._latent.neighbours import KNN
from ils._latent.regions import CLUSTERS
from ils._latent.saliency import model_saliency, row_saliency
from ils._latent.selection import Choices, Labelled
from ils._latent.stages import Stages, fit_additive, fit_plain
from ils._latent.weights import read_class_weights, read_sample_weights
from ils._models import Model
from ils._storage import saving
from ils._storage.estimators import given_parameters
from ils._tabular.encoding import Groups, Ignore, TableEncoder
from ils._tabular.frames import as_frame
from ils._tabular.labels import read_labels
from ils._utils.progress import watched
from ils.counterfactuals.engine import Engine, delegate
from ils.counterfactuals.prototypes import Prototypes, survey
from ils.space import ILS

_MOST_AXES = 100


class ILSClassifier(ClassNamePrefixFeaturesOutMixin, ClassifierMixin, TransformerMixin, BaseEstimator):
    """Encode a table, learn its latent space, classify there, and explain with counterfactuals.

    A row's position in the space is a sum of one vector for each column. By default each number's vector
    follows a learned curve, and the classifier is a calibrated logistic regression. Where cross-validation
    shows that columns interact, a small network reads further axes of the same space.

    With `classifier` or `space` it is the paper's model, on a plain linear space.

    Parameters
    ----------
    n_components : int, list of int or "auto", default="auto"
        The dimension k, or a list to choose from. The default classifier takes the smallest k that loses
        nothing. For any other, cross-validation chooses, and "auto" is the paper's ten, from 2 to 30.
        A k above the number of encoded features is cut to it.
    classifier : scikit-learn classifier, default=None
        It is cloned, seeded if it has no seed, and fitted on the plain linear space. `ils.KNN(5)` is the
        paper's.
    class_weight : dict or "balanced", default=None
        How much each class's rows count. "balanced" makes all classes count alike, so that a rare one is
        predicted too. The probabilities then describe a world with such shares.
    label_weight : float, list of float or "auto", default="auto"
        As in `ILS`, or a list to choose from; "auto" is 0, 0.5 and 2. The default classifier does not depend
        on it, and takes the smallest.
    sigma : float or "scale", default="scale"
        As in `ILS`.
    scaling : {"range", "shared"}, default="range"
        "range" gives each number a scale of its own. "shared" puts all on one, as pixels need.
    one_hot_groups : dict, default=None
        From a category's name to the 0/1 columns that stand for it.
    ignore : list or "auto", default="auto"
        Columns to leave out. "auto" finds identifiers and free text among the text columns.
    categorical : list, default=None
        Columns that are categories, though they hold numbers.
    space : linear transformer, default=None
        Fitted in place of `ILS`, such as `PCA()`. It needs the parameter `n_components`. Settings that it
        was given count where this estimator's are "auto". The classifier is then `ils.KNN(5)` by default.
    clusters : int, default=5
        How many centroids of each class `explain(search="paper")` may aim at.
    device : str, default="cpu"
        As in `ILS`.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the solvers.

    Attributes
    ----------
    classes_ : ndarray
        The classes, sorted.
    encoder_, space_, classifier_ : objects
        The three stages. Each takes what the one before gives, and the last predicts positions in `classes_`.
    n_components_ : int
        The k in use.
    label_weight_ : float
        The label weight in use.
    cv_accuracy_ : float or None
        The cross-validated accuracy. None if `classifier` was given and there was nothing to choose.
    cv_rows_ : int or None
        How many held-out rows that was measured on.
    cv_auc_ : float or None
        The default classifier's AUC on those rows. With more than two classes, the mean of each class's
        against the rest.
    cv_recalls_ : list of float or None
        The default classifier's recall of each of `classes_` on those rows.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> frame, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = ILSClassifier().fit(frame, y)
    >>> model.cv_accuracy_ > 0.95
    True
    >>> model.explain(frame.head(2), target=1).found.tolist()
    [True, True]
    """

    def __init__(
        self,
        n_components: Any = "auto",
        *,
        classifier: Any = None,
        class_weight: Mapping[Any, float] | str | None = None,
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
        self.class_weight = class_weight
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the encoding, the space and the classifier.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            Numbers, dates, durations, booleans and categories. Cells may be missing.
        y : array-like of shape (rows,)
            Each row's class.
        sample_weight : array-like of shape (rows,), default=None
            How much each row counts. A row of weight zero is left out.

        Returns
        -------
        ILSClassifier
            This estimator.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True)
        >>> ILSClassifier().fit(X, y, sample_weight=y < 2).classes_.tolist()
        [0, 1]
        """
        frame = as_frame(X)
        classes, labels = read_labels(y, len(frame))
        weights = read_sample_weights(sample_weight, len(frame))
        if weights is not None and not weights.all():
            frame, (kept, labels) = frame[weights > 0], np.unique(labels[weights > 0], return_inverse=True)
            classes, weights = classes[kept], weights[weights > 0]
            if len(classes) == 1:
                raise ValueError("sample_weight leaves one class only. At least two are needed.")
        if not (isinstance(self.clusters, Integral) and self.clusters >= 1):
            raise ValueError(f"clusters must be a whole number, 1 or more, not {self.clusters!r}.")

        encoder = self._new_encoder().fit(frame)
        codes = encoder.codes(frame)
        class_weights = read_class_weights(self.class_weight, classes, labels, weights)
        stages = self._fit_stages(encoder, Labelled(codes, labels, weights), class_weights)
        latent = stages.projection.place(codes) if stages.training is None else stages.training.rows
        asked = survey(Model(stages.classifier), latent, lambda at: encoder.is_ordinary(codes[at]))

        self.target_name_: Any = getattr(y, "name", None)
        self.missing_texts_: list[str] = []  # `ils fit --missing` sets it, for later files
        self._adopt(stages, classes, asked.prototypes(lambda at: codes[at]), frame.columns.tolist())
        return self

    explain = delegate(Engine.explain)
    responsiveness = delegate(Engine.responsiveness)
    describe = delegate(Engine.describe)
    grid = delegate(Engine.grid)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's class.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            A frame's columns may come in any order, and further ones are ignored.

        Returns
        -------
        ndarray of shape (rows,)

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True)
        >>> ILSClassifier().fit(X, y).predict(X[::50]).tolist()
        [0, 1, 2]
        """
        check_is_fitted(self, "classes_")
        return self.engine_.predict(X)

    def _has_probabilities(self) -> bool:
        classifier = getattr(self, "classifier_", self.classifier)
        return classifier is None or hasattr(classifier, "predict_proba")

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probability of each of `classes_`.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)

        Returns
        -------
        ndarray of shape (rows, classes)

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True)
        >>> ILSClassifier().fit(X, y).predict_proba(X[:1]).round(1).tolist()
        [[1.0, 0.0, 0.0]]
        """
        check_is_fitted(self, "classes_")
        return self.engine_.predict_proba(X)

    def transform(self, X: Any) -> np.ndarray:
        """The rows' positions in the latent space.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)

        Returns
        -------
        ndarray of shape (rows, `n_components_`)

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> X, y = load_iris(return_X_y=True)
        >>> ILSClassifier(3).fit(X, y).transform(X).shape
        (150, 3)
        """
        check_is_fitted(self, "classes_")
        return self._model.place(self.engine_.frame(X))

    def saliency(self, rows: Any = None) -> pd.Series | pd.DataFrame:
        """How far each column moves a row from the average row, in the latent space.

        Parameters
        ----------
        rows : DataFrame or array of shape (rows, columns), default=None

        Returns
        -------
        DataFrame or Series
            That length for each of `rows` and each column. Without `rows`, each column's root mean square
            over the training rows, largest first.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> frame, y = load_iris(return_X_y=True, as_frame=True)
        >>> sorted(ILSClassifier().fit(frame, y).saliency().index[:2])
        ['petal length (cm)', 'petal width (cm)']
        """
        check_is_fitted(self, "classes_")
        if rows is None:
            return model_saliency(self._model.projection, self._stages.energy)
        return row_saliency(self._model.projection, self.engine_.frame(rows))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, with the parameters that it was fitted with, as arrays and JSON.

        Parameters
        ----------
        path : str or path
            The file appears whole or not at all. `ils.load` reads it.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> from sklearn.datasets import load_iris
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "iris.ils")
        ...     ILSClassifier().fit(*load_iris(return_X_y=True)).save(path)
        ...     path.exists()
        True
        """
        check_is_fitted(self, "classes_")
        saving.write(self, self._settings, self._stages, path)

    def _new_encoder(self) -> TableEncoder:
        kind = CurveEncoder if self.classifier is None and self.space is None else TableEncoder
        return kind(self.scaling, self.one_hot_groups, self.ignore, self.categorical)

    def _new_space(self) -> ILS:
        return ILS(sigma=self.sigma, device=self.device, random_state=self.random_state)

    def _new_classifier(self) -> Any:
        return KNN() if self.classifier is None else _seeded(self.classifier)

    def _fit_stages(self, encoder: TableEncoder, table: Labelled, class_weights: np.ndarray) -> Stages:
        own = self._new_space()
        own._validate_params()
        space = own if self.space is None else _seeded(_checked_space(self.space))
        choices = self._choices(space, encoder.n_features_)
        with watched("Fitting") as tick:
            if isinstance(encoder, CurveEncoder):
                return fit_additive(encoder, table, class_weights, space, choices, tick)
            classifier = self._new_classifier()
            if self.class_weight is not None or table.weights is not None:
                if not has_fit_parameter(classifier, "sample_weight"):
                    raise ValueError(
                        f"{type(classifier).__name__} takes no weights, so class_weight and sample_weight "
                        "would do nothing. The default classifier takes both."
                    )
                weights = class_weights[table.labels] * (1 if table.weights is None else table.weights)
                table = Labelled(table.rows, table.labels, weights)
            return fit_plain(encoder, table, space, classifier, choices, own.seed, tick)

    def _choices(self, space: Any, widest: int) -> Choices:
        dimensions: Any = selection.DIMENSIONS
        weights: Any = selection.LABEL_WEIGHTS
        if self.space is not None:
            given = space.get_params()
            if isinstance(given["n_components"], Integral) and "n_components" in given_parameters(space):
                dimensions = [given["n_components"]]
            weights = [given.get("label_weight", 0.0)]
        dimensions = _listed("n_components", self.n_components, dimensions, Integral, 1)
        weights = _listed("label_weight", self.label_weight, weights, Real, 0)
        if any(weights) and "label_weight" not in space.get_params():
            raise ValueError(f"label_weight is a setting of ILS, which {type(space).__name__} lacks.")
        most = _MOST_AXES if isinstance(self.n_components, str) else dimensions[-1]
        return Choices(sorted({min(k, widest) for k in dimensions}), weights, most, isinstance(space, ILS))

    def _adopt(self, stages: Stages, classes: np.ndarray, prototypes: Prototypes, names: list[Any]) -> None:
        """Take fitted stages, from `fit` or from a file. `names` are the training table's columns."""
        self._stages, self._settings = stages, clone(self).get_params(deep=False)
        self.encoder_, self.space_, self.classifier_ = (
            stages.projection.encoder,
            stages.space,
            stages.classifier,
        )
        self.classes_, self.input_names_ = classes, names
        self.n_components_, self.label_weight_ = stages.projection.vectors.shape[1], stages.label_weight
        self.cv_accuracy_, self.cv_rows_ = stages.validation.accuracy, stages.validation.rows
        self.cv_auc_, self.cv_recalls_ = stages.validation.auc, stages.validation.recalls
        self._model = model = LatentModel(stages, prototypes.codes, self.clusters)
        self.engine_ = Engine(
            model, classes, self.encoder_, prototypes, model, prototypes.codes, names, "ILSClassifier"
        )
        self.n_features_in_ = len(names)
        self.__dict__.pop("feature_names_in_", None)
        if all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)

    @property
    def latent_(self) -> np.ndarray:
        """The training rows' positions, which only the plain space keeps."""
        return self._training().rows

    @property
    def labels_(self) -> np.ndarray:
        """The classes of `latent_`, as positions in `classes_`."""
        return self._training().labels

    def _training(self) -> Labelled:
        if self._stages.training is None:
            raise AttributeError("The default classifier keeps no training rows. Use transform(X).")
        return self._stages.training

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags


def _checked_space(space: Any) -> Any:
    is_transformer = not isinstance(space, type) and all(
        hasattr(space, method) for method in ("fit", "transform", "get_params")
    )
    if not (is_transformer and "n_components" in space.get_params()):
        raise ValueError(
            f"space must be a linear transformer with n_components, such as PCA(): got {space!r}."
        )
    return space


def _seeded(estimator: Any) -> Any:
    """Unseeded, it would differ between two fits, and between a saved model and its loaded copy."""
    estimator = clone(estimator)
    unseeded = [name for name, value in estimator.get_params().items() if value is None]
    return estimator.set_params(**{name: 0 for name in unseeded if name.endswith("random_state")})


def _listed(argument: str, given: Any, automatic: Any, kind: Any, least: int) -> list[Any]:
    if isinstance(given, str) and given == "auto":
        return list(automatic)
    listed = list(given) if pd.api.types.is_list_like(given) else [given]
    if not listed or not all(isinstance(value, kind) and least <= value < np.inf for value in listed):
        what = "a whole number" if kind is Integral else "a number"
        raise ValueError(
            f'{argument} must be "auto", {what} from {least} up, or a list of them: got {given!r}.'
        )
    return sorted({int(value) if kind is Integral else float(value) for value in listed})
