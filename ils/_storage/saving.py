"""What a saved model holds. `ils.storage` reads it back."""

import os
from dataclasses import asdict, fields
from numbers import Integral
from typing import Any

import numpy as np

from ils._latent.heads import Head
from ils._latent.stages import Stages
from ils._storage import archive
from ils._storage.estimators import describe, given_parameters
from ils._tabular.columns import Column
from ils.counterfactuals.prototypes import PER_CLASS

CONTENTS = (
    "The file holds each used column's range or levels and its curve, and up to "
    f"{PER_CLASS} training rows a class, without the columns that were left out."
)


def write(model: Any, settings: dict[str, Any], stages: Stages, path: str | os.PathLike[str]) -> None:
    """`settings` are the parameters that `model` had when it was fitted."""
    settings = _portable(settings)
    if settings["classifier"] is not None:
        settings["classifier"] = describe(settings["classifier"])
    if (space := settings["space"]) is not None:
        if (type(space).__module__, type(space).__name__) != ("ils.space", "ILS"):
            raise ValueError(f"Cannot save a model whose space is {type(space).__name__}. Only ILS can be.")
        settings["space"] = _portable(given_parameters(space))
    head, prototypes = stages.classifier, model.engine_.prototypes
    header = {
        "settings": settings,
        "fitted": {name: getattr(model, name) for name in ("label_weight_", "target_name_", "input_names_")},
        "validation": asdict(stages.validation),
        "classes": model.classes_,
        "columns": [
            {at.name: getattr(column, at.name) for at in fields(Column)} for column in model.encoder_.columns_
        ],
        "ignored": model.encoder_.ignored_,
        "missing_texts": model.missing_texts_,
        "space": {"sigma_": stages.space.sigma_, "n_iter_": stages.space.n_iter_},
    }
    arrays = {
        "components": stages.space.components_,
        "mean": stages.space.mean_,
        "energy": stages.energy,
        "donor_codes": prototypes.codes,
        "donor_classes": prototypes.predicted,
    }
    if isinstance(head, Head):
        knots = model.encoder_.basis_.knots
        header["head"] = {"layers": len(head.layers)}
        arrays |= {"knots": np.concatenate(knots), "knot_counts": np.array([len(own) for own in knots])}
        for at, (weights, bias) in enumerate([(head.weights, head.bias), *head.layers]):
            arrays |= {f"weights_{at}": weights, f"bias_{at}": bias}
    elif training := stages.training:
        arrays |= {"latent": training.rows, "labels": training.labels}
        header["is_weighted"] = training.weights is not None
        if training.weights is not None:
            arrays["row_weights"] = training.weights
    archive.write(header, arrays, path)


def _portable(settings: dict[str, Any]) -> dict[str, Any]:
    """Without this machine's device, and without a generator's state."""
    settings = {name: value for name, value in settings.items() if name != "device"}
    if not isinstance(settings.get("random_state", 0), Integral):
        settings["random_state"] = None
    return settings
