"""The paper's eight claims, and the comparisons that decide each part of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from string import ascii_lowercase

import numpy as np

from ilsbench.scripts.report.claims.evidence import Evidence, Lineup
from ilsbench.scripts.report.claims.findings import (
    Comparisons,
    Finding,
    Verdict,
    all_win,
    overall,
    verdict_of,
)
from ilsbench.scripts.report.data import published
from ilsbench.scripts.report.data.names import ACCURACIES, MEAN_ACCURACY, METHODS
from ilsbench.scripts.report.data.scores import Series
from ilsbench.scripts.report.render.table import Entry, Panel, Row, score_entry
from ilsbench.scripts.report.statistics.paired import Difference, Outcome

SPACES = ("ils", "vae", "pca", "umap", "trimap")
# Those of Table 5 that have both continuous and categorical columns.
MIXED_DATASETS = ("credit", "adult")


@dataclass(frozen=True)
class Part:
    rule: str
    test: Callable[[Evidence], Finding]


@dataclass(frozen=True)
class Claim:
    text: str
    parts: Sequence[Part]

    def findings(self, evidence: Evidence) -> list[Finding]:
        return [part.test(evidence) for part in self.parts]

    def verdict(self, evidence: Evidence) -> Verdict:
        return overall(finding.verdict for finding in self.findings(evidence))


def part_name(number: int, position: int) -> str:
    return f"{number}{ascii_lowercase[position]}"


def _against(lineup: Lineup, role: str, rivals: Sequence[str], name: str, side: int = 1) -> Comparisons:
    """`side` is 1 if the role is said to be better, and -1 if worse."""
    metric = lineup.scores.metric(name)
    gaps = {
        f"{METHODS[role]} less {METHODS[rival]}": lineup.gaps(role, rival, name)
        for rival in rivals
        if rival != role
    }
    return Comparisons(gaps, metric, side * metric.sign)


def _space_leads(
    role: str, name: str, evidence: Evidence, rivals: Sequence[str] = SPACES, side: int = 1
) -> Finding:
    return _against(evidence.spaces, role, rivals, name, side).on_most(evidence.settings.level)


def _search_leads(name: str, rival: str, evidence: Evidence) -> Finding:
    return _against(evidence.searches, "ils", [rival], name).on_most(evidence.settings.level)


def _no_outlier_winner(evidence: Evidence) -> Finding:
    """It holds if each method's lead was tested, and failed. The one with the most wins is shown."""
    contests = {role: _against(evidence.spaces, role, SPACES, "outlier_change") for role in SPACES}
    tests = {role: own.tests(evidence.settings.level).values() for role, own in contests.items()}
    leads = {role: all_win(test.outcome for test in own) for role, own in tests.items()}
    wins = {role: [*own.standings.values()].count(Outcome.WIN) for role, own in contests.items()}
    leader = max(SPACES, key=lambda role: (leads[role] is True, wins[role]))
    shown = contests[leader].on_most(evidence.settings.level)
    holds = False if leads[leader] else None if None in leads.values() else True
    return (
        Finding(verdict_of(holds), f"{METHODS[leader]}: {shown.summary}", shown.panel)
        if shown.panel
        else shown
    )


def _shifted(gap: Difference, by: float) -> Difference:
    low, high = (None if end is None else end + by for end in (gap.low, gap.high))
    return replace(gap, value=gap.value + by, low=low, high=high)


def _levels_off(name: str, evidence: Evidence) -> Finding:
    """Noise counts against it: the late gain must be shown to be small, and not merely fail to show."""
    plateau = evidence.settings.plateau
    early: dict[str, Difference] = {}
    late: dict[str, Difference] = {}
    for dataset in evidence.spaces.datasets:
        series = evidence.spaces.series(dataset, "ils", name)
        dimensions = sorted(k for k in series.by_k if k)
        halves = [k for k in dimensions if 2 * k <= dimensions[-1]]
        if len(halves) < 2:
            continue
        first, middle, last = (series.at(k) for k in (dimensions[0], halves[-1], dimensions[-1]))
        if (rise := middle.less(first)) and (fall := middle.less(last)):
            early[dataset], late[dataset] = rise, _shifted(fall, plateau)
    gaps = {"Gain up to half the largest k": early, f"{plateau} less the gain after it": late}
    return Comparisons(gaps, evidence.spaces.scores.metric(name), 1).on_most(evidence.settings.level)


def _vae_deficits(evidence: Evidence) -> tuple[dict[str, Difference], dict[str, Difference]]:
    """ILS less the VAE, on the tables and on the images, over the values of k that both have."""
    found = {}
    for dataset in evidence.spaces.datasets:
        ils, vae = (evidence.spaces.series(dataset, role, MEAN_ACCURACY) for role in ("ils", "vae"))
        if gap := ils.at(*vae.by_k).less(vae.at(*ils.by_k)):
            found[dataset] = gap
    images = {name: found.pop(name) for name in published.IMAGE_DATASETS if name in found}
    return found, images


def _vae_is_weak(evidence: Evidence) -> Finding:
    metric = evidence.spaces.scores.metric(MEAN_ACCURACY)
    return Comparisons({"ILS less VAE": _vae_deficits(evidence)[0]}, metric, 1).on_most(
        evidence.settings.level
    )


