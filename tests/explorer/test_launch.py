import json
import re
import socket
import warnings
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

import pytest

import ils
from ils.explorer import launch
from ilsbench.scripts.cli import main


def serve(loans, **settings):
    return ils.explore(
        loans.model, loans.frame, **{"port": 0, "block": False, "open_browser": False} | settings
    )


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


def test_a_models_error_reaches_the_page_but_its_words_stay_out_of_the_log(loans, caplog, capfd, recwarn):
    def model(rows):
        if (rows["age"] == 217).any():
            warnings.warn(f"an age of {rows['age'].max()}", stacklevel=1)
            raise KeyError(rows["age"].max())
        return loans.model(rows)

    body = json.dumps({"row": 1, "edits": {"age": "217"}, "space": "ils"}).encode()
    with ils.explore(model, loans.frame, port=0, block=False, open_browser=False) as page:
        reply = json.load(
            urlopen(Request(page.url + "callbacks/row", body, {"Content-Type": "application/json"}))
        )
    assert "217" in reply["error"]
    log = re.sub(r"line \d+|\.py:\d+", "", caplog.text + "".join(capfd.readouterr()))
    assert "KeyError" in log
    assert not [caught for caught in recwarn if "217" in str(caught.message)]
    assert not re.search(r"\b217\b", log)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["data.csv"], "--target"),
        (["nowhere.csv", "--target", "y"], "nowhere.csv"),
        (["model.ils"], "Name a file of rows"),
        (["model.ils", "data.csv", "--category", "zip"], "--category does not apply"),
        (["nowhere.ils", "data.csv"], "nowhere.ils"),
        (["titanic", "--ignore", "age"], "do not apply"),
    ],
)
def test_the_command_names_what_is_wrong(arguments, message, capsys):
    assert main(["explore", *arguments]) == 1
    assert message in capsys.readouterr().err


def test_scripts_are_served_before_there_is_content_and_a_failure_closes_the_server():
    with pytest.raises(ValueError, match="no content"), launch.opening("127.0.0.1", 0) as page:
        for path in ("", "plotly.js", "_dash-dependencies"):
            assert urlopen(page.url + path, timeout=60).status == 200
        raise ValueError("no content")
    with pytest.raises(URLError):
        urlopen(page.url)
