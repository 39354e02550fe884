"""The cross-validation that the three accuracy scores share."""

import warnings

import numpy as np
from sklearn.model_selection import StratifiedKFold

N_FOLDS = 5


def assign_folds(labels: np.ndarray, seed: int, count: int = N_FOLDS) -> np.ndarray:
    """The fold that holds out each row: stratified and shuffled."""
    folds = np.empty(len(labels), dtype=np.intp)
    with warnings.catch_warnings():
        # A class with fewer rows than folds, as in anneal and soybean, is absent from some.
        warnings.filterwarnings("ignore", "The least populated class")
        splitter = StratifiedKFold(count, shuffle=True, random_state=seed)
        for fold, (_, held_out) in enumerate(splitter.split(labels, labels)):
            folds[held_out] = fold
    return folds


def of_fold(latent: np.ndarray, fold: int) -> np.ndarray:
    """The rows as a fold sees them. `latent` is one embedding for all folds, or a stack with one for each."""
    return latent[fold] if latent.ndim == 3 else latent


def mean_accuracy(predicted: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> float:
    """The mean of the folds' accuracies, as `cross_val_score(...).mean()`."""
    return float(np.mean(np.bincount(folds, predicted == labels) / np.bincount(folds)))
