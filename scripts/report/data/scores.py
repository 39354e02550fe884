"""The scores of methods that meet on equal terms: one task, one space and one set of constraints."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ilsbench.metrics.declared import HELD_OUT, Metric
from ilsbench.scripts.report.data.names import (
    DEFAULT,
    METHODS,
    PAPER_DATASETS,
    REFERENCE,
    WITH_PAPER_SETTINGS,
    Entrant,
    in_order,
)
from ilsbench.scripts.report.statistics.paired import (
    Difference,
    Observation,
    Outcome,
    Sample,
    Settings,
    paired,
    standing,
)


@dataclass(frozen=True)
class Score:
    """A mean over seeds. `spread` is their standard deviation, and `rows` the explained rows behind it."""

    value: float
    seeds: int = 1
    spread: float | None = None
    k: int | None = None
    rows: int | None = None


def score_of(sample: Sample, k: int | None = None) -> Score:
    values = [each.value for each in sample.values()]
    rows = sum(int(np.isfinite(each.rows).sum()) for each in sample.values() if each.rows is not None)
    spread = statistics.stdev(values) if len(values) > 1 else None
    return Score(statistics.fmean(values), len(values), spread, k, rows or None)


@dataclass(eq=False)
class Series:
    """One method's scores of one metric on one dataset, by k and then by seed."""

    metric: Metric
    settings: Settings
    by_k: dict[int | None, dict[int, Observation]] = field(default_factory=dict)
    _differences: dict[Series, Difference | None] = field(default_factory=dict, init=False)

    def __bool__(self) -> bool:
        return bool(self.by_k)

    @property
    def seeds(self) -> set[int]:
        return {seed for sample in self.by_k.values() for seed in sample}

    @cached_property
    def curve(self) -> list[Score]:
        """The score at each k, from the smallest up."""
        return [score_of(self.by_k[k], k) for k in sorted(self.by_k, key=lambda k: k or 0)]

    @property
    def best(self) -> Score | None:
        """The best among the k with the most seeds. The smallest k wins among those that print alike."""
        return max(self.curve, key=lambda score: (score.seeds, self.metric.merit(score.value)), default=None)

    def where(self, keeps: Callable[[int | None, int], bool]) -> Series:
        """The scores whose k and seed pass the test."""
        kept = {
            k: {seed: each for seed, each in own.items() if keeps(k, seed)} for k, own in self.by_k.items()
        }
        return self if kept == self.by_k else replace(self, by_k={k: own for k, own in kept.items() if own})

    def up_to(self, limit: float) -> Series:
        return self.where(lambda k, seed: (k or 0) <= limit)

    def at(self, *dimensions: int | None) -> Series:
        return self.where(lambda k, seed: k in dimensions)

    def less(self, other: Series) -> Difference | None:
        """The paired difference, with each side at its best k on the seeds that both have."""
        if other not in self._differences:
            found = None
            if sides := at_best_k([self, other]):
                (k, first), (other_k, second) = sides
                found = paired(first, second, self.metric.interval == "corrected", self.settings)
                found = found and replace(found, k=(k, other_k))
            other._differences[self], self._differences[other] = found and found.reversed(), found
        return self._differences[other]

    def against(self, rivals: Sequence[Series]) -> Outcome | None:
        """Its standing among the rivals that have scores."""
        gaps = [self.less(rival) for rival in rivals if rival and rival is not self]
        return standing(gap.outcome(self.metric.sign) if gap else None for gap in gaps)


def at_best_k(field: Sequence[Series]) -> list[tuple[int | None, Sample]]:
    """Each series' best k on the seeds that all have, and its scores there. Empty if they share none."""
    seeds = set.intersection(*(series.seeds for series in field))
    cut = [series.where(lambda k, seed: seed in seeds) for series in field]
    return [(best.k, series.by_k[best.k]) for series in cut if (best := series.best)]


