"""Opens the explorer from a script or a notebook."""

import errno
import html
import socket
import sys
import webbrowser
from collections.abc import Hashable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from importlib import import_module
from ipaddress import ip_address
from threading import Thread
from typing import Any

from ils._utils.extras import require
lazy from ils._tabular.encoding import Groups
lazy from ils.counterfactuals.engine import RuleBook
lazy from ils.explorer import layout
lazy from ils.explorer.app import Content, build_app, make_quiet_server
lazy from ils.explorer.callbacks import Callbacks
lazy from ils.explorer.controls import Unit
lazy from ils.explorer.shapley import EXACT_PLAYERS
lazy from ils.explorer.state import State

DEFAULT_PORT = 8050


def explore(
    model: Any,
    frame: Any,
    y: Any = None,
    *,
    rules: RuleBook = None,
    units: Mapping[Hashable, Unit] | None = None,
    categorical: Sequence[Hashable] | None = None,
    one_hot_groups: Groups | None = None,
    title: str = "Latent-space explorer",
    description: str | None = None,
    host: str = "127.0.0.1",
    port: int | None = None,
    open_browser: bool | None = None,
    block: bool | None = None,
    cache: bool = True,
) -> Page:
    """Serve a page for what-if analysis of `model` on the rows of `frame`.

    After Bodria, Rinzivillo, Fadda, Guidotti, Giannotti and Pedreschi, "Explaining Black Box with visual
    exploration of Latent Space", EuroVis 2022.

    Parameters
    ----------
    model : classifier or callable
        A fitted classifier, a torch module, or a function from a frame to probabilities.
    frame : DataFrame or array
        The rows, as the model takes them. The page names and finds a row by the frame's index, and by
        any column of identifiers.
    y : array-like, optional
        The rows' true labels, in their order. The page shows them beside the predictions.
    rules : dict or path, optional
        As for `Explainer.explain`. Answers keep the rules, and derived columns follow each edit.
    units : dict, optional
        For a column of numbers, the `ils.explorer.Unit` in which the page writes and reads its values.
    categorical : list, optional
        Columns whose numbers are codes. Those that a pipeline encodes as categories are found without it.
    one_hot_groups : dict, optional
        Names each group of 0/1 columns that stand for one category.
    title, description : str, optional
        The page's heading, and the line below it.
    host : str, default "127.0.0.1"
        The address to listen on. Whoever can reach it can read the table.
    port : int, optional
        By default 8050, or a free port if that is taken. 0 picks any free port.
    open_browser : bool, optional
        By default true, except in a notebook, which shows the page in its cell.
    block : bool, optional
        Whether to serve until Ctrl-C. By default true only in a script.
    cache : bool, default True
        Whether to keep the trained spaces on disk for the next start.

    Returns
    -------
    Page
        The running server, with its address as `url`. `close()` stops it, as does the end of a `with` block.

    Examples
    --------
    >>> import ils
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> frame, y = load_wine(return_X_y=True, as_frame=True)
    >>> model = DecisionTreeClassifier(random_state=0).fit(frame, y)
    >>> with ils.explore(model, frame, y, port=0, block=False, open_browser=False, cache=False) as page:
    ...     page.url.startswith("http://127.0.0.1:")
    True
    """
    require("explorer", "dash", "plotly", "shap")
    # Listening first refuses a bad address before any training.
    with opening(host, port) as page:
        schema = {"categorical": categorical, "one_hot_groups": one_hot_groups}
        page.show(State(model, frame, y, rules=rules, units=units, cache=cache, **schema), title, description)

    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "kernel") if open_browser is None else open_browser:
        page.open_browser()
    if shell is None and not hasattr(sys, "ps1") if block is None else block:
        page.announce()
        page.wait()
    return page


@contextmanager
def opening(host: str, port: int | None) -> Iterator[Page]:
    """A server that has nothing to show yet. It outlives the block, unless that fails."""
    with _listen(host, port) as listener:
        page = Page(listener)
    try:
        yield page
    except BaseException:
        page.close()
        raise


class Page:
    """A running explorer. A notebook shows it in the cell, and a `with` block closes it."""

    def __init__(self, listener: socket.socket) -> None:
        self._content: Future[Content] = Future()
        self._needs_shap = False
        application = build_app(self._content).server
        host, port = listener.getsockname()[:2]
        address = ip_address(host)
        name = "localhost" if address.is_unspecified else f"[{host}]" if address.version == 6 else host
        if address.is_loopback:
            # Otherwise another site could point its own name at this address and read the table.
            application.config["TRUSTED_HOSTS"] = [name, "localhost"]
        self.url = f"http://{name}:{port}/"
        self._server = make_quiet_server(application, listener)
        self._thread = Thread(target=self._server.serve_forever, args=[0.05], daemon=True)
        self._thread.start()

    def show(self, state: State, title: str, description: str | None) -> None:
        description = description or f"{len(state.frame):,} rows, {len(state.classes)} classes"
        self._needs_shap = len(state.columns) > EXACT_PLAYERS
        self._content.set_result(Content(layout.page(state, title, description), Callbacks(state)))

    def announce(self) -> None:
        print(f"The explorer is at {self.url} (Ctrl-C stops it)", flush=True)

    def open_browser(self) -> None:
        Thread(target=webbrowser.open, args=[self.url], daemon=True).start()

    def wait(self) -> None:
        """Serve until Ctrl-C or `close`."""
        with self, suppress(KeyboardInterrupt):
            if self._needs_shap:
                import_module("shap")  # for the first row, while the browser loads the page
            while self._thread.is_alive():
                self._thread.join(0.5)

    def close(self) -> None:
        self._server.shutdown()
        self._thread.join()  # it closes the socket as it ends

    def __enter__(self) -> Page:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<explorer at {self.url}>"

    def _repr_html_(self) -> str:
        url = html.escape(self.url)
        return (
            f'<iframe src="{url}" title="Explorer" style="width:100%;height:620px;border:0"></iframe>'
            f'<a href="{url}" target="_blank">Open in a tab</a>'
        )


def _listen(host: str, port: int | None) -> socket.socket:
    if port is not None and not 0 <= port <= 65_535:
        raise ValueError(f"The port must be between 0 and 65535, not {port}.")
    if not host:
        raise ValueError("The host is empty. To listen on every address, give 0.0.0.0.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, DEFAULT_PORT if port is None else port), family=family)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise OSError(f"Cannot listen on {host}: {error.strerror}.") from None
        if port is not None:
            raise OSError(f"Port {port} is in use. Choose another, or give none.") from None
    return _listen(host, 0)
