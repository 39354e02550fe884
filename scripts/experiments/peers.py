"""One counterfactual tool on a gradient-boosting pipeline. There are no details.

Each test row is explained towards its likeliest other class. Without answers, their scores are absent.
"""

import time
from collections.abc import Iterator
from itertools import product

lazy import numpy as np
lazy import pandas as pd
lazy from sklearn.compose import make_column_transformer
lazy from sklearn.ensemble import HistGradientBoostingClassifier
lazy from sklearn.pipeline import Pipeline, make_pipeline
lazy from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

from ilsbench.metrics.declared import Metric
from ilsbench.scripts.experiments.checking import check_entries, check_list, check_mapping, check_whole
from ilsbench.scripts.experiments.result import Result
from ilsbench.scripts.experiments.scoring import chosen_metrics, scores_of_answers
from ilsbench.scripts.experiments.searching import attempt, check_own_metrics, row_scores
from ilsbench.scripts.experiments.sharing import first_rows, runner_up, toy_split
from ilsbench.scripts.experiments.task import Planned, Planning, Settings, Stage, Task
lazy from ils._tabular.encoding import TableEncoder, unknown_name
lazy from ils._utils.extras import require
lazy from ilsbench.baselines.search import Setup
lazy from ilsbench.datasets.loading import Split, check_names
lazy from ilsbench.metrics.changes import changed_columns
lazy from ilsbench.metrics.implausibility import implausibility
lazy from ilsbench.metrics.l1_distance import l1_distance
lazy from ilsbench.metrics.success import successes

FROZEN = "frozen"
_SHARED = {"max_rows": 1000, "timed_rows": 30, "single_rows": 5, "rounds": 50}


def plan(job: Planning) -> Iterator[Planned]:
    entry = job.setting("peers", "datasets", job.dataset)
    if entry is None:
        return
    shared = {key: job.setting("peers", key) for key in _SHARED}
    shared["metrics"] = chosen_metrics(job, job.setting("peers", "metrics"))
    peers = [job.choice(["peer", "search"], name) for name in job.setting("peers", "methods")]
    if any(peer.settings["_target_"] == "ilsbench.baselines.dice.Dice" for peer in peers):
        require("peers", "dice_ml")
    for peer, seed in product(peers, job.setting("seeds")):
        for frozen in [[], list(entry[FROZEN])] if entry.get(FROZEN) else [[]]:
            yield Planned(
                stage=Stage.EXPLANATIONS,
                method=peer.name,
                settings={"peer": peer.settings, FROZEN: frozen, **shared},
                seed=seed,
                differences=[FROZEN, *peer.differences] if frozen else peer.differences,
            )


def check(settings: Settings) -> None:
    check_own_metrics(settings, "peers")
    section = settings["peers"]
    check_entries("peers.methods", section["methods"], settings, "peer", "search")
    for key in _SHARED:
        check_whole(f"peers.{key}", [section[key]])
    check_names("peers.datasets", "dataset", section["datasets"], settings["dataset"])
    for name, entry in section["datasets"].items():
        check_mapping(f"peers.datasets.{name}", entry)
        check_names(f"peers.datasets.{name}", "setting", entry, [FROZEN])
        check_list(f"peers.datasets.{name}.frozen", entry.get(FROZEN) or [])


TASK = Task(
    title="The peers",
    plan=plan,
    needs="an entry in peers.datasets, such as +peers.datasets.NAME={frozen:[]}",
    settings={
        "methods": ["ils_sparse", "greedy", "gsg", "dice_random", "dice_genetic"],
        # A user's own, beside those below.
        "metrics": [],
        **_SHARED,
        "datasets": {
            "credit": {FROZEN: ["age", "personal_status", "foreign_worker", "credit_history"]},
            "adult": {FROZEN: ["age", "race", "sex", "native-country", "marital-status", "relationship"]},
            "clean2": {FROZEN: ["f163", "f164", "f165", "f166"]},
        },
    },
    check=check,
    metrics={
        "success": Metric("Success", 1, 3, covers="rows"),
        "columns_changed": Metric("Columns changed", -1, 2, covers="answers"),
        "l1": Metric("L1", -1, 3, covers="answers"),
        "columns_changed_first30": Metric("Columns, first 30", -1, 2, covers="answers"),
        "l1_first30": Metric("L1, first 30", -1, 3, covers="answers"),
        "impl": Metric("Implausibility (impl)", -1, 2, covers="answers"),
        "constraints_kept": Metric("Constraints kept", 1, 2, covers="answers"),
        "seconds_per_row": Metric("Seconds a row", -1, 2, significant=True, covers="timed"),
        "seconds_one_row": Metric("Seconds, one row", -1, 2, significant=True, covers="timed"),
        "model_calls": Metric("Model calls", -1, 3, significant=True, covers="timed"),
        "model_rows": Metric("Model rows", -1, 3, significant=True, covers="timed"),
    },
    file="peers.csv",
    timed=True,
    order=5,
)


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


