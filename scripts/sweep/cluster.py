"""Runs cells on a Dask cluster. Records come back to the driver, so no results folder is shared."""

import logging
import time
from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from threading import Lock, Timer
from typing import Any
from uuid import uuid4

from distributed import Client, KilledWorker, get_worker

from ilsbench.scripts.records import Record
from ilsbench.scripts.sweep.supervisor import Supervisor
from ilsbench.scripts.sweep.work import Work

CONNECT_SECONDS = 30
# A worker cannot tell that the driver was killed, so it drops a child that has had no cell for this long.
IDLE_SECONDS = 30


class DaskExecutor:
    """One slot for each thread of each worker. Workers may come and go."""

    def __init__(self, address: str | None, wait_seconds: float) -> None:
        if not address:
            raise ValueError("executor=dask needs the scheduler: executor.address=tcp://HOST:PORT.")
        try:
            self.client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except OSError:
            raise ConnectionError(f"No Dask scheduler answers at {address}.") from None
        self.wait_seconds = wait_seconds
        self.last_worker_seen = time.monotonic()

    def slots(self) -> Sequence[Hashable]:
        if self.client.status != "running":
            raise ConnectionError("The Dask scheduler has gone. The same command resumes the run.")
        threads = self.client.nthreads()
        if threads:
            self.last_worker_seen = time.monotonic()
        elif time.monotonic() - self.last_worker_seen > self.wait_seconds:
            raise TimeoutError(
                f"The cluster has had no worker for executor.wait_seconds={self.wait_seconds}."
            )
        return [(worker, index) for worker, count in sorted(threads.items()) for index in range(count)]

    def submit(self, slot: Any, work: Work) -> Any:
        worker, index = slot
        # If that worker dies, the scheduler gives the cell to another.
        key = f"{work.cell.task}-{uuid4().hex}"
        return self.client.submit(
            _run_on_worker, work, index, key=key, workers=[worker], allow_other_workers=True
        )

    def result(self, future: Any, work: Work) -> Record:
        if future.cancelled():
            raise ConnectionError(
                "The Dask scheduler has gone, or dropped a cell. The same command resumes the run."
            )
        try:
            return future.result()
        except KilledWorker:
            return work.record("error", "Every Dask worker that took this cell died.")

    def close(self) -> None:
        if self.client.status == "running":
            with suppress(OSError):
                self.client.run(_close_idle_children, on_error="ignore")
        # Closing a client that is trying to reconnect logs a long traceback.
        logging.disable(logging.ERROR)
        try:
            self.client.close()
        finally:
            logging.disable(logging.NOTSET)


class WorkerSlot:
    """A supervisor inside a Dask worker."""

    def __init__(self) -> None:
        self.supervisor, self.busy = Supervisor(), Lock()
        self.idle_timer: Timer | None = None

    def run(self, work: Work) -> Record:
        worker = get_worker()
        task = worker.state.tasks[worker.get_current_task()]
        with self.busy:
            if self.idle_timer:
                self.idle_timer.cancel()
            # The scheduler cancels the tasks of a driver that has gone.
            record = self.supervisor.run(work, cancelled=lambda: task.state == "cancelled")
            self.idle_timer = Timer(IDLE_SECONDS, self.close_if_idle)
            self.idle_timer.daemon = True
            self.idle_timer.start()
        return record

    def close_if_idle(self) -> None:
        if self.busy.acquire(blocking=False):
            try:
                self.supervisor.close()
            finally:
                self.busy.release()


_worker_slots: dict[int, WorkerSlot] = defaultdict(WorkerSlot)


def _run_on_worker(work: Work, index: int) -> Record:
    return _worker_slots[index].run(work)


def _close_idle_children() -> None:
    for slot in list(_worker_slots.values()):
        slot.close_if_idle()
