"""Progress on standard error. Quick work shows none."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

from ils._utils.progress import DELAY_SECONDS, ProgressBar


@contextmanager
def working(label: str, *, draws_itself: bool = False) -> Iterator[None]:
    """Show the time spent on a step of unknown length. One that `draws_itself` in a terminal is left to."""
    with _ticking(label, bar_format="{desc}: {elapsed}", disable=draws_itself and sys.stderr.isatty()):
        yield


@contextmanager
def batches(label: str, rows: int, size: int) -> Iterator[Iterator[slice]]:
    """Give slices that cover the rows, and count those that are done."""
    with _ticking(label, total=rows, unit=" rows", smoothing=0) as bar:

        def slices() -> Iterator[slice]:
            for start in range(0, rows, size):
                yield slice(start, start + size)
                bar.update(min(size, rows - start))

        yield slices()


@contextmanager
def _ticking(label: str, **settings: Any) -> Iterator[ProgressBar]:
    """A bar whose clock runs between updates."""
    interval = 0.5 if sys.stderr.isatty() else 5.0  # a log file keeps every update
    finished = Event()
    with ProgressBar(
        desc=label, delay=DELAY_SECONDS, mininterval=interval, miniters=0, leave=False, **settings
    ) as bar:

        def tick() -> None:
            while not finished.wait(0.1):
                bar.update(0)

        clock = Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield bar
        finally:
            finished.set()
            clock.join()
