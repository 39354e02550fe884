"""Spreadsheets. They are parsed in a child process, because calamine allocates whatever a file asks for,
and ends the process if that fails.
"""

import pickle
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from types import NoneType
from typing import Any

import numpy as np
import psutil
import pyarrow as pa

from ils._tabular.units import Unit
from ilsbench.datasets.files.limits import check_unpacked
from ilsbench.datasets.files.sheets import DAMAGED, as_text
from ilsbench.datasets.files.spelling import Spelling

_SECONDS_BETWEEN_LOOKS = 0.01
_ADVICE = "Delete any cells that lie far from the table, or save the table as CSV."


def read_workbook(
    path: Path, wanted: Sequence[str], spelling: Spelling
) -> tuple[pa.Table, set[str], dict[str, Unit]]:
    """The cells below the header, the mixed columns that store fractions, and the units of cell formats."""
    names, cells, units = _read_in_child(path, list(wanted), spelling.sheet)
    columns = [_column(column, spelling.decimal) for column in cells]
    fractions = {
        name
        for name, column, stored in zip(names, columns, cells, strict=True)
        if column.type == pa.large_string() and any(map(_is_fraction, set(stored)))
    }
    return pa.table(columns, names=names), fractions, units


def _read_in_child(path: Path, wanted: list[str], title: str | None) -> Any:
    command = [sys.executable, "-P", "-m", "ilsbench.datasets.files.sheets"]
    pipe, file_bytes = subprocess.PIPE, path.stat().st_size
    with psutil.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as child, ThreadPoolExecutor(1) as pool:
        talk = pool.submit(child.communicate, pickle.dumps((path, wanted, title)))
        try:
            while not wait([talk], _SECONDS_BETWEEN_LOOKS).done:
                check_unpacked(_memory_of(child), file_bytes, _ADVICE)
        finally:
            with suppress(psutil.NoSuchProcess):
                child.kill()
    output, complaint = talk.result()
    if child.returncode:
        lines = complaint.decode(errors="replace").splitlines()
        cause = next((line for line in reversed(lines) if not line.startswith("note:")), child.returncode)
        raise ValueError(f"{DAMAGED} (its parser stopped: {cause}).")
    outcome = pickle.loads(output)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _memory_of(child: psutil.Process) -> int:
    try:
        # On Windows, a virtual environment's Python starts the real one as its child.
        family = [child, *child.children()] if psutil.WINDOWS else [child]
        return sum(process.memory_info().rss for process in family)
    except psutil.NoSuchProcess:
        return 0


def _column(cells: Sequence[Any], decimal: str | None) -> pa.Array:
    """A column of one type keeps it; a mixed one becomes text."""
    types = set(map(type, cells)) - {NoneType}
    if str in types and "" in cells:  # as a formula may leave it
        return _column([None if cell == "" else cell for cell in cells], decimal)
    if types and types <= {int, float}:
        return pa.array(np.array(cells, dtype=float))
    if types in ({date}, {timedelta}, {datetime}):
        return pa.array(cells)
    if types - {str}:
        mark = "," if decimal == "comma" else "."
        cells = [as_text(cell).replace(".", mark) if type(cell) is float else as_text(cell) for cell in cells]
    return pa.array(cells, pa.large_string())


def _is_fraction(cell: Any) -> bool:
    return isinstance(cell, float) and not cell.is_integer()
