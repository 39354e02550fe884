"""Figure 2: the three classifiers' accuracy against k."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ilsbench.scripts.report.canvas import Picture, finish, look
from ilsbench.scripts.report.names import ACCURACIES, METRICS, Entrant
from ilsbench.scripts.report.output import file_stem
from ilsbench.scripts.report.scores import Scores

_CAPTION = "Five-fold accuracy against the number of latent dimensions. A band is ± the spread between seeds."
_LEGEND_CHARACTERS = 125


@dataclass(frozen=True)
class Line:
    label: str
    scores: Scores
    entrant: Entrant
    look: dict[str, Any]


def method_curves(scores: Scores) -> list[Picture]:
    """Figure 2 for each dataset that has scores."""
    main = scores.main
    lines = [Line(entrant.label, scores, entrant, look(method, [*main])) for method, entrant in main.items()]
    return accuracy_curves(scores.datasets, lines)


def accuracy_curves(datasets: Sequence[str], lines: Sequence[Line]) -> list[Picture]:
    pictures = []
    for dataset in datasets:
        drawn = [
            line for line in lines if any(line.scores.samples(dataset, line.entrant, n) for n in ACCURACIES)
        ]
        if drawn:
            pictures.append(finish(_draw(dataset, drawn), f"figure2_{file_stem(dataset)}", dataset, _CAPTION))
    return pictures


def _draw(dataset: str, lines: Sequence[Line]) -> Figure:
    columns = max(1, min(len(lines), _LEGEND_CHARACTERS // (max(len(line.label) for line in lines) + 7)))
    legend_height = 0.2 * math.ceil(len(lines) / columns)
    height = 2.85 + legend_height
    figure = Figure((10, height))
    # Fixed margins: a layout engine would double the time of the whole report.
    margins = {
        "left": 0.055,
        "right": 0.99,
        "top": 1 - 0.3 / height,
        "bottom": (0.6 + legend_height) / height,
    }
    axes = figure.subplots(1, len(ACCURACIES), sharey=True, gridspec_kw={**margins, "wspace": 0.06})
    for ax, name in zip(axes, ACCURACIES, strict=True):
        dimensions = set()
        for position, line in enumerate(lines):
            curve = line.scores.curve(dataset, line.entrant, name)
            k = [score.k for score in curve]
            dimensions.update(k)
            ax.plot(k, [score.value for score in curve], zorder=3 - position / len(lines), **line.look)
            if any(score.spread for score in curve):
                low, high = ([s.value + side * (s.spread or 0) for s in curve] for side in (-1, 1))
                ax.fill_between(k, low, high, color=line.look["color"], alpha=0.1, linewidth=0)
        ax.set(title=f"{dataset}: {METRICS[name].title}" if name == ACCURACIES[0] else METRICS[name].title)
        ax.set(xlabel="k", xticks=_ticks(sorted(filter(None, dimensions))))
        ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        ax.tick_params(length=0)
        ax.grid(axis="y")
    handles = [Line2D([], [], **line.look) for line in lines]
    figure.legend(handles, [line.label for line in lines], loc="lower center", ncols=columns)
    return figure


def _ticks(dimensions: Sequence[int]) -> list[int]:
    """The values of k, without those too close to their neighbour to be read."""
    kept = list(dimensions[:1])
    for k in dimensions[1:]:
        if k - kept[-1] >= (dimensions[-1] - dimensions[0]) / 12:
            kept.append(k)
    return kept
