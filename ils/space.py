"""The linear latent space (Algorithm 3), as a scikit-learn transformer."""

from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import check_is_fitted, validate_data
lazy import torch

from ils._tabular.frames import densified
from ils._tabular.limits import MAX_CLASSES
from ils._utils.chunks import chunks
from ils._utils.progress import watched
lazy from ils._latent.divergence import Divergence
lazy from ils._latent.fitting import Fitter

_SCORE_BLOCK = 512
# Small types stay as they are, so that no float64 copy of a large input is made.
_DTYPES = [np.float64, np.float32, np.uint8, np.int16, np.int32]


class ILS(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Learn a linear map under which rows keep the neighbours that they have in the input.

    It minimises KL(S_X || S_Z) between the Gaussian similarities of rows before and after the map:
    Bodria, Guidotti, Giannotti and Pedreschi, "Interpretable Latent Space to Enable Counterfactual
    Explanations", Discovery Science 2022.

    Parameters
    ----------
    n_components : int, default=10
        The dimension k. Components beyond the rank of the data are zero.
    sigma : float or "scale", default="scale"
        The similarities' width, in the input's units. "scale" is the root mean square distance between rows.
    label_weight : float, default=0.0
        How much less similar two rows count when their labels differ. With 0, `y` is ignored.
    solver : {"lbfgs", "adam"}, default="lbfgs"
        "adam" is the paper's solver, which is far slower.
    max_iter : int or None, default=None
        The most iterations: by default 20,000 of Adam or 30 of L-BFGS. From 2^25 cells up, L-BFGS is
        better preconditioned, and gets 10.
    tol : float, default=0.01
        L-BFGS stops when two iterations in a row each gain less than this share of the loss.
    device : str, default="cpu"
        Where torch fits it, such as "cuda".
    random_state : int, RandomState or None, default=0
        Seeds the shuffle into blocks, and Adam's start.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The map, in the input's units: `transform(X)` is `(X - mean_) @ components_.T`.
    mean_ : ndarray of shape (n_features,)
        The mean of the training rows.
    sigma_ : float
        The width that was used.
    n_iter_ : int
        The iterations that were run.
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from ils import ILS
    >>> ILS(n_components=2).fit_transform(load_digits().data).shape
    (1797, 2)
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_components": [Interval(Integral, 1, None, closed="left")],
        "sigma": [StrOptions({"scale"}), Interval(Real, 0, None, closed="neither")],
        "label_weight": [Interval(Real, 0, None, closed="left")],
        "solver": [StrOptions({"lbfgs", "adam"})],
        "max_iter": [None, Interval(Integral, 1, None, closed="left")],
        "tol": [Interval(Real, 0, None, closed="left")],
        "device": "no_validation",
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_components: int = 10,
        *,
        sigma: float | str = "scale",
        label_weight: float = 0.0,
        solver: str = "lbfgs",
        max_iter: int | None = None,
        tol: float = 1e-2,
        device: str = "cpu",
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.sigma = sigma
        self.label_weight = label_weight
        self.solver = solver
        self.max_iter = max_iter
        self.tol = tol
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the map. A long fit shows its progress in a terminal or a notebook.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Finite numbers, in at least two rows. A sparse matrix takes the memory of a dense one.
        y : array-like of shape (n_samples,), default=None
            The rows' classes, which are needed only with a `label_weight` above 0.

        Returns
        -------
        ILS
            This space.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from ils import ILS
        >>> X, y = load_iris(return_X_y=True)
        >>> ILS(2, label_weight=1).fit(X, y).components_.shape
        (2, 4)
        """
        self._validate_params()
        X = validate_data(self, densified(X), dtype=_DTYPES, ensure_min_samples=2)
        with watched("Fitting the space") as tick:
            Fitter(self, X, self._labels(X, y)).fit(self, tick)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Place rows in the latent space.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            Rows with the training features.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            Their positions.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from ils import ILS
        >>> X, y = load_iris(return_X_y=True)
        >>> ILS(2).fit(X).transform(X[:5]).shape
        (5, 2)
        """
        check_is_fitted(self)
        return self.project(validate_data(self, densified(X), dtype=_DTYPES, reset=False))

    def score(self, X: Any, y: Any = None) -> float:
        """Measure how well the map keeps the neighbours of some rows: higher is better.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            At least two rows with the training features.
        y : None
            Ignored.

        Returns
        -------
        float
            Minus the loss a row, in blocks of 512 rows and without labels. The best possible is 0.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from ils import ILS
        >>> X, y = load_iris(return_X_y=True)
        >>> ILS(3).fit(X).score(X) > ILS(1).fit(X).score(X)
        True
        """
        check_is_fitted(self)
        X = validate_data(self, densified(X), dtype=_DTYPES, ensure_min_samples=2, reset=False)
        order = np.random.default_rng(0).permutation(len(X))
        weights, total = torch.tensor(self.components_.T), 0.0
        for block in np.array_split(order, -(-len(X) // _SCORE_BLOCK)):
            rows = torch.from_numpy((X[block] - self.mean_) / self.sigma_)
            total += Divergence(rows.contiguous(), _SCORE_BLOCK)(weights)[0] * len(block)
        return -total / len(X)

    def seed(self) -> int:
        """Turn `random_state` into one integer.

        Returns
        -------
        int
            `random_state` if it is an integer, and otherwise a draw from it.

        Examples
        --------
        >>> from ils import ILS
        >>> ILS(random_state=7).seed()
        7
        """
        state = self.random_state
        return int(state if isinstance(state, Integral) else check_random_state(state).randint(2**31))

    def project(self, X: np.ndarray) -> np.ndarray:
        """Place rows as `transform` does, without its checks.

        Parameters
        ----------
        X : ndarray of shape (n_samples, n_features)
            Rows with the training features, in their order.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            Their positions.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from ils import ILS
        >>> X, y = load_iris(return_X_y=True)
        >>> ILS(2).fit(X).project(X[:5]).shape
        (5, 2)
        """
        latent = np.empty((len(X), len(self.components_)))
        for part in chunks(len(X), X.shape[1], 1 << 18):
            np.matmul(X[part] - self.mean_, self.components_.T, out=latent[part])
        return latent

    def _labels(self, X: np.ndarray, y: Any) -> np.ndarray | None:
        if not self.label_weight:
            return None
        if y is None:
            raise ValueError("label_weight requires y to be passed, but the target y is None.")
        check_consistent_length(X, y)
        labels, classes = pd.factorize(column_or_1d(y), use_na_sentinel=False)
        if len(classes) > MAX_CLASSES:
            raise ValueError(
                f"label_weight needs classes: y has {len(classes):,}; the limit is {MAX_CLASSES:,}."
            )
        return labels

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
