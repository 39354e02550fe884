"""Runs cells on this machine."""

from collections.abc import Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import Any

from ilsbench.scripts.records import Record
from ilsbench.scripts.sweep import resources
from ilsbench.scripts.sweep.supervisor import Supervisor
from ilsbench.scripts.sweep.work import Work

GB_FOR_A_WORKER = 4


class LocalExecutor:
    def __init__(self, workers: int | None = None, threads: int = 1) -> None:
        by_memory = int(resources.memory_gb() / GB_FOR_A_WORKER)
        workers = workers or max(1, min(resources.cores() // threads, by_memory))
        self.supervisors = [Supervisor() for _ in range(workers)]
        self.pool = ThreadPoolExecutor(workers)
        self.closing = Event()

    def slots(self) -> Sequence[Hashable]:
        return self.supervisors

    def submit(self, slot: Any, work: Work) -> Future[Record]:
        return self.pool.submit(slot.run, work, self.closing.is_set)

    def result(self, future: Any, work: Work) -> Record:
        return future.result()

    def close(self) -> None:
        self.closing.set()
        self.pool.shutdown()
        for supervisor in self.supervisors:
            supervisor.close()
