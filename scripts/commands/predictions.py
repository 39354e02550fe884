"""The forms in which `ils predict` gives its result."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ils._latent.heads import Head
from ils._latent.neighbours import KNN
from ils._tabular.spreadsheet import free_name
from ils.classifier import ILSClassifier
from ils.counterfactuals.exports import plain, records


@dataclass(frozen=True)
class Predictions:
    labels: np.ndarray
    probabilities: pd.DataFrame  # a column for each class, or none if the classifier has no probabilities

    @classmethod
    def of(cls, model: ILSClassifier, batches: Iterable[pd.DataFrame]) -> Self:
        is_soft = hasattr(model, "predict_proba")
        # Our own heads' class is the likeliest, which saves a second pass. An SVC's need not be.
        is_likeliest = isinstance(model.classifier_, Head | KNN)
        labels, shares = [], []
        for batch in batches:
            shares.append(model.predict_proba(batch) if is_soft else np.empty((len(batch), 0)))
            labels.append(model.classes_[shares[-1].argmax(axis=1)] if is_likeliest else model.predict(batch))
        probabilities = pd.DataFrame(
            np.concatenate(shares), columns=model.classes_ if is_soft else [], dtype=float
        )
        return cls(np.concatenate(labels), probabilities)

    def at_threshold(self, target: Any, threshold: float) -> Self:
        """`target` where its probability reaches `threshold`, and elsewhere the likeliest other class."""
        shares = self.probabilities.to_numpy(copy=True)
        at = self.probabilities.columns.get_loc(target)
        shares[:, at] = np.where(shares[:, at] >= threshold, np.inf, -np.inf)
        return replace(self, labels=self.probabilities.columns.to_numpy()[shares.argmax(axis=1)])

    def sentences(self) -> list[str]:
        if self.probabilities.empty:
            return [str(label) for label in self.labels]
        own = self.probabilities.columns.get_indexer(self.labels)
        shares = self.probabilities.to_numpy()[np.arange(len(own)), own]
        return [f"{label} ({share:.0%})" for label, share in zip(self.labels, shares, strict=True)]

    def objects(self, others: pd.DataFrame) -> list[dict[str, Any]]:
        facts = zip(records(others), self.labels, records(self.probabilities), strict=True)
        return [
            {"row": number, "identifiers": identifiers, "prediction": plain(label), "probabilities": shares}
            for number, (identifiers, label, shares) in enumerate(facts, 1)
        ]

    def table(self, others: pd.DataFrame) -> pd.DataFrame:
        ours = self.probabilities.add_prefix("probability_")
        ours.insert(0, "prediction", self.labels)
        numbers = pd.Series(ours.index + 1, name=free_name("row", others))
        return pd.concat([numbers, others, ours.rename(columns=lambda name: free_name(name, others))], axis=1)
