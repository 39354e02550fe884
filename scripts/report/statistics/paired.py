"""The difference between two methods on one dataset, and the one rule that calls it a win."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, lru_cache

import numpy as np
lazy from scipy import stats

# A smaller difference between two scores is their rounding.
DECIMALS = 12


@dataclass(frozen=True)
class Settings:
    """The run's `statistics`. `plateau` is the gain in accuracy below which claim 4 calls a curve level."""

    level: float = 0.95
    resamples: int = 2000
    plateau: float = 0.01


class Outcome(StrEnum):
    WIN = "win"
    TIE = "tie"
    LOSS = "loss"


@dataclass(frozen=True, eq=False)
class Observation:
    """One seed's score, and what it was measured on.

    Attributes
    ----------
    split : equal for two scores of the same data, cut and divided in the same way.
    cover : equal for two scores of the same rows of it, and None where that is not known.
    rows : each explained row's score, in the order of the test rows, and NaN where it has none.
    test_ratio : test rows for each training row.
    step : what one row adds to a score that counts rows, if that is known.
    """

    value: float
    split: Hashable = ()
    cover: Hashable = ()
    rows: np.ndarray | None = None
    test_ratio: float = 0.0
    step: float = 0.0


type Sample = Mapping[int, Observation]


@dataclass(frozen=True)
class Difference:
    """A mean paired difference. With one seed it has no interval. `k` has each side's dimension."""

    value: float
    seeds: int
    low: float | None = None
    high: float | None = None
    interval: str = ""
    rows: int | None = None
    k: tuple[int | None, int | None] = (None, None)

    def outcome(self, sign: int) -> Outcome | None:
        """The rule: a win is an interval that excludes zero, on the side that `sign` calls better."""
        if self.low is None or self.high is None or not sign:
            return None
        return outcome_of(sign * ((self.low > 0) - (self.high < 0)))

    def reversed(self) -> Difference:
        low, high = (None if end is None else 0 - end for end in (self.high, self.low))
        return replace(self, value=0 - self.value, low=low, high=high, k=self.k[::-1])


def outcome_of(direction: float) -> Outcome:
    return Outcome.WIN if direction > 0 else Outcome.LOSS if direction < 0 else Outcome.TIE


def standing(outcomes: Iterable[Outcome | None]) -> Outcome | None:
    """Against several rivals: a win beats them all, and a loss is beaten by any. It needs every interval."""
    found = set(outcomes)
    if not found or None in found:
        return None
    return next(outcome for outcome in (Outcome.LOSS, Outcome.TIE, Outcome.WIN) if outcome in found)


def on_same_rows(samples: Sequence[Sample]) -> list[dict[int, Observation]]:
    """Cut each sample down to the seeds, and within each the rows, that all of them have."""
    kept: list[dict[int, Observation]] = [{} for _ in samples]
    for seed in sorted(set(samples[0]).intersection(*samples[1:])):
        for own, observation in zip(kept, _aligned([sample[seed] for sample in samples]), strict=False):
            own[seed] = observation
    return kept


def _aligned(observations: list[Observation]) -> list[Observation]:
    if len({each.split for each in observations}) > 1:
        return []
    columns = [each.rows for each in observations if each.rows is not None]
    if len(columns) < len(observations):
        covers = {each.cover for each in observations}
        return (
            [replace(each, rows=None) for each in observations]
            if len(covers) == 1 and None not in covers
            else []
        )
    count = min(map(len, columns))
    table = np.array([column[:count] for column in columns])
    shared = ~np.isnan(table).any(axis=0)
    if not shared.any():
        return []
    return [
        replace(each, value=float(line[shared].mean()), rows=np.where(shared, line, np.nan))
        for each, line in zip(observations, table, strict=True)
    ]


def paired(first: Sample, second: Sample, corrected: bool, settings: Settings) -> Difference | None:
    """`first` less `second`, or None if they have no seed and rows in common."""
    first, second = on_same_rows([first, second])
    if not first:
        return None
    pairs = [(first[seed], second[seed]) for seed in first]
    gaps = np.round([one.value - other.value for one, other in pairs], DECIMALS)
    by_row = [
        one.rows - other.rows for one, other in pairs if one.rows is not None and other.rows is not None
    ]
    has_rows = len(by_row) == len(pairs)
    rows = sum(int(np.isfinite(own).sum()) for own in by_row) if has_rows else None
    figure = Difference(_rounded(gaps.mean()), len(gaps), rows=rows)
    if len(gaps) < 2:
        return figure
    if has_rows:
        name, (low, high) = "bootstrap", bootstrap_interval(by_row, settings)
    else:
        ratio, step = pairs[0][0].test_ratio if corrected else 0.0, pairs[0][0].step
        name, (low, high) = "corrected t" if corrected else "t", t_interval(gaps, ratio, settings.level, step)
    return replace(figure, low=_rounded(low), high=_rounded(high), interval=name)


def t_interval(gaps: np.ndarray, test_ratio: float, level: float, step: float = 0.0) -> tuple[float, float]:
    """Student's interval. Nadeau and Bengio (2003) add `test_ratio` for training sets that overlap."""
    variance = gaps.var(ddof=1)
    if len(gaps) == 2 and gaps[0] == gaps[1] != 0:
        # A share of rows moves in steps, so two differences often agree by chance. Rounding still varies.
        variance = step**2 / 6
    half = _quantile(level, len(gaps) - 1) * math.sqrt((1 / len(gaps) + test_ratio) * variance)
    return gaps.mean() - half, gaps.mean() + half


def bootstrap_interval(by_seed: Sequence[np.ndarray], settings: Settings) -> tuple[float, float]:
    """The percentile interval from drawing seeds again, and rows within each. A row with no score is NaN."""
    random = np.random.default_rng(0)
    seeds = random.integers(len(by_seed), size=(settings.resamples, len(by_seed)))
    means = np.empty(seeds.shape)
    for seed, gaps in enumerate(by_seed):
        # One product resamples a seed's rows many times. Each draw of the seed takes one of those.
        known = np.isfinite(gaps)
        sums, counts = (_draws(len(gaps), settings.resamples) @ np.c_[np.where(known, gaps, 0), known]).T
        pool = sums[counts > 0] / counts[counts > 0]
        means[seeds == seed] = random.choice(pool, np.count_nonzero(seeds == seed))
    low, high = np.quantile(means.mean(axis=1), [(1 - settings.level) / 2, (1 + settings.level) / 2])
    return low, high


@lru_cache(maxsize=4)
def _draws(rows: int, resamples: int) -> np.ndarray:
    """How often each resample draws each row."""
    return np.random.default_rng(1).multinomial(rows, np.full(rows, 1 / rows), resamples).astype(float)


@cache
def _quantile(level: float, freedom: int) -> float:
    return float(stats.t.ppf((1 + level) / 2, freedom))


def _rounded(value: float) -> float:
    return round(float(value), DECIMALS) + 0.0
