"""Scores against k: the paper's Figure 2 for the three classifiers, and a figure for each other metric."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ilsbench.scripts.report.data.names import ACCURACIES, MEAN_ACCURACY, Entrant
from ilsbench.scripts.report.data.results import Results
from ilsbench.scripts.report.data.scores import Scores
from ilsbench.scripts.report.exhibits import Section, exhibit
from ilsbench.scripts.report.render.canvas import Picture, finish, look, shortened
from ilsbench.scripts.report.render.output import file_stem

_BAND = "A line is the mean over seeds, and its band ± their standard deviation."
_FIGURE_2 = (
    "Figure 2. Accuracy against k",
    f"Cross-validated accuracy against the number of latent dimensions. {_BAND}",
)
_NOT_DRAWN = (*ACCURACIES, MEAN_ACCURACY, "training_accuracy", "fit_seconds")
_LEGEND_CHARACTERS = 125


@dataclass(frozen=True)
class Line:
    label: str
    scores: Scores
    entrant: Entrant
    look: dict[str, Any]

    def has(self, dataset: str, name: str) -> bool:
        return bool(self.scores.series(dataset, self.entrant, name))


def _lines(scores: Scores) -> list[Line]:
    return [
        Line(entrant.label, scores, entrant, look(method, [*scores.main]))
        for method, entrant in scores.main.items()
    ]


@exhibit(Section.SPACE, 40)
def figure_2(results: Results) -> list[Picture]:
    """One for each dataset. That of adult, as in the paper, or else the first, is also plain `figure2`."""
    pictures = accuracy_curves(results.spaces.datasets, _lines(results.spaces))
    pictures.sort(key=lambda picture: picture.subject != "adult")
    return [*(replace(picture, name="figure2") for picture in pictures[:1]), *pictures]


@exhibit(Section.SPACE, 65)
def other_figures(results: Results) -> Iterator[Picture]:
    return metric_curves(results.spaces.datasets, _lines(results.spaces))


def accuracy_curves(datasets: Sequence[str], lines: Sequence[Line]) -> list[Picture]:
    pictures = []
    for dataset in datasets:
        if names := [name for name in ACCURACIES if any(line.has(dataset, name) for line in lines)]:
            titles = [lines[0].scores.metric(name).title for name in names]
            titles[0] = f"{dataset}: {titles[0]}"
            figure = _draw(
                [(dataset, name, title) for name, title in zip(names, titles, strict=True)], lines, True
            )
            pictures.append(finish(figure, f"figure2_{file_stem(dataset)}", *_FIGURE_2, subject=dataset))
    return pictures


def metric_curves(datasets: Sequence[str], lines: Sequence[Line]) -> Iterator[Picture]:
    metrics = {name: line.scores.metric(name) for line in lines for name in line.scores.metrics}
    for name, metric in metrics.items():
        plots = [
            (each, name, shortened(each, 30))
            for each in datasets
            if any(line.has(each, name) for line in lines)
        ]
        if plots and name not in _NOT_DRAWN:
            figure = _draw(plots, lines, False, f"{metric.title} ({metric.hint})")
            yield finish(figure, f"scores_{file_stem(name)}", f"{metric.title} against k", _BAND)


def _draw(
    plots: Sequence[tuple[str, str, str]], lines: Sequence[Line], share_scale: bool, heading: str = ""
) -> Figure:
    """`plots` has the dataset, the metric and the title of each."""
    lines = [line for line in lines if any(line.has(dataset, name) for dataset, name, _ in plots)]
    across = max(1, min(len(lines), _LEGEND_CHARACTERS // (max(len(line.label) for line in lines) + 7)))
    columns = min(len(plots), 3 if len(plots) < 7 else 4)
    rows = math.ceil(len(plots) / columns)
    top, bottom = 0.3 + 0.3 * bool(heading), 0.6 + 0.2 * math.ceil(len(lines) / across)
    height = top + bottom + 1.95 * rows + 0.3 * (rows - 1)
    figure = Figure((10, height))
    # Fixed margins: a layout engine would double the time of the whole report.
    margins = {"left": 0.065, "right": 0.99, "top": 1 - top / height, "bottom": bottom / height}
    grid = figure.add_gridspec(rows, columns, **margins, wspace=0.06 if share_scale else 0.26, hspace=0.32)
    for at, (dataset, name, title) in enumerate(plots):
        ax = figure.add_subplot(grid[at], sharey=figure.axes[0] if share_scale and at else None)
        _plot(ax, dataset, name, lines)
        ax.set(title=title, xlabel="k" * (at >= len(plots) - columns))
        ax.tick_params(length=0, labelleft=not (share_scale and at))
    figure.text(0.065, 1 - 0.22 / height, heading, size=11, weight="bold")
    handles = [Line2D([], [], **line.look) for line in lines]
    figure.legend(handles, [line.label for line in lines], loc="lower center", ncols=across)
    return figure


def _plot(ax: Axes, dataset: str, name: str, lines: Sequence[Line]) -> None:
    curves = [line.scores.series(dataset, line.entrant, name).curve for line in lines]
    for position, (line, curve) in enumerate(zip(lines, curves, strict=True)):
        if curve and curve[0].k is None:
            ax.axhline(curve[0].value, color=line.look["color"], linestyle=line.look["linestyle"])
            continue
        k = [score.k or 0 for score in curve]
        ax.plot(k, [score.value for score in curve], zorder=3 - position / len(lines), **line.look)
        if any(score.spread for score in curve):
            low, high = ([s.value + side * (s.spread or 0) for s in curve] for side in (-1, 1))
            ax.fill_between(k, low, high, color=line.look["color"], alpha=0.1, linewidth=0)
    ax.set_xticks(_ticks(sorted({score.k for curve in curves for score in curve if score.k})))
    ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.grid(axis="y")


def _ticks(dimensions: Sequence[int]) -> list[int]:
    """The values of k, without those too close to their neighbour to be read."""
    kept = list(dimensions[:1])
    for k in dimensions[1:]:
        if k - kept[-1] >= (dimensions[-1] - dimensions[0]) / 10:
            kept.append(k)
    return kept
