"""Progress on standard error. Quick work shows none."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

from tqdm import tqdm

DELAY_SECONDS = 2.0


def _bar(label: str, **settings: Any) -> tqdm:
    # A log file keeps every update, so it gets few.
    interval = 0.5 if sys.stderr.isatty() else 5.0
    return tqdm(desc=label, delay=DELAY_SECONDS, mininterval=interval, miniters=0, leave=False, **settings)


@contextmanager
def working(label: str) -> Iterator[None]:
    """Show the time spent on a step of unknown length."""
    finished = Event()
    with _bar(label, bar_format="{desc}: {elapsed}") as bar:

        def tick() -> None:
            while not finished.wait(0.1):
                bar.update(0)

        clock = Thread(target=tick, daemon=True)
        clock.start()
        try:
            yield
        finally:
            finished.set()
            clock.join()


def batches(label: str, rows: int, size: int) -> Iterator[slice]:
    """Yield slices that cover the rows, and count those that are done."""
    with _bar(label, total=rows, unit=" rows") as bar:
        for start in range(0, rows, size):
            yield slice(start, start + size)
            bar.update(min(size, rows - start))
