"""Asks a user's model as its owner would."""

import inspect
import warnings
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
lazy import torch

from ils._models.base import Model, Reading
from ils._models.categorical import categorical_columns
from ils._models.conforming import Schema
from ils._models.estimators import comes_from, estimator_type, find_columns, training_names
from ils._models.networks import METHODS, Network, is_network
from ils._models.outputs import study
from ils._tabular.frames import refuse_absent

type Task = Literal["classification", "regression"] | None

_TRIAL_ROWS = 8


def adapt(model: Any, table: pd.DataFrame, *, given: Any = None, task: Task = None) -> AdaptedModel:
    """A classifier, regressor, outlier detector, torch network or function, as a model of frames.

    `table` is like the model's training table. `given` is what the user passed for it: if that is an array
    or a sparse matrix, the model gets such. A function or network is a regressor only if `task` says so.
    """
    if task not in (None, "classification", "regression"):
        raise ValueError(f'task must be "classification", "regression" or None, not {task!r}.')
    return AdaptedModel(model, table, _container_of(given), task)


class AdaptedModel(Model):
    """A user's model. `columns` are the table's columns that it reads, in its order."""

    def __init__(self, model: Any, table: pd.DataFrame, container: Any, task: Task) -> None:
        self._container, self._task = container, task
        self._table_columns = table.columns
        absent = self._attach(model)
        self._schema = Schema(table[self.columns])
        self._unstudied = False
        try:
            self._read_as(self._declared() or self._study(table, None))
            self.try_predict(table.iloc[:_TRIAL_ROWS])
        except Exception:
            if isinstance(model, BaseEstimator) and hasattr(model, "fit") and not hasattr(model, "classes_"):
                check_is_fitted(model)
            refuse_absent(absent, table)  # only now, since a pipeline may do without the columns it drops
            raise

    @cached_property
    def categorical(self) -> list[Any]:
        """The columns that the model treats as categories, though they may hold numbers."""
        return categorical_columns(self._owner, self._names, self.columns.tolist())

    def conform(self, frame: pd.DataFrame) -> pd.DataFrame:
        """`columns`, in their training dtypes. A column whose values would not fit keeps a wider one."""
        return self._schema.conform(frame)

    def as_input(self, rows: pd.DataFrame) -> Any:
        """`rows` as the model is given them: a frame, an array or a sparse matrix."""
        rows = self._select(rows)
        takes_frames = self._container is None or self._renames
        return rows if takes_frames else self._container(rows.to_numpy(copy=True))

    @property
    def keeps_class_order(self) -> bool:
        """Whether the model's own scores stand in the order of `classes`."""
        return self._reading.places is None

    def like(self, model: Any, rows: pd.DataFrame | None = None) -> Self:
        """Another model of the same table, whose predictions are positions in this one's classes.

        If it does not declare its classes, it is studied on `rows`, or else on the first that it is asked.
        """
        other = copy(self)
        other.__dict__.pop("categorical", None)
        other._table_columns, other._task = (
            self.columns,
            "regression" if self.is_regressor else "classification",
        )
        refuse_absent(other._attach(model), pd.DataFrame(columns=self.columns))
        other._unstudied = (reading := other._declared()) is None
        if reading is not None:
            other._align(reading)
        elif rows is not None:
            other._study_late(rows)
        return other

    def try_predict(self, rows: pd.DataFrame) -> np.ndarray:
        self._study_late(rows)
        return super().try_predict(rows)

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        self._study_late(rows)
        return super().predict(rows)

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        self._study_late(rows)
        return super().predict_proba(rows)

    def evidence(self, rows: pd.DataFrame) -> np.ndarray:
        self._study_late(rows)
        return super().evidence(rows)

    def _attach(self, model: Any) -> list[Any]:
        """Take `model`, and find its columns in the table. Returns the names of those that are not there."""
        # A method, such as `forest.predict_proba`, reads the columns that its owner does.
        owner = model.__self__ if inspect.ismethod(model) else model
        self.model, self._owner, self._network = model, owner, None
        if is_network(owner):
            self._network = Network(owner, None if owner is model else model)
        elif not any(hasattr(model, name) for name in METHODS):
            if comes_from(model, "sklearn", "LocalOutlierFactor"):
                raise TypeError("LocalOutlierFactor judges new rows only if it is made with novelty=True.")
            raise TypeError(
                f"The model needs predict or predict_proba, or must be a function: got {model!r}."
            )

        columns, names = self._table_columns, training_names(owner)
        self.columns, self._names, self._renames = columns, columns.tolist(), False
        if names is None:
            return []
        found = find_columns(names, columns)
        if len(found) < len(names) and columns.equals(pd.RangeIndex(len(names))):
            self._names, self._renames = names, True  # an array, for a model that was fitted on a frame
            return []
        if not found:
            refuse_absent(names, pd.DataFrame())
        self.columns, self._names = columns[columns.get_indexer(list(found.values()))], list(found)
        return [name for name in names if name not in found]

    def _declared(self) -> Reading | None:
        """How to read a model that says what it is."""
        model, kind = self.model, estimator_type(self._owner)
        if kind == "regressor" and self._task == "classification":
            raise ValueError("The model is a regressor, but a classifier is needed here.")
        if kind in ("classifier", "outlier_detector") and self._task == "regression" and model is self._owner:
            raise ValueError("The model is a classifier, but a regressor is needed here.")
        classes = getattr(model, "classes_", None)
        if classes is not None and any(np.ndim(label) for label in classes):
            raise ValueError("The model predicts several targets. Wrap one of them in a function.")
        if self._network is not None:
            return None
        if kind == "regressor" or self._task == "regression":
            return Reading(np.empty(0), "predict" if hasattr(model, "predict") else "__call__", None)
        if kind == "outlier_detector" and model is self._owner:
            return Reading(np.array([-1, 1]), "predict", None)
        is_conventional = hasattr(model, "predict") or hasattr(model, "predict_proba")
        return Reading.declared(model, classes) if classes is not None and is_conventional else None

    def _study(self, table: pd.DataFrame, classes: np.ndarray | None) -> Reading:
        if self._network is None:
            methods = [name for name in METHODS if hasattr(self.model, name)]
        else:
            methods = self._network.methods(self._select(table.iloc[:_TRIAL_ROWS]))
        if self._task == "regression":
            return Reading(np.empty(0), "predict" if "predict" in methods else "__call__", None)
        classes = getattr(self.model, "classes_", classes)
        return study(
            self._call,
            methods,
            table,
            classes=None if classes is None else np.asarray(classes),
            is_network=self._network is not None,
            is_classifier=self._task is not None or estimator_type(self._owner) == "classifier",
        )

    def _study_late(self, rows: pd.DataFrame) -> None:
        if self._unstudied:
            self._align(self._study(rows, self.classes))
            self._unstudied = False

    def _align(self, reading: Reading) -> None:
        """Read the model as `reading` says, but keep `classes`."""
        own = range(len(reading.classes)) if reading.places is None else reading.places.tolist()
        theirs = dict(zip(reading.classes.tolist(), own, strict=True))
        places = np.array([theirs.get(label, -1) for label in self.classes.tolist()], dtype=np.intp)
        if len(places) and (places < 0).all():
            raise ValueError(f"The models share no class: {self.classes} and {reading.classes}.")
        in_order = np.array_equal(places, np.arange(len(theirs)))
        self._read_as(
            replace(reading, classes=self.classes, places=None if in_order else places, is_complete=False)
        )

    def _select(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The model's own copy of its columns, since it may write to its input."""
        rows = self._schema.conform(rows)
        rows = rows.copy(deep=False) if rows.columns.equals(self.columns) else rows[self.columns]
        return rows.set_axis(self._names, axis=1) if self._renames else rows

    def _call(self, method: str, rows: pd.DataFrame) -> Any:
        if self._network is not None:
            return self._network.ask(method, self._select(rows))
        if comes_from(self.model, "xgboost", "Booster"):
            method = "inplace_predict"  # its `predict` takes a DMatrix only
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X has feature names, but")
            return getattr(self.model, method)(self.as_input(rows))


def _container_of(given: Any) -> Any:
    """What makes, of an array, the kind of table that the user gave. None for a frame."""
    if sparse.issparse(given):
        return sparse.csr_matrix if sparse.isspmatrix(given) else sparse.csr_array
    if comes_from(given, "torch", "Tensor"):
        return torch.as_tensor
    return np.asarray if isinstance(given, np.ndarray | list | tuple) else None
