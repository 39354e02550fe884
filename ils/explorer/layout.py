"""The page's elements. The scripts in assets/ fill the controls, the probabilities and the arrows."""

from typing import Any

import numpy as np
from dash import dcc, html

from ils.explorer import controls, figures
from ils.explorer.groups import rank_columns
from ils.explorer.scene import Scene

_COMPARED_COLUMNS = 12
_GUIDE = (
    "Click a point to load its row, then move a slider to ask what if.",
    "The triangle is a row of means and most frequent levels, each marked “e”.",
    "Each arrow is one column's share of the way from there to the current row.",
    "Drag to zoom, and double-click to zoom out.",
)
_STORES = (
    *("figure", "space", "group-a", "group-b", "preset-a", "preset-b"),
    *("row-request", "row-reply", "search-request", "search-reply", "download-request", "download-reply"),
)


def page(scene: Scene, title: str, description: str) -> html.Div:
    panels = [_controls(scene), _map(scene), _counterfactuals(scene)]
    return html.Div(
        [
            _header(title, description),
            html.Div(id="alert", role="alert"),
            html.Main([html.Div(panels, className="workspace"), _comparison(scene)]),
            dcc.Store(id="table", data=_facts(scene)),
            *(dcc.Store(id=name) for name in _STORES),
            dcc.Download(id="file"),
        ]
    )


def differences(scene: Scene, first: np.ndarray, second: np.ndarray) -> list[Any]:
    """A card for each of the columns that differ most between two groups of drawn rows."""
    ranked = rank_columns(scene.columns, scene.codes, first, second)
    cards: list[Any] = []
    for at, gap in ranked[:_COMPARED_COLUMNS]:
        column = scene.columns[at]
        figure = figures.distributions(column, {"A": scene.codes[first, at], "B": scene.codes[second, at]})
        caption = [html.H3(str(column.name), title=str(column.name)), html.Span(f"{gap:.2f} SD apart")]
        graph = dcc.Graph(figure=figure, config={"displayModeBar": False}, responsive=True)
        cards.append(html.Figure([html.Figcaption(caption), graph], className="difference"))
    if len(ranked) > _COMPARED_COLUMNS:
        cards.append(_hint(f"The {_COMPARED_COLUMNS} columns that differ most, of {len(ranked):,}."))
    return cards


def _facts(scene: Scene) -> dict[str, Any]:
    styles = [figures.class_style(at) for at in range(len(scene.class_names))]
    return {
        "rows": len(scene.frame),
        "columns": [controls.describe(*pair) for pair in zip(scene.columns, scene.reference, strict=True)],
        "classes": [
            {"name": name, "colour": colour, "glyph": figures.CLASS_SYMBOLS[symbol]}
            for name, (colour, symbol) in zip(scene.class_names, styles, strict=True)
        ],
    }


def _header(title: str, description: str) -> html.Header:
    return html.Header(
        [
            html.Div([html.H1(title), html.P(description, title=description)], className="brand"),
            html.Div(id="prediction", role="status"),
            html.Div(
                [
                    html.Button("Reset", id="reset", title="Undo the changes to this row, and unlock all"),
                    html.Button("Download CSV", id="download", title="The row and its counterfactuals"),
                ],
                className="actions",
            ),
        ]
    )


def _controls(scene: Scene) -> html.Section:
    children = [html.Div(id="picker"), html.Div(id="controls"), html.P(id="listed", className="hint")]
    if scene.encoder.ignored_:
        children.append(_hint(f"No control for free text: {', '.join(map(str, scene.encoder.ignored_))}."))
    return html.Section(children, className="panel columns", **_aria(label="The current row"))


