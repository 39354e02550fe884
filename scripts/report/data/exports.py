"""The CSV files that hold a run's scores, unrounded."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator

import pandas as pd

from ilsbench.scripts.experiments import tasks
from ilsbench.scripts.records import Record
from ilsbench.scripts.report.data.names import in_order
from ilsbench.scripts.report.data.results import COUNTS, Results

_ROW_KEYS = ("task", "dataset", "space", "method", "variant", "seed")


def exports(results: Results) -> dict[str, pd.DataFrame]:
    """The frames by file name. Beyond the paper's two tasks, only a planned task has a file."""
    frames = {"results.csv": _long(results.done("embedding"), results.spaces.metrics)}
    for name, task in tasks().items():
        if task.file and (name == "counterfactual" or results.all_scores(name)):
            frames[task.file] = _wide(results.done(name), [*COUNTS, *task.metrics])
    frames["counterfactual_rows.csv"] = _rows([record for record in results.records if record.rows])
    return frames


def _long(records: Iterable[Record], order: list[str]) -> pd.DataFrame:
    lines = [
        (record.dataset, record.method, record.variant, record.k, record.seed, metric, record.scores[metric])
        for record in records
        for metric in in_order(record.scores, order)
    ]
    columns = ["dataset", "method", "variant", "k", "seed", "metric", "value"]
    return pd.DataFrame(lines, columns=columns).astype({"k": "Int64"})


def _wide(records: list[Record], order: list[str]) -> pd.DataFrame:
    """A line for each dataset, space, method and variant: each metric's mean, spread and count."""
    keys = ["dataset", "space", "method", "variant", "k"]
    if records and not any(record.space for record in records):
        keys.remove("space")
    groups = defaultdict(list)
    for record in records:
        groups[tuple(getattr(record, key) for key in keys)].append(record.scores)
    metrics = in_order((metric for record in records for metric in record.scores), order)
    lines = [
        (*key, len(seeds), *(part for name in metrics for part in _summary(name, seeds)))
        for key, seeds in groups.items()
    ]
    suffixes = {name: [""] if name in COUNTS else ["", "_sd", "_n"] for name in metrics}
    columns = [*keys, "seeds", *(name + suffix for name in metrics for suffix in suffixes[name])]
    return pd.DataFrame(lines, columns=columns, dtype=object)


def _summary(name: str, seeds: list[dict[str, float]]) -> Iterator[float | None]:
    known = [scores[name] for scores in seeds if pd.notna(scores.get(name))]
    yield statistics.mean(known) if known else None
    if name not in COUNTS:
        yield statistics.stdev(known) if len(known) > 1 else None
        yield len(known)


def _rows(records: list[Record]) -> pd.DataFrame:
    """A line for each explained row. `row` is its position among the test rows of its seed."""
    parts = [
        pd.DataFrame(record.rows, dtype=float)
        .reset_index(names="row")
        .assign(**{key: getattr(record, key) for key in _ROW_KEYS})
        for record in records
    ]
    frame = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    return frame.reindex(columns=list(dict.fromkeys([*_ROW_KEYS, "row", "success", *frame.columns])))
