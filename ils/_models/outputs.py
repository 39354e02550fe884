"""Works out from its outputs how to read a model that does not declare its classes."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.optimize import linear_sum_assignment

from ils._models.base import NOT_A_NUMBER, Reading, as_lines, as_probabilities
from ils._tabular.labels import looks_continuous

SAMPLE = 4096
_MOST_LABELLED = 100_000
_SAY_THE_TASK = (
    "The model must be a classifier: it needs classes_, or must give probabilities. "
    'If it is a regressor, pass task="regression".'
)

type Ask = Callable[[str, pd.DataFrame], Any]


def study(
    ask: Ask,
    methods: Collection[str],
    table: pd.DataFrame,
    *,
    classes: np.ndarray | None,
    is_network: bool,
    is_classifier: bool,
) -> Reading:
    """`methods` are those among predict, predict_proba and __call__ that the model has.

    `is_classifier` says that someone vouches for it, and `classes` are given if they are known.
    """
    sample = _spread(table, SAMPLE)
    decides = scores = None
    if "predict" in methods:
        outputs = as_lines(ask("predict", sample), len(sample))
        if _are_labels(outputs, classes):
            decides = "predict"
        elif "predict_proba" not in methods:
            scores = "predict"
            if outputs.shape[1] == 1 and not (is_classifier or "__call__" in methods):
                raise ValueError(
                    "The model's predict gives quantities, as a regressor's does. If it is one, pass "
                    'task="regression". If they are probabilities, pass task="classification".'
                )
    if "predict_proba" in methods:
        scores = "predict_proba"
    elif scores is None and "__call__" in methods and (is_network or decides is None):
        scores = "__call__"

    probabilities, logits = None, False
    if scores is not None:
        result = ask(scores, sample)
        outputs = as_lines(result, len(sample))
        if pd.isna(outputs).any():
            raise ValueError(NOT_A_NUMBER)
        is_text, is_fractional = outputs.dtype.kind not in "biuf", outputs.dtype.kind == "f"
        if _are_probabilities(outputs) or (is_network and is_fractional):
            logits = not _are_probabilities(outputs)
            probabilities = as_probabilities(outputs, logits)
            if classes is None and isinstance(result, pd.DataFrame) and outputs.shape[1] > 1:
                classes = result.columns.to_numpy()
        elif _are_labels(outputs, classes) and (is_text or is_classifier or is_network):
            decides, scores = decides or scores, None
        else:
            raise ValueError(_SAY_THE_TASK)

    if classes is not None:
        return Reading(classes, decides, scores, logits)
    numbered = np.arange(2 if probabilities is None else probabilities.shape[1])
    if decides is None:
        return Reading(numbered, None, scores, logits)

    # A rare class may be missing from the sample.
    labelled = _spread(table, _MOST_LABELLED)
    labels = as_lines(ask(decides, labelled), len(labelled))[:, 0]
    if pd.isna(labels).any():
        raise ValueError(NOT_A_NUMBER)
    seen = np.unique(labels)
    reading = Reading(seen, decides, scores, logits, is_complete=False)
    if seen.dtype.kind in "biuf" and np.isin(seen, numbered).all():
        return replace(reading, classes=numbered.astype(bool) if seen.dtype == bool else numbered)
    if probabilities is None and not is_classifier and looks_continuous(labels):
        raise ValueError(_SAY_THE_TASK)
    if len(seen) == 1:
        raise ValueError(
            f"The model predicts {seen.tolist()[0]!r} for every row, so its other classes are unknown. "
            "Give it an attribute classes_ that lists them."
        )
    if scores is None:
        return reading
    probabilities = as_probabilities(as_lines(ask(scores, labelled), len(labelled)), logits)
    return replace(reading, places=_match(labels, seen, probabilities))


def _spread(table: pd.DataFrame, rows: int) -> pd.DataFrame:
    """At most so many rows from all over the table, which may be sorted by class."""
    return table.iloc[:: -(-len(table) // rows)]


def _are_labels(outputs: np.ndarray, classes: np.ndarray | None) -> bool:
    if outputs.shape[1] > 1:
        return False
    if outputs.dtype.kind != "f":
        return True
    values = outputs[~np.isnan(outputs)]
    return not (values % 1).any() or (classes is not None and set(values.tolist()) <= set(classes.tolist()))


def _are_probabilities(outputs: np.ndarray) -> bool:
    if outputs.dtype.kind not in "fiub" or not ((outputs >= 0) & (outputs <= 1 + 1e-6)).all():
        return False
    return outputs.shape[1] == 1 or np.allclose(outputs.sum(axis=1), 1, atol=1e-2)  # bfloat16 is coarse


def _match(labels: np.ndarray, classes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Each class's column: the pairing under which rows have the most probability for their own label."""
    means = np.array([probabilities[labels == label].mean(axis=0) for label in classes])
    matched, columns = linear_sum_assignment(means, maximize=True)
    places = np.full(len(classes), -1)
    places[matched] = columns
    return places
