"""Trees that split on bins of the table's columns, in the flat arrays that the kernels walk."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ils._trees.cuts import find_cuts
from ils._trees.ensemble import Ensemble
from ils._trees.probing import NO_COLUMN, Probe
from ils._trees.splits import Splits

# A bin goes right if an odd number of the node's flips, `flips[start:stop]`, are at or below it. Nearly all
# nodes have at most two, `first` and `second`. A leaf has `left` 0, and its values lie at `start`.
NODE = np.dtype(
    [(name, np.uint32) for name in ("column", "first", "second", "left", "right", "start", "stop")]
)
# A tree adds `width` values to the totals from `output` on.
TREE = np.dtype([(name, np.uint32) for name in ("root", "output", "width", "member")])
MEMBER = np.dtype(
    [("output", int), ("width", int), ("divisor", float), ("is_single", bool), ("noise", float)], align=True
)
NEVER = np.iinfo(np.uint32).max


class Forest(NamedTuple):
    """One model or several, the `members`. Each has its own stretch of the totals.

    Bins are numbered through all columns: column c has those from `starts[c]` to `starts[c + 1]`, and its
    last is for a missing value. After the table's columns come the features that follow none of them.
    """

    nodes: np.ndarray
    flips: np.ndarray
    trees: np.ndarray
    members: np.ndarray
    base: np.ndarray
    values: np.ndarray
    # The same over the divisor, and rounded so that they add up to the same in any order.
    base_score: np.ndarray
    scores: np.ndarray
    starts: np.ndarray
    tops: np.ndarray  # each bin's greatest code

    def cuts(self) -> list[np.ndarray]:
        return [self.tops[start : stop - 2] for start, stop in pairwise(self.starts.tolist())]


def plant(ensemble: Ensemble, splits: Splits, probe: Probe) -> tuple[Forest, np.ndarray, np.ndarray]:
    """The forest; and the features that follow no column, with the values that they had."""
    owner, on_grids = probe.owners()
    cuts, reach = find_cuts(probe, splits, owner, on_grids), probe.reach
    lines = [
        probe.snapped(at, np.append(cuts[at], [grid[-1], np.nan if reach.blank[at] else grid[-1]]))
        for at, grid in enumerate(probe.grids)
    ]
    on_bins, fixed = probe.along(lines), np.flatnonzero(owner == NO_COLUMN)
    cuts += [splits.thresholds[at] for at in fixed]
    owner[fixed] = len(lines) + np.arange(len(fixed))
    starts, tops = _bins(cuts)

    nodes, flips, count = np.zeros(splits.roots[-1], NODE), [], 0
    for feature, column in enumerate(owner.tolist()):
        first, last = starts[column : column + 2]
        values = on_bins[: last - first, feature] if column < len(lines) else tops[first:last]
        for some, start, stop, positions in splits.flips(feature, values):
            nodes["column"][some], nodes["start"][some], nodes["stop"][some] = (
                column,
                count + start,
                count + stop,
            )
            flips.append(first + positions)
            count += len(positions)
    forest = _with_leaves(ensemble, splits.roots, nodes, np.concatenate([*flips, [NEVER] * 2]), starts, tops)
    return _with_first_flips(forest), splits.used[fixed], on_grids[0, fixed]


def join(forests: Sequence[Forest], width: int) -> Forest:
    """One forest of several that share the first `width` columns."""
    each = [forest.cuts() for forest in forests]
    shared = [np.unique(np.concatenate([cuts[at] for cuts in each])) for at in range(width)]
    starts, tops = _bins(shared + [own for cuts in each for own in cuts[width:]])
    parts, column = [], width
    nodes = flips = values = outputs = 0
    for member, (forest, cuts) in enumerate(zip(forests, each, strict=True)):
        columns = np.append(np.arange(width), column + np.arange(len(cuts) - width))
        bins = []  # the first new bin of each old one
        for at, own in zip(columns.tolist(), cuts, strict=True):
            first, missing = starts[at], starts[at + 1] - 1
            bins += [[first], first + 1 + tops[first:missing].searchsorted(own), [missing]]
        moved, trees, members = forest.nodes.copy(), forest.trees.copy(), forest.members.copy()
        is_inner = moved["left"] > 0
        moved["column"] = columns[moved["column"]]
        moved["left"][is_inner] += nodes
        moved["right"] += nodes
        for end in ("start", "stop"):
            moved[end] += np.where(is_inner, flips, values).astype(np.uint32)
        trees["root"] += nodes
        trees["output"] += outputs
        trees["member"], members["output"] = member, outputs
        placed = np.append(np.concatenate(bins)[forest.flips[:-2]], [NEVER] * 2).astype(np.uint32)
        parts.append(forest._replace(nodes=moved, flips=placed, trees=trees, members=members)[:-2])
        column, nodes, flips = column + len(cuts) - width, nodes + len(moved), flips + len(placed)
        values, outputs = values + len(forest.values), outputs + len(forest.base)
    arrays = [np.concatenate(same, dtype=same[0].dtype) for same in zip(*parts, strict=True)]
    return _with_first_flips(Forest._make([*arrays, starts, tops]))


def _bins(cuts: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    starts = np.cumsum([0, *(len(own) + 2 for own in cuts)])
    return starts, np.concatenate([part for own in cuts for part in (own, [np.inf, np.nan])])


def _with_first_flips(forest: Forest) -> Forest:
    nodes = forest.nodes
    for place, name in enumerate(("first", "second")):
        at = nodes["start"] + place
        nodes[name] = np.where(at < nodes["stop"], forest.flips.take(at, mode="clip"), NEVER)
    return forest


def _with_leaves(
    ensemble: Ensemble,
    roots: np.ndarray,
    nodes: np.ndarray,
    flips: np.ndarray,
    starts: np.ndarray,
    tops: np.ndarray,
) -> Forest:
    link, trees, leaves, count = ensemble.link, np.zeros(len(ensemble.trees), TREE), [], 0
    for at, (tree, root) in enumerate(zip(ensemble.trees, roots.tolist(), strict=False)):
        own, is_leaf, width = nodes[root : root + len(tree.left)], tree.left <= 0, tree.values.shape[1]
        own["left"], own["right"] = (np.where(is_leaf, 0, root + side) for side in (tree.left, tree.right))
        own["start"][is_leaf] = own["stop"][is_leaf] = count + width * np.arange(is_leaf.sum())
        trees[at] = root, tree.output, width, 0
        leaves.append(tree.values[is_leaf].ravel())
        count += len(leaves[-1])
    values, base = np.concatenate(leaves), ensemble.base.astype(float)
    size = (np.abs(base).max() + sum(np.abs(own).max() for own in leaves)) / link.divisor or 1.0
    unit, noise = 2.0 ** (np.ceil(np.log2(size)) - 48), size * (1e-5 if link.is_single else 1e-10)
    members = np.array([(0, len(base), link.divisor, link.is_single, noise)], MEMBER)
    base_score, scores = ((array / link.divisor / unit).round() * unit for array in (base, values))
    return Forest(
        nodes, flips.astype(np.uint32), trees, members, base, values, base_score, scores, starts, tops
    )
