"""A variational autoencoder (Kingma and Welling 2014) and its training loop."""

import copy
import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from ils._latent.ambient import plain_torch

ReconstructionLoss = Callable[[Tensor, Tensor], Tensor]

VALIDATION_SHARE = 0.1
WARM_UP_SHARE = 0.1


class VAE(nn.Module):
    """A Gaussian encoder and a decoder that mirrors it. `seed` fixes the first weights."""

    def __init__(self, n_features: int, n_latent: int, hidden: Sequence[int], seed: int = 0) -> None:
        super().__init__()
        with plain_torch(), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.encoder = _perceptron([n_features, *hidden, 2 * n_latent])
            self.decoder = _perceptron([n_latent, *reversed(hidden), n_features])

    def encode(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and the log variance of each row's posterior."""
        mean, log_variance = self.encoder(x).chunk(2, dim=-1)
        return mean, log_variance.clamp(-20, 10)

    def decode(self, z: Tensor) -> Tensor:
        """The raw output, with no squashing: the reconstruction loss gives it its meaning."""
        return self.decoder(z)


def _perceptron(widths: Sequence[int]) -> nn.Sequential:
    layers: list[nn.Module] = []
    for n_in, n_out in pairwise(widths):
        # A leak keeps the few units of a narrow layer from dying.
        layers += [nn.Linear(n_in, n_out, dtype=torch.float32), nn.LeakyReLU(0.2, inplace=True)]
    return nn.Sequential(*layers[:-1])


@plain_torch()
def train_vae(
    model: VAE,
    rows: Tensor,
    reconstruction_loss: ReconstructionLoss,
    *,
    epochs: int = 100,
    batch_size: int = 128,
    learning_rate: float = 3e-3,
    kl_weight: float = 1.0,
    kl_warm_up: float = 0.0,
    patience: int | None = None,
    validation_share: float = VALIDATION_SHARE,
    warm_up_share: float = WARM_UP_SHARE,
    device: str = "cpu",
    seed: int = 0,
) -> list[float]:
    """Train `model` in place with Adam, leave it on the CPU, and return each epoch's loss a row.

    `reconstruction_loss(decoded, batch)` returns one number: the mean over the batch of a row's loss.
    By default the learning rate rises to `learning_rate` and falls to zero over the `epochs`. With
    `patience` it stays constant, a tenth of the rows is held out, training stops after that many epochs
    without gain on them, the best weights are kept, and the losses returned are the held-out ones.
    The divergence's weight rises from zero over the first `kl_warm_up` of the training, which keeps
    latent units from being switched off before the decoder has learnt to use them.
    """
    generator = torch.Generator(device).manual_seed(seed)
    model.to(device)
    rows = rows.to(device, torch.float32)

    def shuffled() -> Tensor:
        return torch.randperm(len(rows), generator=generator, device=device)

    def loss_of(batch: Tensor, progress: float = 1.0) -> Tensor:
        mean, log_variance = model.encode(batch)
        deviation = (0.5 * log_variance).exp()
        z = mean + deviation * torch.randn(mean.shape, generator=generator, dtype=mean.dtype, device=device)
        divergence = (mean.square() + deviation.square() - 1 - log_variance).sum() / (2 * len(batch))
        weight = kl_weight * min(1, progress / kl_warm_up) if kl_warm_up else kl_weight
        return reconstruction_loss(model.decode(z), batch) + weight * divergence

    if patience is not None:
        n_held_out = math.ceil(validation_share * len(rows))
        held_out, rows = rows[shuffled()].split([n_held_out, len(rows) - n_held_out])
    n_batches = math.ceil(len(rows) / batch_size)
    optimizer = torch.optim.Adam(model.parameters(), lr=learning_rate, fused=True)
    losses: list[float] = []
    best_epoch, best_weights = 0, model.state_dict()
    for epoch in range(epochs):
        total = rows.new_zeros(())
        for step, batch in enumerate(shuffled().tensor_split(n_batches)):
            progress = (epoch + (step + 0.5) / n_batches) / epochs
            if patience is None:
                share = min(progress / warm_up_share, (1 - progress) / (1 - warm_up_share))
                optimizer.param_groups[0]["lr"] = learning_rate * share
            optimizer.zero_grad()
            loss = loss_of(rows[batch], progress)
            loss.backward()
            optimizer.step()
            total += loss.detach()
        if patience is None:
            losses.append(total.item() / n_batches)
            continue
        with torch.no_grad():
            losses.append(loss_of(held_out).item())
        if losses[-1] <= losses[best_epoch]:
            best_epoch, best_weights = epoch, copy.deepcopy(model.state_dict())
        elif epoch - best_epoch >= patience:
            break
    if patience is not None:
        model.load_state_dict(best_weights)
    model.cpu()
    return losses
