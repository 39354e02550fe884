"""The paper's eight claims, and the rule that decides each part of them."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ilsbench.scripts.report.evidence import Case, Evidence, Finding, Lineup, verdict
from ilsbench.scripts.report.names import ACCURACIES, METHODS, METRICS, Metric, listed
from ilsbench.scripts.report.scores import Score, compare, noise, standing

LEVEL_GAIN = 0.01
WEAK_GAP = 0.02


@dataclass(frozen=True)
class Part:
    rule: str
    test: Callable[[Evidence], Finding]


@dataclass(frozen=True)
class Claim:
    """`source` is the name of the table or figure that shows it."""

    text: str
    source: str
    parts: Sequence[Part]

    def findings(self, evidence: Evidence) -> list[Finding]:
        return [part.test(evidence) for part in self.parts]

    def verdict(self, evidence: Evidence) -> str:
        return verdict(self.findings(evidence))


def _figures(metric: Metric, scores: Mapping[str, Score]) -> str:
    return listed(f"{METHODS[role]} {metric.text(score.value)}" for role, score in scores.items())


def _leads(lineup: Lineup, role: str, name: str, aside: Sequence[str] = (), last: bool = False) -> list[Case]:
    """On each dataset, whether the method beats all but those set aside; with `last`, loses to them all."""
    metric, cases = METRICS[name], []
    order = Metric(metric.title, -metric.sign, metric.digits, metric.significant) if last else metric
    for dataset, field in lineup.fields(name, role, "ils").items():
        rivals = {other: score for other, score in field.items() if other not in (role, *aside)}
        if rivals:
            nearest = max(rivals, key=lambda other: order.merit(rivals[other].value))
            figures = _figures(metric, {role: field[role], nearest: rivals[nearest]})
            cases.append(Case(dataset, standing(field[role], rivals.values(), order), figures))
    return cases


def _space_leads(role: str, name: str, evidence: Evidence, aside: Sequence[str] = ()) -> Finding:
    return Finding(_leads(evidence.spaces, role, name, aside))


def _search_leads(name: str, evidence: Evidence, aside: Sequence[str] = ()) -> Finding:
    return Finding(_leads(evidence.searches, "ils", name, aside))


def _no_outlier_winner(evidence: Evidence) -> Finding:
    cases = {role: _leads(evidence.spaces, role, "outlier_change") for role in evidence.spaces.roles}
    # On one dataset, whoever wins it has won most.
    cases = {role: own for role, own in cases.items() if len(own) > 1}
    if not cases:
        return Finding([])
    leader = max(cases, key=lambda role: statistics.fmean(case.outcome > 0 for case in cases[role]))
    return Finding(cases[leader], "at most half", f"{METHODS[leader]}:")


def _trimap_is_worst(evidence: Evidence) -> Finding:
    return Finding(_leads(evidence.spaces, "trimap", "outlier_change", last=True))


def _levels_off(name: str, evidence: Evidence) -> Finding:
    scores, entrant = evidence.spaces.scores, evidence.spaces.roles.get("ils")
    cases = []
    for dataset in scores.datasets:
        curve = scores.curve(dataset, entrant, name) if entrant else []
        early = [score for score in curve if 2 * (score.k or 0) <= (curve[-1].k or 0)]
        if len(early) < 2 or len(early) == len(curve):
            continue
        middle, top = (max(part, key=lambda score: score.value) for part in (early, curve))
        before, after = middle.value - curve[0].value, top.value - middle.value
        level = after <= max(before / 4, LEVEL_GAIN, noise(middle, top))
        figures = f"gains {before:.3f} up to k={early[-1].k}, then {after:.3f}"
        cases.append(Case(dataset, 1 if level else -1, figures))
    return Finding(cases)


def _vae_gap(images: bool, evidence: Evidence) -> Finding:
    metric, cases = METRICS["knn_accuracy"], []
    for dataset in evidence.spaces.scores.datasets:
        fields = [evidence.spaces.field(dataset, name) for name in ACCURACIES]
        means = {
            role: Score(
                statistics.fmean(field[role].value for field in fields),
                statistics.fmean(noise(field[role]) for field in fields),
            )
            for role in evidence.spaces.roles
            if all(role in field for field in fields)
        }
        if (dataset in evidence.images) != images or "vae" not in means or len(means) < 2:
            continue
        vae = means.pop("vae")
        best = max(means, key=lambda role: means[role].value)
        weak = means[best].value - vae.value > max(WEAK_GAP, noise(vae, means[best]))
        cases.append(
            Case(dataset, 1 if weak != images else -1, _figures(metric, {"vae": vae, best: means[best]}))
        )
    return Finding(cases)


def _favours_continuous(role: str, evidence: Evidence) -> Finding:
    metric, cases = Metric("", 1, METRICS["continuous_share"].digits), []
    for dataset, field in evidence.searches.fields("continuous_share", role, "ils").items():
        share = evidence.continuous[dataset]
        if 0 < share < 1:
            outcome = min(compare(field[role], other, metric) for other in (field["ils"], Score(share)))
            figures = _figures(metric, {name: field[name] for name in (role, "ils")})
            cases.append(Case(dataset, outcome, f"{figures}, all features {metric.text(share)}"))
    return Finding(cases)


def _succeeds(role: str, always: bool, evidence: Evidence) -> Finding:
    cases = []
    for dataset in evidence.searches.scores.datasets:
        if score := evidence.searches.field(dataset, "success").get(role):
            outcome = 1 if (score.value == 1) == always else -1
            cases.append(Case(dataset, outcome, _figures(METRICS["success"], {role: score})))
    return Finding(cases, "all" if always else "any")


_CLASSIFIERS = dict(zip(ACCURACIES, ("KNN", "SVM", "NN"), strict=True))

CLAIMS = (
    Claim(
        "ILS keeps distances best, with PCA second.",
        "table2",
        [
            Part(
                "ILS has the highest triplet accuracy on most datasets.",
                partial(_space_leads, "ils", "triplet_accuracy"),
            ),
            Part(
                "PCA is above every method other than ILS on most datasets.",
                partial(_space_leads, "pca", "triplet_accuracy", aside=["ils"]),
            ),
        ],
    ),
    Claim(
        "No method clearly wins on outliers, and TriMap is worst.",
        "table2",
        [
            Part(
                "No method has the lowest outlier change, untied, on most datasets. The leader is shown.",
                _no_outlier_winner,
            ),
            Part("TriMap has the highest on most datasets.", _trimap_is_worst),
        ],
    ),
    Claim(
        "ILS gives the best KNN, SVM and NN accuracy on most datasets.",
        "table3",
        [
            Part(
                f"ILS has the highest {short} accuracy on most datasets.", partial(_space_leads, "ils", name)
            )
            for name, short in _CLASSIFIERS.items()
        ],
    ),
    Claim(
        "Accuracy levels off as k grows.",
        "figure2",
        [
            Part(
                "On most datasets, beyond half the largest k, ILS's KNN accuracy gains at most a quarter of "
                f"what it gained before, or {LEVEL_GAIN}, or the spread.",
                partial(_levels_off, "knn_accuracy"),
            ),
            Part("The same holds for its SVM accuracy.", partial(_levels_off, "svm_accuracy")),
            Part("The same holds for its NN accuracy.", partial(_levels_off, "nn_accuracy")),
        ],
    ),
    Claim(
        "The VAE is weak on tables and recovers on images.",
        "table3",
        [
            Part(
                "On most tables, the mean of its three accuracies is below the best method's by more than "
                f"{WEAK_GAP} and the spread.",
                partial(_vae_gap, False),
            ),
            Part("On most image datasets, it is not.", partial(_vae_gap, True)),
        ],
    ),
    Claim(
        "ILS changes the fewest features; GD and Growing Spheres favour the continuous ones.",
        "table5",
        [
            Part("ILS has the lowest d_count on most datasets.", partial(_search_leads, "d_count")),
            Part(
                "On most datasets with both kinds of feature, continuous ones are a larger share of GD's "
                "changes than of ILS's changes, and than of all features.",
                partial(_favours_continuous, "gd"),
            ),
            Part("The same holds for Growing Spheres.", partial(_favours_continuous, "gsg")),
        ],
    ),
    Claim(
        "ILS and GD always succeed, and Growing Spheres does not.",
        "table5",
        [
            Part("ILS answers every row of every dataset.", partial(_succeeds, "ils", True)),
            Part("GD answers every row of every dataset.", partial(_succeeds, "gd", True)),
            Part("Growing Spheres misses a row on at least one dataset.", partial(_succeeds, "gsg", False)),
        ],
    ),
    Claim(
        "ILS is the fastest of the three.",
        "table5",
        [
            Part(
                "ILS takes less time a row than GD on most datasets.",
                partial(_search_leads, "seconds_per_row", aside=["gsg"]),
            ),
            Part(
                "ILS takes less time a row than Growing Spheres on most datasets.",
                partial(_search_leads, "seconds_per_row", aside=["gd"]),
            ),
        ],
    ),
)
