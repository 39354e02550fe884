"""The paper's solver: Adam from a random start, in plain autograd, with early stopping."""

from collections.abc import Callable
from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Schedule:
    learning_rate: float = 1e-3
    batch_size: int = 4096
    validation_share: float = 0.2
    patience: int = 50  # steps without gain


Batch = tuple[torch.Tensor, torch.Tensor, torch.Tensor]


def solve(
    rows: torch.Tensor,
    labels: torch.Tensor | None,
    label_weight: float,
    k: int,
    max_iter: int,
    seed: int,
    schedule: Schedule,
    tick: Callable[[], object],
) -> tuple[torch.Tensor, int]:
    """The weights (features, k) that did best on a validation part of `rows`, and the number of steps."""
    held = min(schedule.batch_size, int(len(rows) * schedule.validation_share)) if len(rows) >= 15 else 0

    def batch(positions: torch.Tensor) -> Batch:
        logits = _logits(rows[positions])
        if labels is not None:
            logits -= label_weight * (labels[positions, None] != labels[positions]).to(logits.dtype)
        similarity = logits.softmax(dim=1)
        return rows[positions], similarity, torch.xlogy(similarity, similarity).sum(dim=1)

    training = torch.arange(held, len(rows))
    batches = [
        batch(positions) for positions in training.tensor_split(-(-len(training) // schedule.batch_size))
    ]
    validation = batch(torch.arange(held)) if held else batches[0]

    uniform = torch.rand(rows.shape[1], k, generator=torch.Generator().manual_seed(seed), dtype=rows.dtype)
    weights = ((2 * uniform - 1) / rows.shape[1] ** 0.5).to(rows.device).requires_grad_()
    optimiser = torch.optim.Adam([weights], lr=schedule.learning_rate)
    best, best_loss, best_step = weights.detach().clone(), torch.inf, 0
    for step in range(1, max_iter + 1):
        tick()
        optimiser.zero_grad()
        _loss(weights, *batches[step % len(batches)]).backward()
        optimiser.step()
        with torch.no_grad():
            loss = float(_loss(weights, *validation))
        if loss < best_loss:
            best, best_loss, best_step = weights.detach().clone(), loss, step
        elif step - best_step >= schedule.patience:
            break
    return best.double(), step


def _logits(points: torch.Tensor) -> torch.Tensor:
    logits = torch.addmm(points.square().sum(dim=1), points, points.T, beta=-0.5)
    # Finite, because the loss multiplies it by a similarity of zero.
    return logits.fill_diagonal_(-1e30)


def _loss(
    weights: torch.Tensor, rows: torch.Tensor, similarity: torch.Tensor, offset: torch.Tensor
) -> torch.Tensor:
    cross = (similarity * _logits(rows @ weights).log_softmax(dim=1)).sum(dim=1)
    return (offset - cross).mean()
