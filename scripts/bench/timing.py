"""What the benchmarks share: a clock, their data and the lines that they print."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np

from ilsbench.datasets.loading import Split, load_split
from ilsbench.scripts.experiments.sharing import fit_encoder
from ilsbench.scripts.sweep.config import compose_jobs

T = TypeVar("T")
_ENOUGH_SECONDS = 1.0
_MOST_REPEATS = 15


@dataclass(frozen=True)
class Line:
    work: str
    ours: str
    reference: str = ""
    ratio: str = ""
    note: str = ""


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """The median wall time, and the result. Quick work is repeated; slow work runs once."""
    times: list[float] = []
    while sum(times) < _ENOUGH_SECONDS and len(times) < _MOST_REPEATS:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return float(np.median(times)), result


def compared(work: str, ours: float, reference: float, note: str = "") -> Line:
    ratio = (
        f"{times(reference / ours)} faster" if ours <= reference else f"{times(ours / reference)} its time"
    )
    return Line(work, seconds(ours), seconds(reference), ratio, note)


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.1f}x"


def seconds(value: float) -> str:
    return f"{value * 1e3:.3g} ms" if value < 0.9995 else f"{value:,.1f} s"


@cache
def settings() -> dict[str, Any]:
    return compose_jobs([])[0].settings


def split(name: str, max_rows: int | None = None, **changes: Any) -> Split:
    return load_split(settings()["dataset"][name] | changes, max_rows)


def encoded(name: str, max_rows: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    data = split(name, max_rows)
    encoder = fit_encoder(data)
    return encoder.transform(data.train), encoder.transform(data.test)
