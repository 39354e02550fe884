"""Generated tables and models for the library's tests."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

NUMBERS = ["age", "income", "term", "children"]
LEVELS = ["housing", "grade", "insured"]


def loans(rows=400, seed=0, classes=2, missing=False):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 70, rows),
            "income": random.gamma(4, 10, rows).round(1),
            "term": random.choice([6, 12, 24, 36, 48], rows),
            "children": random.integers(0, 5, rows).astype("uint8"),
            "housing": random.choice(["own", "rent", "free"], rows),
            "grade": pd.Categorical.from_codes(random.integers(0, 4, rows), list("DCBA"), ordered=True),
            "insured": random.random(rows) < 0.4,
        },
        index=random.permutation(rows) + 1000,
    )
    score = frame.age / 15 + frame.income / 20 - frame.term / 15 - frame.children / 1.5 + frame.insured * 2
    score += (frame.housing == "own") * 2 + frame.grade.cat.codes + random.normal(0, 0.3, rows)
    labels = pd.qcut(score, classes, labels=["refused", "approved", "premium"][:classes]).astype(str)
    if missing:
        frame.loc[random.random(rows) < 0.1, "income"] = np.nan
        frame.loc[random.random(rows) < 0.1, "housing"] = np.nan
    return frame, labels.rename("decision")


def pipeline(classifier):
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(make_column_transformer((numbers, NUMBERS), (levels, LEVELS)), classifier)


def with_cells(row, changes):
    """Copies of a one-row frame, each with the cells of one dict of `changes`."""
    copies = row.iloc[[0] * len(changes)].reset_index(drop=True)
    for name in {name for change in changes for name in change}:
        own = row[name].iloc[0]
        cells = [change.get(name, own) for change in changes]
        copies[name] = pd.Series(cells, dtype=row[name].dtype)
    return copies
