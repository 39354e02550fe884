"""Trains the two spaces. It needs torch, so it runs in a process of its own: see isolation.py."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from ils._latent.vae import VAE, train_vae
from ils.space import ILS

_HIDDEN = (64, 32)
_STEPS = 1_000
_BATCH = 128
# With the full divergence, the decoder would ignore an axis that explains little variance.
_KL_WEIGHT = 0.1
_LABEL_WEIGHT = 2.0


def fit_cvae(features: np.ndarray, probabilities: np.ndarray) -> tuple[VAE, np.ndarray, np.ndarray]:
    """A VAE that takes features and probabilities and reconstructs both, and its input's mean and scale."""
    width = features.shape[1]
    mean = np.concatenate([features.mean(axis=0), probabilities.mean(axis=0)])
    # One scale for each part, so that the prediction is not lost among many features.
    scale = np.repeat([_spread(features) / 2, _spread(probabilities)], [width, probabilities.shape[1]])
    rows = torch.tensor((np.hstack([features, probabilities]) - mean) / scale, dtype=torch.float32)

    def reconstruction_loss(decoded: Tensor, batch: Tensor) -> Tensor:
        return (decoded - batch).square().sum() / len(batch)

    model = VAE(rows.shape[1], 2, _HIDDEN)
    epochs = math.ceil(_STEPS / math.ceil(len(rows) / _BATCH))
    train_vae(
        model,
        rows,
        reconstruction_loss,
        epochs=epochs,
        batch_size=_BATCH,
        learning_rate=1e-2,
        kl_weight=_KL_WEIGHT,
    )
    return model, mean, scale


def train_cvae(features: np.ndarray, probabilities: np.ndarray) -> dict[str, np.ndarray]:
    """The encoder of `fit_cvae`, as arrays."""
    model, mean, scale = fit_cvae(features, probabilities)
    arrays = {"mean": mean, "scale": scale}
    linear = [layer for layer in model.encoder if isinstance(layer, nn.Linear)]
    for depth, layer in enumerate(linear):
        arrays[f"weight{depth}"] = layer.weight.detach().double().numpy().T
        arrays[f"bias{depth}"] = layer.bias.detach().double().numpy()
    leak = next(layer.negative_slope for layer in model.encoder if isinstance(layer, nn.LeakyReLU))
    return arrays | {"depth": np.array(len(linear)), "leak": np.array(leak)}


def train_ils(features: np.ndarray, predicted: np.ndarray) -> dict[str, np.ndarray]:
    space = ILS(n_components=2, label_weight=_LABEL_WEIGHT).fit(features, predicted)
    return {"centre": space.mean_, "components": space.components_}


def _spread(block: np.ndarray) -> float:
    return float(np.sqrt(block.var(axis=0).sum())) or 1.0
