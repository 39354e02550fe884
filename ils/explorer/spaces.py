"""The two maps from a row to a point in the plane, in NumPy."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ils.explorer.cache import Arrays, cached
from ils.explorer.isolation import in_own_process
lazy from ils.explorer import training

_LIBRARY = Path(__file__).parents[1]
_TRAINING_CODE = ("explorer/training.py", "space.py", "_latent/*.py")


@dataclass(frozen=True)
class CvaeSpace:
    """The posterior mean of a VAE that is conditioned on the black box's probabilities."""

    arrays: Arrays

    def positions(self, features: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        arrays = self.arrays
        hidden = (np.hstack([features, probabilities]) - arrays["mean"]) / arrays["scale"]
        for depth in range(arrays["depth"]):
            if depth:
                hidden = np.maximum(hidden, arrays["leak"] * hidden)
            hidden = hidden @ arrays[f"weight{depth}"] + arrays[f"bias{depth}"]
        return hidden[:, :2]


@dataclass(frozen=True)
class LinearSpace:
    """ILS in two dimensions, with the black box's predictions as labels."""

    centre: np.ndarray
    components: np.ndarray

    def positions(self, features: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        return (features - self.centre) @ self.components.T


def fit_spaces(
    features: np.ndarray, probabilities: np.ndarray, predicted: np.ndarray, cache: bool
) -> tuple[CvaeSpace, LinearSpace]:
    # Threads can change the last bits of a model's sums, which should not cost a new fit.
    data = [features, probabilities.round(6), predicted]
    code = [path.read_bytes() for pattern in _TRAINING_CODE for path in sorted(_LIBRARY.glob(pattern))]
    arrays = cached("spaces", [*code, *data], lambda: in_own_process(_train, *data), cache)
    return CvaeSpace(arrays), LinearSpace(arrays["centre"], arrays["components"])


def _train(features: np.ndarray, probabilities: np.ndarray, predicted: np.ndarray) -> Arrays:
    return training.train_cvae(features, probabilities) | training.train_ils(features, predicted)
