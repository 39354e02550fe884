"""Writing to a run's folder: one driver at a time, and whole lines that are never rewritten."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from pathlib import Path
from tempfile import TemporaryFile

from filelock import FileLock, Timeout

from ils._utils.atomic import replacing
from ilsbench.scripts.records import RECORDS, Record

RESERVE_BYTES = 1 << 20


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder. The system lets go of it when this process ends, however that happens."""
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        try:
            held.enter_context(FileLock(folder / ".lock", timeout=0))
        except Timeout:
            raise ValueError(
                f"Another run is writing to {folder}. Wait for it, or give another output."
            ) from None
        yield


def write_index(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


class Journal:
    """Appends records durably. It holds a little disk space back, for the record that finds the disk full."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / RECORDS
        self.reserve = TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        with suppress(OSError):
            # Random, since a file system may store zeros in no space at all.
            self.reserve.write(os.urandom(RESERVE_BYTES))

    def append(self, record: Record) -> None:
        try:
            self._write(record.line())
        except OSError as error:
            self.close()
            with suppress(OSError):
                self._write(record.line())
            advice = "The recorded cells are kept, and the same command resumes the run"
            raise OSError(error.errno, f"{error.strerror}. {advice}", str(self.path)) from None

    def close(self) -> None:
        self.reserve.close()

    def _write(self, line: bytes) -> None:
        # Opened each time: version control may have replaced the file since.
        with FileIO(self.path, "a+") as file:
            end = file.seek(0, os.SEEK_END)
            if end and os.pread(file.fileno(), 1, end - 1) != b"\n":
                # End the line that a kill or a full disk cut short.
                line = b"\n" + line
            while line:
                line = line[file.write(line) :]
            os.fsync(file.fileno())
