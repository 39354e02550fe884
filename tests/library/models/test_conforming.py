import json
import pickle
from decimal import Decimal
from io import StringIO

import numpy as np
import pandas as pd
import pytest

import ils
from ils._models.conforming import Schema

AT = np.arange(12)
DAYS = pd.Series(pd.Timestamp("2021-03-20") + pd.to_timedelta(AT % 3 * 7, unit="D"))
COLUMNS = {
    "small integers": pd.Series(AT, dtype="int8"),
    "whole floats": pd.Series(AT, dtype=float),
    "single floats": pd.Series(AT / 10, dtype="float32"),
    "gaps": pd.Series(np.where(AT % 3, AT, np.nan)),
    "nullable": pd.Series(np.where(AT % 3, AT, np.nan), dtype="Int16"),
    "arrow": pd.Series(AT, dtype="int32[pyarrow]"),
    "sparse": pd.Series(pd.arrays.SparseArray(AT % 2)),
    "truths": pd.Series(AT % 2 == 0),
    "nullable truths": pd.Series([None, True, False] * 4, dtype="boolean"),
    "text": pd.Series([None, "own", "rent"] * 4),
    "postcodes": pd.Series(["01234", "20095", "007"] * 4),
    "objects": pd.Series([np.nan, "own", "rent"] * 4, dtype=object),
    "levels": pd.Series(pd.Categorical(["low", None, "high"] * 4, ["low", "mid", "high"], ordered=True)),
    "coded levels": pd.Series(pd.Categorical([30, None, 10] * 4, [30, 20, 10])),
    "padded levels": pd.Series(["01", "02", "10"] * 4, dtype="category"),
    "dated levels": DAYS.astype("category"),
    "dates": DAYS.astype("M8[s]"),
    "zoned": DAYS.dt.tz_localize("Europe/Rome"),
    "plain dates": DAYS.dt.date,
    "durations": DAYS - DAYS[0],
    "decimals": pd.Series([Decimal(int(at)) / 4 for at in AT]),
}


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("rows", [slice(0, 1), slice(1, 2), slice(None)], ids=["first", "second", "all"])
def test_a_trip_through_json_or_csv_is_undone(name, rows):
    table = pd.DataFrame({"x": COLUMNS[name], "y": AT})
    expected = table[rows].reset_index(drop=True)
    from_json = pd.DataFrame(json.loads(expected.to_json(orient="records", date_format="iso")))
    for arrived in (from_json, pd.read_csv(StringIO(expected.to_csv(index=False))), expected.astype(object)):
        pd.testing.assert_frame_equal(Schema(table).conform(arrived[["y", "x"]]), expected, check_exact=True)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("small integers", 30.5),
        ("small integers", 300),
        ("small integers", np.inf),
        ("small integers", np.nan),
        ("nullable", 30.5),
        ("nullable", 70_000),
        ("single floats", 1e300),
        ("whole floats", 2**53 + 1),
        ("truths", 2),
        ("truths", np.nan),
        ("levels", "top"),
        ("coded levels", 25),
        ("dates", pd.Timestamp("2021-01-01 00:00:00.5")),
    ],
)
def test_no_value_is_lost(name, value):
    [kept] = Schema(COLUMNS[name].to_frame("x")).conform(pd.DataFrame({"x": [value]})).x.tolist()
    assert kept == value or (np.isnan(kept) and np.isnan(value))


def test_levels_keep_their_codes():
    table = pd.DataFrame({"x": pd.Categorical(["b", "a"], ["b", "a"])})
    for levels in (["a", "b"], ["a", "new"]):
        codes = Schema(table).conform(pd.DataFrame({"x": pd.Categorical(levels)})).x.cat.codes
        assert codes.tolist() == [1, 0 if "b" in levels else 2]


def test_rows_that_conform_are_not_copied():
    table = pd.DataFrame(COLUMNS).drop(columns="objects")
    assert Schema(table).conform(table) is table


@pytest.mark.parametrize(("name", "value"), [("gaps", "many"), ("dates", 1616198400000), ("dates", "soon")])
def test_what_cannot_be_cast_is_named(name, value):
    with pytest.raises(ValueError, match="Column 'x' must hold"):
        Schema(COLUMNS[name].to_frame("x")).conform(pd.DataFrame({"x": [value]}))


def test_identifiers_are_not_kept():
    assert b"4000" not in pickle.dumps(Schema(pd.DataFrame({"account": [f"4000{at}" for at in AT]})))


@pytest.mark.parametrize("case", ["category", "date", "none", "integer"])
def test_a_row_from_json_is_explained_like_the_same_row_of_the_frame(case):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"income": random.integers(20, 100, 300)})
    table["housing"] = pd.Categorical(random.choice(["free", "own", "rent"], 300))
    table["opened"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 999, 300), unit="D")
    table["debt"] = np.where(np.arange(300) % 10, random.integers(1, 99, 300), np.nan)
    table["rooms"] = random.integers(1, 6, 300).astype(float)
    column, feature = {
        "category": ("housing", lambda rows: rows.housing.cat.codes),
        "date": ("opened", lambda rows: rows.opened.dt.year - 2020),
        "none": ("debt", lambda rows: np.log1p(rows.debt).fillna(0)),
        "integer": ("rooms", lambda rows: rows.rooms**-1),
    }[case]

    def model(rows):
        return (rows.income + 5 * feature(rows) > 65).to_numpy(dtype=float)

    table = table[["income", column]]
    explainer = ils.Explainer(model).fit(table)
    row = json.loads(table.head(1).to_json(orient="records", date_format="iso"))[0]
    if case == "integer":  # JavaScript writes 3.0 as 3
        row[column] = int(row[column])
    assert explainer.explain(pd.DataFrame([row])).sentences() == explainer.explain(table.head(1)).sentences()
