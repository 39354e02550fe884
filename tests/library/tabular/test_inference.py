"""What is inferred about a column, and which values an answer then gives it."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import ils

RANDOM, ROWS = np.random.default_rng(0), 600
COUNTS = RANDOM.integers(0, 60, ROWS)
AMOUNTS = RANDOM.uniform(100, 900, ROWS).round(2)
DAYS = np.datetime64("2020-01-01") + RANDOM.integers(0, 3000, ROWS).astype("m8[D]")


def sometimes(code, values, share=0.1):
    return np.where(np.arange(ROWS) < share * ROWS, code, values)


def described(values, name="x"):
    frame = pd.DataFrame({name: values, "other": COUNTS})
    return ils.Explainer(lambda rows: rows.other > 30).fit(frame).describe().loc[name]


@pytest.mark.parametrize(
    ("values", "kind", "discrete", "special"),
    [
        (AMOUNTS, "number", False, ""),
        (RANDOM.choice([6, 12, 24, 36, 48, 60], ROWS), "number", True, ""),
        (sometimes(0, AMOUNTS, 0.9), "number", False, ""),
        (sometimes(-9, COUNTS), "number", True, "-9"),
        (pd.Categorical(sometimes(-9, COUNTS % 8)), "category", True, "-9"),
        (sometimes(-1, COUNTS), "number", True, ""),
        (sometimes(-999, AMOUNTS), "number", False, "-999"),
        (sometimes(99999, AMOUNTS), "number", False, "99999"),
        (sometimes(RANDOM.choice([96, 98], ROWS), COUNTS // 4), "number", True, "96, 98"),
        (sometimes(RANDOM.choice([999, 9999], ROWS), COUNTS), "number", True, "999, 9999"),
        (sometimes(-9999, COUNTS - 20), "number", True, "-9999"),
        (sometimes(999.9, AMOUNTS / 10), "number", False, "999.9"),
        (sometimes(99999999, AMOUNTS).astype("float32"), "number", False, "100000000"),
        (sometimes("-9", (COUNTS % 8).astype(str)), "category", True, "-9"),
        (sometimes("?", RANDOM.choice(["a", "b"], ROWS)), "category", True, "?"),
        (sometimes(np.datetime64("9999-12-31"), DAYS), "date", False, "9999-12-31"),
        (np.busday_offset(DAYS, 0, "forward"), "date", True, ""),
        (pd.to_datetime(DAYS).strftime("%Y%m%d").astype(int), "number", True, ""),
        (COUNTS + 40, "number", True, ""),
        (AMOUNTS - 500, "number", False, ""),
        (AMOUNTS.astype(str), "number", False, ""),
        (sometimes("n/a", COUNTS.astype(str)), "number", True, ""),
        ([f"{count:05}" for count in COUNTS], "category", True, ""),
        ((COUNTS % 3).astype(str), "category", True, ""),
        ([f"4000{at:05}" for at in range(ROWS)], "left out", False, ""),
        (sometimes("none", [f"note {at}" for at in range(ROWS)], 0.7), "left out", False, ""),
        ([[at] for at in range(ROWS)], "left out", False, ""),
        (AMOUNTS * 1j, "left out", False, ""),
        (sometimes(np.inf, AMOUNTS), "number", False, ""),
        (10**17 + COUNTS % 5, "ordinal", True, ""),
    ],
)
def test_what_is_inferred(values, kind, discrete, special):
    assert described(values)[["kind", "discrete", "special"]].tolist() == [kind, discrete, special]


def test_a_number_that_is_named_like_an_identifier_is_left_out():
    assert described(np.arange(ROWS), "customer_id")["kind"] == "left out"
    assert described(COUNTS % 5, "branch_id")["kind"] == "number"


def test_both_estimators_describe_a_table_alike():
    frame = pd.DataFrame(
        {"x": sometimes(-9, COUNTS), "zip": COUNTS * 7, "name": [f"n{at}" for at in range(ROWS)]}
    )
    ours = ils.ILSClassifier(2, label_weight=0, categorical=["zip"]).fit(frame, COUNTS > 30).describe()
    assert ours.equals(ils.Explainer(lambda rows: rows.x > 9, categorical=["zip"]).fit(frame).describe())
    assert ours["kind"].tolist() == ["number", "category", "left out"]


@pytest.mark.parametrize("frequency", ["MS", "ME", "QS-FEB", "YE", "W-TUE", "D", "h"])
@pytest.mark.parametrize("past_training", [False, True])
def test_dates_keep_their_calendar_unit(frequency, past_training):
    every = pd.date_range("1990-01-01", periods=90, freq=frequency)
    frame = pd.DataFrame({"at": every[:60].delete([30, 31, 32])})
    explainer = ils.Explainer(lambda rows: rows["at"] > every[30]).fit(frame)
    ranges = {"at": (every[70] - pd.Timedelta("1min"), None)} if past_training else None
    assert explainer.explain(frame.head(1), ranges=ranges).counterfactuals["at"].tolist() == [
        every[70 if past_training else 31]
    ]


@pytest.mark.parametrize(("limits", "after"), [((10, 40), 24), ((19, 22), 21), ([21, 22, 36], 21)])
def test_a_range_reaches_past_the_seen_values_only_if_it_holds_none(limits, after):
    frame = pd.DataFrame({"term": [6, 12, 24, 36] * 10})
    answers = (
        ils.Explainer(lambda rows: rows.term > 20).fit(frame).explain(frame.head(1), ranges={"term": limits})
    )
    assert answers.counterfactuals.term.tolist() == [after]


def test_a_row_may_leave_a_special_code_but_none_moves_to_one():
    frame = pd.DataFrame({"gain": sometimes(99999, AMOUNTS)})
    explainer = ils.Explainer(lambda rows: rows.gain > 950).fit(frame)
    answers = explainer.explain(frame.iloc[[0, -1]])
    assert answers.found.tolist() == [True, False] and answers.counterfactuals.gain.iloc[0] <= 900
    assert explainer.explain(frame.tail(1), rules={"columns": {"gain": {"special": []}}}).found.all()


@pytest.mark.parametrize(
    ("share", "asked", "blanked"), [(0.2, False, False), (0.2, True, True), (0.7, False, True)]
)
def test_a_category_is_blanked_only_if_that_is_usual_or_asked_for(share, asked, blanked):
    frame = pd.DataFrame({"coat": sometimes(None, RANDOM.choice(["a", "b"], ROWS), share)})
    ranges = {"coat": ["a", "b", None]} if asked else None
    answers = ils.Explainer(lambda rows: rows.coat.isna()).fit(frame).explain(frame.tail(1), ranges=ranges)
    assert answers.counterfactuals.coat.isna().tolist() == [True] * blanked


def test_huge_codes_stay_exact():
    frame = pd.DataFrame({"code": 10**17 + COUNTS % 9})
    explainer = ils.Explainer(lambda rows: rows.code % 2 == 1).fit(frame)
    row = frame[frame.code == 10**17].head(1)
    assert explainer.explain(
        row, ranges={"code": (10**17 + 2, 10**17 + 6)}
    ).counterfactuals.code.tolist() == [10**17 + 3]


def test_measurements_stored_as_text_are_numbers():
    frame, y = pd.DataFrame({"income": AMOUNTS.astype(str), "age": COUNTS}), AMOUNTS > 500
    model = ils.ILSClassifier(2, label_weight=0).fit(frame[:400], y[:400])
    assert model.score(frame[400:], y[400:]) > 0.9
    assert model.explain(frame.head(5)).counterfactuals.dtypes.equals(frame.dtypes)


def test_cells_without_an_encoding_are_left_alone():
    frame = pd.DataFrame(
        {"tags": [["a"] * (at % 3) for at in range(ROWS)], "ratio": sometimes(np.inf, AMOUNTS), "x": COUNTS}
    )
    answers = ils.Explainer(lambda rows: rows.x > 30).fit(frame).explain(frame.head(5))
    assert answers.found.all()
    assert answers.counterfactuals[["tags", "ratio"]].equals(frame[["tags", "ratio"]].head(5))


@pytest.mark.parametrize("dtype", ["str", object])
def test_a_pickled_explainer_holds_no_name_and_no_unused_column(dtype):
    frame = pd.DataFrame(
        {
            "name": pd.Series([f"secret {at}" for at in range(ROWS)], dtype=dtype),
            "x": COUNTS,
            "home": np.where(COUNTS % 2, "own", "rent"),
        }
    )
    frame["customer_id"] = 123456789 + np.arange(ROWS)
    model = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["home"]), ("passthrough", ["x"])), LogisticRegression()
    )
    explainer = ils.Explainer(model.fit(frame, COUNTS > 30)).fit(frame)
    expected = explainer.explain(frame.head()).sentences()
    stored = pickle.dumps(explainer)
    assert b"secret" not in stored and np.float64(123456800).tobytes() not in stored
    assert pickle.loads(stored).explain(frame.head()).sentences() == expected


def test_a_pipeline_on_a_narrow_table_is_explained_without_torch():
    code = """
import sys, ils, numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
X = np.random.default_rng(0).random((500, 30))
model = make_pipeline(LogisticRegression()).fit(X, X.sum(axis=1) > 15)
answers = ils.Explainer(model).fit(X).explain(X[:20], threshold=0.95, n=2)
assert answers.changes.groupby(["row", "answer"]).size().max() > 3 and "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    "values", [pd.Categorical(sometimes(-9, COUNTS % 8)), sometimes("", RANDOM.choice(["a", "b"], ROWS))]
)
def test_no_answer_copies_a_special_level(values):
    frame = pd.DataFrame({"x": values, "other": COUNTS})
    assert not ils.Explainer(lambda rows: rows.x.isin([-9, ""])).fit(frame).explain(frame.tail(3)).found.any()


def test_a_narrow_dtype_widens_to_hold_the_training_range():
    explainer = ils.Explainer(lambda rows: rows.a > 200).fit(pd.DataFrame({"a": np.arange(300)}))
    assert explainer.explain(pd.DataFrame({"a": [5]}, dtype="int8")).counterfactuals.a.tolist() == [201]
