"""What the model must say of a counterfactual."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ils._models import NO_CLASS, Model


@dataclass(frozen=True)
class Target:
    """`wanted` has a line for each explained row, true for the classes that would do.

    The methods take a model, candidates in the form that it reads, and the row that each is an edit of.
    """

    wanted: np.ndarray
    threshold: float | None

    def reached(self, model: Model, inputs: Any, row: np.ndarray) -> np.ndarray:
        """The wanted class that each candidate gets, or `NO_CLASS`."""
        if self.threshold is None:
            predicted = model.try_predict(inputs)
            return np.where(self.wanted[row, predicted], predicted, NO_CLASS)
        probabilities = np.where(self.wanted[row], model.predict_proba(inputs), -1)
        return np.where(probabilities.max(axis=1) >= self.threshold, probabilities.argmax(axis=1), NO_CLASS)

    def hits(self, model: Model, inputs: Any, row: np.ndarray) -> np.ndarray:
        return self.reached(model, inputs, row) != NO_CLASS

    def margins(self, model: Model, inputs: Any, row: np.ndarray) -> np.ndarray:
        """A score that rises as a candidate nears a hit."""
        wanted, evidence = self.wanted[row], model.evidence(inputs)
        evidence = np.where(np.isnan(evidence), np.where(wanted, -1e4, 0.0), evidence)
        best, rivals = np.where(wanted, evidence, -1e4).max(axis=1), np.where(wanted, -1e4, evidence)
        return best - (rivals.max(axis=1) if self.threshold is None else np.logaddexp.reduce(rivals, axis=1))


def read_target(target: Any, threshold: Any, classes: np.ndarray, predicted: np.ndarray) -> Target:
    if threshold is not None:
        if not (isinstance(threshold, Real) and 0 < float(threshold) <= 1):
            raise ValueError(f"threshold must be a probability above 0 and at most 1, not {threshold!r}.")
        threshold = float(threshold)
    every = np.arange(len(classes))
    if target is None:
        return Target(every != predicted[:, None], threshold)
    if isinstance(target, set | dict):
        raise ValueError(f"target must be a class, or a list with one for each row, not {target!r}.")
    target = target.item() if isinstance(target, np.ndarray) and not target.ndim else target
    targets = list(target) if pd.api.types.is_list_like(target) else [target]
    if pd.api.types.is_list_like(target) and len(targets) != len(predicted):
        raise ValueError(
            f"target lists {len(targets)} classes for {len(predicted)} rows. Give one, or one a row."
        )
    places = {label: at for at, label in enumerate(classes.tolist())}
    for label in targets:
        if label not in places:
            listed = ", ".join(map(repr, list(places)[:30]))
            raise ValueError(f"target: there is no class {label!r}. The classes are: {listed}.")
    positions = np.broadcast_to([places[label] for label in targets], predicted.shape)
    return Target(every == positions[:, None], threshold)
