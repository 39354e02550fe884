"""Plots. Each draws on a matplotlib `ax`, the current one by default, and returns it."""

from itertools import pairwise
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ils._tabular.description import show
from ils._utils.arrays import differs
from ils.counterfactuals.answers import Answers
lazy from ils.classifier import ILSClassifier

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999"]
_DRAWN_ROWS = 2000
_LEADER: dict[str, Any] = {"color": "#666666", "lw": 0.6}


def feature_vectors(vectors: pd.DataFrame | ILSClassifier, ax: Axes | None = None, top: int = 12) -> Axes:
    """The `top` longest vectors of a frame with a line of coordinates a feature.

    Of a model, those that move its training rows most: a rare level's vector may be long and matter little.
    """
    ax = ax or plt.gca()
    spread: Any = 1.0
    if not isinstance(vectors, pd.DataFrame):
        centre = vectors.space_.mean_ - vectors.encoder_.baseline_
        spread = np.sqrt((vectors.energy_ - centre**2).clip(0)) if hasattr(vectors, "energy_") else 1.0
        vectors = pd.DataFrame(vectors.space_.components_.T, vectors.encoder_.get_feature_names_out())
    tips = _plane(vectors.to_numpy(dtype=float))
    longest = np.argsort(-np.hypot(*tips.T) * spread, kind="stable")[:top]
    reach = np.abs(tips[longest]).max() or 1.0
    highest = reach
    for side in (1, -1):
        own = longest[(tips[longest, 0] >= 0) == (side > 0)]
        own = own[np.argsort(tips[own, 1], kind="stable")]
        # Labels stack upwards, so that none covers another. Those that move line up outside their arrows.
        rungs = np.arange(len(own)) * 0.11 * reach
        lifts = np.maximum.accumulate(tips[own, 1] - rungs) - (tips[own, 1] - rungs)
        outside = side * (np.abs(tips[own[lifts > 0], 0]).max(initial=0) + 0.1 * reach)
        for at, lift in zip(own, lifts, strict=True):
            x, y = tips[at]
            _arrow(ax, (0, 0), (x, y), _COLOURS[0])
            place = outside if lift else x + side * 0.04 * reach, y + lift
            if lift:
                ax.plot([x, place[0]], [y, place[1]], **_LEADER)
            _label(ax, vectors.index[at], place, ha="left" if side > 0 else "right")
            highest = max(highest, place[1])
    ax.set(xlim=(-1.8 * reach, 1.8 * reach), ylim=(-1.2 * reach, highest + 0.2 * reach))
    ax.set(aspect="equal", xlabel="latent 1", ylabel="latent 2")
    return ax


