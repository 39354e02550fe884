"""ILS by the paper's optimiser, with each of that optimiser's choices as a setting."""

from dataclasses import dataclass
from unittest.mock import patch

import numpy as np

from ils import ILS
from ils._latent import adam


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
        # The library keeps these as constants, since its users have no reason to change them.
        with patch.multiple(
            adam,
            _LEARNING_RATE=self.learning_rate,
            _BATCH=self.batch_size,
            _VALIDATION_SHARE=self.validation_share,
            _PATIENCE=self.patience,
        ):
            return self._space.fit_transform(X)

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self._space.transform(X)
