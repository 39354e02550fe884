"""The reader of users' files beside pandas, which reads the same files without checking or cleaning them."""

import warnings
from collections.abc import Callable, Iterator
from csv import QUOTE_MINIMAL, QUOTE_NONNUMERIC
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa

from ils._tabular.encoding import TableEncoder
from ilsbench.datasets.files import read_rows, read_training_table
from ilsbench.scripts.bench.timing import Line, compared, timed

ROWS = 1_000_000
WORKBOOK_ROWS = 50_000
_ROUNDS = 3
_JOBS = ["clerk", "nurse", "driver", "teacher", "sales, retail", "self-employed", "engineer", "retired"]


def tables(rows: int) -> Iterator[tuple[str, pd.DataFrame]]:
    """Tables of several shapes, each with the target `y`."""
    random = np.random.default_rng(0)
    base = pd.DataFrame(
        {
            "age": random.integers(18, 90, rows),
            "income": random.lognormal(10, 1, rows).round(2),
            "y": random.choice(["yes", "no"], rows),
        }
    )
    yield "numbers", base.assign(**{f"x{at}": random.normal(size=rows).round(at + 2) for at in range(8)})
    yield "small whole numbers", base.assign(**{f"x{at}": random.integers(0, 12, rows) for at in range(12)})
    mixed = base.assign(
        job=random.choice(_JOBS, rows),
        city=random.choice([f"Città {at}" for at in range(300)], rows),
        member=random.random(rows) < 0.3,
        debt=np.where(random.random(rows) < 0.1, np.nan, random.integers(0, 9_000, rows)),
    )
    yield "categories and gaps", mixed
    yield "quotes", mixed
    moments = pd.Series(pd.to_datetime(random.integers(1_500_000_000, 1_700_000_000, rows), unit="s"))
    days = pd.date_range("2015-01-01", periods=3_000).strftime("%d/%m/%Y")
    yield "dates", base.assign(seen=moments, opened=moments.dt.normalize(), due=random.choice(days, rows))
    numbers = pd.Series(random.permutation(rows)).astype(str)
    yield "identifiers", base.assign(id=np.arange(rows), ref="C" + numbers, email=numbers + "@example.com")


def reading(quick: bool) -> Iterator[Line]:
    # pandas would take every core, whatever OMP_NUM_THREADS gives our reader.
    with TemporaryDirectory() as folder, pd.option_context("mode.max_threads", pa.cpu_count()):
        for shape, frame in tables(ROWS):
            path = Path(folder, "table.csv")
            frame.to_csv(path, index=False, quoting=QUOTE_NONNUMERIC if shape == "quotes" else QUOTE_MINIMAL)
            yield from _beside(pd.read_csv, path, f"CSV, {ROWS:,} rows, {shape}")
            if shape == "categories and gaps" or not quick:
                frame.to_parquet(path := path.with_suffix(".parquet"))
                yield from _beside(pd.read_parquet, path, f"Parquet, {ROWS:,} rows, {shape}")
                frame[:WORKBOOK_ROWS].to_excel(path := path.with_suffix(".xlsx"), index=False)
                yield from _beside(_read_excel, path, f"xlsx, {WORKBOOK_ROWS:,} rows, {shape}")


def _read_excel(path: Path) -> pd.DataFrame:
    """With pandas' fastest engine, which pandas calls in a way that the engine has deprecated."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return pd.read_excel(path, engine="calamine")


def _beside(reference: Callable[[Path], pd.DataFrame], path: Path, work: str) -> Iterator[Line]:
    columns = TableEncoder().fit(read_training_table(path, "y").features[:20_000]).columns_
    readers: tuple[Callable[[Path], object], ...]
    readers = reference, partial(read_training_table, target="y"), partial(read_rows, columns=columns)
    # The three take turns, so that a busy moment does not fall on one alone.
    rounds = np.array([[timed(partial(read, path))[0] for read in readers] for _ in range(_ROUNDS)])
    for at, name in enumerate(("read_training_table", "read_rows"), 1):
        ratios = rounds[:, at] / rounds[:, 0]
        note = f"{ratios.min():.1f}x to {ratios.max():.1f}x its time in {_ROUNDS} rounds"
        ours, theirs = np.median(rounds[:, [at, 0]], axis=0)
        yield compared(f"`{name}` against pandas: {work}", ours, theirs, note)
