"""Principal axes: the fast solver's starting point and its preconditioner."""

import torch

from ils._latent.blocks import is_large
from ils._utils.chunks import chunks

_EXACT_UP_TO = 1024
_SKETCH_SIZE = 128
_POWER_STEPS = 4
_CHEAP_PRODUCT = 1 << 26


def principal_axes(rows: torch.Tensor, wanted: int, seed: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Variances, largest first, and unit axes as columns. Directions without variance are left out.

    Up to 1,024 rows or features they are exact and complete. Beyond that a randomised subspace iteration
    finds the leading ones, so that the cost stays linear in the table's size.
    """
    count, width = rows.shape
    size = max(_SKETCH_SIZE, 2 * wanted)
    if min(count, width) > max(_EXACT_UP_TO, size):
        generator = torch.Generator().manual_seed(seed)
        basis = torch.randn(width, size, generator=generator, dtype=rows.dtype).to(rows.device)
        for _ in range(_POWER_STEPS):
            basis = torch.linalg.qr(rows.T @ (rows @ basis)).Q
        squares, axes = _spectrum(rows @ basis)
        axes = basis.double() @ axes
    elif count >= width:
        squares, axes = _spectrum(rows)
    else:
        squares, mixes = _spectrum(rows.T)
        axes = torch.cat([rows[:, part].T.double() @ mixes for part in chunks(width, count)]) / squares.sqrt()
    return squares / count, axes


def _spectrum(matrix: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    count, width = matrix.shape
    # Rounding is relative to a product's own two columns, so float32 keeps small columns beside large.
    dtype = torch.float64 if count * width * width < _CHEAP_PRODUCT else torch.float32
    gram = torch.zeros(width, width, dtype=torch.float64, device=matrix.device)
    for part in chunks(count, width, 1 << 22):
        piece = matrix[part].to(dtype)
        if is_large(matrix) and piece.is_cpu:
            # NumPy sees that the product is symmetric, and computes one half.
            gram += torch.from_numpy((array := piece.numpy()).T @ array)
        else:
            gram += piece.T @ piece
    squares, axes = torch.linalg.eigh(gram)
    real = squares > squares[-1] * 1e-14
    return squares[real].flip(0), axes[:, real].flip(1)