@dataclass(eq=False)
class Scores:
    """Series by dataset, entrant and metric, and the outcomes of the cells that gave none."""

    task: str
    declared: Mapping[str, Metric]
    settings: Settings = field(default_factory=Settings)
    space: str = ""
    frozen: bool = False
    # In the order of the plan, where the grid comes before the variants that run beside it.
    planned: Sequence[Entrant] = ()
    _series: dict[tuple[str, Entrant, str], Series] = field(default_factory=dict, init=False)
    _outcomes: dict[tuple[str, Entrant], set[str]] = field(
        default_factory=lambda: defaultdict(set), init=False
    )

    def add(
        self,
        dataset: str,
        entrant: Entrant,
        observations: Mapping[str, Observation],
        k: int | None = None,
        seed: int = 0,
        outcome: str = "done",
    ) -> None:
        """Every cell is added before any series is read."""
        self._outcomes[dataset, entrant].add(outcome)
        for name, observation in observations.items():
            if math.isfinite(observation.value):
                if (dataset, entrant, name) not in self._series:
                    self._series[dataset, entrant, name] = Series(self.metric(name), self.settings)
                self._series[dataset, entrant, name].by_k.setdefault(k, {})[seed] = observation

    def metric(self, name: str) -> Metric:
        if name not in self.declared and name.startswith(HELD_OUT):
            return self.metric(name.removeprefix(HELD_OUT)).held_out()
        return self.declared.get(name) or Metric.from_settings(name, {})

    def series(self, dataset: str, entrant: Entrant | None, name: str) -> Series:
        """It is empty if there is no such entrant, or it has no such score."""
        found = self._series.get((dataset, entrant, name)) if entrant else None
        return found or Series(self.metric(name), self.settings)

    def outcomes(self, dataset: str, entrant: Entrant) -> set[str]:
        return self._outcomes.get((dataset, entrant), set())

    @property
    def terms(self) -> str:
        """What sets these scores apart from the task's others."""
        return (
            f"in the space of {Entrant(self.space).name}"
            if self.space
            else "with frozen columns" * self.frozen
        )

    def titled(self, title: str) -> str:
        return f"{title}, {self.terms}" if self.terms else title

    @property
    def metrics(self) -> list[str]:
        """The names of the metrics that have a score, each followed by its held-out form."""
        order = [prefix + name for name in self.declared for prefix in ("", HELD_OUT)]
        return in_order((name for _, _, name in self._series), order)

    @property
    def datasets(self) -> list[str]:
        return in_order((dataset for dataset, _ in self._outcomes), PAPER_DATASETS)

    @property
    def entrants(self) -> list[Entrant]:
        planned = {entrant for _, entrant in self._outcomes}
        methods = in_order((entrant.method for entrant in planned), METHODS)
        return sorted(planned, key=lambda e: (methods.index(e.method), e.variant != DEFAULT, e.variant))

    @cached_property
    def main(self) -> dict[str, Entrant]:
        """For each method, its variant that runs on the most datasets. A tie goes to the grid's."""
        by_method = defaultdict(list)
        for entrant in self.entrants:
            by_method[entrant.method].append(entrant)
        return {method: max(variants, key=self._precedence) for method, variants in by_method.items()}

    @property
    def rivals(self) -> list[Entrant]:
        """Those who can win. The raw features stand aside, as does a twin with the paper's settings."""
        twins = [paper for ours, paper in WITH_PAPER_SETTINGS.items() if ours in self.main]
        return [entrant for method, entrant in self.main.items() if method not in (REFERENCE, *twins)]

    @property
    def roles(self) -> dict[Entrant, Entrant]:
        """Entrants by what matches them in another run, where a main variant may have other settings."""
        return {e: e for e in self.entrants if e not in self.main.values()} | {
            Entrant(m): e for m, e in self.main.items()
        }

    def reference(self, entrant: Entrant) -> Entrant | None:
        """What a variant, or a method with the paper's settings, is a variant of."""
        if entrant != self.main[entrant.method]:
            return self.main[entrant.method]
        return next(
            (self.main.get(ours) for ours, paper in WITH_PAPER_SETTINGS.items() if paper == entrant.method),
            None,
        )

    def _precedence(self, entrant: Entrant) -> tuple[int, bool, int]:
        reach = sum(planned == entrant for _, planned in self._outcomes)
        position = self.planned.index(entrant) if self.planned else 0
        return reach, entrant.variant == DEFAULT, -position
