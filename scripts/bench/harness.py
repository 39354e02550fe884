"""The commands: the quick experiment beside plain library calls, the report, the help and the explorer."""

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from tempfile import TemporaryDirectory

import numpy as np

from ilsbench.datasets.loading import load_split
from ilsbench.scripts.bench import explorer as page
from ilsbench.scripts.bench.plain_cells import run_plain
from ilsbench.scripts.bench.timing import Line, compared, seconds, timed
from ilsbench.scripts.experiments.result import Skipped
from ilsbench.scripts.records import read_run
from ilsbench.scripts.sweep.config import compose_jobs
from ilsbench.scripts.sweep.plan import plan


def _run(module: str, *arguments: str) -> None:
    command = [sys.executable, "-m", f"ilsbench.scripts.{module}", *arguments]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def sweep(quick: bool, overrides: list[str]) -> Iterator[Line]:
    """Both sides pay for loading the data and for compiling UMAP and TriMap."""
    overrides = ["experiment=quick", "tasks=[embedding,counterfactual]", "report=false", *overrides]
    if quick:
        overrides += ["datasets=[sonar,credit]", "methods=[ils,pca]"]
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        _run("reproduce", *overrides, f"output={folder}")
        ours, records = time.perf_counter() - start, {each.key: each for each in read_run(folder).records}
        yield Line(
            "`ils report` on the cells below", seconds(timed(lambda: _run("cli", "report", folder))[0])
        )

    differences = defaultdict(list)
    works = plan(compose_jobs(overrides)[0])
    start = time.perf_counter()
    for (dataset, max_rows), group in groupby(works, lambda work: (work.dataset, work.max_rows)):
        split = load_split(dataset, max_rows)
        for work in group:
            with suppress(Skipped):
                cell = work.cell
                for name, value in run_plain(cell.task, split, work.settings, cell.k or 0, cell.seed).items():
                    differences[name].append(records[cell.key].scores.get(name, np.nan) - value)
    theirs = time.perf_counter() - start
    yield compared(f"The quick experiment's {len(works)} cells, against plain library calls", ours, theirs)
    for name, gaps in differences.items():
        if name.endswith(("accuracy", "change", "success", "d_count")):
            note = f"mean {np.nanmean(gaps):+.4f}, mean size {np.nanmean(np.abs(gaps)):.4f}"
            yield Line(f"Our `{name}` less theirs", "", note=note)


def help_text(quick: bool) -> Iterator[Line]:
    yield Line("`ils --help`", seconds(timed(lambda: _run("cli", "--help"))[0]))


def explorer(quick: bool) -> Iterator[Line]:
    for name, value in page.measure(quick).items():
        what, unit = name.rsplit("_", 1)
        yield Line(f"Explorer: {what.replace('_', ' ')}", seconds(value / 1e3 if unit == "ms" else value))
