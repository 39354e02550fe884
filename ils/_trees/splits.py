"""The distinct tests that an ensemble's nodes make, feature by feature."""

from collections.abc import Iterator

import numpy as np

from ils._trees.ensemble import Ensemble


class Splits:
    """Nodes are numbered through all trees, and features by their position in `used`."""

    def __init__(self, ensemble: Ensemble) -> None:
        trees = ensemble.trees
        self.roots = np.cumsum([0, *(len(tree.left) for tree in trees)])
        feature, self._threshold, self._missing_left, left = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("feature", "threshold", "missing_left", "left")
        )
        self._categories = {
            root + at: listed
            for root, tree in zip(self.roots.tolist(), trees, strict=False)
            for at, listed in tree.categories.items()
        }
        inner = np.flatnonzero(left > 0)
        inner = inner[np.argsort(feature[inner], kind="stable")]
        self.used, starts = np.unique(feature[inner], return_index=True)
        self._nodes = np.split(inner, starts[1:]) if len(inner) else []
        self.thresholds = [self._thresholds(nodes) for nodes in self._nodes]

    def rank(self, feature: int, values: np.ndarray) -> np.ndarray:
        """How many thresholds each value exceeds, or -1 if missing. No tree tells equal ranks apart."""
        return np.where(np.isnan(values), -1, self.thresholds[feature].searchsorted(values))

    def flips(self, feature: int, values: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
        """Where, along a line of the feature's `values`, each of its nodes changes side. All start left.

        Yields some nodes, the start and the stop of each one's positions, and the positions.
        """
        nodes = self._nodes[feature]
        if nodes[0] in self._categories:
            yield self._category_flips(nodes, values)
            return
        thresholds, rank = self.thresholds[feature], self.rank(feature, values)
        for missing_left in (True, False):
            some = nodes[self._missing_left[nodes] == missing_left]
            ranks = np.where(rank < 0, 0 if missing_left else len(thresholds), rank)
            before = np.append(0, ranks[:-1])
            position, crossed = spans(np.minimum(before, ranks), np.maximum(before, ranks))
            order = np.argsort(crossed, kind="stable")
            own, crossed = thresholds.searchsorted(self._threshold[some]), crossed[order]
            yield some, crossed.searchsorted(own), crossed.searchsorted(own, "right"), position[order]

    def _category_flips(self, nodes: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
        levels, is_missing, flips = np.floor(values), np.isnan(values), []
        for at in nodes.tolist():
            is_left = np.where(is_missing, self._missing_left[at], np.isin(levels, self._categories[at]))
            flips.append(np.flatnonzero(np.diff(is_left, prepend=True)))
        ends = np.cumsum([0, *map(len, flips)])
        return nodes, ends[:-1], ends[1:], np.concatenate(flips)

    def _thresholds(self, nodes: np.ndarray) -> np.ndarray:
        if nodes[0] not in self._categories:
            return np.unique(self._threshold[nodes])
        levels = np.concatenate([self._categories[at] for at in nodes.tolist()]).astype(float)
        return np.nextafter(np.union1d(levels, levels + 1), -np.inf)


def spans(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every whole number of each range, and before that the range that it belongs to."""
    sizes = stops - starts
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (stops - sizes.cumsum())[owner]
