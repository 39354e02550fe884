"""Table 3, scored as the authors' code scores it and not as their text says."""

from collections.abc import Iterator

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from ilsbench.metrics.folds import N_FOLDS
from ilsbench.metrics.neighbours import neighbour_graph
from ilsbench.metrics.nn_accuracy import nn_accuracy
from ilsbench.scripts.causes.check import SMALL, Check
from ilsbench.scripts.paper_setup import SEED, Setup
from ilsbench.scripts.report.data import published
from ilsbench.scripts.report.data.names import WITH_PAPER_SETTINGS
from ilsbench.scripts.report.exhibits.differences import LARGE_GAP

VOTERS = (1, 2, 3, 4, 5, 10, 15, 20)


def leave_one_out_accuracy(latent: np.ndarray, labels: np.ndarray) -> float:
    """The best accuracy over `VOTERS`. Among tied classes, that of the nearest voter wins."""
    votes = labels[neighbour_graph(latent, max(VOTERS)).indices]
    accuracies = []
    for count in VOTERS:
        own = votes[:, :count]
        support = (own[:, :, None] == own[:, None]).sum(axis=2)
        accuracies.append(np.mean(own[np.arange(len(own)), support.argmax(axis=1)] == labels))
    return float(max(accuracies))


def fixed_width_accuracy(latent: np.ndarray, labels: np.ndarray) -> float:
    """The SVM with scikit-learn's kernel width, 1 / k, whatever the embedding's scale."""
    svm = make_pipeline(Nystroem(random_state=SEED), LinearSVC(random_state=SEED))
    return float(cross_val_score(svm, latent, labels, cv=N_FOLDS).mean())


def exchanged_columns(setup: Setup) -> Iterator[Check]:
    spaces = {name: setup.space(name) for name in SMALL}
    for method in ("pca", "ils", "umap", "trimap", "vae"):
        stand_in, dimensions = WITH_PAPER_SETTINGS.get(method, method), published.dimensions(method)
        ours, printed = [], []
        for name, space in spaces.items():
            scores = [
                (
                    leave_one_out_accuracy(latent, space.train.labels),
                    fixed_width_accuracy(latent, space.train.labels),
                )
                for latent in setup.embeddings(space, stand_in, dimensions)
            ]
            ours.append(np.max(scores, axis=0))
            printed.append([published.value(name, method, f"{kind}_accuracy") for kind in ("knn", "svm")])
        columns = np.array(printed, dtype=float)
        gaps = [np.abs(np.array(ours) - each) for each in (columns, columns[:, ::-1])]
        as_printed, exchanged = (f"{gap.mean():.3f} ({np.sum(gap > LARGE_GAP)} large)" for gap in gaps)
        yield Check(
            f"{stand_in} on the six small datasets: mean distance from Table 3's KNN and SVM columns",
            f"as printed {as_printed}, exchanged {exchanged}",
        )


def cover_rows(setup: Setup) -> Iterator[Check]:
    """The paper has all of cover, and a denser sample has nearer neighbours."""
    most = setup.settings["max_rows"]
    printed = {kind: published.text("cover", "pca", f"{kind}_accuracy") for kind in ("svm", "nn")}
    for rows in (most // 16, most // 4, most):
        space = setup.space("cover", rows)
        (latent,) = setup.embeddings(space, "pca", [max(published.K)])
        knn, network = (
            leave_one_out_accuracy(latent, space.train.labels),
            nn_accuracy(latent, space.train.labels, space.train.folds(N_FOLDS), SEED),
        )
        yield Check(
            f"PCA, k = {latent.shape[1]}, on {rows:,} rows of cover",
            f"KNN {knn:.3f}, NN {network:.3f}",
            f'"SVM" {printed["svm"]}, NN {printed["nn"]}',
        )
