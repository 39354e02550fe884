"""What a claim is judged on, and how its parts add up to a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ilsbench.scripts.report import published
from ilsbench.scripts.report.names import WITH_PAPER_SETTINGS, Entrant, counted
from ilsbench.scripts.report.results import Results
from ilsbench.scripts.report.scores import Score, Scores

REPRODUCED, PARTLY, NOT_REPRODUCED, NOT_TESTED = "reproduced", "partly", "not reproduced", "not tested"
RULE = (
    "A claim is split into parts, and each part is tried on every dataset that has its cells; a ranking "
    "needs ILS and takes whichever rivals ran. A part about most datasets holds if it is true on more than "
    "half of them, where a tie counts a half. A difference within the spread between seeds (the larger "
    "standard deviation) is a tie; with one seed, only values that print alike tie. A claim is reproduced "
    "if every part holds, not reproduced if no tested part holds, not tested if no part has cells, and "
    "otherwise partly reproduced."
)
_OUTCOME_WORDS = {1: "yes", 0: "tie", -1: "no"}


@dataclass(frozen=True)
class Lineup:
    """The entrants that play the paper's methods, by the paper's name for each."""

    scores: Scores
    roles: Mapping[str, Entrant]
    paper_limits: bool = False

    def field(self, dataset: str, metric: str) -> dict[str, Score]:
        """The best score over k of each method that has one."""
        found = {}
        for role, entrant in self.roles.items():
            limit = [published.max_k(role)] if self.paper_limits else []
            if score := self.scores.best(dataset, entrant, metric, *limit):
                found[role] = score
        return found

    def fields(self, metric: str, *needed: str) -> dict[str, dict[str, Score]]:
        """The field of each dataset where the needed methods, and two methods in all, have a score."""
        fields = {dataset: self.field(dataset, metric) for dataset in self.scores.datasets}
        return {name: found for name, found in fields.items() if len(found) > 1 and found.keys() >= {*needed}}


@dataclass(frozen=True)
class Evidence:
    """One side's scores. `continuous` is the share of each dataset's features that are continuous."""

    title: str
    spaces: Lineup
    searches: Lineup
    images: frozenset[str]
    continuous: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    """A part on one dataset: true (1), a tie (0) or false (-1), and the figures that say so."""

    dataset: str
    outcome: int
    figures: str

    @property
    def word(self) -> str:
        return _OUTCOME_WORDS[self.outcome]


@dataclass(frozen=True)
class Finding:
    """A part's cases, and on how many of them it must be true."""

    cases: Sequence[Case]
    needs: Literal["most", "all", "any", "at most half"] = "most"
    subject: str = ""

    @property
    def holds(self) -> bool | None:
        """None if the part was not tested."""
        outcomes = [case.outcome for case in self.cases]
        if not outcomes:
            return None
        return {
            "most": sum(outcomes) > 0,
            "at most half": 2 * outcomes.count(1) <= len(outcomes),
            "all": min(outcomes) > 0,
            "any": max(outcomes) > 0,
        }[self.needs]

    @property
    def summary(self) -> str:
        if not self.cases:
            return "no cells"
        outcomes = [case.outcome for case in self.cases]
        ties = f", {counted(outcomes.count(0), 'tie')}" if 0 in outcomes else ""
        return f"{self.subject} {outcomes.count(1)} of {len(outcomes)}{ties}".strip()


def verdict(findings: Sequence[Finding]) -> str:
    outcomes = [finding.holds for finding in findings]
    if all(outcome is None for outcome in outcomes):
        return NOT_TESTED
    return REPRODUCED if all(outcomes) else PARTLY if any(outcomes) else NOT_REPRODUCED


def with_paper_settings(results: Results) -> Evidence:
    return _evidence("With the paper's settings", results, WITH_PAPER_SETTINGS, {}, paper_limits=True)


def with_our_settings(results: Results) -> Evidence:
    return _evidence("With ours", results, {}, {"ils": "ils_sparse"}, paper_limits=False)


def as_published() -> Evidence:
    """The paper's own tables, to show what the same rules make of them."""
    spaces, searches = published.scores(2, 3), published.scores(5)
    lineups = Lineup(spaces, spaces.main), Lineup(searches, searches.main)
    return Evidence("In the paper's tables", *lineups, published.IMAGE_DATASETS)


def _evidence(
    title: str, results: Results, spaces: Mapping[str, str], searches: Mapping[str, str], paper_limits: bool
) -> Evidence:
    def lineup(task: str, roles: Sequence[str], stand_ins: Mapping[str, str]) -> Lineup:
        main = results.scores[task].main
        cast = {role: main[method] for role in roles if (method := stand_ins.get(role, role)) in main}
        return Lineup(results.scores[task], cast, paper_limits)

    return Evidence(
        title,
        lineup("embedding", ("ils", "vae", "pca", "umap", "trimap"), spaces),
        lineup("counterfactual", ("ils", "gd", "gsg"), searches),
        results.image_datasets,
        {r.dataset: r.details["continuous_feature_share"] for r in results.done("counterfactual")},
    )
