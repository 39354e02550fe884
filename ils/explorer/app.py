"""The Dash application, and the server that runs it."""

import logging
import socket
import traceback
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from dash import Dash, Input
from flask import Flask, Response, request, send_file
from plotly.io.json import to_json_plotly
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from ils.explorer import layout
from ils.explorer.callbacks import Callbacks, Message
from ils.explorer.state import State

# Nothing loads from another host. Dash needs inline scripts, and Plotly's WebGL compiles its own.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"
# Plotly is most of the browser's work at the start, so it loads sooner than Dash would load it. It throws and
# catches errors as it loads, and for their stack traces V8 would parse all of it again.
_INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>ILS explorer</title><link rel="icon" href="assets/icon.svg">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}
<script>const { stackTraceLimit } = Error; Error.stackTraceLimit = undefined</script>
<script src="plotly.js"></script>
<script>Error.stackTraceLimit = stackTraceLimit</script>
{%renderer%}</footer></body>
</html>"""
_PLOTLY = str(files("plotly") / "package_data" / "plotly.min.js")
_START = "table => void import('./assets/page.js').then(page => page.start(table))"


def build_app(state: State, title: str, description: str) -> Dash:
    app = Dash(
        __name__,
        assets_folder=str(Path(__file__).with_name("assets")),
        assets_ignore=r"\.js$",  # they are modules, which import each other
        index_string=_INDEX,
        update_title=None,
        add_log_handler=False,
        enable_mcp=False,
    )
    app.layout = layout.page(state, title, description)
    app.clientside_callback(_START, Input("table", "data"))
    # Plain routes, since Dash does not tell a page that the request for one of its own callbacks failed.
    callbacks = Callbacks(state)
    for name in Callbacks.NAMES:
        view = partial(_respond, getattr(callbacks, name))
        app.server.add_url_rule(f"/callbacks/{name}", name, view, methods=["POST"])
    app.server.add_url_rule("/plotly.js", "plotly", partial(send_file, _PLOTLY))
    app.server.after_request(_restrict)
    return app


def make_quiet_server(application: Flask, listener: socket.socket) -> BaseWSGIServer:
    host, port = listener.getsockname()[:2]
    return make_server(host, port, application, threaded=True, request_handler=_Quiet, fd=listener.fileno())


class _Quiet(WSGIRequestHandler):
    def log(self, *arguments: Any) -> None:
        pass


def _respond(callback: Callable[..., Message]) -> Response:
    """A typed value may be wrong, and a model may refuse a made-up row. The page then shows why."""
    arguments = request.get_json()
    try:
        reply = callback(**arguments)
    except Exception as error:
        is_explained = isinstance(error, ValueError)
        reply = {"error": str(error) if is_explained else f"{type(error).__name__}: {error}"}
        if not is_explained:
            # The message may quote a cell, so only the page gets it.
            place = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger(__name__).error("The explorer met a %s:\n%s", type(error).__name__, place)
    return Response(to_json_plotly(reply), mimetype="application/json")


def _restrict(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _POLICY
    return response
