"""Figures 1, 3 and 4: the features as vectors, which columns change, and counterfactual images."""

import textwrap
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ils import plots
from ilsbench.scripts.report.data.results import Results
from ilsbench.scripts.report.exhibits import Section, exhibit
from ilsbench.scripts.report.render.canvas import INK, MUTED, Picture, finish, look, shortened

_BARS = 8
_STEP_FEATURES = 3


@exhibit(Section.COUNTERFACTUALS, 10)
def vectors_picture(results: Results) -> Picture | None:
    dataset, details = results.showcase
    if not details:
        return None
    # Every search works in the same space.
    vectors = next(iter(details.values()))["vectors"]
    frame = pd.DataFrame(vectors["coordinates"], list(map(shortened, vectors["names"])))
    frame = frame.reindex(columns=[0, 1], fill_value=0.0)
    figure = Figure((10, 3.7))
    margins = {"left": 0.07, "right": 0.99, "top": 0.92, "bottom": 0.13, "wspace": 0.1}
    left, right = figure.subplots(1, 2, width_ratios=[3, 2], gridspec_kw=margins)
    with matplotlib.rc_context({"text.parse_math": True}):  # The library escapes dollar signs itself.
        plots.feature_vectors(frame, left, top=8)
    left.set_ylim(bottom=min(frame[1].min(), 0) - 0.1 * left.get_ylim()[1])
    left.set_anchor("N")
    left.set_title(f"{dataset}: the longest feature vectors")
    _draw_step(right, frame)
    caption = (
        "Left: raising a feature moves a row along that feature's vector, shown in the first two latent "
        "dimensions. Right: one step of Algorithm 4 with some of those directions, from an illustrative row "
        "z towards a centroid c. It takes the feature w whose best step δ ends nearest to c; p′ is what "
        "remains of p."
    )
    return finish(figure, "figure1", "Figure 1. Features as vectors", caption)


