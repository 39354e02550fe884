"""Fits a space with one of the two solvers. Only this step needs torch."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from ils._latent import adam, lbfgs
from ils._latent.ambient import plain_torch
from ils._latent.blocks import block_size, is_large, prepare
from ils._latent.divergence import Divergence
from ils._latent.principal import principal_axes

_MAX_ITER = {"lbfgs": 30, "adam": 20_000}
_LARGE_MAX_ITER = _MAX_ITER | {"lbfgs": 10}  # its steps on a large table go further


class Fitter:
    """The part of a fit that no k changes, so that choosing k pays for it once."""

    @plain_torch()
    def __init__(self, settings: Any, X: np.ndarray, labels: np.ndarray | None) -> None:
        device = torch.device(settings.device)
        if device.type == "cuda" and not torch.cuda.is_available():
            raise ValueError(f"device={settings.device!r}, but this build of torch finds no CUDA device.")
        self._seed = settings.seed()
        self._mean = X.mean(axis=0, dtype=float)
        self._prepared = prepare(X, settings.sigma, np.random.default_rng(self._seed), device)
        self._labels = None if labels is None else torch.from_numpy(labels[self._prepared.order]).to(device)
        if settings.solver == "lbfgs":
            rows = self._prepared.rows
            self._spectrum = principal_axes(rows, settings.n_components, self._seed)
            self._loss = Divergence(rows, block_size(len(rows)), self._labels, settings.label_weight)

    @plain_torch()
    def fit(
        self, space: Any, tick: Callable[[], object] = lambda: None, schedule: adam.Schedule | None = None
    ) -> Any:
        """Fit `space`, which has these settings but for a k that may be smaller.

        Each step calls `tick`. `schedule` is for Adam.
        """
        limits = _LARGE_MAX_ITER if is_large(self._prepared.rows) else _MAX_ITER
        k, max_iter = space.n_components, space.max_iter or limits[space.solver]
        if space.solver == "lbfgs":
            weights, space.n_iter_ = lbfgs.solve(self._loss, *self._spectrum, k, max_iter, space.tol, tick)
        else:
            weights, space.n_iter_ = adam.solve(
                self._prepared.rows,
                self._labels,
                space.label_weight,
                k,
                max_iter,
                self._seed,
                schedule or adam.Schedule(),
                tick,
            )
        components = np.zeros((k, len(self._mean)))
        components[: weights.shape[1]] = weights.T.cpu().numpy()
        # The loss ignores signs; fixing them makes pictures agree between machines.
        leading = components[np.arange(k), np.abs(components).argmax(axis=1)]
        space.components_ = components * np.where(leading < 0, -1, 1)[:, None]
        space.mean_, space.sigma_, space.n_features_in_ = self._mean, self._prepared.sigma, len(self._mean)
        return space
