"""How long a method takes to fit."""

from ilsbench.metrics.embedding import Embedding


def score(embedding: Embedding) -> float:
    return embedding.fit_seconds
