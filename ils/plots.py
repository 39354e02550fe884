"""Plots. Each draws on a matplotlib `ax`, the current one by default, and returns it."""

from collections.abc import Hashable, Sequence
from itertools import pairwise
from math import ceil
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.gridspec import GridSpec

from ils._tabular.description import show
from ils._utils.arrays import differs, rank_within
from ils.counterfactuals._plots import importance, responsiveness, summary
lazy from ils._latent import effects
lazy from ils._latent.heads import Head
lazy from ils._latent.projection import CurveProjection
lazy from ils._tabular.encoding import unknown_name
lazy from ils.classifier import ILSClassifier
lazy from ils.counterfactuals.answers import Answers

__all__ = [
    "changes",
    "curves",
    "feature_vectors",
    "images",
    "importance",
    "path",
    "responsiveness",
    "summary",
]

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#999999"]
_DRAWN_ROWS = 2000
_MOST_PANELS, _MOST_LEVELS, _LONGEST_LABEL = 24, 12, 16
_LEADER: dict[str, Any] = {"color": "#666666", "lw": 0.6}


def feature_vectors(vectors: pd.DataFrame | ILSClassifier, ax: Axes | None = None, top: int = 12) -> Axes:
    """The features' vectors in the first two latent dimensions.

    Parameters
    ----------
    vectors : ILSClassifier or DataFrame
        A model, or a line of coordinates for each feature. Where a number follows a curve, the value that
        moves the training rows most stands for it.
    ax : Axes, default=None
        By default the current one.
    top : int, default=12
        How many to draw. Of a frame, the longest. Of a model, those that move its training rows most, since
        a rare level's vector may be long and matter little.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> frame, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = ILSClassifier().fit(frame, y)
    >>> feature_vectors(model, top=5).get_xlabel()
    'latent 1'
    """
    ax = ax or plt.gca()
    spread: Any = 1.0
    if not isinstance(vectors, pd.DataFrame):
        vectors, spread = _model_vectors(vectors)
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


def _model_vectors(model: Any) -> tuple[pd.DataFrame, np.ndarray]:
    """The features' vectors, and each feature's spread over the training rows."""
    projection = model.engine_.guide.projection
    vectors = pd.DataFrame(projection.vectors, projection.encoder.get_feature_names_out())
    if not isinstance(model, ILSClassifier):
        return vectors, np.ones(len(vectors))
    spread, kept = np.sqrt(projection.variances(model._stages.energy)), np.ones(len(vectors), dtype=bool)
    if isinstance(projection, CurveProjection):
        basis = projection.basis
        is_knot = ~projection.encoder.gather("has_levels")[basis.owner]
        kept = ~is_knot | (rank_within(basis.owner, -np.hypot(*_plane(projection.vectors).T) * spread) == 0)
    return vectors[kept], spread[kept]


def curves(model: ILSClassifier, columns: Sequence[Hashable] | None = None, ax: Axes | None = None) -> Axes:
    """Each column's learned curve, in a panel of its own: what a value adds to a class's log-odds.

    Zero is the column's average effect, and a dashed line that of a missing value or a special code. Where
    the model has learned interactions, a curve is an average over its prototypes. With a `classifier` of
    your own, the lines are the first two latent coordinates.

    Parameters
    ----------
    model : ILSClassifier
    columns : list, default=None
        By default all, the most salient first, but at most 24.
    ax : Axes, default=None
        The panels share its place. By default they get a new figure.

    Returns
    -------
    Axes
        The first panel. The others are in `ax.figure.axes`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> frame, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = ILSClassifier().fit(frame, y)
    >>> ax = curves(model, ["alcohol", "proline"])
    >>> [panel.get_title() for panel in ax.figure.axes]
    ['alcohol', 'proline']
    """
    if not isinstance(model, ILSClassifier):
        raise TypeError(f"curves draws an ILSClassifier, not {type(model).__name__}.")
    names = model.saliency().index[:_MOST_PANELS] if columns is None else columns
    places = {column.name: at for at, column in enumerate(model.encoder_.columns_)}
    names = list(names) if pd.api.types.is_list_like(names) else [names]
    if not names:
        raise ValueError("columns must name at least one column.")
    for name in names:
        if name not in places:
            raise unknown_name("columns", name, places)
    is_score = isinstance(model.classifier_, Head)
    lines = model.classes_[-len(model.classifier_.bias) :] if is_score else ["latent 1", "latent 2"]
    panels = _panels(ax, len(names))
    for panel, name in zip(panels, names, strict=True):
        _draw_curve(panel, model, places[name], lines)
    scale = "log-odds" if is_score else "position"
    panels[0].set_ylabel(f"{scale} of {_literal(lines[0])}" if len(lines) == 1 else scale)
    if 1 < len(lines) <= len(_COLOURS):
        panels[0].legend(fontsize="x-small")
    return panels[0]


