"""The real OpenML client, against a server on loopback."""

import hashlib
import io
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

from ilsbench.datasets import openml_cache
from ilsbench.datasets.loading import load_table
from ilsbench.datasets.openml_cache import fetch

ARFF = b"""@relation pets
@attribute weight numeric
@attribute coat {short,long,none}
@attribute animal {cat,dog}
@data
4.5,short,cat
30,long,dog
?,?,cat
12,none,dog
"""
DESCRIPTION = """<oml:data_set_description xmlns:oml="http://openml.org/openml">
<oml:id>7</oml:id><oml:name>pets</oml:name><oml:version>1</oml:version><oml:format>ARFF</oml:format>
<oml:url>{root}/pets.arff</oml:url><oml:md5_checksum>{md5}</oml:md5_checksum>{parquet}
<oml:default_target_attribute>animal</oml:default_target_attribute>
</oml:data_set_description>"""
UNKNOWN = b"""<oml:error xmlns:oml="http://openml.org/openml">
<oml:code>111</oml:code><oml:message>Unknown dataset</oml:message></oml:error>"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.answering.wait()
        body = self.server.files.get(self.path)
        self.send_response(200 if body else 412)
        self.send_header("Content-Length", str(len(body or UNKNOWN)))
        self.send_header("ETag", '"1"')
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body or UNKNOWN)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ILS_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def server(cache, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.root = f"http://127.0.0.1:{running.server_port}"
        running.requests, running.answering = [], threading.Event()
        running.answering.set()
        running.files = {"/api/v1/xml/data/7": describe(running), "/pets.arff": ARFF}
        # The client reads its server from this file: under XDG_CONFIG_HOME on Linux, at home elsewhere.
        for folder in ("openml", ".openml"):
            (tmp_path / folder).mkdir()
            (tmp_path / folder / "config").write_text(f"server = {running.root}/api/v1/xml\n")
        for name, value in {"XDG_CONFIG_HOME": tmp_path, "HOME": tmp_path, "no_proxy": "127.0.0.1"}.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.delenv("ILS_OFFLINE")
        threading.Thread(target=running.serve_forever, args=(0.05,), daemon=True).start()
        yield running
        running.answering.set()
        running.shutdown()


def describe(server, parquet=""):
    return DESCRIPTION.format(root=server.root, md5=hashlib.md5(ARFF).hexdigest(), parquet=parquet).encode()


def test_a_corrupt_download_leaves_nothing_and_a_good_one_is_cached(server, cache):
    server.files["/pets.arff"] = ARFF[:-12]
    with pytest.raises(ConnectionError, match=r"Checksum.*ILS_DATA_DIR"):
        fetch("pets", 7)
    assert list(cache.iterdir()) == []

    server.files["/pets.arff"] = ARFF
    table = load_table({"name": "pets", "openml_id": 7})
    assert table.labels.tolist() == ["cat", "dog", "cat", "dog"]
    assert table.features["weight"].fillna(-1).tolist() == [4.5, 30, -1, 12]
    assert table.features["coat"].dtype == pd.CategoricalDtype(["short", "long", "none"], ordered=False)
    assert [path.name for path in cache.iterdir()] == ["pets.parquet"]

    server.requests.clear()
    assert fetch("pets", 7).shape == (4, 3)
    assert server.requests == []
    with pytest.raises(ValueError, match="holds OpenML id 7, not 8"):
        fetch("pets", 8)


def test_a_truncated_file_is_fetched_again_from_the_servers_parquet(server, cache):
    served = pd.DataFrame({"weight": [1.0, 2.0], "animal": pd.Categorical(["cat", "dog"], ordered=True)})
    content = io.BytesIO()
    served.to_parquet(content)
    server.files = {
        "/api/v1/xml/data/7": describe(server, f"<oml:parquet_url>{server.root}/sets/7.pq</oml:parquet_url>"),
        "/sets?location=": b"<LocationConstraint/>",
        "/sets/7.pq": content.getvalue(),
    }
    (cache / "pets.parquet").write_bytes(content.getvalue()[:100])
    assert fetch("pets", 7).to_dict("list") == served.to_dict("list")


def test_a_data_folder_that_cannot_be_written_sends_the_download_to_the_users_cache(
    server, cache, monkeypatch
):
    # Permissions would not stop root, but nothing can be made below a file.
    (cache / "file").touch()
    monkeypatch.setenv("ILS_DATA_DIR", str(cache / "file" / "data"))
    assert len(fetch("pets", 7)) == 4
    assert (cache.parent / "cache" / "ils" / "pets.parquet").exists()


def test_a_silent_server_times_out(server, monkeypatch):
    server.answering.clear()
    monkeypatch.setattr(openml_cache, "STALL_SECONDS", 0.3)
    with pytest.raises(ConnectionError, match="timed out"):
        fetch("pets", 7)


def test_an_unknown_id_is_named(server):
    with pytest.raises(ConnectionError, match=r"Unknown dataset.*OpenML id 8"):
        fetch("other", 8)


def test_offline_the_message_names_the_file_and_the_remedy(cache):
    with pytest.raises(FileNotFoundError, match=r"no .*pets\.parquet.*ILS_OFFLINE.*ILS_DATA_DIR"):
        fetch("pets", 7)
    (cache / "pets.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(FileNotFoundError, match=r"pets\.parquet is damaged"):
        fetch("pets", 7)


def test_the_first_cache_format_opens_and_a_newer_one_is_refused(cache):
    frame = pd.DataFrame({"a": [1, 2], "b": ["x", "y"]})
    frame.attrs = {"format": 1, "openml_id": 7, "target": "b"}
    frame.to_parquet(cache / "pets.parquet")
    assert load_table({"name": "pets", "openml_id": 7}).labels.tolist() == ["x", "y"]

    frame.attrs = {"format": openml_cache.FORMAT + 1}
    frame.to_parquet(cache / "pets.parquet")
    with pytest.raises(ValueError, match="newer ILS"):
        fetch("pets", 7)
