"""Across datasets: mean ranks, the tests between methods, and critical-difference diagrams."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ilsbench.metrics.declared import Metric
from ilsbench.scripts.experiments import tasks
from ilsbench.scripts.report.claims.findings import p_text, rank_test_entry
from ilsbench.scripts.report.data.names import MEAN_ACCURACY, Entrant, counted, listed
from ilsbench.scripts.report.data.results import Results
from ilsbench.scripts.report.data.scores import Score, Scores, at_best_k, score_of
from ilsbench.scripts.report.exhibits import Exhibit, Section, exhibit
from ilsbench.scripts.report.render.canvas import INK, MUTED, Picture, finish, look, shortened
from ilsbench.scripts.report.render.output import file_stem
from ilsbench.scripts.report.render.table import Entry, Panel, Row, Table, score_entry
from ilsbench.scripts.report.statistics.paired import Outcome, on_same_rows
from ilsbench.scripts.report.statistics.ranks import (
    SignedRankTest,
    cliques,
    friedman,
    ranks_of,
    signed_rank_tests,
)

_UNRANKED = (MEAN_ACCURACY, "training_accuracy", "fit_seconds", "columns_changed_first30", "l1_first30")
_RANK = Metric("Mean rank", -1, 2)
_NOTE = (
    "After Demšar (2006). On each dataset the methods are ranked by their means on the seeds and rows that "
    "all of them have, and 1 is the best; n counts the datasets. Each pair gets Wilcoxon's two-sided test "
    "of the datasets' means, with Holm's correction over all the pairs of the panel. A claim corrects only "
    "for the comparisons that it makes, so its p can be lower."
)
_CAPTION = (
    "Each method stands at its mean rank, with the best on the left. A bar joins methods among which no "
    "Wilcoxon test, after Holm's correction, finds a difference."
)


@dataclass(frozen=True)
class Ranking:
    """`ranks` has a line for each dataset and a column for each of `entrants`, from best to worst."""

    metric: Metric
    entrants: list[Entrant]
    ranks: np.ndarray
    tests: dict[tuple[Entrant, Entrant], SignedRankTest]
    left_out: list[str]

    def differ(self, first: Entrant, second: Entrant) -> bool:
        return self.tests[first, second].outcome in (Outcome.WIN, Outcome.LOSS)

    @property
    def sample(self) -> str:
        parts = [counted(len(self.ranks), "dataset")]
        if not any(test.outcome for test in self.tests.values()):
            parts.append("too few for a test")
        elif (p := friedman(self.ranks)) is not None:
            parts.append(f"Friedman p = {p_text(p)}")
        return listed(parts)


def ranking(scores: Scores, name: str) -> Ranking | None:
    """Ranks need every method on every dataset. The one on the fewest goes if it would cost most of them."""
    metric = scores.metric(name)
    reach = {
        rival: sum(bool(scores.series(d, rival, name)) for d in scores.datasets) for rival in scores.rivals
    }
    entrants = [rival for rival, count in reach.items() if count]
    while len(entrants) > 1:
        means = {d: line for d in scores.datasets if (line := _shared_means(scores, d, entrants, name))}
        if len(means) > 1 and (2 * len(means) > max(reach.values()) or len(entrants) == 2):
            break
        entrants.remove(min(entrants[::-1], key=reach.__getitem__))
    else:
        return None
    merits = metric.sign * np.array(list(means.values()))
    ranks = ranks_of(merits)
    order = np.argsort(ranks.mean(axis=0), kind="stable")
    gains = {(entrants[a], entrants[b]): merits[:, a] - merits[:, b] for a, b in combinations(order, 2)}
    tests = signed_rank_tests({pair: own.tolist() for pair, own in gains.items()}, scores.settings.level)
    left_out = [rival.label for rival in reach if reach[rival] and rival not in entrants]
    left_out += [dataset for dataset in scores.datasets if dataset not in means]
    return Ranking(metric, [entrants[at] for at in order], ranks[:, order], tests, left_out)


def _shared_means(scores: Scores, dataset: str, entrants: Sequence[Entrant], name: str) -> list[float]:
    sides = at_best_k([scores.series(dataset, entrant, name) for entrant in entrants])
    samples = on_same_rows([sample for _, sample in sides]) if sides else []
    return [score_of(sample).value for sample in samples if sample]


@exhibit(Section.STATISTICS, 20)
def rank_exhibits(results: Results) -> Iterator[Exhibit]:
    panels = []
    for scores in results.all_scores():
        names = [name for name in scores.metrics if name not in _UNRANKED and scores.metric(name).sign]
        if rankings := [found for name in names if (found := ranking(scores, name))]:
            title = scores.titled(tasks()[scores.task].title if scores.task in tasks() else scores.task)
            panels += [_panel(each, f"{title}: {each.metric.title}") for each in rankings]
            stem = "_".join(
                filter(
                    None,
                    ["critical_difference", scores.task, file_stem(scores.space), "frozen" * scores.frozen],
                )
            )
            yield _diagrams(rankings, [*scores.main], stem, title)
    yield Table("ranks", "Ranks and tests across datasets", panels, [_NOTE], folded=True)


def _panel(found: Ranking, title: str) -> Panel:
    rows = []
    for entrant, ranks in zip(found.entrants, found.ranks.T, strict=True):
        rank = score_entry(Score(ranks.mean(), len(ranks), ranks.std(ddof=1)), _RANK)
        tests = [found.tests.get((entrant, rival)) for rival in found.entrants[1:]]
        rows.append(
            Row([entrant.label], [rank, *(rank_test_entry(test) if test else Entry() for test in tests)])
        )
    hint = found.sample + (f"; without {listed(found.left_out)}" if found.left_out else "")
    return Panel(
        title, ["Method"], [_RANK.title, *(f"Against {e.label}" for e in found.entrants[1:])], rows, hint=hint
    )


def _diagrams(rankings: Sequence[Ranking], methods: Sequence[str], stem: str, title: str) -> Picture:
    columns, lines = min(2, len(rankings)), (len(rankings) + 1) // 2
    depths = (
        0.1 * len(cliques(each.entrants, each.differ)) + 0.2 * ((len(each.entrants) + 1) // 2)
        for each in rankings
    )
    height = 1.0 + max(depths)
    figure = Figure((10, height * lines))
    for at, found in enumerate(rankings):
        box = at % columns / columns, 1 - (at // columns + 1) / lines, 1 / columns, 1 / lines
        _draw(figure.add_axes(box), found, methods, height)
    return finish(figure, stem, f"Critical differences. {title}", _CAPTION)


def _draw(ax: Axes, found: Ranking, methods: Sequence[str], height: float) -> None:
    """The width runs from 0 to 1, and the height in inches from the top."""
    count, ranks = len(found.entrants), found.ranks.mean(axis=0)
    left, right, axis = 0.3, 0.7, 0.72

    def place(rank: float) -> float:
        return left + (right - left) * (rank - 1) / (count - 1)

    ax.set(xlim=(0, 1), ylim=(height, 0))
    ax.set_axis_off()
    ax.text(0.5, 0.2, found.metric.title, ha="center", size=10, weight="bold")
    ax.text(0.5, 0.38, found.sample, ha="center", size=8, color=MUTED)
    ax.plot([left, right], [axis, axis], color=MUTED, linewidth=1)
    for rank in range(1, count + 1):
        ax.plot([place(rank)] * 2, [axis, axis - 0.05], color=MUTED, linewidth=1)
        ax.text(place(rank), axis - 0.09, str(rank), ha="center", size=8, color=MUTED)
    bars = cliques(found.entrants, found.differ)
    for at, (first, last) in enumerate(bars):
        ends = place(ranks[first]) - 0.008, place(ranks[last]) + 0.008
        ax.plot(ends, [axis + 0.1 * (at + 1)] * 2, color=INK, linewidth=3, zorder=3)
    for at, (entrant, rank) in enumerate(zip(found.entrants, ranks, strict=True)):
        is_left = 2 * at < count
        depth = axis + 0.1 * len(bars) + 0.2 * (1 + (at if is_left else count - 1 - at))
        end = left - 0.02 if is_left else right + 0.02
        ax.plot(
            [place(rank), place(rank), end],
            [axis, depth, depth],
            color=look(entrant.method, methods)["color"],
        )
        label = f"{shortened(entrant.label, 22)} {rank:.2f}"
        ax.text(
            end + (-0.01 if is_left else 0.01),
            depth,
            label,
            ha="right" if is_left else "left",
            va="center",
            size=8,
        )
