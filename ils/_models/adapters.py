"""One way to ask any model."""

import sys
import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ils._tabular.frames import refuse_absent

NO_CLASS = -1
_NOT_A_NUMBER = "The model returned NaN for some rows. If it cannot take missing values, fill them first."


class Classifier:
    """A fitted classifier with scikit-learn's interface. Classes are positions in `classes`."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.classes = np.asarray(getattr(model, "classes_", ()))
        self._positions = pd.Index(self.classes)
        self._predicts_labels = hasattr(model, "predict") and hasattr(model, "classes_")
        self.has_probabilities = hasattr(model, "predict_proba") or not self._predicts_labels

    def predict(self, rows: Any) -> np.ndarray:
        """By the model's own rule if it has one, which need not be the likeliest class."""
        positions = self.try_predict(rows)
        if (positions == NO_CLASS).any():
            raise ValueError(_NOT_A_NUMBER)
        return positions

    def try_predict(self, rows: Any) -> np.ndarray:
        """As `predict`, but `NO_CLASS` where the model returns NaN, as it may for a row of our making."""
        if not self._predicts_labels:
            probabilities = self.predict_proba(rows)
            return np.where(np.isnan(probabilities).any(axis=1), NO_CLASS, probabilities.argmax(axis=1))
        labels = self._call(self.model.predict, rows).ravel()
        positions = self._positions.get_indexer(labels)
        if (positions < 0).any():
            raise ValueError(
                f"The model predicted {labels[positions.argmin()]!r}, not one of {self.classes}."
            )
        return positions

    def predict_proba(self, rows: Any) -> np.ndarray:
        if not self.has_probabilities:
            raise ValueError("The model has no predict_proba, so it gives no probabilities.")
        outputs = self._outputs(rows).astype(float)
        return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs

    def evidence(self, rows: Any) -> np.ndarray:
        """A score for each class, as fine-grained as the model allows. The highest is the likeliest."""
        if self.has_probabilities:
            return np.log(np.maximum(self.predict_proba(rows), 1e-300))
        if hasattr(self.model, "decision_function"):
            scores = self._call(self.model.decision_function, rows).reshape(len(rows), -1)
            scores = np.hstack([0 * scores, scores]) if scores.shape[1] == 1 else scores
            if scores.shape[1] == len(self.classes):  # a one-against-one SVM scores pairs instead
                return scores
        return np.eye(len(self.classes))[self.predict(rows)]

    @property
    def _scorer(self) -> Any:
        return getattr(self.model, "predict_proba", None) or getattr(self.model, "predict", self.model)

    def _outputs(self, rows: Any) -> np.ndarray:
        outputs = self._call(self._scorer, rows)
        if len(rows) > 1 and len(outputs) != len(rows):  # a lone row's axis may have been squeezed away
            raise ValueError(f"The model returned {len(outputs)} results for {len(rows)} rows.")
        return outputs.reshape(len(rows), -1)

    def _call(self, method: Any, rows: Any) -> np.ndarray:
        return np.atleast_1d(method(rows))


class BlackBox(Classifier):
    """A user's classifier, torch network, or function from a frame to probabilities.

    One output a row is the probability of class 1. A network's outputs are logits unless they already
    are probabilities on `example`, whose columns are the ones that the model takes. If the probabilities
    come as a frame, its columns name the classes.
    """

    def __init__(self, model: Any, example: pd.DataFrame, takes_arrays: bool = False) -> None:
        if not (callable(model) or hasattr(model, "predict") or hasattr(model, "predict_proba")):
            raise TypeError(
                f"The model needs predict or predict_proba, or must be a function: got {model!r}."
            )
        if isinstance(model, BaseEstimator) and not hasattr(model, "classes_"):
            check_is_fitted(model)
        if any(np.ndim(label) for label in getattr(model, "classes_", ())):
            raise ValueError("The model predicts several targets. Wrap one of them in a function.")
        super().__init__(model)
        self._takes_arrays, self._gives_logits = takes_arrays, False
        fitted_on = getattr(model, "feature_names_in_", None)
        known = fitted_on is not None and set(fitted_on) <= set(example.columns)
        self.columns = pd.Index(fitted_on) if known else example.columns
        if not len(self.classes):
            outputs = self._outputs(example.iloc[:4096])
            if pd.isna(outputs).any():
                raise ValueError(_NOT_A_NUMBER)
            self._gives_logits = not _are_probabilities(outputs)
            if self._gives_logits and not _is_network(model):
                raise ValueError(
                    "The model must be a classifier: it needs classes_, or must give probabilities."
                )
            self.classes = np.arange(max(2, outputs.shape[1]))
            if outputs.shape[1] > 1 and isinstance(
                first := self._run(self._scorer, example.iloc[:2]), pd.DataFrame
            ):
                self.classes = first.columns.to_numpy()

    def _outputs(self, rows: pd.DataFrame) -> np.ndarray:
        outputs = super()._outputs(rows)
        if outputs.dtype == object:  # as nullable columns give
            outputs = np.array(np.where(pd.isna(outputs), np.nan, outputs).tolist())
        if not self._gives_logits:
            return outputs
        return expit(outputs) if outputs.shape[1] == 1 else softmax(outputs, axis=1)

    def _call(self, method: Any, rows: pd.DataFrame) -> np.ndarray:
        result = self._run(method, rows)
        return np.atleast_1d(result.detach().double().cpu().numpy() if hasattr(result, "detach") else result)

    def _run(self, method: Any, rows: pd.DataFrame) -> Any:
        refuse_absent(self.columns.tolist(), rows)
        # The model gets a copy, since it may write to its input.
        rows = rows.copy(deep=False) if rows.columns.equals(self.columns) else rows[self.columns]
        if _is_network(method):
            return _run_network(method, rows)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X has feature names, but")
            return method(rows.to_numpy(copy=True) if self._takes_arrays else rows)


def _is_network(model: Any) -> bool:
    # torch takes seconds to import, and whoever has a network has imported it.
    return isinstance(model, getattr(sys.modules.get("torch.nn"), "Module", ()))


def _run_network(network: Any, frame: pd.DataFrame) -> Any:
    import torch

    like = next(network.parameters(), torch.empty(0))
    modes = [(module, module.training) for module in network.modules()]
    network.eval()  # dropout would make each answer a matter of luck
    try:
        with torch.no_grad():
            outputs = network(torch.tensor(frame.to_numpy(dtype=float)).to(like))
    finally:
        for module, training in modes:
            module.training = training
    if not isinstance(outputs, torch.Tensor):
        raise TypeError(
            f"The network returned a {type(outputs).__name__}, not a tensor. "
            "Wrap it in a module that returns the class scores alone."
        )
    return outputs


def _are_probabilities(outputs: np.ndarray) -> bool:
    if outputs.dtype.kind not in "fiub" or not ((outputs >= 0) & (outputs <= 1 + 1e-6)).all():
        return False
    return outputs.size == len(outputs) or np.allclose(outputs.sum(axis=1), 1, atol=1e-3)
