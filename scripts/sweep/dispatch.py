"""Hands cells to an executor's slots."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from queue import Empty, SimpleQueue
from typing import Any, Protocol

from ilsbench.scripts.records import Record
from ilsbench.scripts.sweep.work import Work

TICK_SECONDS = 1.0


class Executor(Protocol):
    def slots(self) -> Sequence[Hashable]:
        """Return the places that can each run one cell now."""

    def submit(self, slot: Any, work: Work) -> Any:
        """Start a cell, and return a future with `add_done_callback`."""

    def result(self, future: Any, work: Work) -> Record: ...

    def close(self) -> None:
        """Stop every child."""


def dispatch(works: list[Work], executor: Executor) -> Iterator[Record | None]:
    """Yield each cell's record as it ends, and None for each second in which none does.

    A timed cell runs alone.
    """
    latest: dict[Hashable, Work] = {}
    ended: SimpleQueue[Hashable] = SimpleQueue()
    for alone, phase in groupby(works, key=lambda work: work.timed):
        waiting = list(phase)
        running: dict[Hashable, tuple[Any, Work]] = {}
        while waiting or running:
            for slot in executor.slots():
                if waiting and slot not in running and not (alone and running):
                    position = (
                        0 if alone else _choose(waiting, latest.get(slot), [w for _, w in running.values()])
                    )
                    work = latest[slot] = waiting.pop(position)
                    future = executor.submit(slot, work)
                    running[slot] = future, work
                    future.add_done_callback(lambda _, slot=slot: ended.put(slot))
            record = None
            with suppress(Empty):
                record = executor.result(*running.pop(ended.get(timeout=TICK_SECONDS)))
            yield record


def _choose(waiting: list[Work], previous: Work | None, running: list[Work]) -> int:
    """Go on with the slot's series, or start one that no other slot has, or else help with the first."""
    series = [_series(work) for work in waiting]
    if previous is not None and _series(previous) in series:
        return series.index(_series(previous))
    taken = {_series(work) for work in running}
    return next((position for position, name in enumerate(series) if name not in taken), 0)


def _series(work: Work) -> Hashable:
    """Cells that differ only in k share a neighbour graph and more, which a child caches."""
    cell = work.cell
    return cell.task, cell.dataset, cell.method, cell.variant, cell.seed
