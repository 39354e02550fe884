"""Compiled walks of a forest: for one row, and for every change of one of its columns at once.

A state holds a row's bin in each column.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core.caching import FunctionCache

from ils._trees.fingerprints import digest
from ils._trees.forest import NEVER, Forest

# A kernel allocates nothing, so it need not count references to its arrays.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}


class _Cache(FunctionCache):
    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # Numba sees a change to the kernel's own file only, and would keep the old code of its helpers.
        sources = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
        return super()._index_key(sig, codegen), digest(sources)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import all that it can compile: a third of a second, of no use to a cached kernel.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel(function: Callable[..., Any]) -> Any:
    """Compiled on first use, and cached on disk."""
    compiled: Any = numba.njit(function, nogil=True, **_OPTIONS)
    if compiled is not function:  # as it is under NUMBA_DISABLE_JIT
        with suppress(RuntimeError):  # there is no folder to write to
            compiled._cache = _Cache(function)
    return compiled


# For what only kernels call. An `inlined` function is one of inner loops, where passing tuples of arrays
# would cost more than the work. A `stage` is pasted into its one caller, so its helpers are compiled once.
helper: Any = numba.njit(**_INNER)
inlined: Any = numba.njit(forceinline=True, **_INNER)
stage: Any = numba.njit(inline="always", **_OPTIONS)


class Sweep(NamedTuple):
    """The scores of a state, and how they change from each bin of a column to the next."""

    scores: np.ndarray
    steps: np.ndarray  # (bins, scores). Whoever reads a column's steps sets them back to zero
    has_step: np.ndarray
    is_touched: np.ndarray  # for each column, whether it has a step
    tree: np.ndarray  # the last tree that split on the column, and the bins that still follow the state there
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, forest: Forest) -> Sweep:
        bins, scores, columns = len(forest.tops), len(forest.base), len(forest.starts) - 1
        flags = np.zeros(bins, dtype=bool), np.zeros(columns, dtype=bool)
        return cls(np.zeros(scores), np.zeros((bins, scores)), *flags, *np.zeros((3, columns), dtype=int))


def plain(array: Any, dtype: type) -> np.ndarray:
    """In the one layout that the kernels are compiled for."""
    return np.require(np.asarray(array), dtype, ["C", "W"])


def totals_of(
    forest: Forest, states: np.ndarray, parent: np.ndarray, columns: np.ndarray, codes: np.ndarray
) -> np.ndarray:
    """The totals of each `states[parent[i]]` with `codes[i]` in `columns[i]`, added up as the model does."""
    totals, trees = np.empty((len(parent), len(forest.base))), len(forest.trees)
    arrays = zip((states, parent, columns, codes), (float, int, int, float), strict=True)
    arguments = [plain(array, dtype) for array, dtype in arrays]
    _totals(forest, *arguments, *np.empty((2, states.shape[1]), int), *np.empty((2, trees), int), totals)
    return totals


@kernel
def _totals(
    forest: Forest,
    states: np.ndarray,
    parent: np.ndarray,
    columns: np.ndarray,
    codes: np.ndarray,
    home: np.ndarray,
    state: np.ndarray,
    leaves: np.ndarray,
    paths: np.ndarray,
    totals: np.ndarray,
) -> None:
    """A tree is walked again only if the parent's path may split on a changed column."""
    for line in range(len(parent)):
        if line == 0 or parent[line] != parent[line - 1]:
            for column in range(len(state)):
                state[column] = home[column] = bin_of(forest, column, states[parent[line], column])
            for tree in range(len(leaves)):
                at, path = forest.trees[tree].root, 0
                while forest.nodes[at].left:
                    node = forest.nodes[at]
                    path |= 1 << (node.column & 63)
                    at = branch(forest, node, state[node.column])[0]
                leaves[tree], paths[tree] = forest.nodes[at].start, path
        changed = 0
        for place in range(columns.shape[1]):
            column = columns[line, place]
            state[column] = bin_of(forest, column, codes[line, place])
            if state[column] != home[column]:
                changed |= 1 << (column & 63)
        copy(forest.base, totals[line])
        for tree in range(len(leaves)):
            leaf = leaf_of(forest, tree, state) if paths[tree] & changed else leaves[tree]
            add_leaf(forest, tree, leaf, totals[line])
        for column in columns[line]:
            state[column] = home[column]


