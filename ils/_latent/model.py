"""A classifier of latent positions, seen as a model of frames."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ils._latent.heads import Head, class_scores
from ils._latent.neighbours import KNN
from ils._latent.regions import Regions
from ils._latent.stages import Stages
from ils._models import Model

_CLUSTERED_ROWS = 20_000


class LatentModel(Model):
    """The model of `ILSClassifier`, and its `Guide`. `head` asks the same classifier about positions.

    `prototypes` are the codes of some training rows of each predicted class.
    """

    def __init__(self, stages: Stages, prototypes: np.ndarray, clusters: int) -> None:
        super().__init__(stages.classifier)
        self.head, self.projection = Model(stages.classifier), stages.projection
        self._training, self._prototypes, self._clusters = stages.training, prototypes, clusters

    def place(self, frame: pd.DataFrame) -> np.ndarray:
        return self.projection.place(self.projection.encoder.codes(frame))

    def _call(self, method: str, rows: pd.DataFrame) -> Any:
        return super()._call(method, self.place(rows))

    @cached_property
    def regions(self) -> Regions:
        if isinstance(self.model, Head):
            return _Slopes(self.model, self.projection.place(self._prototypes))
        if isinstance(self.model, KNN):
            return Regions(self.model.index_, self.model.labels_, len(self.classes))
        return self.predicted_regions

    @cached_property
    def predicted_regions(self) -> Regions:
        if self._training is None:
            latent = self.projection.place(self._prototypes)
        elif len(latent := self._training.rows) > _CLUSTERED_ROWS:
            sample = np.random.default_rng(0).choice(len(latent), _CLUSTERED_ROWS, replace=False)
            latent = np.concatenate([latent[sample], self.projection.place(self._prototypes)])
        return Regions(latent, self.head.predict(latent), len(self.classes), self._clusters)


class _Slopes(Regions):
    """The built-in head's gradient shows the way to a class better than any neighbours do."""

    def __init__(self, head: Head, latent: np.ndarray) -> None:
        super().__init__(latent, head.predict(latent), len(head.classes_))
        self._head = head

    def directions(self, latent: np.ndarray, wanted: np.ndarray, count: int) -> np.ndarray:
        scores, each = class_scores(self._head.scores(latent)), np.arange(len(latent))
        mix = np.zeros(scores.shape)
        mix[each, np.where(wanted, scores, -np.inf).argmax(axis=1)] += 1
        mix[each, np.where(wanted, -np.inf, scores).argmax(axis=1)] -= 1
        return self._head.gradients(latent, mix[:, -len(self._head.bias) :])
