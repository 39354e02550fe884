"""What the benchmarks share: a clock, and the lines that they print."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

_ENOUGH_SECONDS = 1.0
_MOST_REPEATS = 15


@dataclass(frozen=True)
class Line:
    work: str
    ours: str
    reference: str = ""
    ratio: str = ""
    note: str = ""


def timed[T](work: Callable[[], T]) -> tuple[float, T]:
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