@inlined
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for at in range(len(source)):
        target[at] = source[at]


@inlined
def bin_of(forest: Forest, column: int, code: float) -> int:
    low, missing = forest.starts[column], forest.starts[column + 1] - 1
    if code != code:
        return missing
    high = missing - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if forest.tops[middle] < code else (low, middle)
    return low


@inlined
def branch(forest: Forest, node: Any, bin: int) -> tuple[Any, Any, Any]:
    """The child that a bin goes to, and the run of bins around it that go there too."""
    if node.stop - node.start <= 2:
        if bin < node.first:
            return node.left, np.uint32(0), node.first
        if bin < node.second:
            return node.right, node.first, node.second
        return node.left, node.second, np.uint32(NEVER)
    low, high = np.int64(node.start), np.int64(node.stop)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if forest.flips[middle] <= bin else (low, middle)
    return (
        node.right if (low - node.start) & 1 else node.left,
        forest.flips[low - 1] if low > node.start else np.uint32(0),
        forest.flips[low] if low < node.stop else np.uint32(NEVER),
    )


@inlined
def leaf_of(forest: Forest, tree: int, state: np.ndarray) -> int:
    """Where the values of the state's leaf lie."""
    at = forest.trees[tree].root
    while forest.nodes[at].left:
        node = forest.nodes[at]
        at = branch(forest, node, state[node.column])[0]
    return forest.nodes[at].start


@inlined
def add_leaf(forest: Forest, tree: int, leaf: int, totals: np.ndarray) -> None:
    own = forest.trees[tree]
    for at in range(own.width):
        total = totals[own.output + at] + forest.values[leaf + at]
        totals[own.output + at] = np.float32(total) if forest.members[own.member].is_single else total


@helper
def sweep(forest: Forest, state: np.ndarray, is_open: np.ndarray, out: Sweep) -> None:
    """Follow the state down each tree. Where some bins of an open column part from it, follow those too."""
    copy(forest.base_score, out.scores)
    for column in range(len(state)):
        out.tree[column] = -1
    for tree in range(len(forest.trees)):
        own, home = forest.trees[tree], leaf_of(forest, tree, state)
        for place in range(own.width):
            out.scores[own.output + place] += forest.scores[home + place]
        at = own.root
        while forest.nodes[at].left:
            node = forest.nodes[at]
            column = node.column
            child, low, high = branch(forest, node, state[column])
            if is_open[column]:
                if out.tree[column] != tree:
                    out.tree[column] = tree
                    out.low[column], out.high[column] = forest.starts[column], forest.starts[column + 1]
                if out.low[column] < low:
                    _follow(forest, state, own, home, at, out.low[column], np.int64(low), out)
                    out.low[column] = low
                if high < out.high[column]:
                    _follow(forest, state, own, home, at, np.int64(high), out.high[column], out)
                    out.high[column] = high
            at = child


@inlined
def _follow(
    forest: Forest, state: np.ndarray, tree: Any, home: int, fork: int, low: int, high: int, out: Sweep
) -> None:
    """Add, for the bins from `low` to `high` of the fork's column, how their leaves differ from `home`."""
    column = forest.nodes[fork].column
    while low < high:
        at, end = fork, high
        while forest.nodes[at].left:
            node = forest.nodes[at]
            if node.column == column:
                at, _, stop = branch(forest, node, low)
                end = min(end, int(stop))
            else:
                at = branch(forest, node, state[node.column])[0]
        if forest.nodes[at].start != home:
            is_last = end == forest.starts[column + 1]
            out.is_touched[column] = out.has_step[low] = True
            for place in range(tree.width):
                gain = forest.scores[forest.nodes[at].start + place] - forest.scores[home + place]
                out.steps[low, tree.output + place] += gain
                if not is_last:
                    out.steps[end, tree.output + place] -= gain
                    out.has_step[end] = True
        low = end