def _panels(ax: Axes | None, count: int) -> list[Axes]:
    """A grid of axes in the place of `ax`, which becomes the first."""
    across = count if count <= 3 else min(4, ceil(count**0.5))
    down = ceil(count / across)
    if ax is None:
        ax = plt.figure(figsize=(3 * across + 0.5, 2.4 * down), layout="constrained").add_subplot()
    box = ax.get_position()
    place = ax.get_subplotspec() or GridSpec(1, 1, None, box.x0, box.y0, box.x1, box.y1)[0]
    grid = place.subgridspec(down, across)
    ax.set_subplotspec(grid[0])
    return [ax, *(ax.figure.add_subplot(grid[at]) for at in range(1, count))]


def _draw_curve(ax: Axes, model: ILSClassifier, at: int, lines: Any) -> None:
    column = model.encoder_.columns_[at]
    codes = effects.drawn_codes(model._stages.projection, at)
    apart = {show(code): code for code in column.special}
    if column.has_missing:
        apart["the dropped level" if column.is_group else "missing"] = np.nan
    every = np.append(codes, list(apart.values()))
    heights, levels = np.split(
        effects.of_column(model._stages, model.engine_.prototypes.codes, at, every), [len(codes)]
    )
    if column.has_levels:
        shown = np.sort(np.argsort(-np.abs(heights).max(axis=1), kind="stable")[:_MOST_LEVELS])
        across, heights = np.arange(len(shown)), heights[shown]
        labels = [_literal(_cut(str(level))) for level in column.values(codes[shown])]
        ax.set_xticks(across, labels, rotation=45, ha="right", rotation_mode="anchor")
        ax.set_xlim(-0.5, max(1, len(shown)) - 0.5)
    elif column.kind == "duration":
        across = codes / 86_400
        ax.set_xlabel("days")
    else:
        across = np.asarray(column.values(codes))
        ax.tick_params("x", labelrotation=45 if column.kind == "date" else 0)
    ax.axhline(0, color="#cccccc", lw=0.8, zorder=0)
    for line, (label, own) in enumerate(zip(lines, heights.T, strict=False)):
        colour = _COLOURS[line % len(_COLOURS)]
        ax.plot(across, own, "o" if column.has_levels else "-", color=colour, ms=4, label=_literal(label))
        for name, height in zip(apart, levels[:, line], strict=True):
            ax.axhline(height, color=colour, ls="--", lw=0.8)
            if len(lines) == 1:
                ax.text(
                    0.99,
                    height,
                    name,
                    fontsize="x-small",
                    ha="right",
                    va="top",
                    transform=ax.get_yaxis_transform(),
                )
    if isinstance(model.classifier_, Head):  # on a scale of its own, noise would look like an effect
        ax.set_ylim(min(-1, ax.get_ylim()[0]), max(1, ax.get_ylim()[1]))
    ax.set_title(_literal(column.name), fontsize="medium")
    ax.tick_params(labelsize="small")


def path(model: Any, answers: Answers, row: int = 0, answer: int = 0, ax: Axes | None = None) -> Axes:
    """An answer's changes as arrows in the first two latent dimensions, over training rows of each class.

    Parameters
    ----------
    model : ILSClassifier or Explainer
    answers : Answers
        What `model.explain` returned.
    row, answer : int, default=0
        The row's position among those explained, and which of its answers to draw.
    ax : Axes, default=None
        By default the current one.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> frame, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = ILSClassifier().fit(frame, y)
    >>> answers = model.explain(frame.head(1), target=1)
    >>> path(model, answers).get_legend().get_texts()[-1].get_text()
    'counterfactual'
    """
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
    """Each changed column as an arrow from before to after, across the column's training range.

    Parameters
    ----------
    model : ILSClassifier or Explainer
    answers : Answers
        What `model.explain` returned.
    row, answer : int, default=0
        The row's position among those explained, and which of its answers to draw.
    ax : Axes, default=None
        By default the current one.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> frame, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = ILSClassifier().fit(frame, y)
    >>> answers = model.explain(frame.head(1), target=1)
    >>> changes(model, answers).get_xlabel()
    'training range'
    """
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
    """A grey image, its counterfactual, and their difference: orange where it grew, blue where it fell.

    Parameters
    ----------
    before, after : array-like
        The pixels of a row, and of its answer.
    shape : tuple of int
        The image's height and width.
    ax : Axes, default=None
        By default the current one.

    Returns
    -------
    Axes

    Examples
    --------
    >>> images([0, 1, 1, 0], [0, 1, 1, 1], (2, 2)).images[-1].get_size()
    (2, 6)
    """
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


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"


def _literal(text: Any) -> str:
    # Between two dollar signs matplotlib would read mathematics.
    return str(text).replace("$", r"\$")
