"""A real scheduler and two worker processes, all on loopback."""

from contextlib import suppress

import psutil
import pytest
from sweep.sweeping import is_alive, scores, wait_for

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(lab):
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        local_directory=lab.folder / "dask",
    ) as running:
        yield running


def test_a_cluster_survives_a_killed_worker_a_crash_and_a_killed_driver(lab, cluster):
    on_dask = ("executor=dask", f"executor.address={cluster.scheduler_address}")
    grid = ("method.toy.fault=hang", "method.twin.fault=crash", "methods=[toy,twin]", "k=[1,2,3,4]")

    def hanging_child():
        for _, k, _, child, worker in lab.started():
            with suppress(psutil.NoSuchProcess):  # the child that crashes can go at any moment
                if k == 3 and len(psutil.Process(child).children()) == 2:
                    return psutil.Process(child), psutil.Process(worker)
        return None

    def is_running(pid):
        with suppress(psutil.NoSuchProcess):
            return is_alive(psutil.Process(pid))
        return False

    driver = lab.start(*on_dask, "method.toy.fault=hang", "k=[1,2,3,4]")
    child, _ = wait_for(hanging_child)
    driver.kill()
    wait_for(lambda: not is_alive(child))

    lab.log.write_text("")
    driver = lab.start(*on_dask, *grid)
    child, worker = wait_for(hanging_child)
    wait_for(lambda: any(record.failed for record in lab.records()))
    lab.cure()
    worker.kill()
    assert driver.wait(timeout=120) == 1
    wait_for(lambda: not any(is_running(pid) for *_, pid, _ in lab.started()))
    assert [(record.method, record.k) for record in lab.records() if record.failed] == [("twin", 3)]
    assert len({worker for *_, worker in lab.started()}) >= 2

    assert lab.run(*on_dask, *grid) == 0
    assert "127.0.0.1" not in (lab.output / "run.json").read_text()
    assert lab.run(*grid, "output=local") == 0
    assert scores(lab.output) == scores(lab.folder / "local")


def test_dask_without_an_address_says_what_to_give(lab, capsys):
    assert lab.run("executor=dask") == 2
    assert "executor.address=" in capsys.readouterr().err
