"""Downloads from a server on loopback, and the cache that they fill."""

import itertools
import time

import numpy as np
import pandas as pd
import pytest
from openml_server import serving

from ilsbench.datasets import openml_cache, openml_download
from ilsbench.datasets.loading import load_table
from ilsbench.datasets.openml_cache import DownloadFailed, fetch
from ilsbench.datasets.openml_download import ATTEMPTS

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
PETS = pd.DataFrame(
    {
        "weight": [4.5, 30, np.nan, 12],
        "coat": pd.Categorical(["short", "long", None, "none"], ["short", "long", "none"]),
        "animal": pd.Categorical(["cat", "dog", "cat", "dog"]),
    }
)
FAULTS = ["silence", "hang up", "stall", "drop", "truncate", "busy", "broken", "portal"]
CLEAN1 = 40665


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ILS_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
def server(cache, tmp_path, monkeypatch):
    with serving(tmp_path, monkeypatch) as running:
        running.publish(7, ARFF, default_target_attribute="animal")
        yield running


def musk(rows=476, features=166, names=()):
    columns = [*names, *(f"f{number}" for number in range(features)), "class"]
    return pd.DataFrame(0, index=range(rows), columns=columns)


def test_a_download_is_cached(server, cache):
    table = load_table({"name": "pets", "openml_id": 7})
    assert table.labels.tolist() == ["cat", "dog", "cat", "dog"]
    assert [path.name for path in cache.iterdir()] == ["pets.parquet"]

    server.requests.clear()
    assert fetch("pets", 7).shape == (4, 3)
    assert server.requests == []
    with pytest.raises(ValueError, match="holds OpenML id 7, not 8"):
        fetch("pets", 8)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("path", ["/data/7", "/7.arff", "/7.pq"])
def test_a_request_that_fails_is_made_again(server, monkeypatch, path, fault):
    if fault in ("silence", "stall"):
        monkeypatch.setattr(openml_download, "STALL_SECONDS", 0.5)
    if path == "/7.pq":
        server.publish(7, frame=PETS)
    server.faults[path] = [fault]
    pd.testing.assert_frame_equal(fetch("pets", 7), PETS)
    assert server.requests.count(path) == 2


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("stall", "timed out"), ("drop", "IncompleteRead"), ("truncate", "checksum"), ("broken", "503")],
)
def test_when_both_routes_keep_failing_nothing_is_cached(server, cache, monkeypatch, fault, cause):
    if fault == "stall":
        monkeypatch.setattr(openml_download, "STALL_SECONDS", 0.3)
    server.publish(7, ARFF, PETS)
    server.faults.update({"/7.pq": [fault] * 99, "/7.arff": [fault] * 99})
    with pytest.raises(DownloadFailed, match=f"{cause}.*ILS_DATA_DIR"):
        fetch("pets", 7)
    assert (server.requests.count("/7.pq"), server.requests.count("/7.arff")) == (ATTEMPTS, ATTEMPTS)
    assert list(cache.iterdir()) == []


def test_each_wait_is_twice_the_last(server, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    server.faults["/7.arff"] = ["drop"] * (ATTEMPTS - 1)
    assert len(fetch("pets", 7)) == 4
    assert [later / earlier for earlier, later in itertools.pairwise(waits)] == [2] * (ATTEMPTS - 2)


def test_the_arff_file_stands_in_for_a_missing_parquet_file(server):
    server.publish(7, ARFF, PETS)
    del server.files["/7.pq"]
    pd.testing.assert_frame_equal(fetch("pets", 7), PETS)
    assert server.requests == ["/data/7", "/7.pq", "/7.arff"]


@pytest.mark.parametrize("encoding", [None, "gzip"])
@pytest.mark.parametrize("path", ["/7.arff", "/7.pq"])
def test_the_progress_bar_ends_full(server, capsys, path, encoding):
    server.publish(7, ARFF, PETS if path == "/7.pq" else None)
    server.faults[path] = [encoding]
    assert len(fetch("pets", 7)) == 4
    assert "pets: 100%" in capsys.readouterr().err


def test_a_sparse_file_gives_the_table_of_its_dense_twin(server):
    header = b"@relation r\n@attribute x numeric\n@attribute never numeric\n@attribute y {no,yes}\n@data\n"
    server.publish(1, header + b"0.123456789,0,yes\n?,0,no\n0,0,yes\n0,0,no\n")
    server.publish(3, header + b"{0 0.123456789, 2 yes}\n{0 ?}\n{2 yes}\n{}\n", format="Sparse_ARFF")
    sparse = fetch("sparse", 3)
    pd.testing.assert_frame_equal(sparse, fetch("dense", 1), check_exact=True)
    assert sparse["y"].tolist() == ["yes", "no", "yes", "no"]
    assert sparse["x"].fillna(-1).tolist() == [0.123456789, -1, 0, 0]


@pytest.mark.parametrize("frame", [None, PETS])
def test_the_columns_that_openml_says_to_ignore_are_left_out(server, frame):
    server.publish(7, ARFF, frame, row_id_attribute="weight", ignore_attribute="coat")
    assert list(fetch("pets", 7)) == ["animal"]


def test_a_file_that_is_not_arff_is_a_failed_download(server):
    server.publish(7, ARFF + b"1,2,3,4,5\n")
    with pytest.raises(DownloadFailed, match="cannot be read"):
        fetch("pets", 7)


@pytest.mark.parametrize("names", [(), ("molecule_name", "conformation_name")])
def test_clean1_has_166_features_with_or_without_its_names(server, names):
    server.publish(CLEAN1, frame=musk(names=names))
    assert fetch("clean1", CLEAN1).shape == (476, 167 + len(names))


@pytest.mark.parametrize(("rows", "features"), [(475, 166), (476, 168)])
def test_a_download_of_another_shape_is_refused(server, cache, capsys, rows, features):
    frame = musk(rows, features)
    header = "".join(f"@attribute {column} numeric\n" for column in frame)
    arff = f"@relation musk\n{header}@data\n{frame.to_csv(header=False, index=False)}"
    server.publish(CLEAN1, arff.encode(), frame)
    mismatch = f"has {rows} rows and {features} features, not 476 and 166"
    with pytest.raises(DownloadFailed, match=mismatch):
        fetch("clean1", CLEAN1)
    assert f"{mismatch}. Trying the ARFF file." in capsys.readouterr().err
    assert list(cache.iterdir()) == []


def test_a_cached_file_of_another_shape_opens_with_a_note(cache):
    musk(rows=400).to_parquet(cache / "clean1.parquet")
    with pytest.warns(UserWarning, match="400 rows and 166 features, not 476"):
        assert len(fetch("clean1", CLEAN1)) == 400


def test_a_damaged_file_is_fetched_again(server, cache):
    (cache / "pets.parquet").write_bytes(PETS.to_parquet()[:100])
    pd.testing.assert_frame_equal(fetch("pets", 7), PETS)


def test_a_data_folder_that_cannot_be_written_sends_the_download_to_the_users_cache(
    server, cache, monkeypatch
):
    # Permissions would not stop root, but nothing can be made below a file.
    (cache / "file").touch()
    monkeypatch.setenv("ILS_DATA_DIR", str(cache / "file" / "data"))
    assert len(fetch("pets", 7)) == 4
    assert (cache.parent / "cache" / "ils" / "pets.parquet").exists()


def test_an_unknown_id_is_named_and_not_asked_for_again(server):
    with pytest.raises(DownloadFailed, match=r"Unknown dataset.*OpenML id 8"):
        fetch("other", 8)
    assert server.requests == ["/data/8"]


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
