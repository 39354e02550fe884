"""An answer must be a row that could exist."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import ils


@pytest.fixture
def random():
    return np.random.default_rng(0)


def new_values(answers, column):
    return answers.changes.loc[answers.changes["column"] == column, "after"].tolist()


@pytest.mark.parametrize("codes", [[10, 20, 50], [10115, 20095, 50667, 80331]], ids=["codes", "postcodes"])
def test_integer_codes_that_the_model_one_hot_encodes_keep_to_the_seen_codes(random, codes):
    table = pd.DataFrame({"branch": random.choice(codes, 400), "income": random.normal(50, 10, 400).round(1)})
    y = table.income + 20 * (table.branch == codes[1]) > 60
    encoding = make_column_transformer((OneHotEncoder(), ["branch"]), (StandardScaler(), ["income"]))
    model = make_pipeline(encoding, LogisticRegression()).fit(table, y)
    try:
        answers = ils.Explainer(model).fit(table).explain(table.head(20))
    except ValueError as error:
        assert "branch" in str(error), "a refusal must name the column"
        return
    assert answers.found.all()
    assert answers.counterfactuals.branch.isin(codes).all()


def test_the_manuals_loan_gets_only_terms_that_exist(random):
    loans = pd.DataFrame(
        {
            "age": random.integers(18, 70, 1000),
            "income": random.gamma(4, 10, 1000).round(1),
            "term": random.choice([6, 12, 24, 36], 1000),
            "housing": random.choice(["own", "rent", "free"], 1000),
        }
    )
    decision = np.where(loans.income - loans.term + 15 * (loans.housing == "own") > 25, "approved", "refused")
    model = ils.ILSClassifier().fit(loans, decision)
    answers = model.explain(loans[model.predict(loans) == "refused"].head(50), immutable=["income"])
    terms = new_values(answers, "term")
    invented = [term for term in terms if term not in (6, 12, 24, 36)]
    assert terms
    assert not invented, f"{len(invented)} of {len(terms)} new terms do not exist"


def test_a_column_of_first_of_month_dates_gets_first_of_month_answers(random):
    months = pd.date_range("2020-01-01", periods=48, freq="MS")
    table = pd.DataFrame({"start": random.choice(months, 400), "income": random.normal(50, 10, 400).round(1)})
    model = ils.ILSClassifier(2, label_weight=0).fit(table, table.start >= "2022-01-01")
    dates = new_values(model.explain(table.head(20), immutable=["income"]), "start")
    mid_month = [date for date in dates if date.day != 1]
    assert dates
    assert not mid_month, f"{len(mid_month)} of {len(dates)} new dates are not the first of a month"


def test_a_count_does_not_move_to_or_between_its_no_record_codes(random):
    count, has_record = random.integers(0, 101, 1000), random.random(1000) > 0.1
    table = pd.DataFrame(
        {
            "trades": np.where(has_record, count, random.choice([-7, -8, -9], 1000)),
            "income": random.normal(50, 10, 1000).round(1),
        }
    )
    model = LogisticRegression().fit(table, table.income - 0.5 * table.trades > 45)
    rows = table[has_record & ~model.predict(table)].head(200)
    answers = ils.Explainer(model).fit(table).explain(rows, immutable=["income"])
    counts = new_values(answers, "trades")
    negative = [count for count in counts if count < 0]
    assert counts
    assert not negative, f"{len(negative)} of {len(counts)} new counts are negative"


def test_an_answer_does_not_blank_a_filled_category(random):
    table = pd.DataFrame(
        {"debt": random.choice(["card", "car", "mortgage", None], 400), "income": random.normal(50, 10, 400)}
    )
    encoding = make_column_transformer((OneHotEncoder(), ["debt"]), (StandardScaler(), ["income"]))
    y = table.income + 20 * table.debt.isna() > 60
    model = make_pipeline(encoding, LogisticRegression()).fit(table, y)
    rows = table[table.debt.notna() & ~model.predict(table)].head(20)
    answers = ils.Explainer(model).fit(table).explain(rows, immutable=["income"])
    blanked = answers.counterfactuals.debt.isna().sum()
    assert blanked == 0, f"{blanked} of {len(rows)} rows are told to blank their debt"


def test_an_answer_does_not_copy_another_rows_free_text(random):
    words, tone = [f"word{at}" for at in range(60)], random.choice(["reliable", "late"], 300)
    notes = [" ".join([*random.choice(words, 5), last]) for last in tone]
    table = pd.DataFrame({"note": notes, "income": random.normal(50, 10, 300).round(1)})
    y = table.income + 12 * (tone == "reliable") > 56
    encoding = make_column_transformer((TfidfVectorizer(), "note"), (StandardScaler(), ["income"]))
    model = make_pipeline(encoding, LogisticRegression()).fit(table, y)
    answers = ils.Explainer(model).fit(table).explain(table.head(20), n=2)
    copied = [note for note in new_values(answers, "note") if note in notes]
    assert answers.found.any()
    assert not copied, f"{len(copied)} of {len(answers.outcomes)} answers take another row's note"


@pytest.fixture
def dummies(random):
    """A table whose dropped housing level, "free", counts toward approval, and an explainer of its model."""
    housing = pd.Series(random.choice(["free", "own", "rent"], 400))
    table = pd.get_dummies(housing, prefix="housing", drop_first=True, dtype=int)
    table["income"] = random.integers(20, 80, 400)
    model = LogisticRegression(max_iter=1000).fit(table, table.income + 15 * (housing == "free") > 50)
    return table, ils.Explainer(model, one_hot_groups={"housing": ["housing_own", "housing_rent"]}).fit(table)


def test_the_dropped_level_of_a_one_hot_group_is_not_called_missing(dummies):
    table, explainer = dummies
    rows = table.query("housing_own == 0 and housing_rent == 0 and 38 < income < 48").head(10)
    answers = explainer.explain(rows, immutable=["income"])
    wrong = [sentence for sentence in answers.sentences() if "missing" in sentence]
    assert answers.found.all()
    assert not wrong, f"{len(wrong)} of {len(rows)}: {wrong[0]}"


def test_the_dropped_level_of_a_one_hot_group_is_tried(dummies):
    table, explainer = dummies
    flips = ~explainer.predict(table) & explainer.predict(table.assign(housing_own=0, housing_rent=0))
    found = explainer.explain(table[flips].head(20), immutable=["income"], max_changes=1).found
    assert found.sum() == 20


def test_a_range_on_huge_integers_holds_exactly(random):
    base = 10**17
    table = pd.DataFrame({"serial": base + random.integers(0, 1000, 300)})
    table["age"] = random.integers(18, 70, 300)

    def model(rows):
        return ((rows.serial - base) + 10 * rows.age > 900).to_numpy(dtype=float)

    low, high = base + 403, base + 605
    try:
        answers = ils.Explainer(model).fit(table).explain(table.head(40), ranges={"serial": (low, high)})
    except ValueError as error:
        assert "serial" in str(error), "a refusal must name the column"
        return
    serials = answers.counterfactuals.serial.tolist()
    outside = [serial - base for serial in serials if not low <= serial <= high]
    assert serials
    assert not outside, f"{len(outside)} of {len(serials)} answers lie outside the range"
