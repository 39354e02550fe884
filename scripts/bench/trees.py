"""Tree ensembles, beside the same model behind a function, the greedy scan and DiCE.

The model is the boosted pipeline of the comparison with other tools. Times are CPU time, in one process.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

import ils
from ilsbench.baselines.dice import Dice
from ilsbench.baselines.greedy_scan import GreedyScan
from ilsbench.baselines.search import Search, Setup
from ilsbench.scripts.bench.timing import Line, compared, seconds
from ilsbench.scripts.experiments.peers import complete_tables, fit_pipeline
from ilsbench.scripts.paper_setup import DEFAULTS, SEED

ROWS = 1000
_SINGLE_ROWS = 30
_DICE_SECONDS = 10.0

_IMPORTS = "import pandas, sklearn.datasets, sklearn.ensemble, sklearn.pipeline, sklearn.preprocessing\n"
_FIT = """
X, y = sklearn.datasets.load_wine(return_X_y=True, as_frame=True)
boosting = sklearn.ensemble.HistGradientBoostingClassifier(max_iter=20)
model = sklearn.pipeline.make_pipeline(sklearn.preprocessing.StandardScaler(), boosting).fit(X, y)
"""
_EXPLAIN = "import ils\nassert ils.Explainer(model).fit(X).explain(X[:1]).found.all()\n"


def trees(quick: bool) -> Iterator[Line]:
    for name in ("credit", "adult", "clean2", "madelon"):
        yield from _dataset(name, quick)
    yield from _cold_start(quick)


def _dataset(name: str, quick: bool) -> Iterator[Line]:
    split = DEFAULTS.split(name)
    (train, test), labels = complete_tables(split), np.unique(split.y_train, return_inverse=True)[1]
    model, rows = fit_pipeline(train, labels, SEED), test.iloc[np.arange(ROWS) % len(test)]
    ils.Explainer(model).fit(train).explain(rows[:1])  # loads the compiled search
    explainer = ils.Explainer(model).fit(train)
    yield Line(f"The first call, one row, {name}", seconds(_cpu(lambda: explainer.explain(rows[:1]))[0]))

    hidden = ils.Explainer(lambda frame: model.predict_proba(frame)).fit(train)
    hidden.explain(rows[:10])
    ours, answers = _cpu(lambda: explainer.explain(rows), 3)
    theirs, others = _cpu(lambda: hidden.explain(rows))
    note = "; ".join(
        f"{what} {measure(answers):{form}} against {measure(others):{form}}"
        for what, measure, form in [
            ("found", lambda found: found.found.mean(), ".0%"),
            ("columns", lambda found: len(found.changes) / len(found.outcomes), ".3f"),
            ("cost", lambda found: found.outcomes["cost"].mean(), ".3f"),
            ("proven", lambda found: found.outcomes["proven"].mean(), ".0%"),
        ]
    )
    yield compared(f"{ROWS:,} rows, against a function, {name}", ours, theirs, note)
    yield compared(f"`n=10`, against `n=1`, {name}", _cpu(lambda: explainer.explain(rows, n=10))[0], ours)
    yield from _peers(name, explainer, Setup(model, train, labels, [], SEED), rows[:_SINGLE_ROWS])
    if not quick:
        robust = partial(explainer.explain, rows, robust=ils.refits(model, train, labels))
        robust()
        spent, answers = _cpu(robust)
        note = f"proven {answers.outcomes['proven'].mean():.0%}"
        yield compared(f"16 refits, against one model, {name}", spent, ours, note)


def _peers(name: str, explainer: ils.Explainer, setup: Setup, rows: pd.DataFrame) -> Iterator[Line]:
    targets = 1 - setup.model.predict(rows)

    def one_by_one(peer: Search | ils.Explainer, limit: float = np.inf) -> list[float]:
        times: list[float] = []
        while len(times) < len(rows) and sum(times) < limit:
            at = slice(len(times), len(times) + 1)
            times.append(_cpu(partial(peer.explain, rows.iloc[at], targets[at]))[0])
        return times

    ours, greedy = one_by_one(explainer), GreedyScan()
    greedy.fit(setup)
    yield compared(f"One row, against the greedy scan, {name}", _mean(ours), _mean(one_by_one(greedy)))
    if find_spec("dice_ml"):
        (dice := Dice()).fit(setup)
        count = len(theirs := one_by_one(dice, _DICE_SECONDS))
        yield compared(f"One row, against DiCE, {name}", _mean(ours[:count]), _mean(theirs), f"{count} rows")
        batch = _cpu(lambda: explainer.explain(rows[:count], targets[:count]), 3)[0]
        yield compared(f"Those rows in one batch, against DiCE, {name}", batch, sum(theirs))


def _cold_start(quick: bool) -> Iterator[Line]:
    imports, fitted, explained = (
        _median([_process(program) for _ in range(3)])
        for program in (_IMPORTS, _IMPORTS + _FIT, _IMPORTS + _FIT + _EXPLAIN)
    )
    work = "A new process's imports and first answer, against importing scikit-learn and pandas"
    yield compared(work, explained - fitted + imports, imports)
    if not quick:
        with tempfile.TemporaryDirectory() as empty:
            compiled = _process(_IMPORTS + _FIT + _EXPLAIN, NUMBA_CACHE_DIR=empty)
        yield Line("Compiling, once after installation", seconds(compiled - explained))


def _process(program: str, **environment: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-c", program], check=True, env=os.environ | environment)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _cpu(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The median CPU time, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return _median(times), result


def _mean(times: list[float]) -> float:
    return float(np.mean(times))


def _median(times: list[float]) -> float:
    return float(np.median(times))
