"""The training rows as the solvers see them: centred, scaled by sigma, and shuffled into blocks."""

from dataclasses import dataclass

import numpy as np
import torch

from ils._utils.chunks import chunks

_OUTLIER_REACH = 10
_MEDIAN_ROWS = 1024
_LARGEST_BLOCK = 512
_SMALLEST_BLOCK = 32
_PAIRS = 1 << 20
_LARGE_CELLS = 1 << 25


@dataclass(frozen=True)
class Prepared:
    rows: torch.Tensor  # float32, shuffled
    order: np.ndarray
    sigma: float


def prepare(X: np.ndarray, sigma: float | str, rng: np.random.Generator, device: torch.device) -> Prepared:
    """Centre in float64, since float32 loses a large offset, and keep one float32 copy."""
    order = rng.permutation(len(X))
    sample = X[order[: max(64, min(_MEDIAN_ROWS, (1 << 19) // X.shape[1]))]].astype(float)
    centre = np.sort(sample, axis=0)[len(sample) // 2]
    distances = _lengths(sample - centre)
    if not distances.any():  # nearly all rows are the same, so the sample says nothing
        distances = np.concatenate([_lengths(X[part] - centre) for part in chunks(*X.shape)])
    unit = float(np.median(distances[distances > 0])) if distances.any() else 1.0

    rows = np.empty(X.shape, dtype=np.float32)
    place = np.argsort(order)
    total, squares = np.zeros(X.shape[1]), 0.0
    for part in chunks(len(X), X.shape[1], 1 << 16):
        centred = X[part] - centre
        centred *= 1 / unit
        lengths = _lengths(centred)
        far = np.flatnonzero(lengths > _OUTLIER_REACH)
        # One extreme row would otherwise set sigma, and leave the loss blind to all the others.
        centred[far] *= (_OUTLIER_REACH / lengths[far])[:, None]
        total += centred.sum(axis=0)
        squares += float(np.square(np.minimum(lengths, _OUTLIER_REACH)).sum())
        rows[place[part]] = centred

    mean = total / len(X)
    variance = max(squares / len(X) - float(np.square(mean).sum()), 0.0)
    width = (np.sqrt(2 * variance) or 1.0) if isinstance(sigma, str) else sigma / unit
    tensor = torch.from_numpy(rows).sub_(torch.from_numpy(mean).float()).div_(width)
    return Prepared(tensor.to(device), order, float(width * unit))


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))


def is_large(rows: torch.Tensor) -> bool:
    """Whether the rows are far beyond any cache, so that the passes over them are all that a fit costs."""
    return rows.numel() >= _LARGE_CELLS


def block_size(rows: int) -> int:
    """Large tables have pairs enough in small blocks, and a step's cost is rows times block size."""
    return min(_LARGEST_BLOCK, max(_SMALLEST_BLOCK, _PAIRS // rows))


def stacks(rows: int, size: int) -> list[tuple[slice, int]]:
    """Cut `rows` into blocks of nearly equal size; return runs of equal blocks that fit the cache."""
    count = -(-rows // size)
    short, longer = divmod(rows, count)
    runs, start = [], 0
    for length, blocks in ((short + 1, longer), (short, count - longer)):
        for part in chunks(blocks, length * length, 1 << 19):
            runs.append((slice(start + part.start * length, start + part.stop * length), length))
        start += blocks * length
    return runs
