"""Cross-validated accuracy of five nearest neighbours."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ilsbench.metrics.folds import mean_accuracy
from ilsbench.metrics.neighbours import Graph

N_NEIGHBOURS = 5


def knn_accuracy(latent: np.ndarray, labels: np.ndarray, folds: np.ndarray, graph: Graph) -> float:
    """`KNeighborsClassifier`'s accuracy on labels 0, 1, …, with every fold read from the one `graph`."""
    usable = folds[graph.indices] != folds[:, None]
    usable &= usable.cumsum(axis=1) <= N_NEIGHBOURS
    enough = usable.sum(axis=1) == N_NEIGHBOURS
    voters = np.empty((len(latent), N_NEIGHBOURS), dtype=np.intp)
    voters[enough] = graph.indices[enough][usable[enough]].reshape(-1, N_NEIGHBOURS)
    for fold in np.unique(folds[~enough]):
        asked, training = ~enough & (folds == fold), np.flatnonzero(folds != fold)
        search = NearestNeighbors(n_neighbors=N_NEIGHBOURS).fit(latent[training])
        voters[asked] = training[search.kneighbors(latent[asked], return_distance=False)]
    votes = np.zeros((len(latent), labels.max() + 1), dtype=np.int8)
    for voter in voters.T:
        votes[np.arange(len(latent)), labels[voter]] += 1
    return mean_accuracy(votes.argmax(axis=1), labels, folds)