def _vae_recovers(evidence: Evidence) -> Finding:
    tables, images = _vae_deficits(evidence)
    if len(images) < len(published.IMAGE_DATASETS):
        return Finding(summary="it needs both image datasets")
    worst = max(gap.value for gap in images.values())
    # The images' figure has noise of its own, which a table's interval does not hold. So there is none.
    gaps = {name: Difference(gap.value - worst, gap.seeds) for name, gap in tables.items()}
    metric = evidence.spaces.scores.metric(MEAN_ACCURACY)
    heading = f"ILS's lead, less its larger lead on images ({worst:+.3f})"
    return Comparisons({heading: gaps}, metric, 1).on_most(evidence.settings.level)


def _constant(series: Series, value: float) -> Series:
    """The same seeds and rows, all with this score."""
    by_k = {
        k: {
            seed: replace(
                each, value=value, rows=None if each.rows is None else np.full(len(each.rows), value)
            )
            for seed, each in sample.items()
        }
        for k, sample in series.by_k.items()
    }
    return replace(series, by_k=by_k)


def _favours_continuous(role: str, evidence: Evidence) -> Finding:
    name = "continuous_share"
    lineup = replace(
        evidence.searches, datasets=[each for each in evidence.searches.datasets if each in MIXED_DATASETS]
    )
    above_chance = {
        dataset: gap
        for dataset in lineup.datasets
        if (own := lineup.series(dataset, role, name))
        and (gap := own.less(_constant(own, evidence.continuous[dataset])))
    }
    gaps = {
        f"{METHODS[role]} less ILS": lineup.gaps(role, "ils", name),
        f"{METHODS[role]} less the share of all features": above_chance,
    }
    return Comparisons(gaps, lineup.scores.metric(name), 1).on_each(MIXED_DATASETS)


def _succeeds(role: str, always: bool, evidence: Evidence) -> Finding:
    """This is a count, and no comparison: one missed row settles it."""
    lineup, metric = evidence.searches, evidence.searches.scores.metric("success")
    scores = {name: best for name in lineup.datasets if (best := lineup.series(name, role, "success").best)}
    if not scores:
        return Finding(summary="no cells")
    missed = sum(score.value < 1 for score in scores.values())
    is_settled = missed or len(scores) == len(published.SEARCHED_DATASETS)
    rows = [Row([name], [score_entry(score, metric)]) for name, score in scores.items()]
    summary = f"misses rows on {missed} of {len(scores)}"
    panel = Panel(metric.title, ["Dataset"], [METHODS[role]], rows, [Row(["Count"], [Entry(summary)])])
    return Finding(verdict_of(bool(missed) != always if is_settled else None), summary, panel)


_CLASSIFIERS = dict(zip(ACCURACIES, ("KNN", "SVM", "NN"), strict=True))
_SEARCH_RIVALS = {"gd": "GD", "gsg": "Growing Spheres"}

CLAIMS = (
    Claim(
        "ILS keeps distances best, with PCA second.",
        [
            Part(
                "ILS has a higher triplet accuracy than each other method.",
                partial(_space_leads, "ils", "triplet_accuracy"),
            ),
            Part(
                "PCA has a higher one than the VAE, UMAP and TriMap.",
                partial(_space_leads, "pca", "triplet_accuracy", rivals=SPACES[1:]),
            ),
        ],
    ),
    Claim(
        "No method clearly wins on outliers, and TriMap is worst.",
        [
            Part("No method has a lower outlier change than each other method.", _no_outlier_winner),
            Part(
                "TriMap has a higher one than each other method.",
                partial(_space_leads, "trimap", "outlier_change", side=-1),
            ),
        ],
    ),
    Claim(
        "ILS gives the best KNN, SVM and NN accuracy on most datasets.",
        [
            Part(
                f"ILS has a higher {short} accuracy than each other method.",
                partial(_space_leads, "ils", name),
            )
            for name, short in _CLASSIFIERS.items()
        ],
    ),
    Claim(
        "Accuracy levels off as k grows.",
        [
            Part(
                f"ILS's {short} accuracy rises up to half the largest k, and then by less than a set margin.",
                partial(_levels_off, name),
            )
            for name, short in _CLASSIFIERS.items()
        ],
    ),
    Claim(
        "The VAE is weak on tables and recovers on images.",
        [
            Part("On tables, the mean of the VAE's three accuracies is below ILS's.", _vae_is_weak),
            Part("It is further behind ILS on tables than on either image dataset.", _vae_recovers),
        ],
    ),
    Claim(
        "ILS changes the fewest features; GD and Growing Spheres favour the continuous ones.",
        [
            *(
                Part(f"ILS has a lower d_count than {title}.", partial(_search_leads, "d_count", rival))
                for rival, title in _SEARCH_RIVALS.items()
            ),
            *(
                Part(
                    "On both adult and credit, continuous features are a larger share of the changes of "
                    f"{title} than of ILS's, and than of all features.",
                    partial(_favours_continuous, rival),
                )
                for rival, title in _SEARCH_RIVALS.items()
            ),
        ],
    ),
    Claim(
        "ILS and GD always succeed, and Growing Spheres does not.",
        [
            Part("ILS answers every row of all six datasets.", partial(_succeeds, "ils", True)),
            Part("GD answers every row of all six datasets.", partial(_succeeds, "gd", True)),
            Part("Growing Spheres misses a row on at least one.", partial(_succeeds, "gsg", False)),
        ],
    ),
    Claim(
        "ILS is the fastest of the three.",
        [
            Part(f"ILS takes less time a row than {title}.", partial(_search_leads, "seconds_per_row", rival))
            for rival, title in _SEARCH_RIVALS.items()
        ],
    ),
)
