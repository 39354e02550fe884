"""UMAP (McInnes, Healy and Melville 2018), from umap-learn."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import umap

from ilsbench.metrics.neighbours import Graph, neighbour_graph


@dataclass
class UMAP:
    """The library's UMAP on the exact neighbour graph, which no k changes."""

    n_components: int = 2
    n_neighbors: int = 15
    min_dist: float = 0.1
    n_epochs: int | None = None
    compatibility_layout: bool = True
    random_state: int = 0

    def prepare(self, X: np.ndarray, neighbours: Callable[[int], Graph]) -> Graph:
        """The graph as UMAP wants it, with each row as its own first neighbour."""
        return neighbours(self.n_neighbors - 1).with_own_rows()

    def fit_transform(self, X: np.ndarray, prepared: Graph | None = None) -> np.ndarray:
        graph = prepared or self.prepare(X, lambda count: neighbour_graph(X, count))
        model = umap.UMAP(
            n_components=self.n_components,
            n_neighbors=graph.indices.shape[1],
            min_dist=self.min_dist,
            n_epochs=self.n_epochs,
            compatibility_layout=self.compatibility_layout,
            precomputed_knn=(graph.indices.astype(np.int32), graph.distances.astype(np.float32)),
            random_state=self.random_state,
            n_jobs=1,
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", r"precomputed_knn\[2\]")  # only `transform` needs an index
            return model.fit_transform(X)
