"""The cores and memory that this process may use: a container's or a Slurm job's, if it is in one."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import joblib
import psutil

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")
SLURM_MEMORY_UNIT = 2**20


def cores() -> int:
    # joblib knows the affinity mask, and the quota of the topmost cgroup.
    limits = [joblib.cpu_count(), _slurm("CPUS_PER_TASK"), _slurm("CPUS_ON_NODE")]
    for quota, period in map(str.split, _cgroup_settings("", "cpu.max")):
        if quota != "max":
            limits.append(math.ceil(int(quota) / int(period)))
    return min(filter(None, limits))


def memory_gb() -> float:
    # Slurm need not enforce its limits through cgroups, so its variables count too.
    job_cores = _slurm("CPUS_ON_NODE") or _slurm("CPUS_PER_TASK")
    job = _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * job_cores
    settings = [
        *_cgroup_settings("", "memory.max"),
        *_cgroup_settings("", "memory.high"),
        *_cgroup_settings("memory", "memory.limit_in_bytes"),
    ]
    cgroups = [int(text) for text in settings if text != "max"]
    return min(filter(None, [psutil.virtual_memory().total, job * SLURM_MEMORY_UNIT, *cgroups])) / 1e9


def _slurm(name: str) -> int:
    """Return 0 for no limit, as `--mem=0` does."""
    return int(os.environ.get(f"SLURM_{name}") or 0)


def _cgroup_settings(controller: str, name: str) -> Iterator[str]:
    """Yield a setting of this process's cgroup and of each above it, since all of them bind.

    Version 1 has a tree for each controller. Version 2 has one tree, whose controller is "".
    """
    lines = MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []
    for line in lines:
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            for group in (own, *own.parents):
                # A container sees only its own part of the tree.
                with suppress(OSError):
                    yield (CGROUPS / controllers / group / name).read_text().strip()
