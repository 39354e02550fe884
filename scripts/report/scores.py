"""One task's scores: the mean over seeds at each k, and the best k."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ilsbench.scripts.report.names import DEFAULT, METHODS, METRICS, Entrant, Metric, in_order

# The order of the paper's tables.
PAPER_DATASETS = (
    *("credit", "adult", "cover", "clean1", "clean2", "isolet"),
    *("madelon", "sonar", "soybean", "anneal", "mnist", "fashion"),
)
Samples = dict[tuple[int | None, int], float]


@dataclass(frozen=True)
class Score:
    """A mean over seeds. `spread` is their standard deviation, and None for a single seed."""

    value: float
    spread: float | None = None
    k: int | None = None


class Scores:
    """Values by dataset, entrant, metric, k and seed, and the outcomes of the cells that gave none."""

    def __init__(self) -> None:
        self._samples: dict[tuple[str, Entrant, str], Samples] = defaultdict(dict)
        self._outcomes: dict[tuple[str, Entrant], set[str]] = defaultdict(set)
        self._curves: dict[tuple[str, Entrant, str], list[Score]] = {}

    def add(
        self,
        dataset: str,
        entrant: Entrant,
        values: Mapping[str, float | None],
        k: int | None = None,
        seed: int = 0,
        outcome: str = "done",
    ) -> None:
        self._outcomes[dataset, entrant].add(outcome)
        self._curves.clear()
        for metric, value in values.items():
            if value is not None and math.isfinite(value):
                self._samples[dataset, entrant, metric][k, seed] = value

    @property
    def datasets(self) -> list[str]:
        return in_order((dataset for dataset, _ in self._outcomes), PAPER_DATASETS)

    @property
    def entrants(self) -> list[Entrant]:
        planned = {entrant for _, entrant in self._outcomes}
        methods = in_order((entrant.method for entrant in planned), METHODS)
        return sorted(planned, key=lambda e: (methods.index(e.method), e.variant != DEFAULT, e.variant))

    @property
    def main(self) -> dict[str, Entrant]:
        """For each method, its variant that runs on the most datasets. The default wins a tie."""
        by_method = defaultdict(list)
        for entrant in self.entrants:
            by_method[entrant.method].append(entrant)
        return {method: max(variants, key=self._reach) for method, variants in by_method.items()}

    def _reach(self, entrant: Entrant) -> int:
        return sum(planned == entrant for _, planned in self._outcomes)

    def outcomes(self, dataset: str, entrant: Entrant) -> set[str]:
        return self._outcomes.get((dataset, entrant), set())

    def samples(self, dataset: str, entrant: Entrant, metric: str) -> Samples:
        return self._samples.get((dataset, entrant, metric), {})

    def curve(self, dataset: str, entrant: Entrant, metric: str) -> list[Score]:
        key = dataset, entrant, metric
        if key not in self._curves:
            self._curves[key] = curve_of(self.samples(*key))
        return self._curves[key]

    def best(self, dataset: str, entrant: Entrant, metric: str, max_k: float = math.inf) -> Score | None:
        curve = self.curve(dataset, entrant, metric)
        return best_of([score for score in curve if (score.k or 0) <= max_k], METRICS[metric])


def curve_of(samples: Samples) -> list[Score]:
    """The score at each k, from the smallest k up."""
    by_k = defaultdict(list)
    for (k, _), value in samples.items():
        by_k[k].append(value)
    return [
        Score(statistics.fmean(values), statistics.stdev(values) if len(values) > 1 else None, k)
        for k, values in sorted(by_k.items(), key=lambda item: item[0] or 0)
    ]


def best_of(scores: Iterable[Score], metric: Metric) -> Score | None:
    """The best score, or the first of those that print alike."""
    return max(scores, key=lambda score: metric.merit(score.value), default=None)


def noise(*scores: Score) -> float:
    return max(score.spread or 0.0 for score in scores)


def compare(first: Score, second: Score, metric: Metric) -> int:
    """1 if `first` is better, -1 if worse, 0 if they differ by no more than the spread between seeds."""
    gap = metric.merit(first.value) - metric.merit(second.value)
    return 0 if abs(gap) <= noise(first, second) else 1 if gap > 0 else -1


def standing(score: Score, rivals: Iterable[Score], metric: Metric) -> int:
    """1 if the score beats every rival, -1 if any rival beats it, and otherwise 0."""
    return min(compare(score, rival, metric) for rival in rivals)
