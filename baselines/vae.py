"""A variational autoencoder whose encoder's mean is the embedding."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Self

import numpy as np
import torch
from torch import Tensor, nn

from ils._latent import vae
from ils._latent.vae import VAE, train_vae


@dataclass
class VAEEmbedding:
    """`hidden_layers` layers of `hidden_share` of the feature count, and never fewer than k units.

    The likelihood is Gaussian. `variance="fitted"` takes its maximum-likelihood variance at each step
    (Rybkin, Daniilidis and Levine 2021), which suits any range of data. A fixed one that is large beside
    the data's own makes the posterior collapse. `kl_warm_up` and `patience` are as in `train_vae`.

    A unit is active if its mean's variance over the rows is above `active_variance` (Burda, Grosse and
    Salakhutdinov 2016).
    """

    n_components: int = 2
    learning_rate: float = 3e-3
    batch_size: int = 128
    epochs: int = 12
    min_steps: int = 1000
    kl_warm_up: float = 0.3
    patience: int | None = None
    variance: float | Literal["fitted"] = "fitted"
    validation_share: float = vae.VALIDATION_SHARE
    warm_up_share: float = vae.WARM_UP_SHARE
    hidden_layers: int = 3
    hidden_share: float = 0.5
    least_variance: float = 1e-4
    first_log_variance: float = -4.0
    active_variance: float = 0.01
    device: str = "cpu"
    random_state: int = 0

    def fit(self, X: np.ndarray) -> Self:
        fitted = self.variance == "fitted"
        if not fitted and (isinstance(self.variance, str) or self.variance <= 0):
            raise ValueError(f"variance must be 'fitted' or a positive number, not {self.variance!r}.")
        # A fitted variance makes the units irrelevant, so the network gets those that train best.
        self._mean = X.mean(axis=0) if fitted else 0.0
        self._scale = (math.sqrt(X.var(axis=0).mean()) or 1.0) if fitted else 1.0
        hidden = [max(int(X.shape[1] * self.hidden_share), self.n_components)] * self.hidden_layers
        self.network_ = VAE(X.shape[1], self.n_components, hidden, self.random_state)
        if fitted:
            self._start_informative()
        self.losses_ = train_vae(
            self.network_,
            self._rows(X),
            self._reconstruction_loss,
            epochs=max(self.epochs, math.ceil(self.min_steps / math.ceil(len(X) / self.batch_size))),
            batch_size=self.batch_size,
            learning_rate=self.learning_rate,
            kl_warm_up=self.kl_warm_up,
            patience=self.patience,
            validation_share=self.validation_share,
            warm_up_share=self.warm_up_share,
            device=self.device,
            seed=self.random_state,
        )
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            means = [self.network_.encode(part)[0] for part in self._rows(X).split(1024)]
        return torch.cat(means).double().numpy()

    def fit_transform(self, X: np.ndarray) -> np.ndarray:
        latent = self.fit(X).transform(X)
        self.active_units_ = int((latent.var(axis=0) > self.active_variance).sum())
        return latent

    def _start_informative(self) -> None:
        """Weights that keep the signal's size (He et al. 2015), and narrow posteriors.

        With torch's own start the noise drowns the signal, and most units collapse in the first steps.
        """
        generator = torch.Generator().manual_seed(self.random_state)
        encoder, decoder = list(self.network_.encoder), list(self.network_.decoder)
        for layer, activation in [*pairwise(encoder), *pairwise(decoder)]:
            if isinstance(layer, nn.Linear) and isinstance(activation, nn.LeakyReLU):
                nn.init.kaiming_normal_(layer.weight, activation.negative_slope, generator=generator)
                nn.init.zeros_(layer.bias)
        nn.init.constant_(encoder[-1].get_parameter("bias")[self.n_components :], self.first_log_variance)

    def _rows(self, X: np.ndarray) -> Tensor:
        rows = np.subtract(X, self._mean, out=np.empty(X.shape, dtype=np.float32))
        return torch.from_numpy(rows).div_(self._scale)

    def _reconstruction_loss(self, decoded: Tensor, batch: Tensor) -> Tensor:
        error, half = nn.functional.mse_loss(decoded, batch), batch.shape[1] / 2
        if self.variance == "fitted":
            return half * (error + self.least_variance).log()
        return half * error / self.variance
