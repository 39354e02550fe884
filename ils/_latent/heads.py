"""The built-in classifier of latent positions: plain arrays, so that it is saved as it is."""

from collections.abc import Sequence
from typing import Any

import numpy as np

type Layer = tuple[np.ndarray, np.ndarray]  # weights and biases


class Head:
    """Logistic regression, plus the output of a small network if it has `layers`.

    With two classes it has one score, the log-odds of the second. With more, it has one for each.
    """

    def __init__(self, weights: np.ndarray, bias: np.ndarray, layers: Sequence[Layer] = ()) -> None:
        self.weights, self.bias, self.layers = weights, bias, list(layers)
        self.classes_ = np.arange(max(2, len(bias)))

    def scores(self, latent: Any) -> np.ndarray:
        latent = np.asarray(latent, dtype=float)
        scores = latent @ self.weights + self.bias
        return scores + forward(self.layers, latent)[-1] if self.layers else scores

    def predict_proba(self, latent: Any) -> np.ndarray:
        return np.exp(log_probabilities(self.scores(latent)))

    def predict(self, latent: Any) -> np.ndarray:
        scores = self.scores(latent)
        return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)

    def gradients(self, latent: np.ndarray, mix: np.ndarray) -> np.ndarray:
        """For each position, the direction in which its scores, weighted by its line of `mix`, rise most."""
        through = backward(self.layers, forward(self.layers, latent), mix)[0] if self.layers else 0
        return mix @ self.weights.T + through


def forward(layers: Sequence[Layer], inputs: np.ndarray) -> list[np.ndarray]:
    """The inputs and each layer's output. All but the last are rectified."""
    outputs = [inputs]
    for at, (weights, bias) in enumerate(layers, 1):
        output = outputs[-1] @ weights
        output += bias
        outputs.append(output if at == len(layers) else np.maximum(output, 0, out=output))
    return outputs


def backward(layers: Sequence[Layer], outputs: Sequence[np.ndarray], last: np.ndarray) -> list[np.ndarray]:
    """The gradient at the inputs and at each layer's output before rectifying, given that at the last."""
    gradients = [last]
    for at in reversed(range(len(layers))):
        gradient = gradients[0] @ layers[at][0].T
        gradients.insert(0, np.multiply(gradient, outputs[at] > 0, out=gradient) if at else gradient)
    return gradients


def class_scores(scores: np.ndarray) -> np.ndarray:
    """A column for each class, also where there are two."""
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores


def log_probabilities(scores: np.ndarray) -> np.ndarray:
    if scores.shape[1] == 1:
        return -np.logaddexp(0, np.hstack([scores, -scores]))
    scores = scores - scores.max(axis=1, keepdims=True)
    return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))


def log_loss(scores: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's loss, and its gradient by the scores."""
    # The floor on the exponents avoids denormal numbers, on which a processor is many times slower.
    if scores.shape[1] == 1:
        sign = (1 - 2 * labels).astype(scores.dtype)
        against = scores[:, 0] * sign
        odds = np.exp(-np.minimum(np.abs(against), 30))
        wrong = np.where(against > 0, 1, odds) / (1 + odds)
        return np.log1p(odds) + np.maximum(against, 0), (wrong * sign)[:, None]
    own = np.arange(len(labels)), labels
    shares = scores - scores.max(axis=1, keepdims=True)
    behind = -shares[own]
    total = np.exp(np.maximum(shares, -30, out=shares), out=shares).sum(axis=1, keepdims=True)
    shares /= total
    shares[own] -= 1
    return behind + np.log(total[:, 0]), shares
