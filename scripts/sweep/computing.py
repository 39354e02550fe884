"""One cell, inside a child."""

import inspect
import json
import sys
import time
import traceback
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module

from ilsbench.datasets.loading import Split, load_table
from ilsbench.scripts.experiments.result import Skipped
from ilsbench.scripts.records import Record
from ilsbench.scripts.sweep.code import own_code, targets
from ilsbench.scripts.sweep.provenance import without_paths
from ilsbench.scripts.sweep.work import Work

MESSAGE_LENGTH = 500
TRACEBACK_FRAMES = 6


def compute(work: Work, started: Callable[[], None]) -> Record:
    """Run the cell's task, calling `started` once the data is loaded and the code is warm."""
    sys.path.extend(path for path in work.import_paths if path not in sys.path)
    try:
        split = _split(json.dumps(work.dataset), work.checksum, work.max_rows, work.cell.seed)
        if own_code(frozenset(targets(work.settings))) != work.code:
            raise ValueError(
                f"This worker's {', '.join(work.code) or 'code'} is not what the run started with."
            )
        task = import_module(work.module)
        # Its lazy imports happen now, before the clock starts.
        inspect.getmembers(task)
        if hasattr(task, "warm_up"):
            task.warm_up(work.settings)
        started()
        start = time.perf_counter()
        result = task.run(split, work.settings, work.cell.k, work.cell.seed)
        seconds = round(time.perf_counter() - start, 3)
        scores = {name: float(value) for name, value in result.scores.items()}
        # A value that JSON cannot hold fails this cell here, and not the sweep in the driver.
        details = json.loads(json.dumps(result.details), parse_constant=lambda _: None)
        return work.record("done", scores=scores, rows=result.rows, details=details, seconds=seconds)
    except Skipped as reason:
        return work.record("skipped", str(reason))
    except Exception as error:
        cause = "Out of memory" if isinstance(error, MemoryError) else type(error).__name__
        frames = traceback.format_tb(error.__traceback__, limit=-TRACEBACK_FRAMES)
        message = " ".join(f"{cause}: {error}".split())[:MESSAGE_LENGTH]
        return work.record("error", message, details={"traceback": without_paths(frames)})


@lru_cache(maxsize=1)
def _split(dataset: str, checksum: str, max_rows: int | None, seed: int) -> Split:
    table = load_table(json.loads(dataset))
    if table.checksum() != checksum:
        raise ValueError(f"This worker's copy of {table.name} is not the data that the run started with.")
    return table.split(max_rows, seed)
