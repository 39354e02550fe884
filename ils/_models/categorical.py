"""Finds the columns that a model treats as categories, by following each through its steps."""

import warnings
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from ils._models.estimators import comes_from, members_of, steps_of

_MARKED_ROWS = 8
_ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder", "CategoricalNB")

# For each feature at some step: its name there, and the table's column that it still stands for, if any.
type Features = list[tuple[str, Hashable | None]]


def categorical_columns(model: Any, names: list[Hashable], columns: list[Hashable]) -> list[Hashable]:
    """`names` are the model's own for the table's `columns`."""
    found: set[Hashable | None] = set()
    _follow(model, list(zip(map(str, names), columns, strict=True)), found)
    return [column for column in columns if column in found]


def _follow(step: Any, features: Features, found: set[Hashable | None]) -> Features:
    """Add what `step` treats as categories to `found`, and return the features that it puts out."""
    if not features or step is None or isinstance(step, str):
        return [] if step == "drop" else features
    if members := members_of(step):
        outputs = [_follow(member, features, found) for member in members]
        return outputs[0]
    if comes_from(step, "sklearn", "Pipeline"):
        for inner in steps_of(step):
            features = _follow(inner, features, found)
        return features
    if comes_from(step, "sklearn", "ColumnTransformer"):
        return _follow_branches(step, features, found)
    if comes_from(step, "sklearn", "FeatureUnion"):
        branches = [_follow(inner, features, found) for _, inner in step.transformer_list]
        return [feature for branch in branches for feature in branch] if all(branches) else []
    if comes_from(step, "sklearn", "BaseBagging"):
        _follow(step.estimators_[0], [features[at] for at in step.estimators_features_[0]], found)
        return []
    found.update(features[at][1] for at in _own_categories(step, features) if at < len(features))
    return _outputs(step, features) if hasattr(step, "transform") else []


def _follow_branches(step: Any, features: Features, found: set[Hashable | None]) -> Features:
    names = getattr(step, "feature_names_in_", [name for name, _ in features])
    if len(names) != len(features):  # the table lacks columns that are dropped here
        columns = dict(features)
        features = [(name, columns.get(name)) for name in names]
    outputs: Features = []
    for label, inner, _ in step.transformers_:
        # scikit-learn has resolved names, masks, slices and selectors to these positions.
        branch = _follow(inner, [features[at] for at in step._transformer_to_input_indices[label]], found)
        width = step.output_indices_[label].stop - step.output_indices_[label].start
        outputs += branch if len(branch) == width else [("", None)] * width
    renamed = _names_out(step, None)
    return (
        outputs
        if renamed is None
        else [(name, column) for name, (_, column) in zip(renamed, outputs, strict=False)]
    )


def _own_categories(step: Any, features: Features) -> Iterator[int]:
    """The positions among its input that an encoder or a learner takes as categories."""
    if any(comes_from(step, "sklearn", name) for name in _ENCODERS):
        yield from range(len(features))
    elif (mask := getattr(step, "is_categorical_", None)) is not None:
        yield from np.flatnonzero(mask).tolist()
    elif comes_from(step, "xgboost", "XGBModel") or comes_from(step, "xgboost", "Booster"):
        booster = step.get_booster() if hasattr(step, "get_booster") else step
        yield from (at for at, kind in enumerate(booster.feature_types or ()) if kind == "c")
    elif comes_from(step, "lightgbm", "LGBMModel") or comes_from(step, "lightgbm", "Booster"):
        dump = getattr(step, "booster_", step).dump_model(num_iteration=1)
        levels = {name for name, seen in dump["feature_infos"].items() if seen["values"]}
        yield from (at for at, name in enumerate(dump["feature_names"]) if name in levels)
    elif type(step).__name__.endswith("Encoder"):  # the encoders of other packages list their columns
        listed = getattr(step, "cols", None) or getattr(step, "variables_", None) or ()
        yield from (at for at, (name, _) in enumerate(features) if name in map(str, listed))


def _outputs(step: Any, features: Features) -> Features:
    """A feature that keeps its name keeps its column, as through an imputer, a scaler or a selector."""
    if comes_from(step, "sklearn", "KBinsDiscretizer") or comes_from(step, "sklearn", "Binarizer"):
        features = [(name, None) for name, _ in features]  # the bins of a quantity leave it a quantity
    elif comes_from(step, "sklearn", "FunctionTransformer"):
        return _passed_on(step, features)
    names = list(getattr(step, "feature_names_in_", [f"x{at}" for at in range(len(features))]))
    if len(names) != len(features):
        return []
    columns = {name: column for name, (_, column) in zip(names, features, strict=True)}
    return [(name, columns.get(name)) for name in _names_out(step, names) or ()]


def _passed_on(step: Any, features: Features) -> Features:
    """A function may do anything, such as cut a quantity into bins. Try which features keep their values."""
    marks = np.arange(_MARKED_ROWS * len(features)).reshape(len(features), -1).T + 2.0
    names = getattr(step, "feature_names_in_", None)
    try:
        with warnings.catch_warnings(action="ignore"):
            outputs = pd.DataFrame(
                step.transform(marks.copy() if names is None else pd.DataFrame(marks, columns=names))
            )
    except Exception:  # it needs other values, such as text
        return []
    columns = {tuple(marked): column for marked, (_, column) in zip(marks.T, features, strict=False)}
    return [
        (str(name), columns.get(tuple(pd.to_numeric(values, errors="coerce"))))
        for name, values in outputs.items()
    ]


def _names_out(step: Any, names: list[str] | None) -> list[str] | None:
    try:
        return list(step.get_feature_names_out(names))
    except AttributeError, TypeError, ValueError:
        return None
