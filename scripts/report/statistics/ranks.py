"""Comparisons across datasets.

After Demšar, "Statistical Comparisons of Classifiers over Multiple Data Sets", JMLR 7, 2006.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
lazy from scipy import stats

from ilsbench.scripts.report.statistics.paired import DECIMALS, Outcome, outcome_of


@dataclass(frozen=True)
class SignedRankTest:
    """Wilcoxon's two-sided test. `outcome` is None if no result on so few datasets could be a win."""

    datasets: int
    statistic: float | None = None
    p: float | None = None
    adjusted: float | None = None
    outcome: Outcome | None = None


def signed_rank_tests[K: Hashable](
    gains: Mapping[K, Sequence[float]], level: float
) -> dict[K, SignedRankTest]:
    """Test a family of comparisons, each with one gain for each dataset, with Holm's correction.

    The rule is that of one dataset: a test at this level rejects where its interval would exclude zero.
    """
    alpha = 1 - level
    tests = {name: SignedRankTest(len(own)) for name, own in gains.items()}
    # The least p there is: every dataset on one side.
    least = {name: 2.0 ** (1 - len(own)) for name, own in gains.items()}
    family = [name for name in gains if least[name] < alpha]
    results = [_wilcoxon(tuple(np.round(gains[name], DECIMALS))) for name in family]
    adjusted, reachable = holm([p for _, p, _ in results]), holm([least[name] for name in family]) < alpha
    for at, (name, (statistic, p, direction)) in enumerate(zip(family, results, strict=True)):
        # One that fails before any correction is a tie, whatever the size of the family.
        outcome = outcome_of(direction * (adjusted[at] < alpha)) if reachable[at] or p >= alpha else None
        tests[name] = SignedRankTest(len(gains[name]), statistic, p, float(adjusted[at]), outcome)
    return tests


@cache
def _wilcoxon(gains: tuple[float, ...]) -> tuple[float, float, float]:
    """The statistic, its p, and which side has the greater ranks. Zeros are split between the sides."""
    if not any(gains):
        return len(gains) * (len(gains) + 1) / 4, 1.0, 0.0
    result = stats.wilcoxon(gains, zero_method="zsplit")
    return (
        float(result.statistic),
        float(result.pvalue),
        float(stats.rankdata(np.abs(gains)) @ np.sign(gains)),
    )


def holm(p: Sequence[float]) -> np.ndarray:
    """Holm's step-down adjustment, which SciPy lacks."""
    order, adjusted = np.argsort(p, kind="stable"), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.asarray(p)[order] * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1)


def ranks_of(merits: np.ndarray) -> np.ndarray:
    """Each method's rank on each dataset, from a line of merits for each. The best is 1, and ties share."""
    return stats.rankdata(-merits.round(DECIMALS), axis=1)


def friedman(ranks: np.ndarray) -> float | None:
    """The p of Friedman's test that the methods all rank alike. It needs three of them."""
    if ranks.shape[1] < 3:
        return None
    return float(stats.friedmanchisquare(*ranks.T).pvalue) if np.ptp(ranks) else 1.0


def cliques[K](ordered: Sequence[K], differ: Callable[[K, K], bool]) -> list[tuple[int, int]]:
    """The first and last positions of each longest run of methods among which no two differ."""
    runs = [
        (first, last)
        for first, last in combinations(range(len(ordered)), 2)
        if not any(differ(*pair) for pair in combinations(ordered[first : last + 1], 2))
    ]
    return [
        run
        for run in runs
        if not any(other != run and other[0] <= run[0] and run[1] <= other[1] for other in runs)
    ]
