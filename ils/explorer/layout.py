"""The page's elements. The scripts in assets/ fill the controls, the probabilities and the arrows."""

from typing import Any

import numpy as np
from dash import dcc, html

from ils.explorer import figures
from ils.explorer.controls import tick_of
from ils.explorer.groups import rank_columns
from ils.explorer.names import abbreviate
from ils.explorer.state import State

_COMPARED_COLUMNS = 12
_GUIDE = (
    "Click a point to load its row, then move a slider to ask what if.",
    "The triangle is a row of means and most frequent levels, each marked “e”.",
    "Each arrow is one column's share of the way from there to the current row.",
    "Drag to zoom, and double-click to zoom out.",
)
_LEVEL_WIDTH = 30
_NAME_WIDTH = 24


def page(state: State, title: str, description: str) -> html.Div:
    panels = [_controls(state), _map(state), _counterfactuals(state)]
    return html.Div(
        [
            _header(title, description),
            html.Div(id="alert", role="alert"),
            html.Main([html.Div(panels, className="workspace"), _comparison(state)]),
            dcc.Store(id="table", data=_facts(state)),
            dcc.Download(id="file"),
        ]
    )


def differences(state: State, first: np.ndarray, second: np.ndarray) -> list[Any]:
    """A card for each of the columns that differ most between two groups of drawn rows."""
    ranked = rank_columns(state.columns, state.codes, first, second)
    cards: list[Any] = []
    for at, gap in ranked[:_COMPARED_COLUMNS]:
        control, groups = state.controls[at], {"A": state.codes[first, at], "B": state.codes[second, at]}
        caption = [html.H3(control.name), html.Span(f"{gap:.2f} SD apart")]
        missing = [np.isnan(codes).mean() for codes in groups.values()]
        if any(missing):
            caption.append(_hint("Missing in {:.1%} of A and {:.1%} of B".format(*missing)))
        figure = figures.distributions(control, groups)
        graph = dcc.Graph(figure=figure, config={"displayModeBar": False}, responsive=True)
        cards.append(html.Figure([html.Figcaption(caption), graph], className="difference"))
    if len(ranked) > _COMPARED_COLUMNS:
        cards.append(_hint(f"The {_COMPARED_COLUMNS} columns that differ most, of {len(ranked):,}."))
    return cards


def _facts(state: State) -> dict[str, Any]:
    """What the scripts need to know of the table."""
    names = abbreviate([control.name for control in state.controls], _NAME_WIDTH)
    classes = zip(state.class_names, abbreviate(state.class_names, _NAME_WIDTH), strict=True)
    return {
        "rows": len(state.frame),
        "hasIdentifiers": bool(state.identifiers.columns),
        "columns": [_describe(state, at) | {"short": short} for at, short in enumerate(names)],
        "classes": [{"name": name, "short": short, **_style(at)} for at, (name, short) in enumerate(classes)],
    }


def _describe(state: State, at: int) -> dict[str, Any]:
    control, ticks, expected, rules = (
        state.controls[at],
        state.ticks[at],
        state.reference[at],
        state.recourse.rules,
    )
    facts = {
        "name": control.name,
        "expected": control.spell(expected),
        "isFrozen": bool(rules.frozen[at]),
        "formula": rules.derived[at].text if at in rules.derived else None,
    }
    if control.column.has_levels:
        levels = control.levels + [control.spell(np.nan)] * control.column.has_missing
        return facts | {"levels": levels, "shortLevels": abbreviate(levels, _LEVEL_WIDTH)}
    return facts | {"ticks": list(map(control.spell, ticks)), "expectedTick": tick_of(expected, ticks)}


def _style(at: int) -> dict[str, str]:
    colour, symbol = figures.class_style(at)
    return {"colour": colour, "glyph": figures.CLASS_SYMBOLS[symbol]}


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


def _controls(state: State) -> html.Section:
    children: list[Any] = [html.Div(id="picker"), html.Div(id="filter")]
    if state.free_text:
        children.append(_hint(f"No control for free text: {', '.join(map(str, state.free_text))}."))
    children.append(html.Div(id="controls"))
    return html.Section(children, className="panel columns", **_aria(label="The current row"))


def _map(state: State) -> html.Section:
    switch = [html.Button(name, id=f"space-{name.lower()}") for name in ("CVAE", "ILS")]
    legend = [html.Li("Predicted:")]
    legend += [_key(name=state.class_names[at], **_style(at)) for at in np.unique(state.predicted)]
    if figures.mispredicted(state).any():
        legend.append(_key("○", "hollow: the true label differs"))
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
    if len(state.drawn) < len(state.frame):
        sampled = f"Showing a random sample of {len(state.drawn):,} of the {len(state.frame):,} rows."
        children.append(_hint(sampled))
    return html.Section(children, className="panel map")


def _counterfactuals(state: State) -> html.Section:
    options = map(_option, abbreviate(state.class_names, _NAME_WIDTH), state.class_names, strict=True)
    target = html.Select([html.Option("any other class", value=""), *options], id="target")
    return html.Section(
        [
            html.H2("Counterfactuals"),
            html.P("A few changes that give another prediction.", className="hint purpose"),
            html.Label(["Aim for", target], className="field", hidden=len(state.classes) == 2),
            html.Button("Find a counterfactual", id="find", className="primary"),
            html.P(id="locks", className="hint"),
            html.Div(id="answers", **_aria(live="polite")),
            html.Div([html.H3("Reading the page"), *map(_hint, _GUIDE)], className="guide"),
        ],
        className="panel counterfactuals",
    )


def _comparison(state: State) -> html.Section:
    return html.Section(
        [
            html.H2("Compare two groups"),
            _hint("Draw a lasso in each plot. The columns that differ most come first."),
            html.Div([_group(state, "A"), _group(state, "B")], className="groups"),
            html.Div(id="differences"),
        ],
        className="panel comparison",
    )


def _group(state: State, name: str) -> html.Div:
    options = [html.Option("no rows", value=""), html.Option("the lasso", value="lasso", disabled=True)]
    names = abbreviate(state.class_names, _NAME_WIDTH)
    for at in np.unique(state.predicted):
        options.append(_option(f"predicted {names[at]}", f"predicted:{state.class_names[at]}"))
    heading = [
        html.H3(f"Group {name}", style={"borderColor": figures.GROUP_COLOURS[name]}),
        html.Span(id=f"count-{name.lower()}", className="hint", role="status"),
        html.Select(options, id=f"choose-{name.lower()}", **_aria(label=f"Rows of group {name}")),
    ]
    graph = _graph(f"lasso-{name.lower()}", ["lasso2d", "zoom2d", "autoScale2d"])
    return html.Div([html.Div(heading, className="heading"), graph], className="group")


def _option(text: str, value: str) -> html.Option:
    return html.Option(text, value=value)


def _graph(name: str, buttons: list[str]) -> html.Div:
    config: Any = {
        "displaylogo": False,
        "modeBarButtons": [buttons],
        "showTips": False,
        "doubleClick": "autosize",
        "doubleClickDelay": 400,
    }
    blank = {"layout": {"xaxis": {"visible": False}, "yaxis": {"visible": False}}}
    return html.Div(dcc.Graph(id=name, figure=blank, config=config, responsive=True), className="plot")


def _key(glyph: str, name: str, colour: str = figures.INK) -> html.Li:
    return html.Li([html.Span(glyph, style={"color": colour}, **_aria(hidden="true")), name])


def _hint(text: str) -> html.P:
    return html.P(text, className="hint")


def _aria(**attributes: str) -> dict[str, Any]:
    return {f"aria-{name}": value for name, value in attributes.items()}
