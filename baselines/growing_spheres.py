"""Growing Spheres (Laugel, Lesot, Marsala, Renard and Detyniecki 2018)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ilsbench.baselines.latent_model import LatentModel
from ilsbench.baselines.search import EncodedSearch

# (rows' positions, one point for each) -> whether the point is in that row's target class
Judge = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass
class GrowingSpheres(EncodedSearch):
    """Shrink a ball around the row until it holds no point of the target class, then add layers of that
    thickness until one does. Take its nearest such point, and undo its changes, smallest first, where the
    class survives. `max_layers` counts the balls too.
    """

    points: int = 2000
    first_radius: float = 0.1
    shrink: float = 10
    max_layers: int = 200

    def search(self, model: LatentModel, rows: np.ndarray, targets: np.ndarray, seed: int) -> np.ndarray:
        movable = np.ones(rows.shape[1], dtype=bool)
        return self.grow(lambda owners, points: model.predict(points) == targets[owners], rows, movable, seed)

    def grow(self, is_target: Judge, rows: np.ndarray, movable: np.ndarray, seed: int) -> np.ndarray:
        answers = rows.copy()
        thickness, layer = np.full(len(rows), float(self.first_radius)), np.zeros(len(rows), dtype=int)
        live = ~is_target(np.arange(len(rows)), rows) & movable.any()
        rng = np.random.default_rng(seed)
        points = np.empty((self.points, rows.shape[1]))
        for _ in range(self.max_layers):
            if not live.any():
                break
            # Drawing costs more than asking, so a round's draws serve every row, at its own radius.
            directions = rng.standard_normal(points.shape) * movable
            directions /= np.linalg.norm(directions, axis=1, keepdims=True)
            depths = np.sort(rng.random(self.points))
            for at in np.flatnonzero(live):
                np.multiply(directions, thickness[at] * (layer[at] + depths[:, None]), out=points)
                points += rows[at]
                hits = is_target(np.full(self.points, at), points)
                if not hits.any():
                    layer[at] += 1
                    continue
                answers[at] = points[hits.argmax()]
                if layer[at]:
                    live[at] = False
                else:
                    thickness[at] /= self.shrink
        return _select_features(is_target, rows, answers)


def _select_features(is_target: Judge, rows: np.ndarray, answers: np.ndarray) -> np.ndarray:
    everyone = np.arange(len(rows))
    for features in np.argsort(np.abs(answers - rows), axis=1, kind="stable").T:
        owners = np.flatnonzero(answers[everyone, features] != rows[everyone, features])
        if len(owners):
            tried = answers[owners]
            tried[np.arange(len(owners)), features[owners]] = rows[owners, features[owners]]
            survives = is_target(owners, tried)
            answers[owners[survives]] = tried[survives]
    return answers
