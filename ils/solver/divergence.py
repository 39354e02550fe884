"""The loss of Algorithm 3, KL(P || Q) a row, with its analytic gradient.

P and Q are the row-wise softmax of -|xi - xj|^2 / 2 and -|zi - zj|^2 / 2 inside a block, diagonal excluded.
With Z = X W and L(M) = diag(row sums + column sums) - M - M', the gradient is X' L(P - Q) Z.
"""

import torch

from ils.solver.blocks import stacks

# Similarities below exp(-30) add nothing, and denormal numbers are slow.
_FLOOR = -30.0


class Divergence:
    """The loss on `rows` (already divided by sigma), as a function of the weights."""

    def __init__(
        self, rows: torch.Tensor, size: int, labels: torch.Tensor | None = None, label_weight: float = 0.0
    ) -> None:
        self._rows, self.n_rows = rows, len(rows)
        self._stacks = []
        self._entropy = 0.0
        for part, length in stacks(len(rows), size):
            logits = _logits(rows[part].view(-1, length, rows.shape[1]))
            if labels is not None:
                own = labels[part].view(-1, length)
                logits.sub_((own[:, :, None] != own[:, None, :]).to(logits.dtype), alpha=label_weight)
            similarity, totals = _softmax(_shift(logits).clamp_(min=_FLOOR))
            self._entropy += _cross_entropy(similarity, logits, totals)
            self._stacks.append((part, length, similarity))

    def __call__(self, weights: torch.Tensor) -> tuple[float, torch.Tensor]:
        """The loss and its gradient at `weights`, which is (features, k)."""
        latent = self._rows @ weights
        pull = torch.empty_like(latent)
        loss = -self._entropy
        for part, length, target in self._stacks:
            points = latent[part].view(-1, length, latent.shape[1])
            logits = _shift(_logits(points))
            similarity, totals = _softmax(logits.clamp(min=_FLOOR), overwrite=True)
            loss += _cross_entropy(target, logits, totals)
            excess = similarity.sub_(target)  # Q - P, whose rows sum to zero
            moved = torch.bmm(points.mT, excess).mT.baddbmm(excess, points)
            torch.addcmul(
                moved, excess.sum(dim=1)[:, :, None], points, value=-1, out=pull[part].view_as(points)
            )
        return loss / len(latent), (pull.T @ self._rows).T.contiguous() / len(latent)


def _logits(points: torch.Tensor) -> torch.Tensor:
    """-|pi - pj|^2 / 2, less a constant a row that the softmax ignores."""
    return torch.baddbmm(points.square().sum(dim=2)[:, None, :], points, points.mT, beta=-0.5)


def _shift(logits: torch.Tensor) -> torch.Tensor:
    diagonal = logits.diagonal(dim1=1, dim2=2)
    diagonal.fill_(-torch.inf)
    logits.sub_(logits.amax(dim=2, keepdim=True))
    diagonal.zero_()
    return logits


def _softmax(logits: torch.Tensor, overwrite: bool = False) -> tuple[torch.Tensor, torch.Tensor]:
    weights = logits.exp_() if overwrite else logits.exp()
    weights.diagonal(dim1=1, dim2=2).zero_()
    totals = weights.sum(dim=2, keepdim=True)
    return weights.mul_(totals.reciprocal()), totals


def _cross_entropy(target: torch.Tensor, logits: torch.Tensor, totals: torch.Tensor) -> float:
    # The loss is a small difference of two large sums, so rows are added in float64.
    return float(totals.double().log_().sum() - (target * logits).sum(dim=2).double().sum())
