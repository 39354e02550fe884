"""What a claim is judged on: which of a run's scores play the paper's methods, on the paper's datasets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ilsbench.scripts.report.data import published
from ilsbench.scripts.report.data.names import PAPER_DATASETS, WITH_PAPER_SETTINGS
from ilsbench.scripts.report.data.results import Results
from ilsbench.scripts.report.data.scores import Scores, Series
from ilsbench.scripts.report.statistics.paired import Difference, Settings


@dataclass(frozen=True)
class Lineup:
    """`stand_ins` names the method that plays each of the paper's, where that is another."""

    scores: Scores
    datasets: Sequence[str]
    stand_ins: Mapping[str, str] = field(default_factory=dict)
    paper_limits: bool = False

    def series(self, dataset: str, role: str, metric: str) -> Series:
        series = self.scores.series(dataset, self.scores.main.get(self.stand_ins.get(role, role)), metric)
        return series.up_to(published.max_k(role)) if self.paper_limits else series

    def gaps(self, role: str, rival: str, metric: str) -> dict[str, Difference]:
        """The role's score less the rival's, on each dataset where they have seeds and rows in common."""
        found = {
            name: self.series(name, role, metric).less(self.series(name, rival, metric))
            for name in self.datasets
        }
        return {name: gap for name, gap in found.items() if gap}


@dataclass(frozen=True)
class Evidence:
    """One side's scores. `continuous` is the share of each dataset's features that are continuous."""

    title: str
    spaces: Lineup
    searches: Lineup
    settings: Settings
    continuous: Mapping[str, float] = field(default_factory=dict)


def with_paper_settings(results: Results) -> Evidence:
    spaces = Lineup(results.spaces, results.paper_datasets, WITH_PAPER_SETTINGS, paper_limits=True)
    return _evidence("With the paper's settings", results, spaces, WITH_PAPER_SETTINGS["ils"], {})


def with_our_settings(results: Results) -> Evidence:
    return _evidence(
        "With ours", results, Lineup(results.spaces, results.paper_datasets), "ils", {"ils": "ils_sparse"}
    )


def as_published(settings: Settings) -> Evidence:
    """The paper's own tables, to show what the same rule makes of them."""
    spaces = Lineup(published.scores("embedding"), PAPER_DATASETS)
    searches = Lineup(published.scores("counterfactual"), published.SEARCHED_DATASETS)
    return Evidence("In the paper's tables", spaces, searches, settings)


def _evidence(
    title: str, results: Results, spaces: Lineup, space: str, stand_ins: Mapping[str, str]
) -> Evidence:
    datasets = [name for name in results.paper_datasets if name in published.SEARCHED_DATASETS]
    searches = Lineup(results.scores("counterfactual", space), datasets, stand_ins)
    continuous = {r.dataset: r.details["continuous_feature_share"] for r in results.done("counterfactual")}
    return Evidence(title, spaces, searches, results.settings, continuous)
