"""The three CSV files that hold a run's scores, unrounded."""

import statistics
from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from ilsbench.scripts.records import Record
from ilsbench.scripts.report.names import METRICS, in_order
from ilsbench.scripts.report.results import Results


def exports(results: Results) -> dict[str, pd.DataFrame]:
    """The frames by file name. The peers' file is there only if they were planned."""
    frames = {
        "results.csv": _long(results.done("embedding")),
        "counterfactuals.csv": _wide(results.done("counterfactual")),
    }
    if results.scores["peers"].datasets:
        frames["peers.csv"] = _wide(results.done("peers"))
    return frames


def _long(records: Iterable[Record]) -> pd.DataFrame:
    lines = [
        (record.dataset, record.method, record.variant, record.k, record.seed, metric, record.scores[metric])
        for record in records
        for metric in in_order(record.scores, METRICS)
    ]
    return pd.DataFrame(lines, columns=["dataset", "method", "variant", "k", "seed", "metric", "value"])


def _wide(records: list[Record]) -> pd.DataFrame:
    """A line for each dataset, method and variant, with the mean over its seeds."""
    groups = defaultdict(list)
    for record in records:
        groups[record.dataset, record.method, record.variant, record.k].append(record.scores)
    metrics = in_order((metric for record in records for metric in record.scores), METRICS)
    lines = [
        (*key, len(seeds), *(_mean([scores.get(metric) for scores in seeds]) for metric in metrics))
        for key, seeds in groups.items()
    ]
    return pd.DataFrame(lines, columns=["dataset", "method", "variant", "k", "seeds", *metrics], dtype=object)


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if pd.notna(value) and value is not None]
    return statistics.mean(known) if known else None
