"""Models that a robust answer must convince too."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils import _safe_indexing, check_random_state, resample
from sklearn.utils.validation import check_is_fitted

from ils._models import adapt
from ils._tabular.frames import as_frame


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
        Each is fitted on a bootstrap sample that keeps the classes' shares, and a row of every level.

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
    everyone, levels = np.arange(np.shape(X)[0]), _levels(model, X, y)
    seeds = [name for name in clone(model).get_params() if name.split("__")[-1] == "random_state"]
    for _ in range(n):
        sample = resample(everyone, stratify=strata, random_state=random)
        for level in levels:  # an encoder may refuse a level that its sample lacked
            known, first = np.unique(level, return_index=True)
            sample = np.append(sample, first[~np.isin(known, level[sample])])
        other = clone(model).set_params(**{name: random.randint(2**31) for name in seeds})
        fitted.append(other.fit(_safe_indexing(X, sample), None if y is None else _safe_indexing(y, sample)))
    return fitted


def _levels(model: Any, X: Any, y: Any) -> list[np.ndarray]:
    """Each row's level, in each column that the model treats as a category."""
    if not isinstance(X, pd.DataFrame | np.ndarray):
        return []
    try:
        check_is_fitted(model)
    except NotFittedError:
        model = clone(model).fit(X, y)
    table = as_frame(X)
    return [pd.factorize(table[name])[0] for name in adapt(model, table, given=X).categorical]
