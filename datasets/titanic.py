"""The Titanic passenger list (F. E. Harrell Jr. and T. Cason; OpenML 40945), for the explorer."""

import pandas as pd

from ilsbench.datasets.openml_cache import fetch

OPENML_ID = 40945
# `boat` and `body` leak the label, and the other columns are free text.
_KEPT = ["pclass", "sex", "age", "sibsp", "parch", "fare", "embarked"]
_TITLES = {
    **{title: title for title in ("Mr", "Mrs", "Miss", "Master")},
    **{"Mme": "Mrs", "Mlle": "Miss", "Ms": "Miss"},
}


def load_titanic() -> tuple[pd.DataFrame, pd.Series]:
    """The passengers, indexed by name, and whether each died or survived."""
    table = fetch("titanic", OPENML_ID)
    table = table.set_axis(table["name"].to_numpy())
    title = table["name"].str.extract(r", ([^.]+)\.", expand=False).map(_TITLES).fillna("Other")
    # The source has four decimals, from months and shillings, and a counterfactual would use them all.
    features = table[_KEPT].round({"age": 1, "fare": 2}).assign(Title=title)
    return features, table["survived"].astype(int).map({0: "died", 1: "survived"})
