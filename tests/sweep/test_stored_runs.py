"""Runs that are kept in the repository."""

import json
import shlex
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from sweep.sweeping import TESTS

from ilsbench.datasets.published import CHECKSUMS
from ilsbench.scripts import reproduce
from ilsbench.scripts.experiments.embedding import FORMAT_1_METRICS
from ilsbench.scripts.records import FORMAT, PLAN, RECORDS, read_run
from ilsbench.scripts.report.build import build_report
from ilsbench.scripts.sweep.config import compose_jobs
from ilsbench.scripts.sweep.plan import plan

PUBLISHED = TESTS.parent / "results" / "published"


@pytest.fixture
def first_format(tmp_path):
    """A run on generated data, as the first release wrote it. Never write it again."""
    return shutil.copytree(TESTS / "fixtures" / "results-v1", tmp_path / "run")


def test_a_run_of_the_first_format_opens_and_gives_a_report(first_format):
    run = read_run(first_format)
    tasks = {record.task for record in run.records if record.outcome == "done"}
    assert tasks == {"embedding", "counterfactual", "images", "label_gain", "peers"}
    assert {record.outcome for record in run.records} == {"done", "skipped", "error"}
    assert [cell.label for cell in run.missing] == ["label_gain dots ils k=3 seed=0"]

    assert {record.space for record in run.records if record.task == "counterfactual"} == {"ils"}

    assert "blobs" in build_report(first_format).read_text(encoding="utf-8")
    results = pd.read_csv(first_format / "results.csv")
    value = results.query(
        "dataset == 'blobs' and method == 'pca' and k == 2 and metric == 'triplet_accuracy'"
    )
    (stored,) = (record for record in run.records if record.label == "embedding blobs pca k=2 seed=0")
    assert value["value"].tolist() == pytest.approx([stored.scores["triplet_accuracy"]], abs=1e-6)


@pytest.mark.parametrize("name", [PLAN, RECORDS])
def test_a_newer_format_is_refused(first_format, name):
    (first_format / name).write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(ValueError, match=f"{name} has format {FORMAT + 1}"):
        read_run(first_format)


def test_a_damaged_plan_is_named(first_format):
    (first_format / PLAN).write_text('{"format": 1, "exper')
    with pytest.raises(ValueError, match=f"{PLAN} is damaged"):
        read_run(first_format)


def test_reading_records_and_asking_for_help_import_nothing_heavy():
    code = "import sys, ilsbench.scripts.records, ilsbench.scripts.reproduce; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "hydra", "torch"} & set(modules.split())


def test_the_published_run_is_whole():
    run = read_run(PUBLISHED)
    assert run.experiment == "paper"
    assert not run.missing
    assert not [record.label for record in run.records if record.failed]


def test_the_published_command_plans_the_published_cells(data_dir):
    pytest.importorskip("dice_ml")
    run = read_run(PUBLISHED)
    (job,) = compose_jobs(shlex.split(run.command)[1:])
    cells = [work.cell for work in plan(job)]
    assert [cell.label for cell in cells] == [record.label for record in run.records]
    # The other tasks have settings that format 1 did not record, so a stored run computes them again.
    keys = [[each.key for each in own if each.task == "embedding"] for own in (cells, run.records)]
    assert keys[0] == keys[1]


def test_the_shipped_checksums_are_those_of_the_published_run():
    shipped = {(name, checksum) for name, checksums in CHECKSUMS.items() for checksum in checksums}
    assert shipped == {(record.dataset, record.checksum) for record in read_run(PUBLISHED).records}


def test_the_published_tables_are_those_of_its_records(tmp_path, monkeypatch):
    monkeypatch.setenv("ILS_DATA_DIR", str(tmp_path / "no data"))
    for name in (PLAN, RECORDS):
        shutil.copy(PUBLISHED / name, tmp_path)
    build_report(tmp_path)
    kept = [*PUBLISHED.glob("*.csv"), *PUBLISHED.glob("tables/*"), PUBLISHED / "report-files.txt"]
    stale = [
        path.name
        for path in kept
        if path.read_bytes() != (tmp_path / path.relative_to(PUBLISHED)).read_bytes()
    ]
    assert not stale, "Run `make figures`."


def test_small_cells_of_the_published_run_are_reproduced(data_dir, tmp_path):
    published = {record.key: record for record in read_run(PUBLISHED).records}
    grid = ["experiment=quick", "tasks=embedding", "datasets=[sonar,credit]", "methods=[pca,ils]", "k=[2,10]"]
    # With the metrics that format 1 had, a cell keeps its key, so a stored run resumes.
    grid.append(f"metrics=[{','.join(FORMAT_1_METRICS)}]")
    assert reproduce.main([*grid, "executor.workers=1", "report=false", f"output={tmp_path}"]) == 0
    again = read_run(tmp_path).records
    assert len(again) == 8
    for record in again:
        for metric, value in record.scores.items():
            # Another CPU rounds differently, and one of sonar's 139 rows is 0.007 of an accuracy.
            tolerance = 0.002 if "triplet" in metric else 0.025
            if metric != "fit_seconds":
                assert value == pytest.approx(published[record.key].scores[metric], abs=tolerance), (
                    record.label
                )
