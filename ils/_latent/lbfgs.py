"""The default solver: preconditioned L-BFGS from the principal axes.

torch's own L-BFGS takes no preconditioner. The loss runs in torch, on any device; the bookkeeping is on
small arrays, where NumPy has less overhead.
"""

from collections import deque
from collections.abc import Callable

import numpy as np
import torch

from ils._latent.blocks import is_large
from ils._latent.divergence import Divergence

_MEMORY = 10
_DAMPING = 0.3
_LARGE_DAMPING = 0.1  # many rows pin down the small variances too
_NOISE = 1e-7
_BACKTRACKS = 8

Step = tuple[np.ndarray, np.ndarray, float]


def solve(
    loss: Divergence,
    variances: torch.Tensor,
    axes: torch.Tensor,
    k: int,
    max_iter: int,
    tol: float,
    tick: Callable[[], object],
) -> tuple[torch.Tensor, int]:
    """Weights (features, up to k) and the number of iterations. Each pass over the rows calls `tick`."""
    if not len(variances):
        return axes, 1
    large = is_large(loss.rows)
    floor = (
        (_LARGE_DAMPING if large else _DAMPING) * float(variances.sum()) / min(axes.shape[0], len(loss.rows))
    )
    basis = axes.float().cpu().numpy()
    damped = (variances / (variances + floor)).float().cpu().numpy()[:, None]

    def precondition(gradient: np.ndarray) -> np.ndarray:
        """(covariance + floor)^-1 gradient"""
        return (gradient - basis @ (damped * (basis.T @ gradient))) / floor

    def evaluate(weights: np.ndarray) -> tuple[float, np.ndarray]:
        tick()
        value, gradient = loss(torch.from_numpy(weights).to(axes.device))
        return value, gradient.cpu().numpy()

    exact = axes[:, :k].cpu()
    if loss.class_sums is not None:
        exact = _with_labels(loss, exact, precondition(loss.class_sums.cpu().numpy()))
    start = exact.float().contiguous().numpy()
    # The loss also curves more along latent axes of more variance. Allowing for it saves passes.
    spreads = variances.float().cpu().numpy() @ np.square(basis.T @ start) + floor
    shares = 1 / spreads if large else 1.0
    weights, iterations = minimise(evaluate, start, lambda slope: precondition(slope) * shares, max_iter, tol)
    # Only the correction passes through float32, so a space that needs none is exact.
    return exact + torch.from_numpy(weights - start), iterations


def _with_labels(loss: Divergence, axes: torch.Tensor, ridge: np.ndarray) -> torch.Tensor:
    """The principal axes of the rows beside a ridge fit of their labels.

    A quiet column that tells the classes apart has no gradient at the plain axes, so it would be missed.
    """
    maps = torch.cat([axes, torch.from_numpy(ridge).to(axes)], dim=1)
    mapped = loss.rows @ maps.to(loss.rows)
    return maps @ torch.linalg.eigh((mapped.T @ mapped).to(maps)).eigenvectors.flip(1)[:, : axes.shape[1]]


def minimise(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]],
    weights: np.ndarray,
    precondition: Callable[[np.ndarray], np.ndarray],
    max_iter: int,
    tol: float,
) -> tuple[np.ndarray, int]:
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
    gradient: np.ndarray,
    history: deque[Step],
    precondition: Callable[[np.ndarray], np.ndarray],
    scale: float,
) -> np.ndarray:
    direction, shares = -gradient, []
    for step, change, curvature in reversed(history):
        shares.append(_dot(step, direction) / curvature)
        direction -= shares[-1] * change
    direction = scale * precondition(direction)
    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        direction += (share - _dot(change, direction) / curvature) * step
    return direction


def _dot(left: np.ndarray, right: np.ndarray) -> float:
    return float(np.vdot(left, right))