def _map(scene: Scene) -> html.Section:
    switch = [
        html.Button(name, id=f"space-{name.lower()}", **_aria(pressed=str(not at).lower()))
        for at, name in enumerate(("CVAE", "ILS"))
    ]
    legend = [_key(figures.CLASS_SYMBOLS[symbol], name, colour) for name, colour, symbol in _drawn(scene)]
    marks = [_key("▲", "expected point"), _key("✚", "current row"), _key("➞", "vector")]
    marks.append(_key("•••", "counterfactual", "var(--accent)"))
    children: list[Any] = [
        html.Div(
            [
                html.Div([html.H2("Latent space"), html.P(id="method", className="hint")]),
                html.Div(switch, className="switch", role="group", **_aria(label="Space")),
            ],
            className="heading",
        ),
        _graph("map", ["zoom2d", "pan2d", "autoScale2d"]),
        html.Div([html.Ul(keys, className="legend") for keys in (legend, marks)], className="legends"),
    ]
    if len(scene.drawn) < len(scene.frame):
        sampled = f"Showing a random sample of {len(scene.drawn):,} of the {len(scene.frame):,} rows."
        children.append(_hint(sampled))
    return html.Section(children, className="panel map")


def _counterfactuals(scene: Scene) -> html.Section:
    options = [html.Option(name, value=str(at)) for at, name in enumerate(scene.class_names)]
    target = html.Select([html.Option("any other class", value=""), *options], id="target")
    return html.Section(
        [
            html.H2("Counterfactuals"),
            _hint("A few changes that give another prediction. Locked columns stay."),
            html.Label(["Aim for", target], className="field", hidden=len(options) == 2),
            html.Button("Find a counterfactual", id="find", className="primary"),
            html.P(id="locks", className="hint"),
            html.Div(id="answers", **_aria(live="polite")),
            html.Div([html.H3("Reading the page"), *map(_hint, _GUIDE)], className="guide"),
        ],
        className="panel counterfactuals",
    )


def _comparison(scene: Scene) -> html.Section:
    return html.Section(
        [
            html.H2("Compare two groups"),
            _hint("Draw a lasso in each plot. The columns whose means differ most come first."),
            html.Div([_group(scene, "A"), _group(scene, "B")], className="groups"),
            html.Div(id="differences"),
        ],
        className="panel comparison",
    )


def _group(scene: Scene, name: str) -> html.Div:
    options = [html.Option("no rows", value=""), html.Option("the lasso", value="lasso", disabled=True)]
    options += [
        html.Option(f"predicted {scene.class_names[at]}", value=str(at)) for at in np.unique(scene.predicted)
    ]
    heading = [
        html.H3(f"Group {name}", style={"borderColor": figures.GROUP_COLOURS[name]}),
        html.Span(id=f"count-{name.lower()}", className="hint", role="status"),
        html.Select(options, id=f"choose-{name.lower()}", **_aria(label=f"Rows of group {name}")),
    ]
    graph = _graph(f"lasso-{name.lower()}", ["lasso2d", "zoom2d", "autoScale2d"])
    return html.Div([html.Div(heading, className="heading"), graph], className="group")


def _drawn(scene: Scene) -> list[tuple[str, str, str]]:
    return [(scene.class_names[at], *figures.class_style(at)) for at in np.unique(scene.predicted)]


def _graph(name: str, buttons: list[str]) -> html.Div:
    config: Any = {
        "displaylogo": False,
        "modeBarButtons": [buttons],
        "showTips": False,
        "doubleClick": "autosize",
    }
    blank = {"layout": {"xaxis": {"visible": False}, "yaxis": {"visible": False}}}
    return html.Div(dcc.Graph(id=name, figure=blank, config=config, responsive=True), className="plot")


def _key(glyph: str, name: str, colour: str = figures.INK) -> html.Li:
    return html.Li([html.Span(glyph, style={"color": colour}, **_aria(hidden="true")), name])


def _hint(text: str) -> html.P:
    return html.P(text, className="hint")


def _aria(**attributes: str) -> dict[str, Any]:
    return {f"aria-{name}": value for name, value in attributes.items()}
