"""The classifier of Table 5 and Fig. 4, and one way to run any search on it."""

import time
from typing import Any

import numpy as np
import pandas as pd

from ils import ILSClassifier
from ilsbench.baselines.latent_model import LatentModel
from ilsbench.baselines.peers import one_line_a_row
from ilsbench.datasets.loading import Split
from ilsbench.scripts.experiments.sharing import build, check_dimension, fit_encoder, scaling_of


class Subject:
    """A classifier in an ILS space fitted without labels. Classes are positions in `model.classes_`."""

    def __init__(self, split: Split, k: int | None, classifier: Any, seed: int) -> None:
        self.model = ILSClassifier(
            n_components=check_dimension(k, fit_encoder(split), len(split.train)),
            classifier=classifier,
            label_weight=0.0,
            scaling=scaling_of(split),
            random_state=seed,
        ).fit(split.train, split.y_train)
        self.encoder, space = self.model.encoder_, self.model.space_
        latent = space.transform(self.encoder.transform(split.train))
        means = np.array([latent[split.y_train == name].mean(axis=0) for name in self.model.classes_])
        self.latent_model = LatentModel(space.components_, space.mean_, self.model.classifier_.predict, means)
        self._seed = seed

    def search(
        self, settings: dict[str, Any], rows: pd.DataFrame, targets: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """One encoded point a row (the row itself where there is no answer), and the seconds that it took."""
        if "_target_" in settings:
            method = build(settings)
            start = time.perf_counter()
            points = method.search(self.latent_model, self.encoder.transform(rows), targets, self._seed)
            return points, time.perf_counter() - start
        arguments = {name: value for name, value in settings.items() if name != "max_rows"}
        start = time.perf_counter()
        answers = self.model.explain(rows, target=self.model.classes_[targets], **arguments)
        seconds = time.perf_counter() - start
        return self.encoder.transform(one_line_a_row(rows, answers)), seconds
