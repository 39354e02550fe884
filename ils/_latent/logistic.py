"""Logistic regression under a Gaussian prior, and the paths of priors that cross-validation walks."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize

from ils._latent.design import Rows
from ils._latent.heads import log_loss

_TOLERANCE = 2e-5
_FEWEST_STEPS, _MOST_STEPS, _MOST_WORK = 12, 100, 3e10
_BIAS_PRIOR = 100.0  # keeps the score of a class without rows finite
_RIDGE_STEPS, _RIDGE_GROWTH = 9, 5.0
_ADAPTIVE_STEPS, _MOST_GROWTH = 8, 20.0


@dataclass(frozen=True)
class Logistic:
    """Scores are `rows.times(coefficients) + bias`. `prior` is each feature's variance before any row."""

    coefficients: np.ndarray
    bias: np.ndarray
    prior: np.ndarray
    curvature: float  # of the loss by one score, a row of weight 1

    def scores(self, rows: Rows) -> np.ndarray:
        return rows.times(self.coefficients) + self.bias.astype(np.float32)


def base_rates(rows: Rows) -> Logistic:
    """The model that knows only the classes' shares."""
    shares = np.bincount(rows.labels, rows.weights, rows.n_classes) + 1e-3
    shares /= shares.sum()
    logs = np.log(shares)
    bias = np.diff(logs) if rows.n_scores == 1 else logs - logs.mean()
    nothing = np.zeros((len(rows.features), rows.n_scores))
    return Logistic(nothing, bias, nothing[:, 0], float(np.mean(shares * (1 - shares))))


def average(fits: Sequence[Logistic]) -> Logistic:
    means: list[Any] = [np.mean(facts, axis=0) for facts in zip(*map(astuple, fits), strict=True)]
    return Logistic(*means)


def solve(rows: Rows, prior: np.ndarray, start: Logistic) -> Logistic:
    """The most probable coefficients, by L-BFGS. A feature whose prior is zero is left out."""
    used = prior > 0
    rows, total = rows.only(used), float(rows.weights.sum())
    precision = 1 / np.append(prior[used], _BIAS_PRIOR)[:, None]
    # In these units the Hessian's diagonal is about 1.
    unit = 1 / np.sqrt(total * start.curvature * np.append(rows.features.variance, 1)[:, None] + precision)
    last = {}

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        values = flat.reshape(-1, rows.n_scores) * unit
        losses, last["errors"] = log_loss(
            rows.times(values[:-1]) + values[-1].astype(np.float32), rows.labels
        )
        errors, pull = last["errors"] * rows.weights[:, None], precision * values
        gradient = np.vstack([rows.transposed_times(errors), errors.sum(axis=0)]) + pull
        loss = np.sum(losses * rows.weights, dtype=float) + np.vdot(pull, values) / 2
        return loss, (gradient * unit).ravel()

    first = np.vstack([start.coefficients[used], start.bias]) / unit
    # On a very large table, `start` comes from a sample and is close already.
    steps = int(np.clip(_MOST_WORK / (len(rows) * rows.n_scores * rows.work), _FEWEST_STEPS, _MOST_STEPS))
    options = {"maxiter": steps, "ftol": _TOLERANCE, "maxcor": 8}
    values = minimize(objective, first.ravel(), jac=True, method="L-BFGS-B", options=options).x
    values = values.reshape(first.shape) * unit
    coefficients = np.zeros_like(start.coefficients)
    coefficients[used] = values[:-1]
    missed = np.abs(last["errors"])  # p or 1 - p
    curvature = float(rows.weights @ (missed * (1 - missed)).mean(axis=1)) / total
    return Logistic(coefficients, values[-1], prior, max(curvature, 1e-12))


def ridge_path(rows: Rows, shape: np.ndarray) -> Iterator[Logistic]:
    """Fits under ever wider priors, all in proportion to `shape`."""
    fit = base_rates(rows)
    # At first the prior expects scores that vary by a fraction of a unit.
    prior = shape * 0.2 / max(shape @ rows.features.variance, 1e-9)
    for _ in range(_RIDGE_STEPS):
        yield (fit := solve(rows, prior, fit))
        prior = prior * _RIDGE_GROWTH


def adaptive_path(rows: Rows, fit: Logistic) -> Iterator[Logistic]:
    """Fits in which each column's line, and its bends, earn a prior of their own (MacKay's update).

    So a column that is noise fades out, and one with sharp steps may follow them.
    """
    features = rows.features
    group = 2 * features.column + (features.bend > 0)
    for _ in range(_ADAPTIVE_STEPS):
        information = float(rows.weights.sum()) * fit.curvature * features.variance * fit.prior
        determined = information / (1 + information)
        freedom = np.bincount(group, determined) * (rows.n_classes - 1)
        # A group must beat what chance would give it by a margin, which is about a standard error.
        chance = freedom + np.sqrt(np.bincount(group, determined**2) * (rows.n_classes - 1))
        wanted = np.bincount(group, np.square(fit.coefficients).sum(axis=1)) / np.maximum(chance, 1e-12)
        prior = np.clip(wanted[group], fit.prior / _MOST_GROWTH, fit.prior * _MOST_GROWTH)
        yield (fit := solve(rows, prior, fit))
