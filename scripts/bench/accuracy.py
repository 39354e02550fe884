"""The default classifier's held-out scores, beside gradient boosting and logistic regression."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from ils import ILSClassifier
from ilsbench.datasets import titanic
from ilsbench.datasets.loading import TEST_SHARE, Split, Table, load_table
from ilsbench.scripts.paper_setup import Setup

SMALL = ("sonar", "clean1", "soybean", "anneal", "credit")
LARGE = ("madelon", "clean2", "isolet", "adult", "cover")
BUNDLED = ("iris", "wine", "breast_cancer", "digits")
_MANY_ROWS, _MANY_CELLS = 2500, 2_000_000


@dataclass(frozen=True)
class Line:
    table: str
    ours: str
    boosting: str
    logistic: str
    difference: str
    log_losses: str
    seconds: str


HEADER = Line(
    "Table",
    "ILS",
    "Boosting",
    "Logistic",
    "ILS less boosting",
    "Log loss: ILS, boosting",
    "Fit: ILS, boosting",
)


def accuracy(quick: bool, overrides: Sequence[str] = ()) -> Iterator[Line]:
    """Means over five splits, or fewer of a large table. A quick run has two splits of the small ones."""
    ILSClassifier().fit(*datasets.load_iris(return_X_y=True))  # pays for the imports
    for table in tables(quick, Setup(overrides)):
        count = (
            1 if table.features.size > _MANY_CELLS else 2 if quick or len(table.labels) > _MANY_ROWS else 5
        )
        splits = [table.split(None, seed) for seed in range(count)]
        models = ILSClassifier(), HistGradientBoostingClassifier(random_state=0), logistic_regression()
        runs = np.array([[measure(model, split) for split in splits] for model in models])
        (ours, boosting, logistic), gaps = runs.mean(axis=1), runs[0, :, 0] - runs[1, :, 0]
        yield Line(
            table.name,
            ours=f"{ours[0]:.3f}",
            boosting=f"{boosting[0]:.3f}",
            logistic=f"{logistic[0]:.3f}",
            difference=f"{gaps.mean():+.3f}" + (f" ± {gaps.std(ddof=1):.3f}" if count > 1 else ""),
            log_losses=f"{ours[1]:.3f}, {boosting[1]:.3f}",
            seconds=f"{ours[2]:.1f} s, {boosting[2]:.1f} s",
        )


def tables(quick: bool, setup: Setup) -> Iterator[Table]:
    for name in SMALL if quick else SMALL + LARGE:
        yield load_table(setup.settings["dataset"][name])
    if not quick:
        yield _table("titanic", *titanic.load_titanic())
    for name in BUNDLED:
        yield _table(name, *getattr(datasets, f"load_{name}")(return_X_y=True))
    yield _table("hastie", *datasets.make_hastie_10_2(2000, random_state=0))
    X, response = datasets.make_friedman1(2000, noise=1, random_state=0)
    yield _table("friedman", X, response > np.median(response))
    yield _table(
        "clusters", *datasets.make_classification(2000, 40, n_informative=8, n_classes=4, random_state=0)
    )


def _table(name: str, X: Any, y: Any) -> Table:
    frame = pd.DataFrame(X).rename(columns=str)
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    return Table(name, frame, np.asarray(y), TEST_SHARE, None)


def logistic_regression() -> Any:
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    encoding = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(encoding, LogisticRegression(max_iter=1000))


def measure(model: Any, split: Split) -> tuple[float, float, float]:
    """Held-out AUC for two classes or accuracy for more, the log loss, and the processor time of `fit`."""
    start = time.process_time()
    model.fit(split.train, split.y_train)
    seconds = time.process_time() - start
    shares = model.predict_proba(split.test)
    if len(model.classes_) == 2:
        score = roc_auc_score(split.y_test, shares[:, 1])
    else:
        score = accuracy_score(split.y_test, model.classes_[shares.argmax(axis=1)])
    return score, log_loss(split.y_test, shares, labels=model.classes_), seconds
