"""The Plotly figures. Plotly reads its labels as HTML, so users' text passes through `plain`."""

import html
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
lazy import plotly.graph_objects as go

from ils.explorer.controls import Control
from ils.explorer.groups import level_shares
from ils.explorer.names import abbreviate
from ils.explorer.state import State

# Okabe and Ito's colours, which stay apart under each kind of colour blindness.
CLASS_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#6B6B6B")
CLASS_SYMBOLS = {"circle": "●", "square": "■", "diamond": "◆", "star": "★", "triangle-down": "▼"}
INK = "#18212c"
GROUP_COLOURS = {"A": "#5E3C99", "B": "#4DB6A5"}

# Beyond this many points SVG is slow, and hover labels with cells are large.
_FEW_POINTS = 3_000
_HOVER_COLUMNS = 8
_HOVER_WIDTH = 36
_VIOLIN_POINTS = 500
_BARS = 6
_FONT = {"family": "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif", "size": 11, "color": "#55606e"}
_AXIS = {"gridcolor": "#eef1f5", "zeroline": False, "automargin": True}
_LAYOUT = {
    "font": _FONT,
    "showlegend": False,
    "margin": {"l": 30, "r": 8, "t": 8, "b": 24},
    "hoverlabel": {"bgcolor": "white", "font": _FONT | {"size": 12, "color": INK}, "align": "left"},
}


def plain(text: str) -> str:
    """Text that Plotly shows as it is, with no tag, entity or %{template} at work."""
    return html.escape(text, quote=False).replace("%", "&#37;")


def class_style(at: int) -> tuple[str, str]:
    """A class's colour and symbol; the pairs repeat after 35 classes."""
    return CLASS_COLOURS[at % len(CLASS_COLOURS)], list(CLASS_SYMBOLS)[at % len(CLASS_SYMBOLS)]


def scatter(state: State, space: str) -> dict[str, Any]:
    """The drawn rows by predicted class, the largest first. A point's `customdata` is its row's number.

    It is built of plain lists, which Plotly's classes would check item by item.
    """
    points = state.points(space).round(5)
    is_small = len(points) <= _FEW_POINTS
    headings = _hover_texts(_headings(state))
    cells = _hover_texts(_cells(state)) if is_small else np.full(len(points), "")
    is_wrong = mispredicted(state)
    template = "<b>Row %{customdata}</b>%{text}" + "%{hovertext}" * is_small + "<extra></extra>"
    traces = []
    for at in pd.Series(state.predicted).value_counts().index:
        colour, symbol = class_style(at)
        for chosen, shape in ((~is_wrong, symbol), (is_wrong, f"{symbol}-open")):
            if not len(rows := np.flatnonzero(chosen & (state.predicted == at))):
                continue
            traces.append(
                {
                    "type": "scatter" if is_small else "scattergl",
                    "mode": "markers",
                    "x": points[rows, 0].tolist(),
                    "y": points[rows, 1].tolist(),
                    "customdata": (state.drawn[rows] + 1).tolist(),
                    "text": headings[rows].tolist(),
                    "hovertext": cells[rows].tolist(),
                    "hovertemplate": template,
                    "marker": {
                        "color": colour,
                        "symbol": shape,
                        "size": 6 if is_small else 3.5,
                        "opacity": 0.6,
                    },
                    "unselected": {"marker": {"opacity": 0.3, "color": "#b6bec9"}},
                }
            )
    axes = {"xaxis": _AXIS, "yaxis": _AXIS | {"scaleanchor": "x"}}
    return {"data": traces, "layout": _LAYOUT | axes | {"hovermode": "closest", "uirevision": space}}


def mispredicted(state: State) -> np.ndarray:
    """Which drawn rows are known to have another class than the predicted one."""
    if state.labels is None:
        return np.zeros(len(state.drawn), dtype=bool)
    labels = state.labels[state.drawn]
    return (labels != "") & (labels != np.array(state.class_names, dtype=object)[state.predicted])


def distributions(control: Control, groups: dict[str, np.ndarray]) -> go.Figure:
    """A violin for each group's codes, or bars for a category."""
    figure = go.Figure(layout=_LAYOUT | {"template": "none"}).update_layout(
        xaxis=_AXIS, yaxis=_AXIS, dragmode=False
    )
    return (_add_bars if control.column.has_levels else _add_violins)(figure, control, groups)


