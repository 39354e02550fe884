"""A folder with generated data and a toy method, and ways to run `ils-reproduce` in it."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from ilsbench.scripts import reproduce
from ilsbench.scripts.records import read_run

TESTS = Path(__file__).parents[1]
TOY_TASK = "sweep.toy_task"
EXPERIMENT = """\
# @package _global_
tasks: [embedding]
datasets: [blobs]
methods: [toy]
k: [2, 3, 4]
report: false
"""
DRIVER = f"""\
import sys
from ilsbench.scripts import reproduce
from ilsbench.scripts.sweep import plan
plan.TASK_MODULE = {TOY_TASK!r}
sys.exit(reproduce.main())
"""


def blobs(rows=90, seed=0):
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % 2
    values = (random.normal(size=(rows, 6)) + 1.5 * labels[:, None]).round(3)
    return pd.DataFrame(values, columns=list("abcdef")).assign(kind=np.where(labels, "far", "near"))


class Lab:
    def __init__(self, folder):
        self.folder, self.output, self.log = folder, folder / "out", folder / "started.log"
        self.write("experiment/toy.yaml", EXPERIMENT)
        self.write("method/toy.yaml", f"_target_: {TOY_TASK}.toy\nscale: 1\n")
        self.write("method/twin.yaml", f"_target_: {TOY_TASK}.toy\nscale: 2\n")
        for name, rows in (("blobs", 90), ("more", 200)):
            self.write(f"dataset/{name}.yaml", "openml_id: 1\ntarget: kind\n")
            blobs(rows).to_parquet(folder / f"{name}.parquet")
        self.log.touch()
        self.processes = []

    def write(self, name, text):
        path = self.folder / "conf" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def arguments(self, *overrides):
        workers = [] if "executor=dask" in overrides else ["executor.workers=1"]
        fixed = [f"--config-dir={self.folder / 'conf'}", "experiment=toy", f"output={self.output}"]
        return [*fixed, *workers, *overrides]

    def run(self, *overrides):
        return reproduce.main(self.arguments(*overrides))

    def start(self, *overrides, **options):
        command = [sys.executable, "-c", DRIVER, *self.arguments(*overrides)]
        self.processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options))
        return self.processes[-1]

    def started(self):
        """The (dataset, k, seed, child, child's parent) of each cell that has started."""
        lines = map(str.split, self.log.read_text().splitlines())
        return [(name, *map(int, numbers)) for name, *numbers in lines]

    def cure(self):
        (self.folder / "cured").touch()

    def records(self):
        return read_run(self.output).records


def scores(folder):
    run = read_run(folder)
    assert not run.missing
    return {record.label: (record.outcome, record.scores.get("score")) for record in run.records}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
