"""The progress bar of the commands."""

import sys
from threading import RLock
from typing import Any

from tqdm import tqdm


class ProgressBar(tqdm):
    """A bar that only one process draws."""

    def __init__(self, **options: Any) -> None:
        # A log file keeps every update, so it gets few.
        super().__init__(**{"mininterval": 0.5 if sys.stderr.isatty() else 30, **options})


# tqdm's own lock is a named semaphore, for which multiprocessing starts a tracker process. That process
# outlives a command that is killed, and then reports a leak.
ProgressBar.set_lock(RLock())
