"""Chooses the dimension k and the label weight by cross-validation (Algorithm 2)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from ils._utils.arrays import rank_within
lazy from ils._latent.fitting import Fitter

DIMENSIONS = (2, 3, 4, 5, 7, 10, 15, 20, 25, 30)
LABEL_WEIGHTS = (0.0, 0.5, 2.0)
MAX_ROWS = 3000
_FOLDS = 5
# The spaces only have to rank the choices, so they stop early.
_ROUGH = {"tol": 0.03, "max_iter": 8}


def sample(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """At most about `MAX_ROWS` positions, stratified and sorted by class, so that strides make folds."""
    order = rng.permutation(len(labels))
    quota = np.ceil(np.bincount(labels) * min(1.0, MAX_ROWS / len(labels)))
    order = order[rank_within(labels[order]) < quota[labels[order]]]
    return order[np.argsort(labels[order], kind="stable")]


def choose(
    space: Any,
    classifier: Any,
    X: np.ndarray,
    labels: np.ndarray,
    dimensions: Sequence[int],
    label_weights: Sequence[float],
) -> tuple[int, float, float]:
    """The best k, then the best label weight at that k, and their accuracy. The smaller wins a tie.

    `X` and `labels` are in the order of `sample`. A space that sees labels is fitted inside each fold.
    """
    fold = np.arange(len(X)) % min(_FOLDS, len(X))
    rough = clone(space).set_params(**_ROUGH)

    def correct(latent: np.ndarray, held: np.ndarray) -> int:
        if len(np.unique(labels[~held])) == 1:
            return int(np.sum(labels[held] == labels[~held][0]))
        fitted = clone(classifier).fit(latent[~held], labels[~held])
        return int(np.sum(fitted.predict(latent[held]) == labels[held]))

    def tally(ks: Sequence[int], weight: float) -> np.ndarray:
        settings = clone(rough).set_params(n_components=max(ks), label_weight=weight)

        def latents(rows: Any) -> list[np.ndarray]:
            fitter = Fitter(settings, X[rows], labels[rows] if weight else None)
            return [fitter.fit(clone(settings).set_params(n_components=k)).project(X) for k in ks]

        shared = None if weight else latents(slice(None))
        folds = [fold == at for at in range(fold.max() + 1)]
        return np.sum(
            [[correct(latent, held) for latent in shared or latents(~held)] for held in folds], axis=0
        )

    by_k = tally(dimensions, label_weights[0])
    k = dimensions[int(by_k.argmax())]
    by_weight = [by_k.max(), *(tally([k], weight)[0] for weight in label_weights[1:])]
    return k, label_weights[int(np.argmax(by_weight))], float(max(by_weight) / len(X))
