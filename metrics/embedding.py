"""What a score of a space is computed from. Work that several scores or cells share is done once."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ilsbench.metrics.folds import assign_folds
from ilsbench.metrics.neighbours import Graph, neighbour_graph

# One search for this many neighbours serves every score at its default settings.
SHARED_NEIGHBOURS = 20


class Points:
    """Rows as coordinates, with their neighbours found when they are first asked for."""

    def __init__(self, coordinates: np.ndarray) -> None:
        self.coordinates = coordinates
        self._graph: Graph | None = None
        self._reach = 0

    def neighbours(self, count: int) -> Graph:
        if self._graph is None or count > self._reach:
            self._reach = max(count, SHARED_NEIGHBOURS)
            self._graph = neighbour_graph(self.coordinates, self._reach)
        return self._graph.first(count)


class Rows(Points):
    """Encoded rows and their labels 0, 1, …, with all that no method and no k changes."""

    def __init__(self, coordinates: np.ndarray, labels: np.ndarray, seed: int) -> None:
        super().__init__(coordinates)
        self.labels, self.seed = labels, seed
        self._kept: dict[tuple[object, ...], object] = {}

    def keep[T](self, key: tuple[object, ...], make: Callable[[], T]) -> T:
        """Return `make()`, which runs once for each key."""
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]  # type: ignore[return-value]

    def folds(self, count: int) -> np.ndarray:
        return self.keep(("folds", count), lambda: assign_folds(self.labels, self.seed, count))


@dataclass
class Embedding:
    """Some rows, and where one fitted method puts them.

    Attributes
    ----------
    rows, latent : the rows before and after the map.
    fit_seconds : how long the fit took.
    embed_test : embeds the test rows, if the method has `transform`.
    refit : for a method that has seen the rows' labels: fits it again on the marked rows, and embeds all.
    """

    rows: Rows
    latent: Points
    fit_seconds: float = 0.0
    embed_test: Callable[[], Embedding] | None = None
    refit: Callable[[np.ndarray], np.ndarray] | None = None
    _by_fold: dict[int, np.ndarray] = field(default_factory=dict, init=False)

    @cached_property
    def test(self) -> Embedding | None:
        return self.embed_test() if self.embed_test else None

    def for_folds(self, count: int) -> np.ndarray:
        """The latent rows to cross-validate on. With labels, a stack of fits that each leave a fold out."""
        if self.refit is None:
            return self.latent.coordinates
        if count not in self._by_fold:
            folds = self.rows.folds(count)
            self._by_fold[count] = np.stack([self.refit(folds != fold) for fold in range(count)])
        return self._by_fold[count]
