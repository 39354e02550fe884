"""What was expected of the full run before it was made. These are checked, never tuned to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ilsbench.scripts.report import published
from ilsbench.scripts.report.evidence import NOT_TESTED, Case
from ilsbench.scripts.report.names import METRICS
from ilsbench.scripts.report.results import Results
from ilsbench.scripts.report.scores import PAPER_DATASETS, Score, Scores, compare

MET, NOT_MET, UNDECIDED = "met", "not met", "undecided"
TOLERANCE = 0.01
D_COUNT_TARGETS = {
    "adult": 0.215,
    "credit": 0.055,
    "clean1": 0.045,
    "clean2": 0.03,
    "madelon": 0.0022,
    "mnist": 0.015,
}
_TRIPLETS = METRICS["triplet_accuracy"]


@dataclass(frozen=True)
class Condition:
    """Something that must be true on `needed` of `total` datasets."""

    text: str
    needed: int
    total: int
    cases: Sequence[Case]

    @property
    def status(self) -> str:
        true = sum(case.outcome > 0 for case in self.cases)
        if not self.cases:
            return NOT_TESTED
        if true >= self.needed:
            return MET
        return NOT_MET if true + self.total - len(self.cases) < self.needed else UNDECIDED

    @property
    def summary(self) -> str:
        absent = self.total - len(self.cases)
        true = sum(case.outcome > 0 for case in self.cases)
        found = f"{true} of {len(self.cases)}" + (f", {absent} without cells" if absent else "")
        return found if self.cases else "no cells"


@dataclass(frozen=True)
class Expectation:
    text: str
    conditions: Sequence[Condition]

    @property
    def status(self) -> str:
        statuses = {condition.status for condition in self.conditions}
        return statuses.pop() if len(statuses) == 1 else NOT_MET if NOT_MET in statuses else UNDECIDED


def expectations(results: Results) -> list[Expectation]:
    spaces, searches = results.scores["embedding"], results.scores["counterfactual"]
    near_pca = _beside_paper(spaces, "pca", lambda gap: abs(gap) <= TOLERANCE)
    near_ils = _beside_paper(spaces, "ils", lambda gap: gap >= -TOLERANCE)
    total, searched = len(PAPER_DATASETS), len(D_COUNT_TARGETS)
    targets = _sparse_targets(searches)
    return [
        Expectation(
            "PCA, which has no training in it, matches the paper.",
            [Condition(f"Its triplet accuracy is within {TOLERANCE} of the paper's.", 10, total, near_pca)],
        ),
        Expectation(
            "Default ILS matches the paper's, and is ahead of PCA.",
            [
                Condition(
                    f"Its triplet accuracy is at most {TOLERANCE} below the paper's.", 11, total, near_ils
                ),
                Condition("Its mean triplet accuracy is above PCA's.", total, total, _ahead_of_pca(spaces)),
            ],
        ),
        Expectation(
            "ILS sparse meets its Table 5 targets.",
            [Condition(text, searched, searched, cases) for text, cases in targets.items()],
        ),
    ]


def _best(scores: Scores, dataset: str, method: str, metric: str) -> Score | None:
    entrant = scores.main.get(method)
    return scores.best(dataset, entrant, metric) if entrant else None


def _case(dataset: str, true: bool, figures: str) -> Case:
    return Case(dataset, 1 if true else -1, figures)


def _beside_paper(scores: Scores, method: str, accept: Callable[[float], bool]) -> list[Case]:
    cases = []
    for dataset in PAPER_DATASETS:
        score = _best(scores, dataset, method, "triplet_accuracy")
        if score and (printed := published.value(dataset, method, "triplet_accuracy")):
            figures = f"{_TRIPLETS.text(score.value)}, paper {_TRIPLETS.text(printed)}"
            cases.append(_case(dataset, accept(round(score.value - printed, _TRIPLETS.digits)), figures))
    return cases


def _ahead_of_pca(scores: Scores) -> list[Case]:
    cases = []
    for dataset in PAPER_DATASETS:
        ils, pca = (_best(scores, dataset, method, "triplet_accuracy") for method in ("ils", "pca"))
        if ils and pca:
            figures = f"ILS {_TRIPLETS.text(ils.value)}, PCA {_TRIPLETS.text(pca.value)}"
            figures += " (within the spread)" * (compare(ils, pca, _TRIPLETS) == 0 and bool(ils.spread))
            cases.append(_case(dataset, _TRIPLETS.merit(ils.value) > _TRIPLETS.merit(pca.value), figures))
    return cases


def _sparse_targets(scores: Scores) -> dict[str, list[Case]]:
    valid, sparse, close = [], [], []
    for dataset, target in D_COUNT_TARGETS.items():
        success, formed, count, distance = (
            _best(scores, dataset, "ils_sparse", name)
            for name in ("success", "well_formed", "d_count", "d_dist")
        )
        if success:
            share = formed.value if formed else 0.0
            figures = f"success {success.value:.3f}, well_formed {share:.3f}"
            valid.append(_case(dataset, success.value == share == 1, figures))
        if count:
            sparse.append(_case(dataset, count.value <= target, f"{count.value:.5f}, target {target}"))
        if distance and (other := _best(scores, dataset, "ils", "d_dist")):
            figures = f"{distance.value:.2f}, Algorithm 4 {other.value:.2f}"
            close.append(_case(dataset, distance.value < other.value, figures))
    return {
        "Every row gets an answer, and every answer is a possible row.": valid,
        "Its d_count is at or below the target.": sparse,
        "Its d_dist is below Algorithm 4's.": close,
    }
