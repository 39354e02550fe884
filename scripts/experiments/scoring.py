"""Calls the chosen metrics.

A metric of an embedding is a function `score(X, Z, y)` of the encoded rows, their embedding and their labels
0, 1, …, which returns a number. It may leave out `y`. If its first argument is named `embedding`, it gets an
`Embedding` instead, which shares its neighbour graphs and folds with the other metrics.
"""

import inspect
from collections.abc import Callable
from numbers import Real
from typing import Any

lazy import numpy as np

from ilsbench.metrics.declared import HELD_OUT, REPORT_KEYS
from ilsbench.scripts.experiments.sharing import bound
from ilsbench.scripts.experiments.task import Planning, Settings
lazy from ilsbench.metrics.embedding import Embedding


def chosen_metrics(job: Planning, names: list[str]) -> dict[str, Settings]:
    """The settings of each metric that decide its scores."""
    chosen = {name: job.choice(["metric"], name.removeprefix(HELD_OUT)).settings for name in names}
    return {
        name: {key: value for key, value in own.items() if key not in REPORT_KEYS}
        for name, own in chosen.items()
    }


def scores_of_answers(
    before: np.ndarray, after: np.ndarray, metrics: dict[str, Settings]
) -> dict[str, np.ndarray]:
    """A metric of counterfactuals is `score(before, after)`, of the encoded rows, with a number for each."""
    scores = {}
    for name, settings in metrics.items():
        scores[name] = np.asarray(bound("metric", settings)(before.copy(), after.copy()), dtype=float)
        if scores[name].shape != (len(before),) or np.isinf(scores[name]).any():
            raise ValueError(
                f"The metric {name} must return one finite number for each of the {len(before)} rows."
            )
    return scores


def scores_of(embedding: Embedding, metrics: dict[str, dict[str, Any]]) -> dict[str, float]:
    """A method that saw labels is scored on the test rows, unless the metric holds rows out itself."""
    asked = {}
    for name, settings in metrics.items():
        moves = embedding.refit and not settings.get("holds_out") and not name.startswith(HELD_OUT)
        asked[HELD_OUT + name if moves else name] = settings
    scores = {}
    for name, settings in asked.items():
        rows = embedding.test if name.startswith(HELD_OUT) else embedding
        value = None if rows is None else _call(name, bound("metric", settings), rows)
        if value is not None:
            scores[name] = value
    return scores


def _call(name: str, score: Callable[..., Any], embedding: Embedding) -> float | None:
    parameters = inspect.signature(score).parameters
    seeded = {"random_state": embedding.rows.seed} if "random_state" in parameters else {}
    if next(iter(parameters), None) == "embedding":
        value = score(embedding, **seeded)
        return None if value is None else _number(name, value)
    # Copies, since a metric may write to its input, and the next one needs it too.
    arrays = [array.copy() for array in (embedding.rows.coordinates, embedding.latent.coordinates)]
    if _takes_labels(list(parameters.values())):
        arrays.append(embedding.rows.labels.copy())
    return _number(name, score(*arrays, **seeded))


def _takes_labels(parameters: list[inspect.Parameter]) -> bool:
    """A third argument is the labels, unless it has a default and another name: then it is a setting."""
    positional = [
        each for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
    ]
    if len(positional) < 3:
        return any(each.kind == each.VAR_POSITIONAL for each in parameters)
    return positional[2].default is positional[2].empty or positional[2].name in ("y", "labels")


def _number(name: str, value: Any) -> float:
    if np.ndim(value) or not (isinstance(value, Real) or hasattr(value, "item")):
        raise ValueError(
            f"The metric {name} must return one number, and it returned a {type(value).__name__}."
        )
    return float(value)
