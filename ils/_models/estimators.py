"""What a fitted estimator says of itself: its task, its columns and the estimators inside it."""

import json
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

import pandas as pd
from sklearn.utils import get_tags


def comes_from(model: Any, package: str, name: str) -> bool:
    """`isinstance`, without importing the package."""
    return any(
        kind.__name__ == name and kind.__module__.partition(".")[0] == package for kind in type(model).__mro__
    )


def estimator_type(model: Any) -> str | None:
    """scikit-learn's word for what the model is, such as "regressor", if the model tells."""
    with suppress(AttributeError):
        if declared := get_tags(model).estimator_type:
            return declared
    if objective := _objective(model):
        is_classifier = objective.startswith(("binary", "multi", "cross_entropy"))
        return "classifier" if is_classifier else "regressor"
    return getattr(model, "_estimator_type", None)


def _objective(model: Any) -> str | None:
    """The loss of a booster that was trained without the scikit-learn interface."""
    if comes_from(model, "lightgbm", "Booster"):
        return model.dump_model(num_iteration=1).get("objective")
    if comes_from(model, "xgboost", "Booster"):
        return json.loads(model.save_config())["learner"]["objective"]["name"]
    return None


def steps_of(model: Any) -> list[Any]:
    """A pipeline's steps that do something; none for another model."""
    steps = model.steps if comes_from(model, "sklearn", "Pipeline") else []
    return [step for _, step in steps if step is not None and not isinstance(step, str)]


def members_of(model: Any) -> list[Any]:
    """The fitted estimators to which a search, a calibration or a committee hands its own input."""
    if comes_from(model, "sklearn", "FrozenEstimator"):
        return [model.estimator]
    if comes_from(model, "sklearn", "CalibratedClassifierCV"):
        return [model.calibrated_classifiers_[0].estimator]
    if comes_from(model, "sklearn", "BaseEnsemble") or comes_from(model, "sklearn", "RFE"):
        return []  # its members may see some of the columns only
    for name in ("best_estimator_", "estimators_", "estimator_", "regressor_"):
        if (found := getattr(model, name, None)) is not None:
            return list(found) if isinstance(found, list) else [found]
    # A threshold may be put on a model that was fitted before.
    return [model.estimator] if comes_from(model, "sklearn", "BaseThresholdClassifier") else []


def training_names(model: Any) -> list[Hashable] | None:
    """The names that the model recorded for its columns, if it was fitted on a frame."""
    if comes_from(model, "lightgbm", "Booster"):
        names = model.feature_name()
        return None if names == [f"Column_{at}" for at in range(len(names))] else names
    if comes_from(model, "xgboost", "Booster"):
        return model.feature_names
    if (names := getattr(model, "feature_names_in_", None)) is not None:
        return pd.Index(names).tolist()
    inner = steps_of(model) or members_of(model)
    return training_names(inner[0]) if inner else None


def find_columns(names: list[Hashable], columns: pd.Index) -> dict[Hashable, Hashable]:
    """For each recorded name that the table has, its column there.

    LightGBM and XGBoost record any name as text, and LightGBM writes underscores for spaces.
    """
    spellings: dict[Hashable, Hashable] = {}
    for column in columns.tolist():
        text = str(column)
        joined = " ".join(map(str, column)) if isinstance(column, tuple) else text
        spellings |= dict.fromkeys([text, text.replace(" ", "_"), joined], column)
    spellings |= {column: column for column in columns.tolist()}
    return {name: spellings[name] for name in names if name in spellings}
