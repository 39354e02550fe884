"""The loss of Algorithm 3, KL(P || Q) a row, with its analytic gradient.

P and Q are the row-wise softmax of -|xi - xj|^2 / 2 and -|zi - zj|^2 / 2 inside a block, diagonal excluded.
With Z = X W and L(M) = diag(row sums + column sums) - M - M':

    loss = tr(Z' L(P) Z) / 2 + sum_i log sum_j exp(-|zi - zj|^2 / 2) + sum P log P
    gradient = X' (L(P) - L(Q)) Z
"""

import torch

from ils._latent.blocks import is_large, stacks

# Similarities below exp(-50) of a row's largest add nothing, and denormal numbers are slow.
_FLOOR = -50.0


class Divergence:
    """The loss on `rows` (already divided by sigma), as a function of the weights."""

    @torch.inference_mode()
    def __init__(
        self, rows: torch.Tensor, size: int, labels: torch.Tensor | None = None, label_weight: float = 0.0
    ) -> None:
        self.rows = rows
        # Labels add label_weight * (one-hot . one-hot) to a logit; this is their covariance with the rows.
        self.class_sums = None
        if labels is not None:
            sums = rows.new_zeros(int(labels.max()) + 1, rows.shape[1]).index_add_(0, labels, rows)
            self.class_sums = sums.T * label_weight**0.5 / len(rows)
        self._stacks = []
        self._negative_entropy = 0.0
        for part, length in stacks(len(rows), size):
            logits = _logits(rows[part].view(-1, length, rows.shape[1]))
            if labels is not None:
                own = labels[part].view(-1, length)
                logits.sub_((own[:, :, None] != own[:, None, :]).to(logits.dtype), alpha=label_weight)
            _shift(logits)
            similarity = _without_diagonal(logits.exp())
            totals = similarity.sum(dim=2, keepdim=True)
            self._negative_entropy += _total(logits.mul_(similarity.div_(totals)).sum(dim=2))
            self._negative_entropy -= _total(totals.double().log_())
            laplacian = torch.add(similarity, similarity.mT, out=logits).neg_()
            laplacian.diagonal(dim1=1, dim2=2).copy_(1 + similarity.sum(dim=1))
            self._stacks.append((part, length, laplacian))

    @torch.inference_mode()
    def __call__(self, weights: torch.Tensor) -> tuple[float, torch.Tensor]:
        """The loss and its gradient at `weights`, which is (features, k)."""
        if is_large(self.rows):  # BLAS is a third faster on pieces, and with the long side last
            latent = torch.cat([(weights.T @ piece.T).T for piece in self.rows.split(1024)])
        else:
            latent = self.rows @ weights
        k = latent.shape[1]
        pull = latent.new_empty(k, len(latent))
        # Points this near the origin are near each other, so no similarity can underflow.
        compact = -2 * float(latent.square().sum(dim=1).max()) > _FLOOR
        loss = self._negative_entropy
        for part, length, laplacian in self._stacks:
            points = latent[part].view(-1, length, k)
            logits = _logits(points)
            loss += 0 if compact else _total(_shift(logits))
            kernel = _without_diagonal(logits.exp_())
            # A line of ones makes each product yield the kernel's sums too.
            lines = torch.cat([points.mT, points.new_ones(len(points), 1, length)], dim=1)
            outward = lines @ kernel.mT
            totals = outward[:, k:]
            inward = (lines / totals) @ kernel
            attraction = lines[:, :k] @ laplacian
            loss += _total(totals.double().log()) + _total(attraction * lines[:, :k]) / 2
            attraction.addcdiv_(outward[:, :k], totals).add_(inward[:, :k])
            attraction.addcmul_(lines[:, :k], 1 + inward[:, k:], value=-1)
            pull[:, part].view(k, -1, length).copy_(attraction.transpose(0, 1))
        return loss / len(latent), (pull @ self.rows).T.contiguous() / len(latent)


def _logits(points: torch.Tensor) -> torch.Tensor:
    """-|pi - pj|^2 / 2, as one product."""
    if points.shape[2] > 4 * points.shape[1]:  # a copy of such wide points would cost more than the product
        products = points @ points.mT
        halves = products.diagonal(dim1=1, dim2=2) / 2
        return products.sub_(halves[:, :, None]).sub_(halves[:, None, :])
    halves = points.square().sum(dim=2, keepdim=True).mul_(-0.5)
    ones = torch.ones_like(halves)
    return torch.cat([points, halves, ones], dim=2) @ torch.cat([points, ones, halves], dim=2).mT


def _shift(logits: torch.Tensor) -> torch.Tensor:
    """Subtract each row's largest off-diagonal logit, in place, and return it."""
    logits.diagonal(dim1=1, dim2=2).fill_(-torch.inf)
    largest = logits.amax(dim=2, keepdim=True)
    logits.sub_(largest).clamp_(min=_FLOOR)
    return largest


def _without_diagonal(matrices: torch.Tensor) -> torch.Tensor:
    matrices.diagonal(dim1=1, dim2=2).zero_()
    return matrices


def _total(terms: torch.Tensor) -> float:
    # The loss is a small difference of large sums, so they are added in float64.
    return float(terms.sum(dtype=torch.float64))
