"""The default solver: preconditioned L-BFGS from the principal axes.

torch's own L-BFGS takes no preconditioner, and its first use spends seconds on imports.
"""

from collections import deque
from collections.abc import Callable

import torch

from ils.solver.divergence import Divergence

_MEMORY = 10
_DAMPING = 0.3
_NOISE = 1e-7
_BACKTRACKS = 8

Step = tuple[torch.Tensor, torch.Tensor, float]


def solve(
    loss: Divergence, variances: torch.Tensor, axes: torch.Tensor, k: int, max_iter: int, tol: float
) -> tuple[torch.Tensor, int]:
    """Weights (features, up to k) and the number of iterations."""
    if not len(variances):
        return axes, 1
    floor = _DAMPING * float(variances.sum()) / min(axes.shape[0], loss.n_rows)
    basis, damped = axes.float(), (variances / (variances + floor)).float()[:, None]

    def precondition(gradient: torch.Tensor) -> torch.Tensor:
        """(covariance + floor)^-1 gradient"""
        return torch.addmm(gradient, basis, damped * (basis.T @ gradient), alpha=-1) / floor

    start = basis[:, :k].contiguous()
    weights, iterations = minimise(loss, start, precondition, max_iter, tol)
    # Only the correction passes through float32, so a space that needs none is exact.
    return axes[:, :k] + (weights - start), iterations


def minimise(
    loss: Callable[[torch.Tensor], tuple[float, torch.Tensor]],
    weights: torch.Tensor,
    precondition: Callable[[torch.Tensor], torch.Tensor],
    max_iter: int,
    tol: float,
) -> tuple[torch.Tensor, int]:
    """Stop when two iterations in a row each gain less than `tol` of the loss."""
    value, gradient = loss(weights)
    history: deque[Step] = deque(maxlen=_MEMORY)
    scale, slow_steps, iteration = 1.0, 0, 0
    while iteration < max_iter and slow_steps < 2:
        iteration += 1
        direction = _direction(gradient, history, precondition, scale)
        slope = _dot(gradient, direction)
        if value < _NOISE or slope >= 0:
            break
        # The loss cannot fall below zero, which bounds a useful first step.
        length = 1.0 if history else min(1.0, value / -slope)
        for _ in range(_BACKTRACKS):
            step = direction * length
            new_value, new_gradient = loss(weights + step)
            if new_value <= value + 1e-4 * length * slope:
                break
            length *= max(0.1, -slope * length / (2 * (new_value - value - slope * length)))
        else:
            break
        change = new_gradient - gradient
        curvature = _dot(step, change)
        if curvature > 0:
            history.append((step, change, curvature))
            scale = curvature / _dot(change, precondition(change))
        slow_steps = slow_steps + 1 if value - new_value < tol * value else 0
        weights, value, gradient = weights + step, new_value, new_gradient
    return weights, iteration


def _direction(
    gradient: torch.Tensor,
    history: deque[Step],
    precondition: Callable[[torch.Tensor], torch.Tensor],
    scale: float,
) -> torch.Tensor:
    direction, shares = -gradient, []
    for step, change, curvature in reversed(history):
        shares.append(_dot(step, direction) / curvature)
        direction.sub_(change, alpha=shares[-1])
    direction = precondition(direction).mul_(scale)
    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        direction.add_(step, alpha=share - _dot(change, direction) / curvature)
    return direction


def _dot(left: torch.Tensor, right: torch.Tensor) -> float:
    return float(torch.dot(left.view(-1), right.view(-1)))