def fit_pipeline(
    train: pd.DataFrame, labels: np.ndarray, seed: int, rounds: int = _SHARED["rounds"]
) -> Pipeline:
    numbers = train.select_dtypes("number").columns.tolist()
    encoding = make_column_transformer(
        (MinMaxScaler(), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), train.columns.drop(numbers).tolist()),
    )
    boosting = HistGradientBoostingClassifier(max_iter=rounds, random_state=seed)
    return make_pipeline(encoding, boosting).fit(train, labels)


def warm_up(settings: Settings) -> None:
    """Import and compile on a toy table. A user's search is left alone: nothing says that it can use one."""
    if settings["peer"]["_target_"].startswith("ilsbench."):
        run(toy_split(), {**_SHARED, "peer": settings["peer"], FROZEN: []}, None, 0)


def run(split: Split, settings: Settings, k: int | None, seed: int) -> Result:
    train, test = complete_tables(split)
    peer, frozen = settings["peer"], settings[FROZEN]
    for name in frozen:
        if name not in train.columns:
            raise unknown_name(f"peers.datasets.{split.name}.frozen", name, train.columns)
    labels = np.unique(split.y_train, return_inverse=True)[1]
    pipeline = fit_pipeline(train, labels, seed, settings["rounds"])
    rows = first_rows(test, settings["max_rows"], peer.get("max_rows"))
    targets = runner_up(pipeline.predict(rows), pipeline.predict_proba(rows))

    model, batch = Counted(pipeline), first_rows(rows, settings["timed_rows"])
    setup = Setup(model, train, labels, frozen, seed)
    timed = attempt(peer, setup, batch, targets[: len(batch)])
    totals = {"seconds_per_row": timed.seconds, "model_calls": model.calls, "model_rows": model.rows}
    costs = {name: total / len(batch) for name, total in totals.items()}
    alone = []
    for at in range(min(settings["single_rows"], len(batch))):
        start = time.perf_counter()
        timed.search.explain(rows.iloc[[at]], targets[[at]])
        alone.append(time.perf_counter() - start)
    costs |= {"seconds_one_row": float(np.median(alone)), "timed_rows": float(len(batch))}

    whole = timed if len(batch) == len(rows) else attempt(peer, setup, rows, targets)
    found = successes(pipeline.predict, whole.answers, targets)
    scores, by_row = row_scores(
        found,
        _scores(setup, rows, whole.answers, found, test, settings.get("metrics", {})) if found.any() else {},
    )
    return Result(scores | costs, rows=by_row)


def _scores(
    setup: Setup,
    rows: pd.DataFrame,
    answers: pd.DataFrame,
    found: np.ndarray,
    population: pd.DataFrame,
    metrics: dict[str, Settings],
) -> dict[str, np.ndarray]:
    encoder = TableEncoder().fit(setup.train)
    before, after = encoder.codes(rows)[found], encoder.codes(answers)[found]
    changed = changed_columns(encoder.encode(before), encoder.encode(after), encoder)
    is_frozen = [column.name in setup.frozen for column in encoder.columns_]
    sizes = {"columns_changed": changed.sum(axis=1), "l1": l1_distance(before, after, encoder)}
    return {
        **sizes,
        **{
            f"{name}_first30": np.where(np.flatnonzero(found) < 30, own, np.nan)
            for name, own in sizes.items()
        },
        "impl": implausibility(encoder.encode(after), encoder.transform(population)),
        "constraints_kept": ~changed[:, is_frozen].any(axis=1),
        **scores_of_answers(encoder.encode(before), encoder.encode(after), metrics),
    }
