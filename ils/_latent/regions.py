"""Where each class lies in the latent space."""

from typing import Protocol

import numpy as np
lazy from sklearn.cluster import KMeans

from ils._latent.neighbours import NearestRows
from ils._latent.projection import Projection

CLUSTERS = 5


class Guide(Protocol):
    """A latent space in which the classes lie apart. It may be built on first use."""

    @property
    def projection(self) -> Projection: ...

    @property
    def regions(self) -> Regions:
        """The rows that the beam search heads for."""

    @property
    def predicted_regions(self) -> Regions:
        """The rows by their predicted class, which Algorithm 4 clusters."""


class Regions:
    """Latent rows, by class. `classes` holds positions below `n_classes`; a class may have no rows.

    `latent` may be an index of rows with those classes, whose work is then shared.
    """

    def __init__(
        self, latent: np.ndarray | NearestRows, classes: np.ndarray, n_classes: int, clusters: int = CLUSTERS
    ) -> None:
        self._indexes = (
            latent if isinstance(latent, NearestRows) else NearestRows(latent, classes)
        ).by_label()
        self._n_classes, self._clusters = n_classes, clusters
        self._centroids: dict[int, np.ndarray] = {}

    def members(self) -> dict[int, np.ndarray]:
        return {at: index.points for at, index in self._indexes.items()}

    def distances(self, latent: np.ndarray, count: int) -> np.ndarray:
        """(rows, classes, count): the distances to each class's nearest rows, infinite past its last."""
        distances = np.full((len(latent), self._n_classes, count), np.inf)
        for at, index in self._indexes.items():
            available = min(count, len(index.points))
            distances[:, at, :available] = index.distances(latent, available)
        return distances

    def directions(self, latent: np.ndarray, wanted: np.ndarray, count: int) -> np.ndarray:
        """From the middle of the nearest rows of an unwanted class to that of a wanted one."""
        middles = np.repeat(latent[:, None], self._n_classes, axis=1)
        reach = np.full(wanted.shape, np.finfo(float).max)
        for at, index in self._indexes.items():
            near = index.points[np.sort(index.nearest(latent, min(count, len(index.points))))]
            middles[:, at] = near.mean(axis=1)
            reach[:, at] = np.linalg.norm(near - latent[:, None], axis=2).mean(axis=1)
        toward, away = (np.where(side, reach, np.inf).argmin(axis=1) for side in (wanted, ~wanted))
        return middles[np.arange(len(latent)), toward] - middles[np.arange(len(latent)), away]

    def nearest_centroids(self, latent: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Each row's nearest k-means centroid in a wanted class, or NaN if no such class has rows."""
        aims, least = np.full(latent.shape, np.nan), np.full(len(latent), np.inf)
        for at in self._indexes:
            for centroid in self.centroids(at) if wanted[:, at].any() else ():
                squares = np.square(latent - centroid).sum(axis=1)
                nearer = wanted[:, at] & (squares < least)
                aims[nearer], least[nearer] = centroid, squares[nearer]
        return aims

    def centroids(self, at: int) -> np.ndarray:
        if at not in self._centroids:
            points = self._indexes[at].points
            clusters = min(self._clusters, len(np.unique(points[:1024].round(9), axis=0)))
            self._centroids[at] = KMeans(clusters, random_state=0).fit(points).cluster_centers_
        return self._centroids[at]
