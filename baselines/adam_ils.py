"""ILS by the paper's optimiser, with each of that optimiser's choices as a setting."""

from dataclasses import dataclass

import numpy as np

from ils import ILS
from ils._latent.adam import Schedule
from ils._latent.fitting import Fitter


@dataclass
class AdamILS:
    """At its defaults it is `ILS(solver="adam")`. `patience` counts steps without gain."""

    n_components: int = 2
    sigma: float | str = 2
    learning_rate: float = 1e-3
    batch_size: int = 4096
    validation_share: float = 0.2
    patience: int = 50
    max_iter: int | None = None
    random_state: int = 0

    def fit_transform(self, X: np.ndarray) -> np.ndarray:
        self._space = ILS(
            self.n_components,
            sigma=self.sigma,
            solver="adam",
            max_iter=self.max_iter,
            random_state=self.random_state,
        )
        schedule = Schedule(self.learning_rate, self.batch_size, self.validation_share, self.patience)
        return Fitter(self._space, X, None).fit(self._space, schedule=schedule).transform(X)

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self._space.transform(X)
