"""The figures printed in Tables 1, 2, 3 and 5 of the paper.

Bodria, Guidotti, Giannotti and Pedreschi, "Interpretable Latent Space to Enable Counterfactual
Explanations", Discovery Science 2022.
"""

import csv
import math
import statistics
from collections import defaultdict
from functools import cache
from importlib.resources import files

from ilsbench.scripts.report.data.names import ACCURACIES, MEAN_ACCURACY, Entrant
from ilsbench.scripts.report.data.results import declared
from ilsbench.scripts.report.data.scores import Scores
from ilsbench.scripts.report.statistics.paired import Observation

K = (2, 3, 4, 5, 7, 10, 15, 20, 25, 30)
IMAGE_DATASETS = frozenset({"mnist", "fashion"})
SEARCHED_DATASETS = ("credit", "adult", "clean1", "clean2", "madelon", "mnist")


def text(dataset: str, method: str, metric: str) -> str:
    """The figure with the digits that the paper prints, or "" if it has none. Table 1 has no method."""
    return _figures().get((dataset, method, metric), "")


def value(dataset: str, method: str, metric: str) -> float | None:
    printed = text(dataset, method, metric)
    return float(printed) if printed else None


def max_k(method: str) -> float:
    """The largest k behind the method's published figures: the authors' TriMap crashed above 10."""
    return 10 if method == "trimap" else math.inf


def dimensions(method: str) -> list[int]:
    return [k for k in K if k <= max_k(method)]


def scores(task: str) -> Scores:
    """The task's tables, as if one seed of a run had produced them."""
    tables = {"embedding": ("2", "3"), "counterfactual": ("5",)}[task]
    cells: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for line in _lines():
        if line["table"] in tables:
            cells[line["dataset"], line["method"]][line["metric"]] = float(line["value"])
    found = Scores(task, declared(task, {}))
    for (dataset, method), values in cells.items():
        if values.keys() >= {*ACCURACIES}:
            values[MEAN_ACCURACY] = statistics.fmean(values[name] for name in ACCURACIES)
        found.add(dataset, Entrant(method), {name: Observation(value) for name, value in values.items()})
    return found


@cache
def _lines() -> list[dict[str, str]]:
    source = files("ilsbench.scripts.report.data").joinpath("published.csv")
    return list(csv.DictReader(source.read_text(encoding="utf-8").splitlines()))


@cache
def _figures() -> dict[tuple[str, str, str], str]:
    return {(line["dataset"], line["method"], line["metric"]): line["value"] for line in _lines()}
