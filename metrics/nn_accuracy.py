"""Cross-validated accuracy of a network with one hidden layer."""

import math

import numpy as np
import torch
from torch import Tensor

from ilsbench.metrics.folds import N_FOLDS, mean_accuracy

HIDDEN = 100
BATCH = 200
PENALTY = 1e-4
# The rate falls from its peak to zero, which does in few epochs what MLPClassifier's does in 200.
LEARNING_RATE = 0.02
EPOCHS = 25
MIN_STEPS = 100
MAX_STEPS = 7000


class Networks:
    """One ReLU network a fold, stacked so that each product serves them all. Rows are columns here."""

    def __init__(self, n_inputs: int, n_classes: int, generator: torch.Generator) -> None:
        # The last column of each layer is its bias.
        shapes = [(N_FOLDS, HIDDEN, n_inputs + 1), (N_FOLDS, n_classes, HIDDEN + 1)]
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


def nn_accuracy(latent: np.ndarray, labels: np.ndarray, folds: np.ndarray, seed: int) -> float:
    """Standardise on each fold's training rows, train with Adam, and score labels 0, 1, …"""
    rng = np.random.default_rng(seed)
    training = [np.flatnonzero(folds != fold) for fold in range(N_FOLDS)]
    inputs = torch.ones(N_FOLDS, len(latent), latent.shape[1] + 1)
    for fold, rows in enumerate(training):
        mean, deviation = latent[rows].mean(axis=0, dtype=float), latent[rows].std(axis=0, dtype=float)
        inputs[fold, :, :-1] = torch.from_numpy((latent - mean) / np.where(deviation > 0, deviation, 1))

    fewest = min(map(len, training))
    batch = min(BATCH, fewest)
    n_steps = min(max(math.ceil(EPOCHS * fewest / batch), MIN_STEPS), MAX_STEPS)
    epochs = range(math.ceil(n_steps * batch / fewest))
    visits = [np.concatenate([rng.permutation(rows) for _ in epochs])[: n_steps * batch] for rows in training]
    batches = torch.from_numpy(np.stack(visits)).view(N_FOLDS, n_steps, batch).unbind(dim=1)

    networks = Networks(latent.shape[1], int(labels.max()) + 1, torch.Generator().manual_seed(seed))
    optimizer = torch.optim.Adam(networks.layers, weight_decay=PENALTY / batch, fused=True)
    targets, stacked = torch.tensor(labels, dtype=torch.int64), inputs.flatten(end_dim=1)
    offsets = len(latent) * torch.arange(N_FOLDS)[:, None]
    for step, drawn in enumerate(batches):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / n_steps)
        chosen = stacked.index_select(0, (drawn + offsets).ravel()).view(N_FOLDS, batch, -1)
        networks.set_gradients(chosen.mT, targets.take(drawn))
        optimizer.step()

    predictions = torch.cat([networks.forward(part.mT)[1].argmax(dim=1) for part in inputs.split(1024, 1)], 1)
    return mean_accuracy(predictions.numpy()[folds, np.arange(len(latent))], labels, folds)
