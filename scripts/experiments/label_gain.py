"""What `label_weight` adds to the KNN accuracy.

In each of the five folds of the training rows, the encoding and the space are fitted without the held-out
rows: once without labels, and once with the weight that `ILSClassifier` chooses by a cross-validation of
its own. Details: label_weights, the weight that each fold chose.
"""

from typing import Any

import numpy as np

from ils import ILSClassifier
from ils._latent.neighbours import KNN
from ilsbench.datasets.loading import Split
from ilsbench.metrics.folds import N_FOLDS, assign_folds, mean_accuracy
from ilsbench.metrics.knn_accuracy import N_NEIGHBOURS
from ilsbench.scripts.experiments.result import Result
from ilsbench.scripts.experiments.sharing import check_dimension, fit_encoder, scaling_of


def run(split: Split, settings: dict[str, Any], k: int | None, seed: int) -> Result:
    k = check_dimension(k, fit_encoder(split), len(split.train))
    labels = np.unique(split.y_train, return_inverse=True)[1]
    folds = assign_folds(labels, seed)

    def fitted(training: np.ndarray, label_weight: float | list[float]) -> ILSClassifier:
        return ILSClassifier(
            n_components=k,
            classifier=KNN(N_NEIGHBOURS),
            label_weight=label_weight,
            scaling=scaling_of(split),
            random_state=seed,
        ).fit(split.train[training], labels[training])

    with_labels, without, chosen = np.empty_like(labels), np.empty_like(labels), []
    for fold in range(N_FOLDS):
        held_out = folds == fold
        model = fitted(~held_out, [float(weight) for weight in settings["label_weights"]])
        chosen.append(float(model.label_weight_))
        with_labels[held_out] = without[held_out] = model.predict(split.train[held_out])
        if model.label_weight_:
            without[held_out] = fitted(~held_out, 0.0).predict(split.train[held_out])
    scores = {
        "knn_accuracy_without": mean_accuracy(without, labels, folds),
        "knn_accuracy_with": mean_accuracy(with_labels, labels, folds),
    }
    return Result(scores, {"label_weights": chosen})
