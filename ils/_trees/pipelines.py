"""Finds the tree ensemble at the end of a user's model, and the steps before it."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ils._models import AdaptedModel, Model
from ils._models.estimators import comes_from, steps_of
lazy from ils._trees import boosters, scikit
lazy from ils._trees.ensemble import Learner
lazy from ils._trees.fingerprints import digest

_METHODS = ("predict", "predict_proba", "decision_function", "inplace_predict")
_PACKAGES = ("sklearn", "xgboost", "lightgbm")


@dataclass(frozen=True)
class Pipeline:
    model: AdaptedModel
    steps: list[Any]
    learner: Learner

    def features(self, rows: pd.DataFrame, used: np.ndarray) -> np.ndarray:
        inputs = self.model.as_input(rows)
        for step in self.steps:
            inputs = step.transform(inputs)
        return self.learner.features(inputs, used)

    def fingerprint(self) -> Hashable:
        kinds = type(self.model.model), type(self.learner.model)
        methods = [vars(base).get(name) for kind in kinds for base in kind.__mro__ for name in _METHODS]
        return digest(self.steps), self.learner.fingerprint(), tuple(methods)


def find_pipeline(model: Model) -> Pipeline | None:
    """None unless the trees alone decide: a wrapper may have its own cut-off or calibration."""
    if not isinstance(model, AdaptedModel) or not model.keeps_class_order:
        return None
    steps: list[Any] = []
    last = model.model
    while _predicts_as_shipped(last):
        if inner := steps_of(last):
            steps, last = steps + inner[:-1], inner[-1]
        elif comes_from(last, "sklearn", "FrozenEstimator"):
            last = last.estimator
        elif comes_from(last, "sklearn", "BaseSearchCV"):
            last = last.best_estimator_
        else:
            learner = _learner(last)
            return None if learner is None else Pipeline(model, steps, learner)
    return None


def _predicts_as_shipped(model: Any) -> bool:
    """False if a subclass, or the instance, has its own way to predict."""
    foreign = [kind for kind in type(model).__mro__ if kind.__module__.partition(".")[0] not in _PACKAGES]
    return not any(name in getattr(owner, "__dict__", ()) for owner in [model, *foreign] for name in _METHODS)


def _learner(model: Any) -> Learner | None:
    def is_any(package: str, *names: str) -> bool:
        return any(comes_from(model, package, name) for name in names)

    if is_any("sklearn", "BaseDecisionTree", "ForestClassifier", "ForestRegressor"):
        return scikit.Averaged(model)
    if is_any("sklearn", "BaseGradientBoosting"):
        return scikit.Boosted(model)
    if is_any("sklearn", "BaseHistGradientBoosting"):
        return scikit.Histogram(model)
    if is_any("xgboost", "XGBModel", "Booster"):
        return boosters.XGBoost(model)
    return boosters.LightGBM(model) if is_any("lightgbm", "LGBMModel", "Booster") else None
