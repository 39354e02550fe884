"""The Dash application, and the server that runs it."""

import logging
import socket
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from dash import Dash, Input, html
from flask import Flask, Response, request
from plotly.io.json import to_json_plotly
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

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
_PLOTLY = files("plotly") / "package_data" / "plotly.min.js"
_START = "table => void import('./assets/page.js').then(page => page.start(table))"


class Content(NamedTuple):
    layout: Any
    callbacks: Any


def build_app(content: Future[Content]) -> Dash:
    """The scripts are served at once. Requests for the layout and the callbacks wait for `content`."""
    app = Dash(
        __name__,
        assets_folder=str(Path(__file__).with_name("assets")),
        assets_ignore=r"\.js$",  # they are modules, which import each other
        index_string=_INDEX,
        update_title=None,
        add_log_handler=False,
        enable_mcp=False,
        suppress_callback_exceptions=True,
    )
    # Dash also asks for the layout to check it, before it answers its first request.
    app.layout = lambda: content.result().layout if request.path == "/_dash-layout" else html.Div()
    app.clientside_callback(_START, Input("table", "data"))
    app.server.add_url_rule("/plotly.js", view_func=_send_plotly)
    app.server.after_request(_restrict)

    # A plain route, since Dash does not tell a page that the request for one of its own callbacks failed.
    @app.server.post("/callbacks/<any(row, figure, search, download, find, compare):name>")
    def call(name: str) -> Response:
        return _respond(getattr(content.result().callbacks, name))

    return app


def make_quiet_server(application: Flask, listener: socket.socket) -> BaseWSGIServer:
    host, port = listener.getsockname()[:2]
    return make_server(host, port, application, threaded=True, request_handler=_Quiet, fd=listener.fileno())


class _Quiet(WSGIRequestHandler):
    def log(self, *arguments: Any) -> None:
        pass


def _respond(callback: Callable[..., dict[str, Any]]) -> Response:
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


def _send_plotly() -> Any:
    # In one piece, since each chunk would wait its turn with the thread that prepares the content.
    response = Response(_PLOTLY.read_bytes(), mimetype="text/javascript")
    response.add_etag()
    return response.make_conditional(request)


def _restrict(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = _POLICY
    return response
