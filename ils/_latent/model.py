"""A classifier of latent positions, seen as a model of frames."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ils._latent.neighbours import KNN
from ils._latent.projection import Projection
from ils._latent.regions import Regions
from ils._models import Model

_CLUSTERED_ROWS = 20_000


class LatentModel(Model):
    """The model of `ILSClassifier`, and its `Guide`. `head` asks the same classifier about positions.

    `latent` and `labels` are the training rows, and `prototypes` the codes of some of each predicted class.
    """

    def __init__(
        self,
        classifier: Any,
        projection: Projection,
        latent: np.ndarray,
        labels: np.ndarray,
        prototypes: np.ndarray,
        clusters: int,
    ) -> None:
        super().__init__(classifier)
        self.head, self.projection = Model(classifier), projection
        self._latent, self._labels, self._prototypes, self._clusters = latent, labels, prototypes, clusters

    def place(self, frame: pd.DataFrame) -> np.ndarray:
        return self.projection.place(self.projection.encoder.codes(frame))

    def _call(self, method: str, rows: pd.DataFrame) -> Any:
        return super()._call(method, self.place(rows))

    @cached_property
    def regions(self) -> Regions:
        if isinstance(self.model, KNN):
            return Regions(self.model.index_.points, self._labels, len(self.classes))
        return self.predicted_regions

    @cached_property
    def predicted_regions(self) -> Regions:
        latent = self._latent
        if len(latent) > _CLUSTERED_ROWS:
            sample = np.random.default_rng(0).choice(len(latent), _CLUSTERED_ROWS, replace=False)
            latent = np.concatenate([latent[sample], self.projection.place(self._prototypes)])
        return Regions(latent, self.head.predict(latent), len(self.classes), self._clusters)
