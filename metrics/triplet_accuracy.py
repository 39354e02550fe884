"""Random triplet accuracy (Wang et al. 2021): how much of the order of distances a space keeps."""

import numpy as np

from ils._utils.chunks import chunks
lazy from ilsbench.metrics.embedding import Embedding

PER_ROW = 5
AT_LEAST = 50_000


def sample_triplets(n_rows: int, seed: int, per_row: int = PER_ROW, at_least: int = AT_LEAST) -> np.ndarray:
    """Lines (i, j, k) of three distinct rows. Every row is i equally often, to within one."""
    if n_rows < 3:
        raise ValueError(f"A triplet needs three rows, and there are {n_rows}.")
    rng = np.random.default_rng(seed)
    count = max(per_row * n_rows, at_least)
    anchor = np.arange(count) % n_rows
    first, second = rng.integers(1, n_rows, count), rng.integers(1, n_rows - 1, count)
    second += second >= first
    return np.column_stack([anchor, (anchor + first) % n_rows, (anchor + second) % n_rows])


def triplet_order(rows: np.ndarray, triplets: np.ndarray) -> np.ndarray:
    """Whether d(i, j) < d(i, k), for each triplet. A tie is False."""
    rows = np.ascontiguousarray(rows, dtype=float)
    order = np.empty(len(triplets), dtype=bool)
    for part in chunks(len(triplets), rows.shape[1], 1 << 15):
        anchor, first, second = (rows.take(member, axis=0) for member in triplets[part].T)
        first -= anchor
        second -= anchor
        order[part] = np.einsum("ij,ij->i", first, first) < np.einsum("ij,ij->i", second, second)
    return order


def triplet_accuracy(input_order: np.ndarray, latent: np.ndarray, triplets: np.ndarray) -> float:
    """The share of `triplets` whose order in `latent` is their `triplet_order` in the input."""
    return float(np.mean(input_order == triplet_order(latent, triplets)))


def score(embedding: Embedding, per_row: int = PER_ROW, at_least: int = AT_LEAST) -> float:
    rows = embedding.rows

    def sample() -> tuple[np.ndarray, np.ndarray]:
        triplets = sample_triplets(len(rows.labels), rows.seed, per_row, at_least)
        return triplets, triplet_order(rows.coordinates, triplets)

    triplets, order = rows.keep(("triplets", per_row, at_least), sample)
    return triplet_accuracy(order, embedding.latent.coordinates, triplets)
