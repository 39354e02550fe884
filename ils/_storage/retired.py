"""Parameters that saved models hold, and that scikit-learn has retired or is retiring.

One that has an exact successor is translated. One that has none is kept while scikit-learn has it, and is
then replaced by the nearest equivalent.
"""

from inspect import signature
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
lazy from sklearn.calibration import CalibratedClassifierCV
lazy from sklearn.multiclass import OneVsRestClassifier
lazy from sklearn.pipeline import make_pipeline
lazy from sklearn.preprocessing import FunctionTransformer

# These changed no result.
_IDLE = {
    "LogisticRegression": ("n_jobs",),
    "GradientBoostingClassifier": ("criterion",),
}
_L1_RATIOS = {"l1": 1.0, "l2": 0.0, None: 0.0}


def migrate(kind: type, parameters: dict[str, Any]) -> Any:
    """A classifier that predicts as `kind(**parameters)` did."""
    for name in _IDLE.get(kind.__name__, ()):
        parameters.pop(name, None)
    if kind.__name__ == "LogisticRegression":
        return _logistic_regression(kind, parameters)
    if parameters.pop("probability", False):  # of an SVC
        is_kept = _takes(kind, "probability")
        return kind(probability=True, **parameters) if is_kept else PlattScaled(kind(**parameters))
    return kind(**parameters)


class PlattScaled(ClassifierMixin, BaseEstimator):
    """What `SVC(probability=True)` was: the SVM's own classes, beside probabilities fitted to its scores."""

    def __init__(self, svm: Any) -> None:
        self.svm = svm

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.svm_ = clone(self.svm).fit(X, y, sample_weight)
        self.scaled_ = CalibratedClassifierCV(self.svm, ensemble=False).fit(X, y, sample_weight)
        self.classes_ = self.svm_.classes_
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.svm_.predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.scaled_.predict_proba(X)


def _logistic_regression(kind: type, parameters: dict[str, Any]) -> Any:
    if "C" in parameters:
        parameters["alpha"] = 1 / parameters.pop("C")
    if "penalty" in parameters:
        penalty = parameters.pop("penalty")
        parameters["l1_ratio"] = _L1_RATIOS.get(penalty, parameters.get("l1_ratio"))
        if penalty is None:
            parameters["alpha"] = 0.0
    if parameters.get("l1_ratio", 0.0) is None:
        del parameters["l1_ratio"]
    one_against_rest = parameters.pop("multi_class", None) == "ovr"

    if parameters.get("solver") == "liblinear" and _takes(kind, "dual"):  # they go in the same release
        classifier = kind(**parameters)
    else:
        parameters.pop("dual", None)
        constant = parameters.pop("intercept_scaling", 1)
        is_liblinear = parameters.get("solver") == "liblinear"
        classifier = _like_liblinear(kind, parameters, constant) if is_liblinear else kind(**parameters)
    return OneVsRestClassifier(classifier) if one_against_rest else classifier


def _like_liblinear(kind: type, parameters: dict[str, Any], constant: float) -> Any:
    """liblinear took the intercept for the weight of a constant feature, and so penalised it."""
    constant *= parameters.get("fit_intercept", True)
    padding = {"pad_width": ((0, 0), (0, 1)), "constant_values": constant}
    converged = {"solver": "auto", "fit_intercept": False, "tol": 1e-8, "max_iter": 1000}
    return make_pipeline(FunctionTransformer(np.pad, kw_args=padding), kind(**parameters | converged))


def _takes(kind: type, parameter: str) -> bool:
    return parameter in signature(kind).parameters
