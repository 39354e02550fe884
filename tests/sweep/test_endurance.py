"""Real processes are killed, crashed and starved here."""

import errno
import math
import resource
import signal

import psutil
import pytest
from sweep.sweeping import blobs, is_alive, scores, wait_for

from ilsbench.scripts.records import RECORDS, Record, latest_records, read_run
from ilsbench.scripts.sweep.journal import Journal


def test_after_sigkill_only_the_missing_cells_run_and_no_process_is_left(lab, capsys):
    grid = ("method.toy.fault=hang", "k=[1,2,3,4]")
    driver = lab.start(*grid)
    # The child, its guard, and a process that the hanging cell has started.
    family = wait_for(
        lambda: len(found := psutil.Process(driver.pid).children(recursive=True)) == 3 and found
    )

    assert lab.run(*grid) == 2
    assert "Another run is writing to" in capsys.readouterr().err

    driver.kill()
    driver.wait()
    wait_for(lambda: not any(map(is_alive, family)))
    assert [cell.k for cell in read_run(lab.output).missing] == [3, 4]

    lab.cure()
    assert lab.run(*grid) == 0
    assert [k for _, k, *_ in lab.started()] == [1, 2, 3, 3, 4]
    assert lab.run(*grid, "output=untouched") == 0
    assert scores(lab.output) == scores(lab.folder / "untouched")


def test_ctrl_c_ends_the_children_and_keeps_the_records(lab):
    driver = lab.start(
        "method.toy.fault=hang", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_for(lambda: len(lab.started()) == 2)
    family = psutil.Process(driver.pid).children(recursive=True)
    driver.send_signal(signal.SIGINT)
    message = driver.communicate(timeout=60)[1]
    assert driver.returncode == 130
    assert "Traceback" not in message
    wait_for(lambda: not any(map(is_alive, family)))
    assert [record.k for record in lab.records()] == [2]


def test_failed_cells_are_recorded_listed_and_tried_again(lab, capsys):
    causes = {
        "raise": ("error", "FileNotFoundError"),
        "huge": ("error", "Out of memory"),
        "crash": ("error", "Segmentation fault"),
        "exit": ("error", "status 7"),
        "hog": ("error", "memory_gb=0.5"),
    }
    for fault in causes:
        lab.write(f"method/{fault}.yaml", f"_target_: sweep.toy_task.toy\nfault: {fault}\n")
    grid = (f"methods=[{','.join(causes)},toy]", "k=3", "memory_gb=0.5")

    assert lab.run(*grid) == 1
    by_method = {record.method: record for record in lab.records()}
    listed = capsys.readouterr().err.partition("Failed cells: 5.")[2]
    for fault, (outcome, cause) in causes.items():
        assert by_method[fault].outcome == outcome
        assert cause in by_method[fault].message
        assert f"blobs {fault} k=3" in listed
    assert "in misbehave" in by_method["crash"].details["output"]
    assert by_method["toy"].outcome == "done"

    text = "".join(path.read_text() for path in lab.output.iterdir())
    assert "secret.txt" in text
    for private in ("such folder", str(lab.folder), "tests/sweep", "site-packages"):
        assert private not in text

    lab.cure()
    before = len(lab.started())
    assert lab.run(*grid) == 0
    assert len(lab.started()) - before == len(causes)
    assert {record.outcome for record in lab.records()} == {"done"}


def test_a_hang_times_out_but_warming_up_is_not_on_the_clock(lab):
    overrides = ("method.toy.fault=hang", "method.twin.fault=slow_warm_up", "methods=[toy,twin]")
    assert lab.run(*overrides, "k=3", "timeout=1") == 1
    assert [record.outcome for record in lab.records()] == ["timeout", "done"]
    assert not psutil.pid_exists(lab.started()[0][3])


def test_a_cell_does_not_pay_for_memory_that_earlier_cells_left(lab):
    assert lab.run("method.toy.fault=leak", "k=3", "seeds=[0,1]", "memory_gb=0.65") == 0
    assert [seed for _, _, seed, *_ in lab.started()] == [0, 1, 1]


def test_a_full_disk_stops_the_run_and_loses_no_record(lab):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2300, 2300))

    driver = lab.start("k=[1,2,3,4,7]", preexec_fn=limit_files)
    message = driver.communicate(timeout=120)[1]
    assert driver.returncode == 2
    assert "the same command resumes" in message
    assert "Traceback" not in message
    assert not (lab.output / RECORDS).read_bytes().endswith(b"\n")
    kept = lab.records()
    assert 0 < len(kept) < 5

    before = len(lab.started())
    assert lab.run("k=[1,2,3,4,7]") == 0
    assert len(lab.started()) - before == 5 - len(kept)
    assert [record.details for record in lab.records()[: len(kept)]] == [record.details for record in kept]
    assert [record.outcome for record in lab.records()] == ["done"] * 4 + ["skipped"]
    assert math.isnan(lab.records()[0].scores["undefined"])


def test_the_record_that_finds_the_disk_full_goes_into_the_reserve(tmp_path, monkeypatch):
    journal = Journal(tmp_path)
    write = journal._write

    def write_on_a_full_disk(line):
        if not journal.reserve.closed:
            write(line[:20])
            raise OSError(errno.ENOSPC, "No space left on device")
        write(line)

    monkeypatch.setattr(journal, "_write", write_on_a_full_disk)
    with pytest.raises(OSError, match="No space left"):
        journal.append(Record(task="embedding", dataset="d", method="m", key="last"))
    assert list(latest_records(tmp_path)) == ["last"]


def test_a_file_cut_at_any_byte_keeps_its_whole_records_and_takes_more(tmp_path):
    first, second, third = (Record(task="t", dataset="é", method="m", key=key) for key in "abc")
    journal = Journal(tmp_path)
    for cut in range(0, len(second.line()) - 1, 7):
        (tmp_path / RECORDS).write_bytes(first.line() + second.line()[:cut])
        journal.append(third)
        assert latest_records(tmp_path) == {"a": first, "c": third}
    journal.close()


def test_a_change_recomputes_only_its_cells_and_hides_the_stale_ones(lab):
    grid = ("datasets=[blobs,more]", "methods=[toy,twin]", "k=2")

    def newly_computed(*overrides):
        before = len(lab.started())
        assert lab.run(*grid, *overrides) == 0
        assert len(lab.records()) == 4
        return [name for name, *_ in lab.started()[before:]]

    assert len(newly_computed()) == 4
    original = scores(lab.output)
    assert newly_computed("timeout=99", "max_rows=null") == []
    assert newly_computed("method.toy.scale=5") == ["blobs", "more"]
    assert [record.variant for record in lab.records()] == ["scale=5", "default"] * 2
    assert newly_computed() == []
    assert scores(lab.output) == original
    assert newly_computed("rerun=twin") == ["blobs", "more"]

    blobs(200, seed=1).to_parquet(lab.folder / "more.parquet")
    assert newly_computed() == ["more", "more"]
    changed = {label for label, value in scores(lab.output).items() if value != original[label]}
    assert changed == {label for label in original if "more" in label}


def test_data_that_changes_during_a_run_is_never_scored_as_the_old(lab):
    driver = lab.start("method.toy.fault=hang", "datasets=[blobs,more]", "k=3", "timeout=2")
    wait_for(lab.started)
    blobs(200, seed=1).to_parquet(lab.folder / "more.parquet")
    assert driver.wait(timeout=120) == 1
    assert "not the data that the run started with" in lab.records()[1].message
