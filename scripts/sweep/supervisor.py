"""Keeps one child process warm, and kills it at a cell's limits."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from tempfile import TemporaryFile

import psutil

from ilsbench.scripts.records import Record
from ilsbench.scripts.sweep import resources
from ilsbench.scripts.sweep.provenance import without_paths
from ilsbench.scripts.sweep.work import Work

POLL_SECONDS = 0.2
MEMORY_SHARE = 0.8
OUTPUT_BYTES, OUTPUT_LINES = 20_000, 15
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)


class Cancelled(Exception):
    """Nobody waits for the cell any more."""


class ChildLost(Exception):
    def __init__(self, outcome: str, message: str) -> None:
        super().__init__(message)
        self.outcome = outcome


class Supervisor:
    """Runs cells one at a time. Imports, compiled code and caches last as long as its child does."""

    def __init__(self) -> None:
        self.child: Child | None = None

    def run(self, work: Work, cancelled: Callable[[], bool] = lambda: False) -> Record:
        if self.child and (
            self.child.threads != work.limits.threads or self.child.process.poll() is not None
        ):
            self.close()
        is_warm = self.child is not None
        child = self.child = self.child or Child(work.limits.threads)
        start = time.monotonic()
        try:
            return child.compute(work, cancelled)
        except ChildLost as lost:
            details = {"output": without_paths(child.last_output())}
            self.close()
            # What earlier cells left behind may be the cause, and this cell must not pay for it.
            if is_warm and lost.outcome == "error":
                return self.run(work, cancelled)
            return work.record(
                lost.outcome, str(lost), details=details, seconds=round(time.monotonic() - start, 3)
            )
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self.child:
            self.child.kill()
            self.child = None


class Child:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        # The libraries' chatter would break the progress bar. Its end is kept if the child is lost.
        self.output = TemporaryFile("a+b")  # noqa: SIM115
        self.connection, theirs = Pipe()
        # Nothing is ever written to it: the child's guard waits for it to close.
        lifeline, self.lifeline = os.pipe()
        descriptors = (theirs.fileno(), lifeline)
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "ilsbench.scripts.sweep.child", *map(str, descriptors)],
            env=os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads)),
            stdin=subprocess.DEVNULL,
            stdout=self.output,
            stderr=self.output,
            pass_fds=descriptors,
            start_new_session=True,
        )
        theirs.close()
        os.close(lifeline)

    def compute(self, work: Work, cancelled: Callable[[], bool]) -> Record:
        self.output.truncate(0)
        limits = work.limits
        memory_gb = limits.memory_gb or MEMORY_SHARE * resources.memory_gb()
        name, seconds, start = "warm_up_timeout", limits.warm_up_timeout, time.monotonic()
        try:
            self.connection.send(work)
            while True:
                if self.connection.poll(POLL_SECONDS):
                    record: Record | None = self.connection.recv()
                    if record is not None:
                        return record
                    name, seconds, start = "timeout", limits.timeout, time.monotonic()
                elif self.process.poll() is not None:
                    raise self._crash()
                if cancelled():
                    raise Cancelled
                if seconds is not None and time.monotonic() - start > seconds:
                    raise ChildLost("timeout", f"Still running after {name}={seconds:g} seconds.")
                if self._memory_gb() > memory_gb:
                    raise ChildLost("error", f"Out of memory: it took more than memory_gb={memory_gb:.3g}.")
        except EOFError, ConnectionError:
            raise self._crash() from None

    def last_output(self) -> str:
        self.output.seek(max(0, self.output.seek(0, os.SEEK_END) - OUTPUT_BYTES))
        # The first line may be cut, and a cut path would not be recognised as one.
        if self.output.tell():
            self.output.readline()
        text = self.output.read().decode(errors="replace").partition("Extension modules:")[0]
        # A crash's stack comes last, with its deepest call first.
        _, banner, stack = text.rpartition("Fatal Python error")
        lines = (banner + stack).strip().splitlines()
        return "\n".join(lines[:OUTPUT_LINES] if banner else lines[-OUTPUT_LINES:])

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.connection.close()
        self.output.close()
        os.close(self.lifeline)

    def _crash(self) -> ChildLost:
        try:
            status = self.process.wait(timeout=10)
        except subprocess.TimeoutExpired:
            return ChildLost("error", "The process stopped answering.")
        if status >= 0:
            return ChildLost("error", f"The process exited with status {status}.")
        hint = " The system does that when it runs out of memory." if status == -signal.SIGKILL else ""
        return ChildLost(
            "error", f"The process was killed by signal {-status} ({signal.strsignal(-status)}).{hint}"
        )

    def _memory_gb(self) -> float:
        used = 0
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self.process.pid)
            for member in (process, *process.children(recursive=True)):
                used += member.memory_info().rss
        return used / 1e9
