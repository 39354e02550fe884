"""The limits of a container or a job, on a made-up host of 64 cores and 512 GB."""

import os
from contextlib import closing
from types import SimpleNamespace

import pytest

from ilsbench.scripts.sweep import resources
from ilsbench.scripts.sweep.local import LocalExecutor

GB = 10**9


@pytest.fixture
def confine(tmp_path, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 64)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=512 * GB))
    monkeypatch.setattr(resources, "CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "MEMBERSHIP", tmp_path / "own")
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)

    def apply(settings):
        for name, value in settings.items():
            if name.startswith("SLURM_"):
                monkeypatch.setenv(name, str(value))
            else:
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name).write_text(f"{value}\n")

    return apply


@pytest.mark.parametrize(
    ("settings", "cores", "memory_gb", "workers"),
    [
        ({}, 64, 512, 64),
        ({"own": "0::/", "memory.max": "max", "cpu.max": "max 100000"}, 64, 512, 64),
        ({"own": "0::/", "memory.max": 9 * GB, "cpu.max": "250000 100000"}, 3, 9, 2),
        ({"own": "0::/job/step", "job/memory.max": 2 * GB, "job/step/memory.max": "max"}, 64, 2, 1),
        ({"own": "0::/job", "job/memory.high": 20 * GB, "other/memory.max": GB}, 64, 20, 5),
        ({"own": "4:memory:/docker/a\n0::/", "memory/memory.limit_in_bytes": 8 * GB}, 64, 8, 2),
        ({"own": "4:memory:/job", "memory/job/memory.limit_in_bytes": 2**63 - 4096}, 64, 512, 64),
        ({"SLURM_CPUS_PER_TASK": 4, "SLURM_CPUS_ON_NODE": 8, "SLURM_MEM_PER_NODE": 0}, 4, 512, 4),
        ({"SLURM_CPUS_ON_NODE": 8, "SLURM_MEM_PER_NODE": 16384}, 8, 17.18, 4),
        ({"SLURM_CPUS_ON_NODE": 8, "SLURM_MEM_PER_CPU": 1024}, 8, 8.59, 2),
    ],
)
def test_the_default_workers_follow_the_lowest_limit(confine, settings, cores, memory_gb, workers):
    confine(settings)
    assert (resources.cores(), round(resources.memory_gb(), 2)) == (cores, memory_gb)
    with closing(LocalExecutor()) as executor:
        assert len(executor.slots()) == workers


def test_a_cells_default_memory_follows_the_job(lab, confine):
    confine({"SLURM_MEM_PER_NODE": 600})
    assert lab.run("method.toy.fault=hog", "k=3", "timeout=60") == 1
    assert "memory_gb=0.503" in lab.records()[0].message
