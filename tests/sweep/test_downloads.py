"""A run whose datasets come from a server on loopback."""

import pytest
from openml_server import serving
from sweep.sweeping import blobs

from ilsbench.datasets.openml_download import ATTEMPTS
from ilsbench.scripts import reproduce


@pytest.fixture
def server(real_lab, monkeypatch):
    with serving(real_lab.folder, monkeypatch) as running:
        for openml_id in (7, 8):
            running.publish(openml_id, frame=blobs(seed=openml_id), default_target_attribute="kind")
        yield running


def test_a_failed_download_fails_only_its_cells_and_is_tried_again(lab, server, capsys):
    server.faults["/data/7"] = ["drop"] * ATTEMPTS
    assert lab.run("datasets=[7,8]") == 1
    outcomes = sorted((record.dataset, record.outcome) for record in lab.records())
    assert outcomes == [("openml-7", "error")] * 3 + [("openml-8", "done")] * 3
    (listed,) = capsys.readouterr().err.partition("Failed cells: 3.")[2].splitlines()[1:]
    assert "The download of openml-7 failed" in listed
    assert "127.0.0.1" not in (lab.output / "records.jsonl").read_text()

    assert lab.run("datasets=[7,8]") == 0
    assert [record.outcome for record in lab.records()] == ["done"] * 6
    assert [name for name, *_ in lab.started()] == ["openml-8"] * 3 + ["openml-7"] * 3


def test_a_command_gives_up_on_a_download_once_for_all_its_jobs_and_views(lab, server):
    assert lab.run("-m", "--dry-run", "datasets=adult", "tasks=[embedding,counterfactual]", "seeds=0,1") == 1
    assert server.requests == ["/data/1590"]


def test_with_no_dataset_at_all_the_report_gives_the_cause(real_lab, server):
    assert reproduce.main(["experiment=quick", "datasets=[mnist,sonar]", "k=2", "output=out"]) == 1
    assert {record.outcome for record in real_lab.records()} == {"error"}
    assert "The download of sonar failed" in (real_lab.output / "report.html").read_text(encoding="utf-8")
