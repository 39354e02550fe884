"""The progress bar of the commands."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock
from typing import Any

from tqdm import tqdm

DELAY_SECONDS = 2.0


class ProgressBar(tqdm):
    """A bar that only one process draws."""

    def __init__(self, **options: Any) -> None:
        # A log file keeps every update, so it gets few.
        super().__init__(**{"mininterval": 0.5 if sys.stderr.isatty() else 30, **options})


@contextmanager
def watched(label: str, total: int | None = None) -> Iterator[Callable[..., object]]:
    """Give a function to call after each step. Long work then shows in a terminal or a notebook, only."""
    is_seen = "ipykernel" in sys.modules or sys.stderr.isatty()
    layout = "{desc}: step {n}, {elapsed}" if total is None else None
    with ProgressBar(
        desc=label,
        total=total,
        miniters=0,
        bar_format=layout,
        mininterval=0.5,
        delay=DELAY_SECONDS,
        leave=False,
        disable=not is_seen,
    ) as bar:
        yield bar.update


# tqdm's own lock is a named semaphore, for which multiprocessing starts a tracker process. That process
# outlives a command that is killed, and then reports a leak.
ProgressBar.set_lock(RLock())
