"""Columns are read side by side: Arrow and NumPy release the interpreter's lock."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

_WORTH_THREADS = 50_000


def map_columns[T, R](work: Callable[[T], R], columns: Iterable[T], rows: int) -> list[R]:
    """The results in order. If several columns fail, the first one's error is raised."""
    if rows < _WORTH_THREADS or pa.cpu_count() == 1:
        return list(map(work, columns))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, columns))
