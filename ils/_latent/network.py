"""A small network for the interactions that a sum of curves cannot show.

Its first layer is linear, so it adds axes to the latent space, and a position stays a sum over columns.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import prod

import numpy as np
lazy from sklearn.ensemble import ExtraTreesClassifier

from ils._latent.design import Rows
from ils._latent.heads import Layer, backward, forward, log_loss

AXES = 16
_HIDDEN = (64, 64)
_MOST_INPUTS, _MOST_WITH_BENDS, _BENDS = 1024, 400, 8
_RATE, _DECAY_ROWS, _DROPOUT, _LASSO = 0.012, 200, 0.4, 0.25
_FIRST_STEPS, _GROWTH, _MOST_STEPS, _MOST_EPOCHS = 60, 1.7, 15_000, 200
_SCREENED_ROWS, _DECOYS = 2000, 24


@dataclass(frozen=True)
class Network:
    """`axes` maps the features in `inputs`, a mask, to the positions that `layers` score."""

    inputs: np.ndarray
    axes: np.ndarray
    layers: list[Layer]

    def positions(self, rows: Rows) -> np.ndarray:
        return rows.only(self.inputs).times(self.axes)

    def scores(self, rows: Rows) -> np.ndarray:
        return forward(self.layers, self.positions(rows))[-1]


def every_input(rows: Rows) -> np.ndarray:
    """The lines, the levels and the broadest bends; of too many, those that vary most."""
    variance = np.where(rows.features.bend <= _BENDS, rows.features.variance, 0)
    is_bend, inputs = rows.features.bend > 0, np.zeros(len(variance), dtype=bool)
    count = np.clip(np.count_nonzero(~is_bend), _MOST_WITH_BENDS, _MOST_INPUTS)
    inputs[np.lexsort((-variance, is_bend))[:count]] = True
    return inputs & (variance > 0)


def screened_inputs(rows: Rows, seed: int) -> np.ndarray:
    """The inputs of the columns that randomised trees use more than shuffled copies of columns."""
    random, lines = np.random.default_rng(seed), every_input(rows) & (rows.features.bend == 0)
    some = rows[random.permutation(len(rows))[:_SCREENED_ROWS]].only(lines)
    real = some.dense()
    decoys = random.permuted(real[:, random.integers(real.shape[1], size=_DECOYS)], axis=0)
    forest = ExtraTreesClassifier(24, max_features=0.3, min_samples_leaf=5, random_state=seed)
    use = forest.fit(np.hstack([real, decoys]), some.labels, some.weights).feature_importances_
    chance = use[-_DECOYS:].mean() + 3.5 * use[-_DECOYS:].std()
    useful = (use[:-_DECOYS] > chance) | (use[:-_DECOYS] == use[:-_DECOYS].max())
    return every_input(rows) & np.isin(rows.features.column, some.features.column[useful])


def training_path(
    rows: Rows, inputs: np.ndarray, axes: int, bias: np.ndarray, seed: int
) -> Iterator[Network]:
    """The network after ever more steps of AdamW. Each is a running mean of the last steps' weights."""
    random, features = np.random.default_rng(seed), rows.only(inputs).dense()
    axes = min(axes, features.shape[1])
    shapes: list[tuple[int, ...]] = [(features.shape[1], axes)]
    for before, after in pairwise((axes, *_HIDDEN, rows.n_scores)):
        shapes += [(before, after), (after,)]
    values, gradient, momentum, energy = np.zeros((4, sum(map(prod, shapes))), dtype=np.float32)
    (first, layers), (first_gradient, gradients) = _views(values, shapes), _views(gradient, shapes)
    first[:] = random.normal(0, 0.5 / np.sqrt(rows.features.variance[inputs].sum()), first.shape)
    for weights, biases in layers[:-1]:
        weights[:] = random.normal(0, np.sqrt(2 / len(weights)), weights.shape)
        biases[:] = random.normal(0, 0.2, biases.shape)
    layers[-1][1][:] = bias

    size = int(np.clip(len(rows) // 8, 32, 256))
    # Rows are drawn by weight, so a heavy row makes no violent step.
    shares = np.cumsum(rows.weights, dtype=float)
    rate = np.full(len(values), _RATE, dtype=np.float32)
    rate[: first.size] *= min(1, 8 / np.sqrt(len(first)))
    # Few rows need more restraint: weight decay, dropped inputs, and a group lasso that silences noise.
    decay = 1 - rate * np.float32(min(1.0, _DECAY_ROWS / len(rows)) + 0.01)
    dropout = _DROPOUT * min(1.0, 3 * len(first) / len(rows))
    lasso = np.float32(_LASSO * rate[0] * np.sqrt(axes * size / len(rows)))
    mean, done, goal = values.copy(), 0, _FIRST_STEPS
    while done < min(_MOST_STEPS, _MOST_EPOCHS * len(rows) / size):
        memory = np.float32(min(1.0, 6 / goal))
        for step in range(done + 1, goal + 1):
            batch = shares.searchsorted(random.random(size) * shares[-1])
            batch_features = features.take(batch, axis=0)
            if dropout > _DROPOUT / 10:
                batch_features *= random.random(batch_features.shape, np.float32) > dropout
                batch_features /= 1 - dropout
            outputs = forward(layers, batch_features @ first)
            errors = backward(layers, outputs, log_loss(outputs[-1], rows.labels[batch])[1])
            np.matmul(batch_features.T, errors[0], out=first_gradient)
            for (weights, biases), output, error in zip(gradients, outputs, errors[1:], strict=False):
                np.matmul(output.T, error, out=weights)
                error.sum(axis=0, out=biases)
            gradient += 1e-12  # or a dead unit's moments would decay into denormal numbers
            momentum += 0.1 * (gradient - momentum)
            energy += 0.01 * (np.square(gradient) - energy)
            values *= decay
            values -= rate * momentum * ((1 - 0.99**step) ** 0.5) / (np.sqrt(energy) + 1e-6)
            lengths = np.sqrt(np.einsum("ij,ij->i", first, first))
            first *= np.maximum(1 - lasso / (lengths + 1e-9), 1e-3)[:, None]
            mean += memory * (values - mean)
        yield Network(inputs, *_views(mean.copy(), shapes))
        done, goal = goal, int(goal * _GROWTH)


def _views(flat: np.ndarray, shapes: list[tuple[int, ...]]) -> tuple[np.ndarray, list[Layer]]:
    """The first matrix and the layers, as views of one array that the optimiser updates at once."""
    parts = np.split(flat, np.cumsum([prod(shape) for shape in shapes])[:-1])
    first, *rest = (part.reshape(shape) for part, shape in zip(parts, shapes, strict=True))
    return first, list(zip(rest[::2], rest[1::2], strict=True))