def _add_violins(figure: go.Figure, control: Control, groups: dict[str, np.ndarray]) -> go.Figure:
    unit, is_date = control.unit, control.column.kind == "date"

    def on_axis(codes: np.ndarray) -> Any:
        return pd.to_datetime(codes, unit="s") if is_date else codes * float(unit.scale)

    for name, codes in groups.items():
        codes = codes[~np.isnan(codes)]
        if not len(codes):
            continue
        # Plotly's own mean line would be that of the quantiles, in which an outlier weighs too much.
        mean = codes.mean(keepdims=True)
        if len(codes) > _VIOLIN_POINTS:
            codes = np.quantile(codes, np.linspace(0, 1, _VIOLIN_POINTS), method="nearest")
        figure.add_violin(
            y=on_axis(codes),
            name=name,
            line={"color": GROUP_COLOURS[name], "width": 1.5},
            points=False,
            spanmode="hard",
            hoverinfo="skip",
        )
        figure.add_scatter(
            x=[name],
            y=on_axis(mean),
            marker={"symbol": "line-ew", "size": 18, "line": {"color": INK, "width": 2}},
            hovertemplate="Mean: %{y}<extra></extra>",
        )
    affixes = {"tickprefix": plain(unit.prefix), "ticksuffix": plain(unit.suffix)}
    return figure.update_yaxes(**affixes, tickformat=",~f" if unit.thousands else None)


def _add_bars(figure: go.Figure, control: Control, groups: dict[str, np.ndarray]) -> go.Figure:
    shares = np.array([level_shares(control.column, codes) for codes in groups.values()])
    used = np.flatnonzero(shares.any(axis=0))
    # The bar for the rest takes as much room as one more level.
    shown = len(used) if len(used) <= _BARS + 1 else _BARS
    kept = np.sort(used[np.argsort(-shares.max(axis=0)[used], kind="stable")[:shown]])
    names = [[*control.levels, control.spell(np.nan)][at] for at in kept]
    heights = shares[:, kept]
    if len(used) > shown:
        names.append(f"({len(used) - shown} more)")
        heights = np.column_stack([heights, 1 - heights.sum(axis=1)])
    for name, own in zip(groups, heights, strict=True):
        figure.add_bar(
            x=own,
            orientation="h",
            name=name,
            marker_color=GROUP_COLOURS[name],
            hovertext=list(map(plain, abbreviate(names, _HOVER_WIDTH))),
            hovertemplate=f"%{{hovertext}}: %{{x:.0%}} of group {name}<extra></extra>",
        )
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(plain, abbreviate(names, 18)))}
    figure.update_yaxes(**ticks, autorange="reversed", showgrid=False, ticklabelstandoff=4)
    return figure.update_xaxes(tickformat=".0%")


def _hover_texts(lines: Iterable[list[str]]) -> np.ndarray:
    """Each drawn row's text, from lines that hold a piece for every row."""
    texts = ["".join(f"<br>{plain(line)}" for line in own if line) for own in zip(*lines, strict=True)]
    return np.array(texts, dtype=object)


def _headings(state: State) -> Iterator[list[str]]:
    shares = state.probabilities[np.arange(len(state.drawn)), state.predicted].tolist()
    names = abbreviate(state.class_names, _HOVER_WIDTH)
    yield [f"Predicted: {names[at]} ({share:.0%})" for at, share in zip(state.predicted, shares, strict=True)]
    if state.labels is not None:
        short = dict(zip(state.class_names, names, strict=True))
        yield [label and f"True label: {short.get(label, label)}" for label in state.labels[state.drawn]]
    yield [text[: 2 * _HOVER_WIDTH] for text in state.identifiers.labels(state.drawn)]


def _cells(state: State) -> Iterator[list[str]]:
    names = abbreviate([control.name for control in state.controls], _HOVER_WIDTH)[:_HOVER_COLUMNS]
    for name, control, codes in zip(names, state.controls, state.codes.T, strict=False):
        distinct, positions = np.unique(codes, return_inverse=True)
        cells = abbreviate(list(map(control.spell, distinct)), _HOVER_WIDTH)
        yield [f"{name}: {cells[at]}" for at in positions.tolist()]
