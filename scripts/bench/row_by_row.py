"""Algorithm 4 as the paper prints it: a loop over rows, steps and columns.

It is the reference for `explain(search="paper")`, whose answers must be the same.
"""

from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from ils import ILSClassifier
from ils.counterfactuals.search.paper import LEAST_GAIN


class RowByRow:
    """For a model with a KNN. Its space and centroids are taken as they are."""

    def __init__(self, model: ILSClassifier) -> None:
        self._encoder, self._space = model.encoder_, model.space_
        self._landscape = model.engine_.guide.predicted_regions
        knn = model.classifier_
        self._classifier = KNeighborsClassifier(knn.n_neighbors).fit(knn.index_.points, model.labels_)

    def explain(self, codes: np.ndarray, target: int) -> np.ndarray | None:
        codes = codes.copy()
        z = self._place(codes)
        centroids = self._landscape.centroids(target)
        aim = centroids[np.linalg.norm(centroids - z, axis=1).argmin()]
        least = LEAST_GAIN * np.sum((aim - z) ** 2)
        while self._classifier.predict(z[None])[0] != target:
            steps = [step for at in range(len(codes)) for step in self._steps(codes, at, aim - z)]
            remaining, at, code = min(steps, default=(np.inf, 0, 0.0))
            if np.sum((aim - z) ** 2) - remaining <= least:
                return None
            codes[at] = code
            z = self._place(codes)
        return codes

    def _place(self, codes: np.ndarray) -> np.ndarray:
        return self._space.transform(self._encoder.encode(codes[None]))[0]

    def _steps(self, codes: np.ndarray, at: int, residual: np.ndarray) -> list[tuple[Any, int, Any]]:
        """For each candidate value of a column: the squared distance left, the column and the value."""
        column = self._encoder.columns_[at]
        weights = self._space.components_[:, column.features]
        if column.has_levels:
            levels = np.arange(len(column.levels))
            feature, amount = self._encoder.activations(np.array(at), np.append(levels, codes[at]))
            ends = self._space.components_[:, feature] * amount
            return [(np.sum((residual - ends[:, level] + ends[:, -1]) ** 2), at, level) for level in levels]
        slope = weights[:, 0] * self._encoder.scale_[at]
        if np.isnan(codes[at]) or not slope.any():
            return []
        ideal = codes[at] + slope @ residual / (slope @ slope)
        code = min(max(round(ideal / column.step) * column.step, column.low), column.high)
        return [(np.sum((residual - (code - codes[at]) * slope) ** 2), at, code)]


def share_of_equal_answers(looped: list[np.ndarray | None], found: np.ndarray, codes: np.ndarray) -> float:
    lines = iter(codes)
    answers = [next(lines) if has_one else None for has_one in found]
    return float(
        np.mean(
            [
                ours is theirs
                if ours is None or theirs is None
                else np.allclose(ours, theirs, equal_nan=True)
                for ours, theirs in zip(answers, looped, strict=True)
            ]
        )
    )
