"""The training rows as the solvers see them: each number as a straight line and its bends.

A column's features are uncorrelated, which makes the solvers quick, and scaled so that one ridge penalty on
them all prefers smooth curves (the Demmler-Reinsch basis).
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from ils._latent.basis import Basis, bulk
from ils._tabular.columns import Column
from ils._utils.chunks import chunks

_MOST_ORDERED = 128  # more ordered levels than this are fitted as a category
_SMALL = 300_000


@dataclass(frozen=True)
class Features:
    """`to_nodes` turns coefficients of the features into values at the nodes of a `Basis`."""

    to_nodes: sparse.csr_array
    column: np.ndarray
    bend: np.ndarray  # 0 for a line, a level or a missing value; then 1, 2 and so on, ever more wavy
    mean: np.ndarray
    variance: np.ndarray

    @classmethod
    def plain(cls, variance: np.ndarray) -> Self:
        """Features that are centred already, and no bends."""
        zeros = np.zeros(len(variance))
        return cls(sparse.eye_array(len(zeros), format="csr"), np.arange(len(zeros)), zeros, zeros, variance)

    def __len__(self) -> int:
        return len(self.column)


@dataclass(frozen=True)
class Rows:
    """Labelled rows. Their features are `matrix @ to_nodes`, or `matrix` itself if that is dense."""

    matrix: Any
    features: Features
    labels: np.ndarray
    weights: np.ndarray
    n_classes: int

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: np.ndarray) -> Self:
        return replace(
            self, matrix=self.matrix[which], labels=self.labels[which], weights=self.weights[which]
        )

    @property
    def n_scores(self) -> int:
        return 1 if self.n_classes == 2 else self.n_classes

    @property
    def work(self) -> float:
        """About what one score of one row costs, loss included, in multiplications of a dense product."""
        return 100 + (self.matrix.nnz / len(self) * 8 if sparse.issparse(self.matrix) else len(self.features))

    def only(self, kept: np.ndarray) -> Self:
        """The same rows with some of the features."""
        if kept.all():
            return self
        every = self.features
        facts = (fact[kept] for fact in (every.column, every.bend, every.mean, every.variance))
        matrix = self.matrix if sparse.issparse(self.matrix) else self.matrix.compress(kept, axis=1)
        return replace(self, matrix=matrix, features=Features(every.to_nodes[:, kept], *facts))

    def dense(self) -> np.ndarray:
        """The centred features."""
        dense = np.empty((len(self), len(self.features)), dtype=np.float32)
        for part in chunks(*dense.shape):
            own = self.matrix[part]
            dense[part] = (own @ self.features.to_nodes).toarray() if sparse.issparse(own) else own
        dense -= self.features.mean.astype(np.float32)
        return dense

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """`dense() @ coefficients`."""
        inner = self.features.to_nodes @ coefficients if sparse.issparse(self.matrix) else coefficients
        return self.matrix @ inner.astype(np.float32) - (self.features.mean @ coefficients).astype(np.float32)

    def transposed_times(self, values: np.ndarray) -> np.ndarray:
        """`dense().T @ values`."""
        sums = self.matrix.T @ values
        sums = self.features.to_nodes.T @ sums if sparse.issparse(self.matrix) else sums
        return sums - np.outer(self.features.mean, values.sum(axis=0))


def feature_matrix(basis: Basis, features: Features, codes: np.ndarray) -> Any:
    """The `matrix` of `Rows`, in the form that multiplies faster."""
    parts = (basis.expand(codes[part]) for part in chunks(len(codes), codes.shape[1], 1 << 16))
    if len(features) <= 8 * codes.shape[1] or len(features) * len(codes) <= _SMALL:
        return np.vstack([(part @ features.to_nodes).astype(np.float32).toarray() for part in parts])
    matrix = sparse.vstack([part.astype(np.float32) for part in parts], format="csr")
    matrix.eliminate_zeros()
    return matrix


def lines_and_bends(basis: Basis, moments: np.ndarray, shared: bool) -> Features:
    """`moments` are those of `Basis.moments`. If `shared`, all numbers have one unit, as pixels do."""
    own = [
        _column_features(column, knots, moments[:, basis.nodes(at)], shared)
        for at, (column, knots) in enumerate(zip(basis.columns, basis.knots, strict=True))
    ]
    blocks, bends, variances = zip(*own, strict=True)
    owner = np.repeat(np.arange(len(blocks)), [len(bend) for bend in bends])
    to_nodes = sparse.block_diag(blocks, format="csr")
    return Features(
        to_nodes, owner, np.concatenate(bends), moments[0] @ to_nodes, np.concatenate(variances).clip(0)
    )


def _column_features(
    column: Column, knots: np.ndarray, moments: np.ndarray, shared: bool
) -> tuple[sparse.coo_array, np.ndarray, np.ndarray]:
    """One column's block of `to_nodes`, and its features' `bend` and `variance`."""
    mass, squares, overlap = moments
    alone = mass * (1 - mass)
    if column.kind == "category" or (column.has_levels and len(knots) > _MOST_ORDERED):
        return sparse.eye_array(len(mass), format="coo"), np.zeros(len(mass)), alone
    # A missing value or a special code lies on no curve, and gets a feature of its own.
    usual = np.flatnonzero(~np.isin(knots, column.special))
    apart = np.setdiff1d(np.arange(len(mass)), usual)
    beside = np.diag(overlap[:-1], 1)
    products = (np.diag(squares) + beside + beside.T)[np.ix_(usual, usual)]
    unit = (column.high - column.low) / 4 if shared and column.kind == "number" else None
    curves, variance = _line_and_bends(knots[usual], mass[usual], products, column.has_levels, unit)
    block = np.hstack([np.zeros((len(mass), len(variance))), np.eye(len(mass))[:, apart]])
    block[usual, : len(variance)] = curves
    bend = np.pad(np.arange(len(variance)), (0, len(apart)))
    return sparse.coo_array(block), bend, np.append(variance, alone[apart])


def _line_and_bends(
    knots: np.ndarray, mass: np.ndarray, products: np.ndarray, has_levels: bool, unit: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's value at the knots, and its variance. All are zero on average over the known cells."""
    if np.count_nonzero(mass) < 2:
        return np.zeros((len(knots), 1)), np.zeros(1)
    shares = mass / mass.sum()
    # The line levels off far from the inner knots, so that an outlier has no pull on it.
    line = knots.clip(*bulk(knots))
    span = np.ptp(line)
    line = (line - line[0]) / span
    line -= shares @ line
    spread = line @ products @ line
    # A random walk over the knots, less what the line can do.
    walk = np.tri(len(knots), len(knots) - 1, -1) * np.sqrt(6 / len(knots))
    if has_levels:  # an order that a file gives may mean nothing
        walk = np.hstack([walk / 2, np.eye(len(knots))])
    walk -= shares @ walk
    walk -= np.outer(line, line @ products @ walk / spread)
    variances, mixes = np.linalg.eigh(walk.T @ products @ walk)
    kept = np.flatnonzero(variances > 1e-9)[::-1]
    scale = span / unit if unit else 1 / max(np.sqrt(spread / mass.sum()), 0.125 if len(knots) > 2 else 0.5)
    return np.column_stack([line * scale, walk @ mixes[:, kept]]), np.append(
        spread * scale**2, variances[kept]
    )
