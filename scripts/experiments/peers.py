"""One counterfactual tool on a gradient-boosting pipeline. There are no details.

Each test row is explained towards its likeliest other class. Scores:

- success, rows, and by the row, with the tool's set-up: seconds_per_row, model_calls, model_rows.
- seconds_one_row: the median over the first rows, asked one at a time after the set-up.
- Over the rows that succeeded, and absent if none did: columns_changed, l1, impl, constraints_kept, and
  columns_changed_first30 and l1_first30, which cover the rows that even the slow tools are given.
"""

import time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

from ils._tabular.encoding import TableEncoder, unknown_name
from ilsbench.baselines.peers import Peer, Setup
from ilsbench.datasets.loading import Split
from ilsbench.metrics.changes import changed_columns
from ilsbench.metrics.implausibility import implausibility
from ilsbench.metrics.l1_distance import l1_distance
from ilsbench.metrics.success import successes
from ilsbench.scripts.experiments.result import Result
from ilsbench.scripts.experiments.sharing import build, first_rows, runner_up, toy_split

ROUNDS = 50
COMMON_ROWS = 30
SINGLE_ROWS = 5


class Counted:
    """A classifier that counts its calls and their rows."""

    def __init__(self, model: Pipeline) -> None:
        self._model, self.classes_ = model, model.classes_
        self.calls = self.rows = 0

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        self.calls += 1
        self.rows += len(rows)
        return self._model.predict_proba(rows)

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return self.predict_proba(rows).argmax(axis=1)


def complete_tables(split: Split) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and test rows as DiCE needs them: 64-bit numbers, text levels and nothing missing."""
    both = pd.concat([split.train, split.test], ignore_index=True)
    columns = {}
    for name, values in both.items():
        if values.dtype.kind in "iuf":
            numbers = values.astype(float)
            numbers = numbers.fillna(numbers.iloc[: len(split.train)].median()).fillna(0)
            columns[name] = numbers.astype("int64") if (numbers % 1 == 0).all() else numbers
        else:
            columns[name] = values.astype(str).fillna("missing").astype("category")
    table = pd.DataFrame(columns)
    return table.iloc[: len(split.train)], table.iloc[len(split.train) :].reset_index(drop=True)


def fit_pipeline(train: pd.DataFrame, labels: np.ndarray, seed: int) -> Pipeline:
    numbers = train.select_dtypes("number").columns.tolist()
    encoding = make_column_transformer(
        (MinMaxScaler(), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), train.columns.drop(numbers).tolist()),
    )
    boosting = HistGradientBoostingClassifier(max_iter=ROUNDS, random_state=seed)
    return make_pipeline(encoding, boosting).fit(train, labels)


def warm_up(settings: dict[str, Any]) -> None:
    run(toy_split(), {"peer": settings["peer"], "frozen": []}, None, 0)


def run(split: Split, settings: dict[str, Any], k: int | None, seed: int) -> Result:
    train, test = complete_tables(split)
    frozen = list(settings.get("frozen") or [])
    for name in frozen:
        if name not in train.columns:
            raise unknown_name(f"peers.datasets.{split.name}.frozen", name, train.columns)
    labels = np.unique(split.y_train, return_inverse=True)[1]
    pipeline = fit_pipeline(train, labels, seed)
    rows = first_rows(test, settings.get("max_rows"), settings["peer"].get("max_rows"))
    targets = runner_up(pipeline.predict(rows), pipeline.predict_proba(rows))

    model = Counted(pipeline)
    peer: Peer = build(settings["peer"])
    start = time.perf_counter()
    peer.fit(Setup(model, train, labels, frozen, seed))
    answers = peer.explain(rows, targets)
    totals = {
        "seconds_per_row": time.perf_counter() - start,
        "model_calls": model.calls,
        "model_rows": model.rows,
    }
    scores = {name: total / len(rows) for name, total in totals.items()}

    alone = []
    for at in range(min(SINGLE_ROWS, len(rows))):
        start = time.perf_counter()
        peer.explain(rows.iloc[[at]], targets[[at]])
        alone.append(time.perf_counter() - start)
    found = successes(pipeline.predict, answers, targets)
    scores |= {
        "seconds_one_row": float(np.median(alone)),
        "success": float(found.mean()),
        "rows": float(len(rows)),
    }

    encoder = TableEncoder().fit(train)
    before, after = encoder.codes(rows), encoder.codes(answers)
    changed = changed_columns(encoder.encode(before), encoder.encode(after), encoder)
    for suffix, kept in (("", found), (f"_first{COMMON_ROWS}", found & (np.arange(len(rows)) < COMMON_ROWS))):
        if kept.any():
            scores["columns_changed" + suffix] = float(changed[kept].sum(axis=1).mean())
            scores["l1" + suffix] = l1_distance(before[kept], after[kept], encoder)
    if found.any():
        is_frozen = [column.name in frozen for column in encoder.columns_]
        scores["impl"] = implausibility(encoder.encode(after[found]), encoder.transform(test))
        scores["constraints_kept"] = float(1 - changed[found][:, is_frozen].any(axis=1).mean())
    return Result(scores)
