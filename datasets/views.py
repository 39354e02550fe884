"""The smaller tables on which the paper explains: each maps features and labels to new ones."""

from collections.abc import Callable

import pandas as pd

EDUCATION = {
    "left school early": ["Preschool", "1st-4th", "5th-6th", "7th-8th", "9th", "10th", "11th", "12th"],
    "high school": ["HS-grad"],
    "some college or associate": ["Some-college", "Assoc-acdm", "Assoc-voc"],
    "bachelor": ["Bachelors"],
    "master": ["Masters"],
    "professional school": ["Prof-school"],
    "doctorate": ["Doctorate"],
}
OCCUPATION = {
    "blue collar and clerical": [
        "Adm-clerical",
        "Craft-repair",
        "Farming-fishing",
        "Handlers-cleaners",
        "Machine-op-inspct",
        "Transport-moving",
    ],
    "executive": ["Exec-managerial"],
    "professional": ["Prof-specialty"],
    "sales": ["Sales"],
}
MARRIED = {"married": ["Married-civ-spouse", "Married-spouse-absent", "Married-AF-spouse"]}

Labelled = tuple[pd.DataFrame, pd.Series]


def adult_seven_columns(features: pd.DataFrame, labels: pd.Series) -> Labelled:
    columns = {
        "age": features["age"],
        "hours-per-week": features["hours-per-week"],
        "education": _merged(features["education"], EDUCATION),
        "marital-status": _merged(features["marital-status"], MARRIED, rest="not married"),
        "occupation": _merged(features["occupation"], OCCUPATION, rest="services and unknown"),
        "sex": features["sex"],
        "native-country": _merged(features["native-country"], {"United States": ["United-States"]}, "other"),
    }
    return pd.DataFrame(columns), labels


def digits_0_and_8(features: pd.DataFrame, labels: pd.Series) -> Labelled:
    kept = labels.astype(str).isin(["0", "8"])
    return features[kept], labels[kept]


def _merged(column: pd.Series, groups: dict[str, list[str]], rest: str | None = None) -> pd.Series:
    group_of = {level: group for group, levels in groups.items() for level in levels}
    merged = column.astype(object).map(lambda level: group_of.get(level, rest))
    return merged.astype(pd.CategoricalDtype([*groups, rest] if rest else list(groups)))


VIEWS: dict[str, Callable[[pd.DataFrame, pd.Series], Labelled]] = {
    "adult_seven_columns": adult_seven_columns,
    "digits_0_and_8": digits_0_and_8,
}
