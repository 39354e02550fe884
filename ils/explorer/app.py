"""The Dash application: the layout and its callbacks."""

import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from dash import ClientsideFunction, Dash, Input, Output, State
from flask import Response

from ils.explorer import figures, layout
from ils.explorer.replies import Message, Replies
from ils.explorer.scene import Scene

# Nothing loads from another host. Dash needs inline scripts, and Plotly's WebGL compiles its own.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
_INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>ILS explorer</title><link rel="icon" href="assets/icon.svg">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""


def build_app(scene: Scene, title: str, description: str) -> Dash:
    app = Dash(
        __name__,
        assets_folder=str(Path(__file__).with_name("assets")),
        index_string=_INDEX,
        update_title=None,
        add_log_handler=False,
        prevent_initial_callbacks=True,
    )
    app.layout = layout.page(scene, title, description)
    app.server.after_request(_restrict)
    replies = Replies(scene)
    for channel, reply in {
        "row": replies.row,
        "search": replies.search,
        "download": replies.download,
    }.items():
        app.callback(Output(f"{channel}-reply", "data"), Input(f"{channel}-request", "data"))(
            _reporting(reply)
        )
        app.clientside_callback(_script("receive"), Input(f"{channel}-reply", "data"))

    @app.callback(Output("figure", "data"), Input("space", "data"))
    @cache
    def draw(space: str) -> dict[str, Any]:
        return figures.scatter(scene, space)

    @app.callback(Output("differences", "children"), Input("group-a", "data"), Input("group-b", "data"))
    def compare(first: list[int] | None, second: list[int] | None) -> list[Any]:
        if not first or not second:
            return []
        return layout.differences(
            scene, *(np.flatnonzero(np.isin(scene.drawn + 1, rows)) for rows in (first, second))
        )

    app.clientside_callback(_script("start"), Input("table", "data"), prevent_initial_call=False)
    app.clientside_callback(_script("map"), Output("map", "figure"), Input("figure", "data"))
    app.clientside_callback(_script("click"), Input("map", "clickData"))
    for group in "ab":
        app.clientside_callback(
            _script("group"),
            [Output(f"lasso-{group}", "figure"), Output(f"group-{group}", "data")],
            [
                Input("figure", "data"),
                Input(f"lasso-{group}", "selectedData"),
                Input(f"preset-{group}", "data"),
            ],
            [State(f"group-{group}", "data"), State(f"group-{group}", "id")],
        )
    return app


def _script(name: str) -> ClientsideFunction:
    return ClientsideFunction("explorer", name)


def _reporting(reply: Callable[[Message], Message]) -> Callable[[Message], Message]:
    """A user's model may refuse a made-up row. The page then shows why, and carries on."""

    def answer(request: Message) -> Message:
        try:
            return {"id": request["id"], **reply(request)}
        except Exception as error:
            logging.getLogger(__name__).exception("The explorer could not answer a request")
            return {"id": request["id"], "error": f"{type(error).__name__}: {error}"}

    return answer


def _restrict(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _POLICY
    return response
