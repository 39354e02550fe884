"""One search on one dataset: a cell of Table 5, with what Table 4 and Figs. 1 and 3 show.

A score of the answers is absent if there is none. Details:

- continuous_feature_share: the share of the encoded features that are continuous.
- columns: the columns' names. Not for images, and neither is anything below.
- continuous: a bool for each column.
- changed_share: for each column, the share of the answers that change it (Fig. 3). Absent if there is none.
- examples (Table 4): the first three test rows, the same for every search, each with label, predicted,
  target (class names), found, well_formed, and for each column before, after and changed (a bool). A value
  is a number in the column's own units, a text or None. Between two levels, `after` is the nearer one.
- vectors (Fig. 1): names (of the encoded features) and coordinates (their first two latent weights).
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

lazy import numpy as np
lazy import pandas as pd

from ilsbench.metrics.declared import Metric
from ilsbench.scripts.experiments.checking import check_whole
from ilsbench.scripts.experiments.result import Result
from ilsbench.scripts.experiments.scoring import chosen_metrics, scores_of_answers
from ilsbench.scripts.experiments.searching import (
    Subject,
    attempt,
    check_own_metrics,
    check_searches,
    plan_searches,
    row_scores,
)
from ilsbench.scripts.experiments.sharing import first_rows, runner_up, toy_split
from ilsbench.scripts.experiments.task import Planned, Planning, Settings, Task
lazy from ils import KNN
lazy from ils._tabular.encoding import TableEncoder
lazy from ilsbench.datasets.loading import Split, check_names
lazy from ilsbench.metrics.changes import changed_columns, changed_features, continuous_features
lazy from ilsbench.metrics.d_count import d_count
lazy from ilsbench.metrics.d_dist import d_dist
lazy from ilsbench.metrics.decoding import nearest_codes
lazy from ilsbench.metrics.implausibility import implausibility
lazy from ilsbench.metrics.success import successes
lazy from ilsbench.metrics.well_formed import well_formed

N_EXAMPLES = 3


def plan(job: Planning) -> Iterator[Planned]:
    for cell in plan_searches(job, "counterfactual", ["max_rows", "timed_rows", "clusters"]):
        metrics = chosen_metrics(job, job.setting("counterfactual", "metrics"))
        yield replace(cell, settings=cell.settings | {"metrics": metrics})


def check(settings: Settings) -> None:
    check_searches(settings, "counterfactual", ["view", "count"])
    check_own_metrics(settings, "counterfactual")
    section = settings["counterfactual"]
    for key in ("max_rows", "timed_rows"):
        check_whole(f"counterfactual.{key}", [section[key]])
    for name, entry in section["datasets"].items():
        where = f"counterfactual.datasets.{name}.count"
        check_names(where, "unit", [entry.get("count", "features")], ["features", "columns"])


TASK = Task(
    title="The counterfactuals",
    plan=plan,
    needs="an entry in counterfactual.datasets, such as +counterfactual.datasets.NAME={k:5,neighbours:20}",
    settings={
        "spaces": ["ils"],
        # A user's own, beside those below.
        "metrics": [],
        # Algorithm 4 aims at the nearest of this many centroids of the target class.
        "clusters": 5,
        "max_rows": 1000,
        # Every search is timed on a batch of the same rows, so no more than the slowest one takes.
        "timed_rows": 100,
        "datasets": {
            # The paper codes each of adult's seven columns as one feature, so d_count counts columns.
            "adult": {"k": 5, "neighbours": 20, "view": "adult_seven_columns", "count": "columns"},
            "credit": {"k": 25, "neighbours": 25},
            "clean1": {"k": 15, "neighbours": 25},
            "clean2": {"k": 20, "neighbours": 25},
            "madelon": {"k": 7, "neighbours": 25},
            "mnist": {"k": 30, "neighbours": 20, "view": "digits_0_and_8"},
            "wine": {"k": 5, "neighbours": 10},
            "breast_cancer": {"k": 10, "neighbours": 20},
        },
    },
    check=check,
    metrics={
        "d_dist": Metric("Distance (d_dist)", -1, 2, covers="answers"),
        "d_count": Metric("Share of features changed (d_count)", -1, 4, covers="answers"),
        "impl": Metric("Implausibility (impl)", -1, 2, covers="answers"),
        "success": Metric("Success", 1, 3, covers="rows"),
        "well_formed": Metric("Possible rows (well_formed)", 1, 3, covers="answers"),
        "seconds_per_row": Metric("Seconds a row", -1, 2, significant=True, covers="timed"),
        "continuous_share": Metric("Continuous share of the changes", 0, 2, covers="answers"),
    },
    file="counterfactuals.csv",
    timed=True,
    order=2,
)


def warm_up(settings: Settings) -> None:
    """Import and compile on a toy table. A user's search is left alone, since it may not suit one."""
    search = settings["search"]
    if search["_target_"].startswith("ilsbench."):
        plain = {name: value for name, value in search.items() if name in ("_target_", "search", "method")}
        toy = {"search": plain, "space": {"_target_": "ils.ILS"}, "neighbours": 5, "clusters": 5}
        run(toy_split(), toy, 2, 0)