@exhibit(Section.COUNTERFACTUALS, 40)
def changes_picture(results: Results) -> Picture | None:
    dataset, details = results.showcase
    shares = {entrant: own["changed_share"] for entrant, own in details.items() if "changed_share" in own}
    if not shares:
        return None
    first = next(iter(details.values()))
    shown = np.sort(np.argsort(-np.sum([*shares.values()], axis=0), kind="stable")[:_BARS])
    figure = Figure((10, 3.5))
    ax = figure.subplots(gridspec_kw={"left": 0.075, "right": 0.99, "top": 0.87, "bottom": 0.2})
    width, methods = 0.8 / len(shares), [entrant.method for entrant in shares]
    for position, (entrant, share) in enumerate(shares.items()):
        places = np.arange(len(shown)) + (position + 0.5) * width - 0.4
        colour = look(entrant.method, methods)["color"]
        ax.bar(places, np.array(share)[shown], 0.92 * width, color=colour, label=entrant.label)
    names = [textwrap.fill(shortened(first["columns"][at]), 144 // len(shown)) for at in shown]
    is_mixed = not all(first["continuous"])
    kinds = ["\n(continuous)" if is_mixed and first["continuous"][at] else "" for at in shown]
    ax.set_xticks(range(len(shown)), [name + kind for name, kind in zip(names, kinds, strict=True)], size=8)
    ax.set(ylim=(0, 1), ylabel="answers that change it", title=dataset)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.tick_params(length=0)
    ax.grid(axis="y")
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=len(shares), borderaxespad=0.2)
    caption = "For each column, the share of a method's answers that change it at all, at the first seed."
    if len(shown) < len(first["columns"]):
        caption += f" These are the {len(shown)} of {len(first['columns'])} columns that change most often."
    return finish(figure, "figure3", f"Figure 3. Which columns change on {dataset}", caption)


@exhibit(Section.COUNTERFACTUALS, 50, task="images")
def images_picture(results: Results) -> Picture | None:
    candidates = ((name, results.details("images", name)) for name in results.datasets)
    dataset, details = next(((name, found) for name, found in candidates if found), ("", {}))
    count = min((len(own["images"]) for own in details.values()), default=0)
    if not count:
        return None
    height = 0.55 + 3.1 / max(count, 3) * len(details)
    figure = Figure((10, height))
    margins = {"left": 0.11, "right": 0.99, "top": 1 - 0.3 / height, "bottom": 0.25 / height}
    axes = figure.subplots(
        len(details), count, squeeze=False, gridspec_kw={**margins, "hspace": 0.08, "wspace": 0.06}
    )
    for line, (entrant, own) in zip(axes, details.items(), strict=True):
        for ax, image in zip(line, own["images"], strict=False):
            plots.images(image["before"], image["after"], tuple(own["shape"]), ax)
            ax.spines[:].set_visible(True)
            ax.tick_params(labelbottom=ax in axes[-1])
            if ax in axes[0]:
                ax.set_title(f"{image['label']} towards {image['target']}", loc="center")
            if not image["found"]:
                box = {"facecolor": "white", "edgecolor": "none"}
                ax.text(0.5, 0.5, "not found", transform=ax.transAxes, ha="center", va="center", bbox=box)
        line[0].set_ylabel(textwrap.fill(entrant.label, 13), rotation=0, ha="right", va="center", color=INK)
    caption = "Each image, its counterfactual, and the change: added ink is orange, and removed ink blue."
    return finish(figure, "figure4", f"Figure 4. Counterfactual images on {dataset}", caption)


def _draw_step(ax: Axes, vectors: pd.DataFrame) -> None:
    directions = _distinct_directions(vectors)
    ax.set(
        title="One step towards a centroid", aspect="equal", anchor="N", xlim=(-1.3, 1.3), ylim=(-1.15, 1.15)
    )
    ax.set_axis_off()
    if not directions:
        return
    # The centroid lies between the directions, so that the step is neither nothing nor the whole way.
    candidates = np.exp(1j * np.linspace(0, 2 * np.pi, 72, endpoint=False))
    reach = np.abs([(candidates / direction).real for _, direction in directions]).max(axis=0)
    centroid = candidates[np.argmin(np.abs(reach - 0.87).round(2))] * 0.95
    ends = [direction * (centroid / direction).real for _, direction in directions]
    best, blue = min(ends, key=lambda end: abs(centroid - end)), look("ils", [])["color"]
    for (name, direction), end in zip(directions, ends, strict=True):
        ax.plot(*_xy(np.array([-direction, direction])), color="#c5cbd3", linestyle="--", linewidth=1)
        ax.plot(*_xy(end), "o", color=blue if end == best else MUTED)
        tip = -1.05 * end / abs(end) if end else direction
        ax.text(*_xy(tip), name, size=8, color=MUTED, ha="center", va="bottom" if tip.imag > 0 else "top")
    arrows = [(0j, centroid, "p", MUTED), (0j, best, "δw", blue), (best, centroid, "p′", MUTED)]
    middle = (centroid + best) / 3
    for start, end, label, colour in arrows:
        ax.annotate("", _xy(end), _xy(start), arrowprops={"arrowstyle": "-|>", "color": colour, "lw": 1.4})
        ax.text(*_xy(_beyond((start + end) / 2, middle)), label, color=colour, ha="center", va="center")
    for point, label, marker in ((0j, "z", "o"), (centroid, "c", "*")):
        ax.plot(*_xy(point), marker, color=INK, markersize=11 if marker == "*" else 6)
        ax.text(*_xy(_beyond(point, middle)), label, size=11, style="italic", ha="center", va="center")


def _distinct_directions(vectors: pd.DataFrame) -> list[tuple[str, complex]]:
    """Unit directions of the longest vectors, as complex numbers, leaving out those nearly parallel."""
    tips = (vectors[0] + 1j * vectors[1]).to_numpy()
    chosen: list[tuple[str, complex]] = []
    for at in np.argsort(-np.abs(tips), kind="stable")[: np.count_nonzero(tips)]:
        direction = tips[at] / abs(tips[at])
        if all(abs((direction / other).real) < 0.85 for _, other in chosen):
            chosen.append((vectors.index[at], direction))
    return chosen[:_STEP_FEATURES]


def _beyond(point: complex, middle: complex) -> complex:
    return point + 0.14 * (point - middle) / abs(point - middle)


def _xy(point: Any) -> tuple[Any, Any]:
    return point.real, point.imag