def path(model: Any, answers: Answers, row: int = 0, answer: int = 0, ax: Axes | None = None) -> Axes:
    """An answer's changes as arrows in the first two latent dimensions, over the training rows."""
    ax = ax or plt.gca()
    before, after = _codes(model, answers, row, answer)
    guide = model.engine_.guide
    for at, points in guide.predicted_regions.members().items():
        drawn = _plane(points[:: -(-len(points) // _DRAWN_ROWS)])
        ax.scatter(
            drawn[:, 0],
            drawn[:, 1],
            s=8,
            alpha=0.35,
            lw=0,
            color=_COLOURS[at % 8],
            label=_literal(model.classes_[at]),
        )
    changed = np.flatnonzero(differs(before, after))
    shifts = guide.projection.shift(changed, before[changed], after[changed])
    stops = _plane(np.vstack([guide.projection.place(before[None]), shifts]).cumsum(axis=0))
    for start, end in pairwise(stops):
        _arrow(ax, start, end, "black")
    ax.scatter(*stops[0], color="black", label="row", zorder=3)
    ax.scatter(
        stops[-1, 0], stops[-1, 1], color=_COLOURS[5], marker="*", s=160, label="counterfactual", zorder=3
    )
    ax.set(xlabel="latent 1", ylabel="latent 2")
    # The names go toward the middle of the picture, and the legend to the corner furthest from the path.
    is_left, is_low = stops.mean(axis=0) < (np.mean(ax.get_xlim()), np.mean(ax.get_ylim()))
    if 0 < len(changed) <= 8:
        names = [model.encoder_.columns_[at].name for at in changed]
        _name_steps(ax, names, stops, rightward=is_left)
    ax.legend(
        fontsize="small",
        loc=(("lower left", "lower right"), ("upper left", "upper right"))[int(is_low)][int(is_left)],
    )
    return ax


def _name_steps(ax: Axes, names: list[Any], stops: np.ndarray, rightward: bool) -> None:
    """Stack the names beside the path, each with a line to its step, since short steps crowd together."""
    middles = (stops[:-1] + stops[1:]) / 2
    margin, leading = 0.08 * np.ptp(ax.get_xlim()), 0.06 * np.ptp(ax.get_ylim())
    beside = stops[:, 0].max() + margin if rightward else stops[:, 0].min() - margin
    heights = middles[:, 1].mean() + (np.arange(len(names)) - (len(names) - 1) / 2) * leading
    backing = {"facecolor": "white", "alpha": 0.8, "lw": 0, "pad": 1}
    for at, height in zip(np.argsort(middles[:, 1]), heights, strict=True):
        ax.plot([middles[at, 0], beside], [middles[at, 1], height], **_LEADER)
        _label(ax, names[at], (beside, height), ha="left" if rightward else "right", bbox=backing)


def changes(model: Any, answers: Answers, row: int = 0, answer: int = 0, ax: Axes | None = None) -> Axes:
    """Each changed column as an arrow from before to after, across the column's training range."""
    ax = ax or plt.gca()
    pair = np.array(_codes(model, answers, row, answer))
    places = {column.name: at for at, column in enumerate(model.encoder_.columns_)}
    listed = answers.changes[(answers.changes["row"] == row) & (answers.changes["answer"] == answer)]
    for line, (name, before, after) in enumerate(listed[["column", "before", "after"]].to_numpy()):
        column = model.encoder_.columns_[places[name]]
        codes = np.nan_to_num(pair[:, places[name]], nan=column.median)
        start, end = (codes - column.low) / (column.high - column.low or 1)
        if column.kind == "category":  # no level is higher than another
            start, end = 0.4, 0.6
        else:
            ax.plot([0, 1], [line, line], color="#dddddd", lw=5, zorder=0)
        ax.scatter([start, end], [line, line], color=["black", _COLOURS[5]], s=18)
        _arrow(ax, (start, line), (end, line), _COLOURS[5])
        _label(ax, f"{show(before)} → {show(after)}", (0.5, line - 0.25), ha="center")
    ax.set_yticks(range(len(listed)), [_literal(name) for name in listed["column"]])
    ax.set_xticks([0, 1], ["lowest", "highest"])
    ax.set(ylim=(max(len(listed), 1) - 0.5, -0.7), xlabel="training range")
    return ax


def images(before: Any, after: Any, shape: tuple[int, ...], ax: Axes | None = None) -> Axes:
    """A grey image, its counterfactual, and their difference: orange where it grew, blue where it fell."""
    ax = ax or plt.gca()
    pair = np.array([np.asarray(image, dtype=float).reshape(shape) for image in (before, after)])
    pair = (pair - pair.min()) / (np.ptp(pair) or 1)
    grey = plt.get_cmap("gray_r")
    change = pair[1] - pair[0]
    tint = np.where(change[..., None] > 0, (0.84, 0.37, 0.0, 1.0), (0.0, 0.45, 0.70, 1.0))
    difference = grey(0.2 * pair[0]) + (tint - grey(0.2 * pair[0])) * np.abs(change)[..., None] ** 0.5
    ax.imshow(np.hstack([grey(pair[0]), grey(pair[1]), difference]), interpolation="nearest")
    ax.set_xticks((np.arange(3) + 0.5) * shape[1] - 0.5, ["before", "after", "change"])
    ax.set_yticks([])
    ax.tick_params(length=0)
    return ax


def _codes(model: Any, answers: Answers, row: int, answer: int) -> tuple[np.ndarray, np.ndarray]:
    line = np.flatnonzero((answers.outcomes["row"] == row) & (answers.outcomes["answer"] == answer))
    if not len(line):
        raise ValueError(f"The row at position {row} has no answer {answer}.")
    codes = model.encoder_.codes
    return codes(answers.rows.iloc[[row]])[0], codes(answers.counterfactuals.iloc[line])[0]


def _plane(points: np.ndarray) -> np.ndarray:
    return np.pad(points, ((0, 0), (0, 1)))[:, :2]


def _arrow(ax: Axes, start: Any, end: Any, colour: str) -> None:
    style = {"arrowstyle": "-|>", "color": colour, "lw": 1.4, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", tuple(end), tuple(start), arrowprops=style)


def _label(ax: Axes, text: Any, place: Any, **style: Any) -> None:
    ax.text(place[0], place[1], _literal(text), fontsize="small", va="center", **style)


def _literal(text: Any) -> str:
    # Between two dollar signs matplotlib would read mathematics.
    return str(text).replace("$", r"\$")
