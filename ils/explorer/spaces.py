"""The two maps from a row to a point in the plane, in NumPy."""

from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ils.explorer.cache import cached

_LIBRARY = Path(__file__).parents[1]
_TRAINING = _LIBRARY / "explorer" / "training.py"


def _training() -> Any:
    return import_module("ils.explorer.training")


class CvaeSpace:
    """The posterior mean of a VAE that is conditioned on the black box's probabilities."""

    def __init__(self, features: np.ndarray, probabilities: np.ndarray, cache: bool) -> None:
        # Threads can change the last bits of a model's sums, which should not cost a new fit.
        probabilities = probabilities.round(6)
        inputs = [_TRAINING, _LIBRARY / "vae.py", features, probabilities]
        self._arrays = cached("cvae", inputs, lambda: _training().train_cvae(features, probabilities), cache)

    def positions(self, features: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        arrays = self._arrays
        hidden = (np.hstack([features, probabilities]) - arrays["mean"]) / arrays["scale"]
        for depth in range(arrays["depth"]):
            if depth:
                hidden = np.maximum(hidden, arrays["leak"] * hidden)
            hidden = hidden @ arrays[f"weight{depth}"] + arrays[f"bias{depth}"]
        return hidden[:, :2]


class LinearSpace:
    """ILS in two dimensions, with the black box's predictions as labels."""

    def __init__(self, features: np.ndarray, predicted: np.ndarray, cache: bool) -> None:
        inputs = [
            _TRAINING,
            _LIBRARY / "space.py",
            *sorted(_LIBRARY.glob("solver/*.py")),
            features,
            predicted,
        ]
        arrays = cached("ils", inputs, lambda: _training().train_ils(features, predicted), cache)
        self._mean, self.components = arrays["mean"], arrays["components"]

    def positions(self, features: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        return (features - self._mean) @ self.components.T
