"""Cross-validated accuracy of a linear SVM on Nystroem RBF features."""

import numpy as np
from sklearn.kernel_approximation import Nystroem

from ils._utils.chunks import chunks
from ilsbench.metrics.embedding import Embedding
from ilsbench.metrics.folds import N_FOLDS, mean_accuracy, of_fold

N_LANDMARKS = 100
MAX_STEPS = 100
# Newton's method stops when its next step promises less than this share of the loss.
TOLERANCE = 1e-6


def feature_map(training: np.ndarray, seed: int, landmarks: int = N_LANDMARKS) -> Nystroem:
    """An RBF map whose width follows the rows' total variance, so that their scale does not matter."""
    gamma = 1 / (training.var(axis=0).sum() or 1.0)
    return Nystroem(gamma=gamma, n_components=min(landmarks, len(training)), random_state=seed)


def svm_accuracy(
    latent: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    seed: int,
    landmarks: int = N_LANDMARKS,
    C: float = 1.0,
) -> float:
    """The accuracy of `feature_map` followed by `LinearSVC` with its squared hinge loss."""
    latent = latent - latent.mean(axis=-2, dtype=float, keepdims=True)
    predicted = np.empty_like(labels)
    for fold in range(folds.max() + 1):
        training, points = folds != fold, of_fold(latent, fold)
        mapping = feature_map(points[training], seed, landmarks).fit(points[training])
        features, held_out = _features(mapping, points[training]), _features(mapping, points[~training])
        features *= np.float32(C**0.5)  # The same minimum, but for the weights' scale, as C times the loss.
        classes = np.unique(labels[training])
        signs = np.where(labels[training] == classes[:, None], np.float32(1), np.float32(-1))
        if len(classes) == 2:
            winners = (held_out @ fit_linear_svms(features, signs[1:])[0] > 0).astype(np.intp)
        else:
            winners = (held_out @ fit_linear_svms(features, signs).T).argmax(axis=1)
        predicted[~training] = classes[winners]
    return mean_accuracy(predicted, labels, folds)


def score(embedding: Embedding, landmarks: int = N_LANDMARKS, C: float = 1.0, folds: int = N_FOLDS) -> float:
    rows = embedding.rows
    return svm_accuracy(embedding.for_folds(folds), rows.labels, rows.folds(folds), rows.seed, landmarks, C)


def _features(mapping: Nystroem, rows: np.ndarray) -> np.ndarray:
    """`mapping.transform(rows)` and a column of ones, in pieces that stay in the cache."""
    landmarks, gamma = mapping.components_, mapping.gamma
    features = np.ones((len(rows), len(landmarks) + 1), dtype=np.float32)
    left = np.column_stack([rows, np.square(rows).sum(axis=1), np.ones(len(rows))])
    right = -gamma * np.vstack([-2 * landmarks.T, np.ones(len(landmarks)), np.square(landmarks).sum(axis=1)])
    for part in chunks(len(rows), len(landmarks), 1 << 15):
        features[part, :-1] = np.exp(left[part] @ right) @ mapping.normalization_.T
    return features


def fit_linear_svms(features: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """For each line of `signs`, the w that minimises ½‖w‖² + Σ max(0, 1 − sign · w·x)².

    Newton's method (Keerthi and DeCoste 2005). The Hessian depends only on which rows are inside the
    margin, so it is corrected for those that cross it.
    """
    identity = np.eye(features.shape[1])
    weights = np.zeros((len(signs), features.shape[1]))
    slack = np.ones_like(signs)
    inside = np.ones(signs.shape, dtype=bool)
    grams = np.repeat(_gram(features)[None], len(signs), axis=0)
    losses = np.full(len(signs), float(len(features)))
    live = np.arange(len(signs))
    for _ in range(MAX_STEPS):
        descent = 2 * ((signs[live] * np.maximum(slack[live], 0)) @ features) - weights[live]
        steps = np.linalg.solve(identity + 2 * grams[live], descent[..., None])[..., 0]
        promised = (steps * descent).sum(axis=1)
        going = promised > TOLERANCE * losses[live]
        live, steps, promised = live[going], steps[going], promised[going]
        if not len(live):
            break
        moves = signs[live] * (steps.astype(np.float32) @ features.T)
        for at, step, move, gain in zip(live, steps, moves, promised, strict=True):
            for size in (0.5**halvings for halvings in range(20)):
                tried, tried_slack = weights[at] + size * step, slack[at] - size * move
                loss = tried @ tried / 2 + np.square(np.maximum(tried_slack, 0)).sum(dtype=float)
                if loss <= losses[at] - 1e-4 * size * gain:
                    break
            weights[at], slack[at], losses[at] = tried, tried_slack, loss
            now = tried_slack > 0
            left, entered = inside[at] & ~now, now & ~inside[at]
            if np.count_nonzero(left) > np.count_nonzero(now):
                grams[at] = _gram(features.compress(now, axis=0))
            else:
                grams[at] += _gram(features.compress(entered, axis=0)) - _gram(
                    features.compress(left, axis=0)
                )
            inside[at] = now
    return weights


def _gram(rows: np.ndarray) -> np.ndarray:
    return (rows.T @ rows).astype(float)
