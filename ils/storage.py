"""Saved models. Loading runs no code from the file."""

import os
import warnings
from typing import Any

import numpy as np

from ils._latent.basis import Basis, CurveEncoder
from ils._latent.heads import Head
from ils._latent.projection import CurveProjection, Projection
from ils._latent.selection import Labelled, configured, fit_classifier
from ils._latent.stages import Stages, Validation
from ils._storage import archive, estimators
from ils._storage.archive import Arrays
from ils._storage.estimators import CLASSIFIERS
from ils._storage.saving import CONTENTS
from ils._tabular.columns import Column
from ils.classifier import ILSClassifier
from ils.counterfactuals.prototypes import Prototypes
from ils.space import ILS

__all__ = ["CLASSIFIERS", "CONTENTS", "load"]


def load(path: str | os.PathLike[str]) -> ILSClassifier:
    """Read a model that `ILSClassifier.save` wrote, in this release or an earlier one.

    The built-in classifiers are stored as arrays. One of scikit-learn's is fitted again, on the stored
    positions of the training rows.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    ILSClassifier
        The fitted model.

    Raises
    ------
    ValueError
        If the file is damaged, is no model, or comes from a later release. The message names it.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ILSClassifier().fit(X, y).save(pathlib.Path(folder, "iris.ils"))
    ...     model = load(pathlib.Path(folder, "iris.ils"))
    >>> model.predict(X[::50]).tolist()
    [0, 1, 2]
    """
    return archive.read(path, _build)


def _build(header: dict[str, Any], arrays: Arrays) -> ILSClassifier:
    if header["format"] == 1:
        _upgrade_format_1(header)
    settings, fitted = header["settings"], header["fitted"]
    if settings["classifier"] is not None:
        settings["classifier"] = estimators.build(*settings["classifier"])
    if settings.get("space") is not None:
        settings["space"] = ILS(**settings["space"])
    model = ILSClassifier(**settings)
    model.target_name_, model.missing_texts_ = fitted["target_name_"], header.get("missing_texts", [])
    classes = np.array(header["classes"], dtype=object if isinstance(header["classes"][0], str) else None)

    stages = _stages(model, header, arrays)
    codes = arrays.read("donor_codes", None, len(header["columns"]))
    predicted = arrays.read("donor_classes", len(codes), kinds="iu")
    if stages.classifier.classes_.tolist() != list(range(len(classes))) or predicted.max() >= len(classes):
        raise ValueError("its classes do not match its classifier")
    model._adopt(stages, classes, Prototypes(codes, predicted), fitted["input_names_"])
    return model


def _upgrade_format_1(header: dict[str, Any]) -> None:
    """Format 1 had only the plain space, and its default classifier was the KNN."""
    header["settings"]["classifier"] = header["settings"]["classifier"] or ["KNN", {}]
    header["validation"] = {
        "accuracy": header["fitted"]["cv_accuracy_"],
        "rows": header["fitted"]["cv_rows_"],
    }


def _stages(model: ILSClassifier, header: dict[str, Any], arrays: Arrays) -> Stages:
    encoder = model._new_encoder()
    encoder.adopt([Column(**facts) for facts in header["columns"]]).ignored_ = header["ignored"]
    width = encoder.n_features_
    if isinstance(encoder, CurveEncoder):
        counts = arrays.read("knot_counts", len(encoder.columns_), kinds="iu")
        knots = np.split(arrays.read("knots", counts.sum()), counts.cumsum()[:-1])
        encoder.basis_ = Basis(encoder.columns_, knots)
        width = encoder.basis_.size

    components, weight = arrays.read("components", None, width), header["fitted"]["label_weight_"]
    space = configured(model.space or model._new_space(), len(components), weight)
    space.components_, space.mean_, space.n_features_in_ = components, arrays.read("mean", width), width
    space.sigma_, space.n_iter_ = header["space"]["sigma_"], header["space"]["n_iter_"]
    validation = Validation(**header["validation"])
    if isinstance(encoder, CurveEncoder):
        head = _head(arrays, len(components), header["head"]["layers"])
        energy = arrays.read("energy", 2, width)
        return Stages(space, CurveProjection(encoder, space), head, energy, weight, validation)

    latent = arrays.read("latent", None, len(components))
    weights = arrays.read("row_weights", len(latent)) if header.get("is_weighted") else None
    training = Labelled(latent, arrays.read("labels", len(latent), kinds="iu"), weights)
    with warnings.catch_warnings():
        # Whoever opens a file cannot change the parameters that it was fitted with.
        warnings.simplefilter("ignore", FutureWarning)
        classifier = fit_classifier(model._new_classifier(), training)
    energy = arrays.read("energy", width)
    return Stages(space, Projection(encoder, space), classifier, energy, weight, validation, training)


def _head(arrays: Arrays, k: int, n_layers: int) -> Head:
    weights = arrays.read("weights_0", k, None)
    n_scores, width, layers = weights.shape[1], k, []
    for at in range(1, n_layers + 1):
        own = arrays.read(f"weights_{at}", width, n_scores if at == n_layers else None)
        width = own.shape[1]
        layers.append((own, arrays.read(f"bias_{at}", width)))
    return Head(weights, arrays.read("bias_0", n_scores), layers)
