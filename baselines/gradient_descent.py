"""The paper's gradient baseline."""

from dataclasses import dataclass

import numpy as np

from ilsbench.baselines.latent_model import LatentModel
from ilsbench.baselines.search import EncodedSearch


@dataclass
class GradientDescent(EncodedSearch):
    """Adam on every feature, towards the target class's latent mean, until the prediction is the target.

    All rows move at once, each with moments of its own, and a row leaves the batch when it is done. One whose
    mean squared distance from the mean is below `arrived` has failed: the classifier need not put a class's
    mean in that class. Adam's own settings are torch's defaults.
    """

    learning_rate: float = 1e-3
    max_steps: int = 5000
    arrived: float = 1e-10
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8

    def search(self, model: LatentModel, rows: np.ndarray, targets: np.ndarray, seed: int) -> np.ndarray:
        answers = rows.copy()
        live, points = np.arange(len(rows)), rows.copy()
        moment, square_moment = np.zeros_like(rows), np.zeros_like(rows)
        for step in range(1, self.max_steps + 2):
            latent = model.project(points)
            offset = latent - model.class_means[targets[live]]
            found = model.classify(latent) == targets[live]
            done = found | (np.square(offset).mean(axis=1) < self.arrived)
            if done.any():
                answers[live[found]] = points[found]
                state = (live, points, offset, moment, square_moment)
                live, points, offset, moment, square_moment = (part[~done] for part in state)
                if not len(live):
                    break
            # Of the mean squared difference over the latent dimensions.
            gradient = (2 / offset.shape[1] * offset) @ model.components
            moment += (1 - self.beta1) * (gradient - moment)
            square_moment += (1 - self.beta2) * (np.square(gradient) - square_moment)
            spread = np.sqrt(square_moment / (1 - self.beta2**step)) + self.epsilon
            points -= self.learning_rate / (1 - self.beta1**step) * moment / spread
        return answers
