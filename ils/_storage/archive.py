"""Saved models: a zip of NumPy arrays, one of which is JSON. Loading runs no code from the file."""

import json
import os
import zlib
from collections.abc import Callable
from dataclasses import fields
from datetime import date, datetime, time
from importlib import import_module
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from ils._tabular.columns import Column
from ils._utils.atomic import replacing
from ils.counterfactuals.prototypes import PER_CLASS

FORMAT = 1
CONTENTS = (
    "The file holds each used column's range or levels, every training row's class and position in "
    f"the latent space, and up to {PER_CLASS} training rows a class, without the columns that were left out."
)
CLASSIFIERS = {
    "KNN": "ils._latent.neighbours",
    "KNeighborsClassifier": "sklearn.neighbors",
    "NearestCentroid": "sklearn.neighbors",
    "LogisticRegression": "sklearn.linear_model",
    "RidgeClassifier": "sklearn.linear_model",
    "LinearDiscriminantAnalysis": "sklearn.discriminant_analysis",
    "QuadraticDiscriminantAnalysis": "sklearn.discriminant_analysis",
    "GaussianNB": "sklearn.naive_bayes",
    "SVC": "sklearn.svm",
    "LinearSVC": "sklearn.svm",
    "DecisionTreeClassifier": "sklearn.tree",
    "RandomForestClassifier": "sklearn.ensemble",
    "ExtraTreesClassifier": "sklearn.ensemble",
    "GradientBoostingClassifier": "sklearn.ensemble",
    "HistGradientBoostingClassifier": "sklearn.ensemble",
    "MLPClassifier": "sklearn.neural_network",
}
FITTED = ("n_components_", "label_weight_", "cv_accuracy_", "cv_rows_", "target_name_", "input_names_")
# JSON has no form for these. The first match counts.
_TAGGED: dict[str, tuple[Any, Any, Any]] = {
    "tuple": (tuple, list, tuple),
    "dict": (dict, lambda value: [list(pair) for pair in value.items()], dict),
    "timestamp": (datetime, str, pd.Timestamp),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "duration": (pd.Timedelta, str, pd.Timedelta),
    "period": (pd.Period, lambda at: [str(at.start_time), at.freqstr], lambda parts: pd.Period(*parts)),
    "interval": (pd.Interval, lambda at: [at.left, at.right, at.closed], lambda parts: pd.Interval(*parts)),
}


def write(model: Any, path: str | os.PathLike[str]) -> None:
    settings = model.get_params(deep=False) | {"device": "cpu", "classifier": _describe(model.classifier)}
    if not isinstance(settings["random_state"], int):
        settings["random_state"] = None
    space = model.space_
    header = {
        "settings": settings,
        "fitted": {name: getattr(model, name) for name in FITTED},
        "classes": model.classes_,
        "columns": [
            {at.name: getattr(column, at.name) for at in fields(Column)} for column in model.encoder_.columns_
        ],
        "ignored": model.encoder_.ignored_,
        "missing_texts": model.missing_texts_,
        "space": {"sigma_": space.sigma_, "n_iter_": space.n_iter_},
    }
    text = json.dumps({"format": FORMAT} | {name: _to_json(value) for name, value in header.items()})
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(
            file,
            allow_pickle=False,
            header=np.frombuffer(text.encode(), dtype=np.uint8),
            components=space.components_,
            mean=space.mean_,
            energy=model.energy_,
            latent=model.latent_,
            labels=model.labels_,
            donor_codes=model.engine_.prototypes.codes,
            donor_classes=model.engine_.prototypes.predicted,
        )


def read[T](path: str | os.PathLike[str], build: Callable[[dict[str, Any], dict[str, np.ndarray]], T]) -> T:
    """What `build` makes of the file's header and arrays."""
    with open(path, "rb") as file:  # noqa: PTH123
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                header = json.loads(archive["header"].tobytes())
                if header["format"] <= FORMAT:
                    return build({name: _from_json(value) for name, value in header.items()}, dict(archive))
        except (
            BadZipFile,
            zlib.error,
            EOFError,
            OSError,
            KeyError,
            IndexError,
            TypeError,
            ValueError,
        ) as error:
            raise ValueError(f"{path} is not an ILS model, or is truncated or damaged ({error}).") from None
    raise ValueError(
        f"{path} has format {header['format']}, from a newer ILS; this one reads up to {FORMAT}. Upgrade ILS."
    )


def _describe(classifier: Any) -> list[Any] | None:
    if classifier is None:
        return None
    name = type(classifier).__name__
    if name not in CLASSIFIERS or type(classifier) is not getattr(import_module(CLASSIFIERS[name]), name):
        raise ValueError(
            f"Cannot save a model whose classifier is {name}. These can be: {', '.join(CLASSIFIERS)}."
        )
    # A later scikit-learn may drop a parameter, which must not matter if it was left at its default.
    defaults = type(classifier)().get_params()
    given = classifier.get_params(deep=False)
    return [name, {key: value for key, value in given.items() if repr(value) != repr(defaults[key])}]


def _to_json(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray | pd.Index):
        value = value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | range | set):
        return [_to_json(item) for item in value]
    for tag, (kind, write, _) in _TAGGED.items():
        if isinstance(value, kind):
            return {tag: _to_json(write(value))}
    raise ValueError(f"Cannot save {value!r}: names, levels and parameters must be text, numbers or dates.")


def _from_json(value: Any) -> Any:
    if isinstance(value, dict):
        ((tag, content),) = value.items()
        return _TAGGED[tag][2](_from_json(content))
    return [_from_json(item) for item in value] if isinstance(value, list) else value
