"""One way to ask any model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

NO_CLASS = -1
NOT_A_NUMBER = "The model returned NaN for some rows. If it cannot take missing values, fill them first."


@dataclass(frozen=True)
class Reading:
    """Which of a model's methods to call, and what their outputs mean. A regressor has no classes."""

    classes: np.ndarray
    decides: str | None  # gives labels, or a regressor's values; without it the likeliest class wins
    scores: str | None  # gives probabilities, or logits
    logits: bool = False
    places: np.ndarray | None = None  # each class's column of scores, or -1; None if they are in order
    is_complete: bool = True  # whether the model can predict nothing but `classes`

    @classmethod
    def declared(cls, model: Any, classes: Any) -> Reading:
        """The reading of a classifier that keeps to scikit-learn's conventions."""
        decides, scores = (name if hasattr(model, name) else None for name in ("predict", "predict_proba"))
        # A lone score is read as the second of two, even if the model has seen one class only.
        return cls(np.asarray(classes), decides, scores, places=np.array([1]) if len(classes) == 1 else None)


class Model:
    """A fitted classifier with scikit-learn's interface. Predictions are positions in `classes`.

    `adapt` makes one of any other model. If that is a regressor, `classes` is empty and predictions are
    its values.
    """

    def __init__(self, model: Any) -> None:
        self.model = model
        self._read_as(Reading.declared(model, model.classes_))

    def predict(self, rows: Any) -> np.ndarray:
        """By the model's own rule if it has one, which need not be the likeliest class."""
        predicted = self._decide(rows, strict=True)
        if (np.isnan(predicted) if self.is_regressor else predicted == NO_CLASS).any():
            raise ValueError(NOT_A_NUMBER)
        return predicted

    def try_predict(self, rows: Any) -> np.ndarray:
        """As `predict`, but `NO_CLASS` (a regressor: NaN) where the model fails on a row of our making."""
        return self._decide(rows, strict=self._reading.is_complete)

    def predict_proba(self, rows: Any) -> np.ndarray:
        reading = self._reading
        if reading.scores is None:
            raise ValueError("The model has no predict_proba, so it gives no probabilities.")
        return self._in_order(as_probabilities(self._outputs(reading.scores, rows), reading.logits), 0.0)

    def evidence(self, rows: Any) -> np.ndarray:
        """A score for each class, as fine-grained as the model allows. The highest is the likeliest.

        A regressor has one column, its prediction.
        """
        if self.is_regressor:
            return self.try_predict(rows)[:, None]
        if self.has_probabilities:
            floored = np.maximum(self.predict_proba(rows), 1e-300)
            return np.log(floored, out=floored)
        if hasattr(self.model, "decision_function"):
            scores = self._outputs("decision_function", rows)
            scores = np.hstack([0 * scores, scores]) if scores.shape[1] == 1 else scores
            # A one-against-one SVM scores pairs instead.
            by_pairs = getattr(self.model, "decision_function_shape", None) == "ovo" and scores.shape[1] > 2
            if scores.shape[1] == len(getattr(self.model, "classes_", self.classes)) and not by_pairs:
                return self._in_order(scores, -1e4)
        return (self.try_predict(rows)[:, None] == np.arange(len(self.classes))).astype(float)

    def _read_as(self, reading: Reading) -> None:
        self._reading, self.classes, self._positions = reading, reading.classes, pd.Index(reading.classes)
        self.is_regressor, self.has_probabilities = not len(reading.classes), reading.scores is not None

    def _decide(self, rows: Any, strict: bool) -> np.ndarray:
        if self._reading.decides is None:
            probabilities = self.predict_proba(rows)
            return np.where(np.isnan(probabilities).any(axis=1), NO_CLASS, probabilities.argmax(axis=1))
        outputs = self._outputs(self._reading.decides, rows)
        if outputs.shape[1] > 1:
            raise ValueError("The model predicts several targets. Wrap one of them in a function.")
        if self.is_regressor:
            return outputs[:, 0].astype(float)
        labels = outputs[:, 0]
        if "b" in (labels.dtype.kind, self.classes.dtype.kind) and labels.dtype.kind in "biuf":
            positions = pd.Index(self.classes.astype(float)).get_indexer(labels.astype(float))
        else:
            positions = self._positions.get_indexer(labels)
        if strict and len(strange := labels[positions < 0]) and len(strange := strange[pd.notna(strange)]):
            raise ValueError(
                f"The model predicted {strange[:1].tolist()[0]!r}, not one of {self.classes}. "
                "Its attribute classes_ must list them all."
            )
        return positions

    def _in_order(self, scores: np.ndarray, absent: float) -> np.ndarray:
        places = self._reading.places
        return scores if places is None else np.where(places >= 0, scores[:, places], absent)

    def _outputs(self, method: str, rows: Any) -> np.ndarray:
        return as_lines(self._call(method, rows), len(rows))

    def _call(self, method: str, rows: Any) -> Any:
        return getattr(self.model, method)(rows)


def as_lines(result: Any, rows: int) -> np.ndarray:
    """What a model returned, as an array with a line for each row."""
    if hasattr(result, "detach"):  # a tensor, perhaps of a type that NumPy lacks
        result = (result.double() if result.is_floating_point() else result).numpy(force=True)
    outputs = np.atleast_1d(result)
    if rows > 1 and len(outputs) != rows:  # a lone row's axis may have been squeezed away
        raise ValueError(f"The model returned {len(outputs)} results for {rows} rows.")
    outputs = outputs.reshape(rows, -1)
    if outputs.dtype == object and not any(isinstance(cell, str) for cell in outputs.flat):
        return np.array(np.where(pd.isna(outputs), np.nan, outputs).tolist())  # as nullable columns give
    return outputs


def as_probabilities(scores: np.ndarray, logits: bool) -> np.ndarray:
    """A column for each class. A lone score is that of the second class."""
    scores = scores.astype(float, copy=False)
    if logits:
        scores = expit(scores) if scores.shape[1] == 1 else softmax(scores, axis=1)
    return np.hstack([1 - scores, scores]) if scores.shape[1] == 1 else scores
