"""How many rows a space turns into outliers, or out of them."""

import numpy as np

from ilsbench.metrics.embedding import Embedding
from ilsbench.metrics.neighbours import Graph

# The defaults of scikit-learn's LocalOutlierFactor.
N_NEIGHBOURS = 20
THRESHOLD = 1.5


def outlier_factors(graph: Graph) -> np.ndarray:
    """Each row's Local Outlier Factor (Breunig et al. 2000), among the graph's neighbours."""
    indices, distances = graph
    density = 1 / (np.maximum(distances, distances[indices, -1]).mean(axis=1) + 1e-10)
    return density[indices].mean(axis=1) / density


def outliers(graph: Graph, threshold: float = THRESHOLD) -> np.ndarray:
    return outlier_factors(graph) > threshold


def outlier_change(input_graph: Graph, latent_graph: Graph, threshold: float = THRESHOLD) -> float:
    """The share of rows that are outliers in one space only."""
    return float(np.mean(outliers(input_graph, threshold) != outliers(latent_graph, threshold)))


def score(embedding: Embedding, neighbours: int = N_NEIGHBOURS, threshold: float = THRESHOLD) -> float:
    return outlier_change(
        embedding.rows.neighbours(neighbours), embedding.latent.neighbours(neighbours), threshold
    )
