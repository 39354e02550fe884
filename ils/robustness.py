"""Models that a robust answer must convince too."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.utils import check_random_state, resample


def refits(model: Any, X: Any, y: Any = None, *, n: int = 8, random_state: Any = 0) -> list[Any]:
    """Fit clones of a model on resampled rows, for the `robust` argument of `explain`.

    An answer that all of them accept is likely to stay valid when the model is trained again.

    Parameters
    ----------
    model : estimator
        A scikit-learn-style estimator or pipeline. It is cloned, and not changed.
    X : frame or array
        The model's training rows.
    y : array-like, optional
        Their labels or values. An outlier detector needs none.
    n : int, default 8
        How many clones to fit. More give sturdier answers, which change more and take longer.
    random_state : int, RandomState or None, default 0
        Seeds the bootstrap samples and the clones.

    Returns
    -------
    list of estimators
        Each is fitted on a bootstrap sample. For a classifier, the samples keep the shares of the classes.

    Examples
    --------
    >>> import ils
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = GaussianNB().fit(X, y)
    >>> others = ils.refits(model, X, y, n=5)
    >>> answers = ils.Explainer(model).fit(X).explain(X.head(1), 1, robust=others)
    >>> [int(other.predict(answers.counterfactuals)[0]) for other in others]
    [1, 1, 1, 1, 1]
    """
    if not (isinstance(n, Integral) and n >= 1):
        raise ValueError(f"n must be a whole number, 1 or more, not {n!r}.")
    random, fitted = check_random_state(random_state), []
    strata = pd.factorize(np.asarray(y))[0] if y is not None and is_classifier(model) else None
    seeds = [name for name in clone(model).get_params() if name.split("__")[-1] == "random_state"]
    for _ in range(n):
        rows, labels = _bootstrap(X, y, strata, random)
        other = clone(model).set_params(**{name: random.randint(2**31) for name in seeds})
        fitted.append(other.fit(rows, labels))
    return fitted


def _bootstrap(X: Any, y: Any, strata: np.ndarray | None, random: np.random.RandomState) -> tuple[Any, Any]:
    if y is None:
        return resample(X, random_state=random), None
    return resample(X, y, stratify=strata, random_state=random)
