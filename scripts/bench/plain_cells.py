"""The sweep's cells as plain calls to the stock libraries: nothing shared, kept or batched across folds.

They are the reference for the sweep's speed and for its scores. Each takes the arguments of its task's `run`.
ILS, the VAE and Growing Spheres have no stock library, so they are the same code on both sides.
"""

import time
import warnings
from typing import Any

import numpy as np
import torch
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, LocalOutlierFactor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
lazy from trimap import TRIMAP
lazy from umap import UMAP

from ils import KNN
from ilsbench.baselines.gradient_descent import GradientDescent
from ilsbench.baselines.latent_model import LatentModel
from ilsbench.datasets.loading import Split
from ilsbench.metrics.folds import N_FOLDS
from ilsbench.metrics.svm_accuracy import feature_map
from ilsbench.metrics.triplet_accuracy import sample_triplets
from ilsbench.scripts.experiments import counterfactual
from ilsbench.scripts.experiments.embedding import split_settings
from ilsbench.scripts.experiments.searching import Subject
from ilsbench.scripts.experiments.sharing import check_dimension, fit_encoder, make_method
lazy from ilsbench.baselines.trimap import seeded


def run_plain(task: str, split: Split, settings: dict[str, Any], k: int, seed: int) -> dict[str, float]:
    """The scores of one "embedding" or "counterfactual" cell. It raises `Skipped` where the task does."""
    cells = {"embedding": embedding_cell, "counterfactual": counterfactual_cell}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # such as MLPClassifier's, on reaching its 200 epochs
        return cells[task](split, settings, k, seed)


def embedding_cell(split: Split, settings: dict[str, Any], k: int, seed: int) -> dict[str, float]:
    encoder = fit_encoder(split)
    check_dimension(k, encoder, len(split.train))
    train, test = encoder.transform(split.train), encoder.transform(split.test)
    start = time.perf_counter()
    latent, held_out = stock_embedding(split_settings(settings)[0], train, test, k, seed)
    scores = {"fit_seconds": time.perf_counter() - start, "triplet_accuracy": _triplets(train, latent, seed)}
    if held_out is not None:
        scores["heldout_triplet_accuracy"] = _triplets(test, held_out, seed)
        scores["test_accuracy"] = (
            KNeighborsClassifier().fit(latent, split.y_train).score(held_out, split.y_test)
        )
    scores["training_accuracy"] = (
        KNeighborsClassifier().fit(latent, split.y_train).score(latent, split.y_train)
    )
    return scores | stock_scores(train, latent, split.y_train, seed)


def stock_embedding(
    settings: dict[str, Any], train: np.ndarray, test: np.ndarray, k: int, seed: int
) -> tuple[np.ndarray, np.ndarray | None]:
    own = {name: value for name, value in settings.items() if name != "_target_"}
    if settings["_target_"] == "ilsbench.baselines.umap.UMAP":
        return UMAP(n_components=k, random_state=seed, n_jobs=1, **own).fit_transform(train), None
    if settings["_target_"] == "ilsbench.baselines.trimap.TriMap":
        with seeded(seed):
            return TRIMAP(n_dims=k, **own).fit_transform(train), None
    method = make_method(settings, k or None, seed)
    return method.fit_transform(train), method.transform(test) if hasattr(method, "transform") else None


def stock_scores(rows: np.ndarray, latent: np.ndarray, labels: np.ndarray, seed: int) -> dict[str, float]:
    latent = latent.astype(float)
    folds = list(StratifiedKFold(N_FOLDS, shuffle=True, random_state=seed).split(latent, labels))
    network = make_pipeline(StandardScaler(), MLPClassifier(random_state=seed))
    svm_accuracies = [
        make_pipeline(feature_map(latent[training], seed), LinearSVC(random_state=seed))
        .fit(latent[training], labels[training])
        .score(latent[held_out], labels[held_out])
        for training, held_out in folds
    ]
    before, after = (LocalOutlierFactor().fit_predict(space) for space in (rows, latent))
    return {
        "outlier_change": float(np.mean(before != after)),
        "knn_accuracy": float(cross_val_score(KNeighborsClassifier(), latent, labels, cv=folds).mean()),
        "svm_accuracy": float(np.mean(svm_accuracies)),
        "nn_accuracy": float(cross_val_score(network, latent, labels, cv=folds).mean()),
    }


def _triplets(rows: np.ndarray, latent: np.ndarray, seed: int) -> float:
    i, j, k = sample_triplets(len(rows), seed).T

    def order(space: np.ndarray) -> np.ndarray:
        return np.linalg.norm(space[i] - space[j], axis=1) < np.linalg.norm(space[i] - space[k], axis=1)

    return float(np.mean(order(rows) == order(latent)))


def counterfactual_cell(split: Split, settings: dict[str, Any], k: int, seed: int) -> dict[str, float]:
    search = settings["search"]
    if search.get("_target_") == "ilsbench.baselines.gradient_descent.GradientDescent":
        search = search | {"_target_": "ilsbench.scripts.bench.plain_cells.AutogradDescent"}
    subject = Subject(split, settings, k, KNN(settings["neighbours"]), seed)
    return counterfactual.evaluate(subject, split, settings | {"search": search}).scores


class AutogradDescent(GradientDescent):
    """The same descent by autograd and `torch.optim.Adam`, on all rows at once."""

    def search(self, model: LatentModel, rows: np.ndarray, targets: np.ndarray, seed: int) -> np.ndarray:
        points = torch.tensor(rows, requires_grad=True)
        weights, mean, goals = map(torch.tensor, (model.components.T, model.mean, model.class_means[targets]))
        optimizer = torch.optim.Adam([points], lr=self.learning_rate)
        answers, live = rows.copy(), np.arange(len(rows))
        for _ in range(self.max_steps + 1):
            latent = (points - mean) @ weights
            losses = (latent - goals).square().mean(dim=1)
            found = model.classify(latent.detach().numpy()[live]) == targets[live]
            answers[live[found]] = points.detach().numpy()[live[found]]
            live = live[~found & (losses.detach().numpy()[live] >= self.arrived)]
            if not len(live):
                break
            optimizer.zero_grad()
            losses.sum().backward()
            optimizer.step()
        return answers
