"""Cross-validation of the built-in classifier: how far to walk each path, and how to blend the results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
from scipy.optimize import minimize

from ils._latent.design import Rows
from ils._latent.heads import log_loss
from ils._utils.arrays import rank_within

FOLDS = 5
_ENOUGH_HELD_OUT = 3000
_WORK = 3e8  # multiplications in one pass over all the folds' training rows
_LEAST_GAIN = 4e-3


@dataclass(frozen=True)
class Trial:
    """One fit for each fold, at one place on a path, and their scores of the held-out rows."""

    fits: Sequence[Any]
    scores: np.ndarray
    place: int


@dataclass(frozen=True)
class Blend:
    """Scores are the members' scores times `shares`, plus `bias`. `losses` are those of the held-out rows."""

    shares: np.ndarray
    bias: np.ndarray
    scores: np.ndarray
    losses: np.ndarray
    loss: float


class Folds:
    """Five stratified folds. A large table needs, and can afford, only some of them."""

    def __init__(self, rows: Rows, random: np.random.Generator, tick: Callable[[], object]) -> None:
        self._tick = tick
        order = random.permutation(len(rows))
        order = order[np.argsort(rows.labels[order], kind="stable")]
        fold = np.arange(len(rows)) % FOLDS
        # No fold could learn a class of one row while that row is held out.
        lone = np.bincount(rows.labels)[rows.labels[order]] == 1
        fold[lone & ~lone.all()] = -1
        affordable = _WORK / (rows.work * max(rows.n_scores, 8))
        count = min(ceil(_ENOUGH_HELD_OUT * FOLDS / len(rows)), int(affordable / len(rows)))
        used = np.unique(fold[fold >= 0])[: max(1, count)]
        held_out = [thin(rows.labels, order[fold == at], affordable / 2) for at in used]
        self.training = [rows[thin(rows.labels, order[fold != at], affordable)] for at in used]
        self.held_out = [rows[part] for part in held_out]
        self.positions = np.concatenate(held_out)
        self.labels, self.weights = rows.labels[self.positions], rows.weights[self.positions] + 1e-12

    def trials(self, paths: Iterable[Iterator[Any]]) -> Iterator[Trial]:
        """Walk one path for each fold, in step."""
        for place, fits in enumerate(zip(*paths, strict=False)):
            self._tick()
            yield Trial(fits, self.scores(fits), place)

    def scores(self, fits: Sequence[Any]) -> np.ndarray:
        return np.concatenate([fit.scores(rows) for fit, rows in zip(fits, self.held_out, strict=True)])

    def loss(self, trial: Trial) -> float:
        return float(np.average(log_loss(trial.scores, self.labels)[0], weights=self.weights))

    def blend(self, members: Sequence[np.ndarray]) -> Blend:
        """The mix of the members' scores with the least log loss, which also calibrates them."""
        stacked, count = np.stack(members), len(members)
        flat, weights = stacked.reshape(count, -1), self.weights
        # Where the held-out rows say little, the members count alike, and together as one.
        start = np.append(np.full(count, 1 / count), np.zeros(stacked.shape[2]))

        def scores_at(values: np.ndarray) -> np.ndarray:
            values = values.astype(np.float32)
            return (values[:count] @ flat).reshape(stacked.shape[1:]) + values[count:]

        def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
            losses, errors = log_loss(scores_at(values), self.labels)
            errors *= weights[:, None]
            pull = 4 * (values - start)
            gradient = np.append(flat @ errors.ravel(), errors.sum(axis=0)) + pull
            return np.sum(weights * losses, dtype=float) + pull @ (values - start) / 2, gradient

        bounds = [(0, None)] * count + [(None, None)] * stacked.shape[2]
        options = {"maxiter": 30, "ftol": 1e-5}
        values = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
        losses = log_loss(scores := scores_at(values), self.labels)[0]
        loss = float(np.average(losses, weights=self.weights))
        return Blend(values[:count], values[count:], scores, losses, loss)


def best(
    trials: Iterable[Trial], loss: Callable[[Trial], float], patience: int = 1, gain: float = _LEAST_GAIN
) -> Trial:
    """The trial with the least loss. The walk ends after `patience` in a row gain under `gain`."""
    leader, least, idle = None, np.inf, 0
    for trial in trials:
        own = loss(trial)
        idle = 0 if own < least * (1 - gain) - 1e-4 else idle + 1
        if leader is None or own < least:
            leader, least = trial, own
        if idle == patience:
            break
    assert leader is not None
    return leader


def thin(labels: np.ndarray, rows: np.ndarray, most: float) -> np.ndarray:
    """The first `most` or so of the shuffled positions `rows`, with each class's share kept."""
    quota = np.ceil(np.bincount(labels[rows]) * min(1.0, most / len(rows)))
    return rows[rank_within(labels[rows]) < quota[labels[rows]]]
