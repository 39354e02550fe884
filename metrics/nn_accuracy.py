"""Cross-validated accuracy of a network with one hidden layer."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ilsbench.metrics.embedding import Embedding
from ilsbench.metrics.folds import N_FOLDS, mean_accuracy, of_fold


@dataclass(frozen=True)
class Training:
    """The rate falls from its peak to zero, which does in few epochs what MLPClassifier's does in 200."""

    hidden: int = 100
    batch_size: int = 200
    penalty: float = 1e-4
    learning_rate: float = 0.02
    epochs: int = 25
    min_steps: int = 100
    max_steps: int = 7000


DEFAULTS = Training()


class Networks:
    """One ReLU network a fold, stacked so that each product serves them all. Rows are columns here."""

    def __init__(
        self,
        n_inputs: int,
        n_classes: int,
        generator: torch.Generator,
        hidden: int = DEFAULTS.hidden,
        n_folds: int = N_FOLDS,
    ) -> None:
        # The last column of each layer is its bias.
        shapes = [(n_folds, hidden, n_inputs + 1), (n_folds, n_classes, hidden + 1)]
        self.layers = []
        for shape in shapes:
            bound = math.sqrt(6 / (shape[1] + shape[2] - 1))
            self.layers.append(torch.empty(shape).uniform_(-bound, bound, generator=generator))

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The hidden units and the logits, for `inputs` whose last feature is 1."""
        first, second = self.layers
        hidden = torch.bmm(first, inputs).relu_()
        return hidden, torch.baddbmm(second[..., -1:], second[..., :-1], hidden)

    def set_gradients(self, inputs: Tensor, labels: Tensor) -> None:
        """Of the mean cross-entropy. Autograd would cost more than the arithmetic."""
        first, second = self.layers
        hidden, logits = self.forward(inputs)
        # The floor keeps denormal numbers, which are slow, out of the products.
        errors = logits.log_softmax(dim=1).clamp_(min=-30).exp_()
        errors.scatter_(1, labels[:, None], -1.0, reduce="add").div_(labels.shape[1])
        second.grad = torch.cat([torch.bmm(errors, hidden.mT), errors.sum(dim=2, keepdim=True)], dim=2)
        first.grad = torch.bmm(torch.bmm(second[..., :-1].mT, errors).mul_(hidden.sign_()), inputs.mT)


def nn_accuracy(
    latent: np.ndarray, labels: np.ndarray, folds: np.ndarray, seed: int, settings: Training = DEFAULTS
) -> float:
    """Standardise on each fold's training rows, train with Adam, and score labels 0, 1, …"""
    rng = np.random.default_rng(seed)
    n_folds, (n_rows, width) = int(folds.max()) + 1, latent.shape[-2:]
    training = [np.flatnonzero(folds != fold) for fold in range(n_folds)]
    inputs = torch.ones(n_folds, n_rows, width + 1)
    for fold, rows in enumerate(training):
        points = of_fold(latent, fold)
        mean, deviation = points[rows].mean(axis=0, dtype=float), points[rows].std(axis=0, dtype=float)
        inputs[fold, :, :-1] = torch.from_numpy((points - mean) / np.where(deviation > 0, deviation, 1))

    fewest = min(map(len, training))
    batch = min(settings.batch_size, fewest)
    n_steps = min(max(math.ceil(settings.epochs * fewest / batch), settings.min_steps), settings.max_steps)
    epochs = range(math.ceil(n_steps * batch / fewest))
    visits = [np.concatenate([rng.permutation(rows) for _ in epochs])[: n_steps * batch] for rows in training]
    batches = torch.from_numpy(np.stack(visits)).view(n_folds, n_steps, batch).unbind(dim=1)

    networks = Networks(
        width, int(labels.max()) + 1, torch.Generator().manual_seed(seed), settings.hidden, n_folds
    )
    optimizer = torch.optim.Adam(networks.layers, weight_decay=settings.penalty / batch, fused=True)
    targets, stacked = torch.tensor(labels, dtype=torch.int64), inputs.flatten(end_dim=1)
    offsets = n_rows * torch.arange(n_folds)[:, None]
    for step, drawn in enumerate(batches):
        optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - step / n_steps)
        chosen = stacked.index_select(0, (drawn + offsets).ravel()).view(n_folds, batch, -1)
        networks.set_gradients(chosen.mT, targets.take(drawn))
        optimizer.step()

    predictions = torch.cat([networks.forward(part.mT)[1].argmax(dim=1) for part in inputs.split(1024, 1)], 1)
    return mean_accuracy(predictions.numpy()[folds, np.arange(n_rows)], labels, folds)


def score(embedding: Embedding, folds: int = N_FOLDS, **training: Any) -> float:
    """`training` holds the fields of `Training`."""
    rows, settings = embedding.rows, Training(**training)
    return nn_accuracy(embedding.for_folds(folds), rows.labels, rows.folds(folds), rows.seed, settings)
