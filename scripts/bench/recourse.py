"""What rules, several answers and robustness cost, and how many robust answers survive retraining."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import ils
from ilsbench.scripts.bench.timing import Line, compared, timed
from ilsbench.scripts.paper_setup import DEFAULTS

RULES: dict[str, Any] = {
    "mutable": ["income", "debt", "term", "years_employed", "savings", "housing", "months_since_default"],
    "columns": {
        "income": {"direction": "up", "max_move": "20%", "step": 500, "cost": 3},
        "debt": {"direction": "down", "within": [0, None]},
        "term": {"values": [12, 24, 36]},
        "years_employed": {"direction": "up", "max_move": 3},
        "months_since_default": {"special": [-7, -8, -9], "direction": "up", "max_move": 12},
    },
    "derived": {"debt_ratio": "debt / income", "age": "old.age + years_employed - old.years_employed"},
    "require": ["debt_ratio <= 0.4", "term <= 24 or income >= 30000"],
}
_FRESH_REFITS = 20
_THRESHOLDS = (0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99)
_IMPORTS = "import pandas, sklearn.linear_model, sklearn.pipeline, sklearn.preprocessing"
_FIRST_ANSWER = """
import ils, pandas
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
frame = pandas.DataFrame([[at * step % 101 for step in range(3, 11)] for at in range(500)]).add_prefix("x")
model = make_pipeline(StandardScaler(), LogisticRegression()).fit(frame, frame.sum(axis=1) > 500)
assert ils.Explainer(model).fit(frame).explain(frame.head(1)).found.all()
"""


def lending(rows: int = 5000, seed: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": random.gamma(6, 7000, rows).round(-1) + 5000,
            "debt": random.gamma(2, 6000, rows).round(-1),
            "savings": random.gamma(2, 3000, rows).round(),
            "term": random.choice([12, 24, 36, 48], rows),
            "years_employed": random.integers(0, 25, rows),
            "housing": random.choice(["own", "rent", "free"], rows),
            "months_since_default": np.where(random.random(rows) < 0.3, -7, random.integers(0, 80, rows)),
        }
    )
    frame["age"] = 18 + frame.years_employed + random.integers(0, 25, rows)
    frame["debt_ratio"] = (frame.debt / frame.income).round(3)
    score = frame.income / 20_000 - 4 * frame.debt_ratio + frame.savings / 8000 - frame.term / 30
    score += frame.years_employed / 10 + (frame.housing == "own") / 2 + random.logistic(0, 0.4, rows)
    return frame, score > score.median()


def _models() -> dict[str, Pipeline]:
    numbers = make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")
    levels = (
        OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        make_column_selector(dtype_exclude="number"),
    )
    return {
        "boosting": make_pipeline(
            make_column_transformer(numbers, levels), HistGradientBoostingClassifier(random_state=0)
        ),
        "logistic regression": make_pipeline(
            make_column_transformer(numbers, levels), LogisticRegression(max_iter=500)
        ),
    }


def _tables(quick: bool) -> Iterator[tuple[str, pd.DataFrame, Any, pd.DataFrame]]:
    """Names, training rows, whether each has the rarer class, and test rows."""
    for name in ("credit",) if quick else ("credit", "adult"):
        split = DEFAULTS.split(name, 10_000)
        labels = pd.Series(np.asarray(split.y_train))
        yield (
            name,
            split.train,
            (labels == ("good" if name == "credit" else labels.value_counts().idxmin())).to_numpy(),
            split.test,
        )
    frame, labels = lending()
    yield "generated loans", frame[:3000], labels[:3000], frame[3000:]
    if not quick:
        X, y = make_classification(4000, 15, n_informative=8, flip_y=0.2, random_state=0)
        yield (
            "generated noisy table",
            pd.DataFrame(X[:3000].round(2)),
            y[:3000] == 1,
            pd.DataFrame(X[3000:].round(2)),
        )


def recourse(quick: bool) -> Iterator[Line]:
    frame, labels = lending()
    for name, model in _models().items():
        explain = ils.Explainer(model.fit(frame, labels)).fit(frame).explain
        rows = frame[~model.predict(frame)].head(1000)
        explain(rows[:9], rules=RULES), explain(rows[:9])  # the first call reads and compiles a model's trees
        plain = timed(partial(explain, rows))[0]
        for kind, rules in (("", RULES), (", four columns free", RULES | {"mutable": RULES["mutable"][:4]})):
            ruled, answers = timed(partial(explain, rows, rules=rules))
            work = f"Rules of every kind against none, {name}{kind}"
            yield compared(work, ruled, plain, f"{answers.found.mean():.0%} have an answer")

    for table, train, labels, test in _tables(quick):
        for name, model in _models().items():
            explain = ils.Explainer(model.fit(train, labels)).fit(train).explain
            one = timed(partial(explain, test.head(200)))[0]
            ten, answers = timed(partial(explain, test.head(200), n=10))
            yield compared(
                f"`n=10` against `n=1`, {table}, {name}",
                ten,
                one,
                f"{len(answers.outcomes) / len(answers):.1f} answers a row",
            )

    for name in _models():
        yield compared(f"2,000 levels against 200, {name}", _with_levels(name, 2000), _with_levels(name, 200))
    first, imports = (
        timed(partial(subprocess.run, [sys.executable, "-c", code], check=True))[0]
        for code in (_FIRST_ANSWER, _IMPORTS)
    )
    yield compared(
        "A cold start to the first answer, against importing pandas and the model's modules", first, imports
    )


def _with_levels(name: str, levels: int) -> float:
    frame, labels = lending(20_000)
    frame["branch"] = np.random.default_rng(1).integers(levels, size=len(frame)).astype(str)
    frame["branch"] = "b" + frame["branch"]
    model = _models()[name]
    model[0].transformers[1][1].set_params(max_categories=100)  # so that the model's own time stays the same
    explainer = ils.Explainer(model.fit(frame[:5000], labels[:5000])).fit(frame)
    return timed(partial(explainer.explain, frame.head(100)))[0]


def survival(quick: bool) -> Iterator[Line]:
    """The share of fresh refits, which no search saw, that accept an answer."""
    for table, train, labels, test in _tables(quick):
        model = _models()["boosting"].fit(train, labels)
        fresh = ils.refits(model, train, labels, n=_FRESH_REFITS, random_state=1)
        explain = partial(ils.Explainer(model).fit(train).explain, test[~model.predict(test)].head(150), True)

        def measure(answers: ils.Answers, fresh: list[Any] = fresh) -> tuple[float, str]:
            share = float(np.mean([other.predict(answers.counterfactuals) for other in fresh]))
            columns = len(answers.changes) / answers.found.sum()
            return (
                share,
                f"{share:.2f} with {columns:.2f} columns, {answers.found.sum()} of {len(answers)} rows",
            )

        accepted = np.mean([other.predict(test[model.predict(test)]) for other in fresh])
        share, robust = measure(explain(robust=ils.refits(model, train, labels)))
        raised = "no threshold survives as well"
        for threshold in _THRESHOLDS:
            if (answers := explain(threshold=threshold)).found.any() and (tried := measure(answers))[
                0
            ] >= share:
                raised = f"`threshold={threshold}`: {tried[1]}"
                break
        note = f"accepted rows: {accepted:.2f}; plain answers: {measure(explain())[1]}"
        yield Line(f"Survival of robust answers, {table}", robust, raised, note=note)
