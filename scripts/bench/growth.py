"""Time and peak memory on generated tables of growing size, each in a fresh process."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from threading import Event, Thread
from typing import Any

import numpy as np
import pandas as pd
import psutil
from sklearn.neighbors import KNeighborsClassifier

from ils import ILS, KNN, ILSClassifier
from ils._utils.chunks import chunks
from ilsbench.scripts.bench.timing import Line, compared, seconds, timed

HEADER = Line(
    "Table", "`ILS`: fit, transform", "`ILSClassifier.fit`", "predict 1,000 rows", "explain 100 rows"
)
_FACTORS = 12


def growth(quick: bool) -> Iterator[Line]:
    shapes = [
        (100, 54),
        (10_000, 54),
        (100_000, 54),
        (1_000_000, 54),
        (2000, 100),
        (2000, 1000),
        (2000, 10_000),
    ]
    cases = [(shape, False) for shape in shapes] + [(shapes[at], True) for at in (0, 2, 3, 6)]
    for shape, as_frame in cases:
        if not quick or np.prod(shape) < 3_000_000:
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                yield pool.submit(_measure, *shape, as_frame).result()


def neighbours(quick: bool) -> Iterator[Line]:
    """`explain` on a KNN of a million rows, beside the same search with scikit-learn's KNN."""
    X, y = _generate(1_000_000, 54, seed=1)
    rows, times, answers = X[: 10 if quick else 50], [], []
    for classifier in (KNN(5), KNeighborsClassifier(5)):
        model = ILSClassifier(25, classifier=classifier, label_weight=0.5).fit(X, y)
        elapsed, found = timed(partial(model.explain, rows))
        times.append(elapsed / len(rows))
        answers.append(found)
    valid = model.predict(answers[0].counterfactuals) != model.predict(rows[answers[0].found])
    work = (
        f"`explain`, a row of {len(rows)}, `KNN(5)` on a million rows at k = 25, against scikit-learn's KNN"
    )
    yield compared(
        work, times[0], times[1], f"scikit-learn's KNN confirms {valid.sum()} of our {len(valid)} answers"
    )


def classes(quick: bool) -> Iterator[Line]:
    """The memory of `explain` with a threshold, when there are very many classes."""
    for name, classifier in (("the default classifier", None), ("`KNN(5)`", KNN(5))):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            cost, held = pool.submit(_measure_classes, classifier).result()
        work = f"`explain` with `threshold=`, 1,000 classes, 500 rows, {name}"
        yield Line(work, cost, note=f"on top of {held / 1e6:,.0f} MB for the libraries and the model")


def _measure_classes(classifier: KNN | None) -> tuple[str, int]:
    random, y = np.random.default_rng(1), np.repeat(np.arange(1000), 20)
    X = random.normal(size=(1000, 10))[y] + random.normal(0, 0.1, (len(y), 10))
    model = ILSClassifier(5, classifier=classifier, label_weight=0).fit(X, y)
    held = psutil.Process().memory_info().rss
    return _cost(lambda: model.explain(X[::40], 0, threshold=0.6, max_changes=1)), held


def _generate(rows: int, features: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Noisy mixtures of a few factors, two of which decide the class."""
    random = np.random.default_rng(seed)
    factors, mixing = random.normal(size=(rows, _FACTORS)), random.normal(size=(_FACTORS, features))
    X = random.normal(size=(rows, features))
    for part in chunks(rows, features):
        X[part] += factors[part] @ mixing
    return X, factors[:, 0] + factors[:, 1] ** 2 > 1


def _measure(rows: int, features: int, as_frame: bool) -> Line:
    small, labels = _generate(60, 4)
    ILSClassifier().fit(small, labels).explain(small[:2])
    ILS(2).fit(small)
    array, y = _generate(rows, features)
    X = pd.DataFrame(array).add_prefix("x") if as_frame else array
    space, model = ILS(), ILSClassifier()
    costs = [
        _cost(lambda: space.fit(X)) + "; " + _cost(lambda: space.transform(X)),
        _cost(lambda: model.fit(X, y)),
        _cost(lambda: model.predict(X[:1000])),
        _cost(lambda: model.explain(X[:100])),
    ]
    return Line(
        f"{rows:,} x {features:,} {'frame' if as_frame else 'array'}, {array.nbytes / 1e6:,.0f} MB", *costs
    )


def _cost(work: Callable[[], Any]) -> str:
    """Wall time, and the most resident memory that `work` added, sampled every 2 ms."""
    process, done = psutil.Process(), Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.002):
            sizes.append(process.memory_info().rss)

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    start = time.perf_counter()
    work()
    elapsed = time.perf_counter() - start
    done.set()
    watcher.join()
    return f"{seconds(elapsed)}, +{(max(sizes) - sizes[0]) / 1e6:,.0f} MB"
