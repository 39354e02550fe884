"""One search on one dataset: a cell of Table 5, with what Table 4 and Figs. 1 and 3 show.

`success`, `rows` and `seconds_per_row` cover every row that was tried. The other scores cover the rows that
succeeded, and are absent if none did. Details:

- continuous_feature_share: the share of the encoded features that are continuous.
- columns: the columns' names. Not for images, and neither is anything below.
- continuous: a bool for each column.
- changed_share: for each column, the share of the answers that change it (Fig. 3). Absent if there is none.
- examples (Table 4): the first three test rows, the same for every search, each with label, predicted,
  target (class names), found, well_formed, and for each column before, after and changed (a bool). A value
  is a number in the column's own units, a text or None. Between two levels, `after` is the nearer one.
- vectors (Fig. 1): names (of the encoded features) and coordinates (their first two latent weights).
"""

from typing import Any

import numpy as np
import pandas as pd

from ils._latent.neighbours import KNN
from ils._tabular.encoding import TableEncoder
from ilsbench.datasets.loading import Split
from ilsbench.metrics.changes import changed_columns, changed_features, continuous_features
from ilsbench.metrics.d_count import d_count
from ilsbench.metrics.d_dist import d_dist
from ilsbench.metrics.decoding import nearest_codes
from ilsbench.metrics.implausibility import implausibility
from ilsbench.metrics.success import successes
from ilsbench.metrics.well_formed import well_formed
from ilsbench.scripts.experiments.result import Result
from ilsbench.scripts.experiments.searching import Subject
from ilsbench.scripts.experiments.sharing import first_rows, runner_up, toy_split

N_EXAMPLES = 3
# The paper codes each of adult's seven columns as one feature.
COUNTED_BY_COLUMN = ("adult",)


def warm_up(settings: dict[str, Any]) -> None:
    search = {name: value for name, value in settings["search"].items() if name in ("_target_", "search")}
    run(toy_split(), {"search": search, "neighbours": 5}, 2, 0)


def run(split: Split, settings: dict[str, Any], k: int | None, seed: int) -> Result:
    return evaluate(Subject(split, k, KNN(settings["neighbours"]), seed), split, settings)


def evaluate(subject: Subject, split: Split, settings: dict[str, Any]) -> Result:
    encoder, model = subject.encoder, subject.latent_model
    rows = first_rows(split.test, settings.get("max_rows"), settings["search"].get("max_rows"))
    population = encoder.transform(split.test)
    before = population[: len(rows)]
    predicted = model.predict(before)
    targets = runner_up(predicted, subject.model.predict_proba(rows))

    after, seconds = subject.search(settings["search"], rows, targets)
    found = successes(model.predict, after, targets)
    scores = _scores(split.name, encoder, before, after, found, population)
    scores["seconds_per_row"] = seconds / len(rows)

    details: dict[str, Any] = {"continuous_feature_share": float(continuous_features(encoder).mean())}
    if split.image_shape is not None:
        return Result(scores, details)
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
            "predicted": str(subject.model.classes_[predicted[at]]),
            "target": str(subject.model.classes_[targets[at]]),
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
    return Result(scores, details)


def _scores(
    dataset: str,
    encoder: TableEncoder,
    before: np.ndarray,
    after: np.ndarray,
    found: np.ndarray,
    population: np.ndarray,
) -> dict[str, float]:
    scores = {"success": float(found.mean()), "rows": float(len(found))}
    if not found.any():
        return scores
    before, after = before[found], after[found]
    changed = changed_features(before, after)
    counted = changed_columns(before, after, encoder) if dataset in COUNTED_BY_COLUMN else changed
    return scores | {
        "well_formed": float(well_formed(before, after, encoder).mean()),
        "d_dist": d_dist(before, after),
        "d_count": d_count(counted),
        "impl": implausibility(after, population),
        "continuous_share": float(changed[:, continuous_features(encoder)].sum() / max(1, changed.sum())),
    }


def _values(codes: np.ndarray, encoder: TableEncoder) -> list[float | str | None]:
    values = [column.values(codes[[at]])[0] for at, column in enumerate(encoder.columns_)]
    return [
        None if pd.isna(value) else float(f"{value:.10g}") if column.kind == "number" else str(value)
        for value, column in zip(values, encoder.columns_, strict=True)
    ]
