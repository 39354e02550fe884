"""Chooses the plain space's dimension k and label weight by cross-validation (Algorithm 2)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from ils._latent.stacking import FOLDS, thin
lazy from ils._latent.fitting import Fitter

DIMENSIONS = (2, 3, 4, 5, 7, 10, 15, 20, 25, 30)
LABEL_WEIGHTS = (0.0, 0.5, 2.0)
MAX_ROWS = 3000
# The spaces only have to rank the choices, so they stop early.
_ROUGH = {"solver": "lbfgs", "tol": 0.03, "max_iter": 8}


@dataclass(frozen=True)
class Labelled:
    """Rows as codes, features or positions, with their classes and any weights."""

    rows: np.ndarray
    labels: np.ndarray
    weights: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: Any) -> Labelled:
        return Labelled(
            self.rows[which], self.labels[which], None if self.weights is None else self.weights[which]
        )


@dataclass(frozen=True)
class Choices:
    """The rising values to choose from. `most_axes` bounds k where the additive model sets it."""

    dimensions: Sequence[int]
    label_weights: Sequence[float]
    most_axes: int
    is_ils: bool


def sample(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """At most about `MAX_ROWS` positions, stratified and sorted by class, so that strides make folds."""
    order = thin(labels, rng.permutation(len(labels)), MAX_ROWS)
    return order[np.argsort(labels[order], kind="stable")]


def configured(space: Any, k: int, label_weight: float) -> Any:
    """An unfitted copy of `space` with these settings, as far as it has them."""
    space = clone(space).set_params(n_components=k)
    return space.set_params(label_weight=label_weight) if "label_weight" in space.get_params() else space


def fit_classifier(classifier: Any, training: Labelled) -> Any:
    weighted = {} if training.weights is None else {"sample_weight": training.weights}
    return clone(classifier).fit(training.rows, training.labels, **weighted)


def choose(
    space: Any, classifier: Any, table: Labelled, choices: Choices, tick: Callable[[], object]
) -> tuple[int, float, float]:
    """The best k, then the best label weight at that k, and their accuracy. The smaller wins a tie.

    `table` holds features, in the order of `sample`. A space that may see labels is fitted inside each fold.
    """
    X, labels = table.rows, table.labels
    fold = np.arange(len(X)) % min(FOLDS, len(X))
    worth = np.ones(len(X)) if table.weights is None else table.weights

    def correct(latent: np.ndarray | None, held: np.ndarray) -> float:
        tick()
        if latent is None:
            return -np.inf
        predicted = labels[~held][0]
        if len(np.unique(labels[~held])) > 1:
            fitted = fit_classifier(classifier, Labelled(latent, labels, table.weights)[~held])
            predicted = fitted.predict(latent[held])
        return float(worth[held] @ (labels[held] == predicted))

    def latents(rows: Any, ks: Sequence[int], weight: float) -> Sequence[np.ndarray | None]:
        if not choices.is_ils:
            return [_foreign_latent(configured(space, k, weight), table[rows], X) for k in ks]
        settings = configured(space, max(ks), weight).set_params(**_ROUGH)
        fitter = Fitter(settings, X[rows], labels[rows] if weight else None)
        return [fitter.fit(clone(settings).set_params(n_components=k)).project(X) for k in ks]

    def tally(ks: Sequence[int], weight: float) -> np.ndarray:
        shared = latents(slice(None), ks, weight) if choices.is_ils and not weight else None
        folds = [fold == at for at in range(fold.max() + 1)]
        scores = [
            [correct(latent, held) for latent in shared or latents(~held, ks, weight)] for held in folds
        ]
        return np.sum(scores, axis=0)

    by_k = tally(choices.dimensions, choices.label_weights[0])
    k = choices.dimensions[int(by_k.argmax())]
    by_weight = [by_k.max(), *(tally([k], weight)[0] for weight in choices.label_weights[1:])]
    return k, choices.label_weights[int(np.argmax(by_weight))], float(max(by_weight) / worth.sum())


def _foreign_latent(space: Any, training: Labelled, X: np.ndarray) -> np.ndarray | None:
    """None if the space refuses its k, as PCA does past the number of rows and LDA past that of classes."""
    try:
        space.fit(training.rows, training.labels)
    except ValueError:
        return None
    return np.asarray(space.transform(X))
