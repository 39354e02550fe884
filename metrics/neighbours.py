"""The exact nearest-neighbour graph, which the outlier and KNN scores, UMAP and TriMap share."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.spatial import KDTree

# The distances between two blocks of this many rows stay in the processor's cache.
BLOCK = 256


class Graph(NamedTuple):
    """Each row's nearest other rows, nearest first. Among equally near rows the earlier comes first."""

    indices: np.ndarray
    distances: np.ndarray

    def first(self, n_neighbours: int) -> Graph:
        return Graph(self.indices[:, :n_neighbours], self.distances[:, :n_neighbours])

    def with_own_rows(self) -> Graph:
        """The graph with each row as its own first neighbour, as UMAP and TriMap take it."""
        n_rows = len(self.indices)
        return Graph(np.c_[np.arange(n_rows), self.indices], np.c_[np.zeros(n_rows), self.distances])


def neighbour_graph(rows: np.ndarray, n_neighbours: int) -> Graph:
    """Find `n_neighbours` for every row, or all the other rows if there are fewer.

    Rows are sorted into compact blocks, and pairs of blocks are visited nearest first. One float32 product
    rules out most pairs of rows, with a margin for its rounding; the others are measured in float64.
    """
    rows = np.asarray(rows, dtype=float)
    n_rows, width = rows.shape
    order = KDTree(rows, leafsize=BLOCK // 2).indices
    rows = np.ascontiguousarray(rows[order])
    starts = np.arange(0, n_rows, BLOCK)
    low, high = np.minimum.reduceat(rows, starts), np.maximum.reduceat(rows, starts)
    gaps = np.array(
        [
            _squared(np.maximum(low - top, bottom - high).clip(0))
            for bottom, top in zip(low, high, strict=True)
        ]
    )
    centres = np.array([rows[start : start + BLOCK].mean(axis=0) for start in starts])
    first, second = np.triu_indices(len(starts))
    between = np.array([_squared(centres - centre) for centre in centres])
    pairs = np.column_stack([first, second])[np.argsort(between[first, second], kind="stable")]

    centred = rows - rows.mean(axis=0)
    unit = np.abs(centred).max() or 1.0
    rough = (centred / unit).astype(np.float32)
    norms = (_squared(rough) * (1 - 2 * (width + 8) * np.finfo(np.float32).eps)).astype(np.float32)

    indices = np.full((n_rows, min(n_neighbours, n_rows - 1)), n_rows, dtype=np.intp)
    squared = np.full(indices.shape, np.inf)
    _search(rows, rough, norms, unit**-2, order.astype(np.intp), pairs, gaps, indices, squared)
    back = np.argsort(order)
    return Graph(indices[back], np.sqrt(squared[back]))


def _squared(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", vectors, vectors)


@njit(cache=True, fastmath={"reassoc", "contract"})
def _search(
    rows: np.ndarray,
    rough: np.ndarray,
    norms: np.ndarray,
    to_rough: float,
    names: np.ndarray,
    pairs: np.ndarray,
    gaps: np.ndarray,
    indices: np.ndarray,
    squared: np.ndarray,
) -> None:
    last = squared.shape[1] - 1
    reach = np.full(len(rows), np.inf, dtype=np.float32)  # squared, to each row's last neighbour so far
    block_reach = np.full(len(gaps), np.inf)
    two = np.float32(2)
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        if gaps[a, b] * to_rough > max(block_reach[a], block_reach[b]):
            continue
        left, right = slice(a * BLOCK, (a + 1) * BLOCK), slice(b * BLOCK, (b + 1) * BLOCK)
        products = rough[left] @ rough[right].T
        right_norms, right_reach = norms[right], reach[right]
        for line in range(len(products)):
            i = a * BLOCK + line
            norm, own_reach = norms[i], reach[i]
            # Counting first has no branch, so it is vectorised, and most lines end here.
            hits = np.int32(0)
            for at in range(len(right_norms)):
                least = norm + right_norms[at] - two * products[line, at]
                hits = np.int32(hits + ((least <= own_reach) | (least <= right_reach[at])))
            if hits == 0:
                continue
            for at in range(line + 1 if a == b else 0, len(right_norms)):
                least = norm + right_norms[at] - two * products[line, at]
                if least > reach[i] and least > right_reach[at]:
                    continue
                j = b * BLOCK + at
                exact = 0.0
                for feature in range(rows.shape[1]):
                    exact += (rows[i, feature] - rows[j, feature]) ** 2
                for row, name in ((i, names[j]), (j, names[i])):
                    place = last
                    if (exact, name) < (squared[row, place], indices[row, place]):
                        while place and (exact, name) < (squared[row, place - 1], indices[row, place - 1]):
                            squared[row, place] = squared[row, place - 1]
                            indices[row, place] = indices[row, place - 1]
                            place -= 1
                        squared[row, place], indices[row, place] = exact, name
                        reach[row] = squared[row, last] * to_rough * (1 + 1e-6)
        block_reach[a], block_reach[b] = reach[left].max(), reach[right].max()
