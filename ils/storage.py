"""Saved models. Loading runs no code from the file."""

import os
from importlib import import_module
from typing import Any

import numpy as np

from ils._storage.archive import CLASSIFIERS, CONTENTS, FITTED, read
from ils._tabular.columns import Column
from ils._tabular.encoding import TableEncoder
from ils.classifier import ILSClassifier
from ils.counterfactuals.prototypes import Prototypes
from ils.space import ILS

__all__ = ["CLASSIFIERS", "CONTENTS", "load"]


def load(path: str | os.PathLike[str]) -> ILSClassifier:
    """Read a model that `ILSClassifier.save` wrote. Its classifier is fitted again, on the stored rows."""
    return read(path, _build)


def _build(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> ILSClassifier:
    settings = header["settings"]
    if settings["classifier"] is not None:
        name, parameters = settings["classifier"]
        settings["classifier"] = getattr(import_module(CLASSIFIERS[name]), name)(**parameters)
    model = ILSClassifier(**settings)
    for name in FITTED:
        setattr(model, name, header["fitted"][name])
    model.missing_texts_ = header.get("missing_texts", [])
    encoder = TableEncoder(model.scaling, model.one_hot_groups, model.ignore)
    encoder.adopt([Column(**facts) for facts in header["columns"]]).ignored_ = header["ignored"]
    space = ILS(model.n_components_, sigma=model.sigma, label_weight=model.label_weight_)
    space.components_, space.mean_ = arrays["components"], arrays["mean"]
    space.sigma_, space.n_iter_ = header["space"]["sigma_"], header["space"]["n_iter_"]
    space.n_features_in_ = encoder.n_features_
    classes = np.array(header["classes"], dtype=object if isinstance(header["classes"][0], str) else None)
    prototypes = Prototypes(arrays["donor_codes"], arrays["donor_classes"])
    model.adopt(encoder, space, classes, arrays["latent"], arrays["labels"], prototypes)
    model.energy_ = arrays["energy"]
    return model