def run(split: Split, settings: Settings, k: int | None, seed: int) -> Result:
    return evaluate(Subject(split, settings, k, KNN(settings["neighbours"]), seed), split, settings)


def evaluate(subject: Subject, split: Split, settings: Settings) -> Result:
    encoder, model = subject.encoder, subject.latent_model
    rows = first_rows(split.test, settings.get("max_rows"), settings["search"].get("max_rows"))
    population = encoder.transform(split.test)
    before = population[: len(rows)]
    predicted = model.predict(before)
    targets = runner_up(predicted, subject.model.predict_proba(rows))

    batch = first_rows(rows, settings.get("timed_rows"))
    timed = attempt(settings["search"], subject.setup, batch, targets[: len(batch)])
    whole = timed if len(batch) == len(rows) else attempt(settings["search"], subject.setup, rows, targets)
    after = subject.encoded(whole.answers)
    found = successes(model.predict, after, targets)
    of_answers = _scores(encoder, before[found], after[found], population, settings) if found.any() else {}
    scores, by_row = row_scores(found, of_answers)
    scores |= {"seconds_per_row": timed.seconds / len(batch), "timed_rows": float(len(batch))}

    details: dict[str, Any] = {"continuous_feature_share": float(continuous_features(encoder).mean())}
    if split.image_shape is not None:
        return Result(scores, details, by_row)
    changed, possible = changed_columns(before, after, encoder), well_formed(before, after, encoder)
    details["columns"] = [str(column.name) for column in encoder.columns_]
    details["continuous"] = (~encoder.gather("has_levels")).tolist()
    if found.any():
        details["changed_share"] = changed[found].mean(axis=0).round(4).tolist()
    own_codes = encoder.codes(rows)
    new_codes = np.where(changed, nearest_codes(after, encoder, in_range=False), own_codes)
    details["examples"] = [
        {
            "label": str(split.y_test[at]),
            "predicted": str(subject.classes[predicted[at]]),
            "target": str(subject.classes[targets[at]]),
            "found": bool(found[at]),
            "well_formed": bool(possible[at]),
            "before": _values(own_codes[at], encoder),
            "after": _values(new_codes[at], encoder),
            "changed": changed[at].tolist(),
        }
        for at in range(min(N_EXAMPLES, len(rows)))
    ]
    details["vectors"] = {
        "names": encoder.get_feature_names_out().tolist(),
        "coordinates": model.components[:2].T.round(4).tolist(),
    }
    return Result(scores, details, by_row)


def _scores(
    encoder: TableEncoder, before: np.ndarray, after: np.ndarray, population: np.ndarray, settings: Settings
) -> dict[str, np.ndarray]:
    changed, by_column = changed_features(before, after), settings.get("count") == "columns"
    continuous = changed[:, continuous_features(encoder)].sum(axis=1)
    return {
        "well_formed": well_formed(before, after, encoder),
        "d_dist": d_dist(before, after),
        "d_count": d_count(changed_columns(before, after, encoder) if by_column else changed),
        "impl": implausibility(after, population),
        "continuous_share": continuous / np.maximum(1, changed.sum(axis=1)),
        **scores_of_answers(before, after, settings.get("metrics", {})),
    }


def _values(codes: np.ndarray, encoder: TableEncoder) -> list[float | str | None]:
    values = [column.values(codes[[at]])[0] for at, column in enumerate(encoder.columns_)]
    return [
        None if pd.isna(value) else float(f"{value:.10g}") if column.kind == "number" else str(value)
        for value, column in zip(values, encoder.columns_, strict=True)
    ]
