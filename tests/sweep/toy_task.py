"""A task that takes no time and misbehaves on request, so that the sweep can be tested on its own.

It logs each start to the file in TOY_LOG. A method's `fault` happens at k = 3, until `cured` exists.
"""

import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from ilsbench.scripts.experiments.result import Result, Skipped

hoard = []


def toy(fault=None, scale=1, pause=0):
    """The `_target_` of the toy methods."""


def warm_up(settings):
    if settings.get("fault") == "slow_warm_up":
        time.sleep(1.5)


def run(split, settings, k, seed):
    log = Path(os.environ["TOY_LOG"])
    with log.open("a") as file:
        print(split.name, k, seed, os.getpid(), os.getppid(), file=file)
    start = time.time()
    time.sleep(settings.get("space", settings).get("pause", 0))
    if k == 3 and not log.with_name("cured").exists():
        misbehave(settings.get("fault"))
    if k > split.train.shape[1]:
        raise Skipped("k is above the feature count")
    score = split.train.iloc[:, :k].to_numpy().sum() * settings.get("scale", 1)
    details = {"span": [start, time.time()], "threads": os.environ["OMP_NUM_THREADS"]}
    return Result({"score": score, "undefined": float("nan")}, details)


def misbehave(fault):
    if fault == "raise":
        Path("/no/such folder/secret.txt").read_text()
    elif fault == "crash":
        ctypes.string_at(0)
    elif fault == "exit":
        os._exit(7)
    elif fault == "hang":
        subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(300)"])
        # PyDLL keeps the interpreter's lock, as compiled code does.
        ctypes.PyDLL(None).sleep(300)
    elif fault == "hog":
        hoard.append(np.ones(80_000_000))
        time.sleep(300)
    elif fault == "leak":
        hoard.append(np.ones(35_000_000))
        time.sleep(1)
    elif fault == "huge":
        np.ones(10**15)
