"""The Plotly figures. Plotly reads its labels as HTML, so users' text passes through `plain`."""

import html
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ils._tabular.columns import Column
from ils.explorer.controls import MISSING, spell, time_unit
from ils.explorer.groups import level_shares
from ils.explorer.scene import Scene

# Okabe and Ito's colours, which stay apart under each kind of colour blindness.
CLASS_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#6B6B6B")
CLASS_SYMBOLS = {"circle": "●", "square": "■", "diamond": "◆", "star": "★", "triangle-down": "▼"}
INK = "#18212c"
GROUP_COLOURS = {"A": "#5E3C99", "B": "#4DB6A5"}

# Beyond this many points SVG is slow, and hover labels with cells are large.
_FEW_POINTS = 3_000
_HOVER_COLUMNS = 8
_VIOLIN_POINTS = 500
_BARS = 6
_FONT = {"family": "system-ui, 'Segoe UI', Helvetica, Arial, sans-serif", "size": 11, "color": "#55606e"}
_AXIS = {"gridcolor": "#eef1f5", "zeroline": False, "automargin": True}
_LAYOUT = {
    "template": "none",
    "font": _FONT,
    "showlegend": False,
    "margin": {"l": 30, "r": 8, "t": 8, "b": 24},
    "hoverlabel": {"bgcolor": "white", "font": _FONT | {"size": 12, "color": INK}, "align": "left"},
}


def plain(text: Any, most: int = 60) -> str:
    """Text that Plotly shows as it is, with no tag, entity or %{template} at work."""
    text = str(text)
    text = text if len(text) <= most else text[: most - 1] + "…"
    return html.escape(text, quote=False).replace("%", "&#37;")


def class_style(at: int) -> tuple[str, str]:
    """A class's colour and symbol; the pairs repeat after 35 classes."""
    return CLASS_COLOURS[at % len(CLASS_COLOURS)], list(CLASS_SYMBOLS)[at % len(CLASS_SYMBOLS)]


def row_label(label: Any, position: int) -> str:
    """The row's index label, unless it only repeats the row's number."""
    if str(label) == str(position + 1):
        return ""
    return f"index {label}" if isinstance(label, int | np.integer) else str(label)


def scatter(scene: Scene, space: str) -> dict[str, Any]:
    """One trace a predicted class, the largest first. A point's `customdata` is its row's number, from 1."""
    points = scene.points(space).astype(np.float32)
    is_small = len(points) <= _FEW_POINTS
    figure = go.Figure(layout=_LAYOUT).update_layout(
        xaxis=_AXIS, yaxis=_AXIS | {"scaleanchor": "x"}, hovermode="closest", uirevision=space
    )
    classes = pd.Series(scene.predicted).value_counts().index
    members = [np.flatnonzero(scene.predicted == at) for at in classes]
    for at, rows in zip(classes, members, strict=True):
        colour, symbol = class_style(at)
        heading = f"<b>Row %{{customdata}}</b>: {plain(scene.class_names[at])}"
        figure.add_trace(
            (go.Scatter if is_small else go.Scattergl)(
                x=points[rows, 0],
                y=points[rows, 1],
                mode="markers",
                meta={"class": int(at)},
                marker={"color": colour, "symbol": symbol, "size": 6 if is_small else 3.5, "opacity": 0.6},
                unselected={"marker": {"opacity": 0.3, "color": "#b6bec9"}},
                hovertemplate=f"{heading}, %{{text}}<extra></extra>",
            )
        )
    # Added as plain lists, which Plotly would otherwise check item by item.
    built = figure.to_dict()
    for trace, rows in zip(built["data"], members, strict=True):
        trace["customdata"] = (scene.drawn[rows] + 1).tolist()
        trace["text"] = [
            f"{share:.0%}" for share in scene.probabilities[rows, scene.predicted[rows]].tolist()
        ]
        if is_small:
            trace["text"] = [
                text + _hover_cells(scene, at) for text, at in zip(trace["text"], rows.tolist(), strict=True)
            ]
    return built


def distributions(column: Column, groups: dict[str, np.ndarray]) -> go.Figure:
    """A violin for each group's codes, or bars for a category."""
    figure = go.Figure(layout=_LAYOUT).update_layout(xaxis=_AXIS, yaxis=_AXIS, dragmode=False)
    return (_add_bars if column.has_levels else _add_violins)(figure, column, groups)


def _add_violins(figure: go.Figure, column: Column, groups: dict[str, np.ndarray]) -> go.Figure:
    unit, size = time_unit(column) if column.kind == "duration" else ("", 1)

    def on_axis(codes: np.ndarray) -> Any:
        return pd.to_datetime(codes, unit="s") if column.kind == "date" else codes / size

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
    return figure.update_yaxes(ticksuffix=f" {unit}")


def _add_bars(figure: go.Figure, column: Column, groups: dict[str, np.ndarray]) -> go.Figure:
    shares = np.array([level_shares(column, codes) for codes in groups.values()])
    used = np.flatnonzero(shares.any(axis=0))
    # The bar for the rest takes as much room as one more level.
    shown = len(used) if len(used) <= _BARS + 1 else _BARS
    kept = np.sort(used[np.argsort(-shares.max(axis=0)[used], kind="stable")[:shown]])
    names = [[*column.levels, MISSING][at] for at in kept]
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
            hovertext=[plain(level) for level in names],
            hovertemplate=f"%{{hovertext}}: %{{x:.0%}} of group {name}<extra></extra>",
        )
    ticks = {"tickvals": list(range(len(names))), "ticktext": [plain(level, 18) for level in names]}
    figure.update_yaxes(**ticks, autorange="reversed", showgrid=False, ticklabelstandoff=4)
    return figure.update_xaxes(tickformat=".0%")


def _hover_cells(scene: Scene, at: int) -> str:
    position = int(scene.drawn[at])
    cells = zip(scene.columns[:_HOVER_COLUMNS], scene.codes[at].tolist(), strict=False)
    lines = [f"{plain(column.name)}: {plain(spell(column, code))}" for column, code in cells]
    label = row_label(scene.frame.index[position], position)
    return "".join(f"<br>{line}" for line in [plain(label), *lines] if line)
