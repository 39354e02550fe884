"""The accuracy of nearest neighbours: cross-validated, on the test rows, and on the rows that vote."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ils import KNN
from ilsbench.metrics.embedding import Embedding
from ilsbench.metrics.folds import N_FOLDS, mean_accuracy, of_fold
from ilsbench.metrics.neighbours import Graph

N_NEIGHBOURS = 5


def knn_accuracy(
    latent: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    graph: Graph | None = None,
    neighbours: int = N_NEIGHBOURS,
) -> float:
    """`KNeighborsClassifier`'s accuracy on labels 0, 1, … Given a `graph`, every fold is read from it."""
    voters = np.empty((len(labels), neighbours), dtype=np.intp)
    enough = np.zeros(len(labels), dtype=bool)
    if graph is not None:
        usable = folds[graph.indices] != folds[:, None]
        usable &= usable.cumsum(axis=1) <= neighbours
        enough = usable.sum(axis=1) == neighbours
        voters[enough] = graph.indices[enough][usable[enough]].reshape(-1, neighbours)
    for fold in np.unique(folds[~enough]):
        asked, training, points = (
            ~enough & (folds == fold),
            np.flatnonzero(folds != fold),
            of_fold(latent, fold),
        )
        search = NearestNeighbors(n_neighbors=neighbours).fit(points[training])
        voters[asked] = training[search.kneighbors(points[asked], return_distance=False)]
    return mean_accuracy(_majority(labels, voters), labels, folds)


def score(embedding: Embedding, neighbours: int = N_NEIGHBOURS, folds: int = N_FOLDS) -> float:
    graph = None if embedding.refit else embedding.latent.neighbours(4 * neighbours)
    rows = embedding.rows
    return knn_accuracy(embedding.for_folds(folds), rows.labels, rows.folds(folds), graph, neighbours)


def on_test_rows(embedding: Embedding, neighbours: int = N_NEIGHBOURS) -> float | None:
    """The training rows vote on the test rows."""
    if embedding.test is None:
        return None
    model = KNN(neighbours).fit(embedding.latent.coordinates, embedding.rows.labels)
    return float(np.mean(model.predict(embedding.test.latent.coordinates) == embedding.test.rows.labels))


def on_training_rows(embedding: Embedding, neighbours: int = N_NEIGHBOURS) -> float | None:
    """What Algorithm 2 chooses k by: each row votes for itself too. A space with labels has none."""
    if embedding.refit:
        return None
    labels = embedding.rows.labels
    voters = np.column_stack([np.arange(len(labels)), embedding.latent.neighbours(neighbours - 1).indices])
    return float(np.mean(_majority(labels, voters) == labels))


def _majority(labels: np.ndarray, voters: np.ndarray) -> np.ndarray:
    votes = np.zeros((len(voters), labels.max() + 1), dtype=np.int32)
    for voter in voters.T:
        votes[np.arange(len(voters)), labels[voter]] += 1
    return votes.argmax(axis=1)
