"""The process that computes cells, one after another: `child CONNECTION LIFELINE` (file descriptors)."""

import faulthandler
import os
import signal
import sys
from multiprocessing.connection import Connection

# Lazy, so that it loads after the fork and the guard stays small.
lazy from ilsbench.scripts.sweep.computing import compute


def guard_group(connection: int, lifeline: int) -> None:
    """Fork a process that kills this process group once the parent has gone.

    A thread could not: compiled code that hangs keeps the interpreter's lock.
    """
    if os.fork() == 0:
        os.close(connection)
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)


def serve(connection: Connection) -> None:
    while True:
        work = connection.recv()
        connection.send(compute(work, started=lambda: connection.send(None)))


if __name__ == "__main__":
    connection, lifeline = map(int, sys.argv[1:])
    os.set_inheritable(connection, False)
    guard_group(connection, lifeline)
    faulthandler.enable()
    serve(Connection(connection))
