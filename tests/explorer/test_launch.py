import json
import re
import signal
import socket
import subprocess
import sys
from importlib import import_module
from types import SimpleNamespace
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

import pandas as pd
import pytest

import ils
from ils.explorer import launch
from ilsbench.scripts.cli import main


def serve(loans, **settings):
    return ils.explore(
        loans.model, loans.frame, **{"port": 0, "block": False, "open_browser": False} | settings
    )


def ask_for_row(url, position):
    request = {"id": 1, "position": position, "edits": {}, "space": "ils"}
    body = {
        "output": "row-reply.data",
        "outputs": {"id": "row-reply", "property": "data"},
        "inputs": [{"id": "row-request", "property": "data", "value": request}],
    }
    post = Request(
        url + "_dash-update-component", json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    return json.load(urlopen(post))["response"]["row-reply"]["data"]


def test_it_listens_on_loopback_without_a_debugger_until_closed(loans, monkeypatch):
    monkeypatch.setenv("DASH_DEBUG", "true")
    with serve(loans) as page:
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/", page.url)
        with urlopen(page.url) as response:
            assert response.headers["Content-Security-Policy"].startswith("default-src 'self'")
            assert '"ui":false' in response.read().decode()
        with pytest.raises(HTTPError, match="400"):
            urlopen(Request(page.url + "_dash-layout", headers={"Host": "other.test"}))
    with pytest.raises(URLError):
        urlopen(page.url)


def test_a_taken_port_is_an_error_only_if_it_was_asked_for(loans, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(OSError, match=f"Port {port} is in use"):
            serve(loans, port=port)
        monkeypatch.setattr(launch, "DEFAULT_PORT", port)
        with serve(loans, port=None) as page:
            assert f":{port}/" not in page.url


def test_a_notebook_gets_the_page_in_its_cell(loans, monkeypatch):
    opened = []
    shell = SimpleNamespace(kernel=object())
    import_module("dash")  # it would take the stand-in for the real IPython
    monkeypatch.setattr(launch.webbrowser, "open", opened.append)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    with ils.explore(loans.model, loans.frame, port=0) as page:
        assert f'<iframe src="{page.url}"' in page._repr_html_()
        assert urlopen(page.url).status == 200
    assert not opened


def test_the_command_serves_a_file_until_ctrl_c(loans, tmp_path):
    path = tmp_path / "loans.csv"
    approved = pd.Series(loans.model(loans.frame)[:, 1] > 0.5).drop(1)
    loans.frame.assign(approved=approved).to_csv(path, index=False)
    command = [sys.executable, "-m", "ilsbench.scripts.cli", "explore", str(path), "--target", "approved"]
    with subprocess.Popen(
        [*command, "--port", "0", "--no-browser", "--ignore", "grade"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background would pass on its own deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as server:
        try:
            url = re.search(r"http://\S+", server.stdout.readline())[0]
            layout = urlopen(url + "_dash-layout").read().decode()
            labels = [ask_for_row(url, position)["label"] for position in (0, 1)]
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
        finally:
            server.kill()
        assert "Left out the column 'grade'" in server.stderr.read()
    assert labels == ["", "Row 3 below the file's header"]
    assert "loans.csv" in layout
    assert "income" in layout
    assert "grade" not in layout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["data.csv"], "--target"),
        (["nowhere.csv", "--target", "y"], "nowhere.csv"),
        (["titanic", "--ignore", "age"], "do not apply"),
    ],
)
def test_the_command_names_what_is_wrong(arguments, message, capsys):
    assert main(["explore", *arguments]) == 1
    assert message in capsys.readouterr().err
