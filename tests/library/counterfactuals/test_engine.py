"""Faults that users of other counterfactual tools reported, and the arguments of `explain`."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from tables import loans, pipeline

from ils import Explainer, ILSClassifier


@pytest.fixture(scope="module", params=["ours", "foreign"])
def explainer(request):
    frame, labels = loans(missing=True)
    if request.param == "ours":
        return ILSClassifier().fit(frame, labels)
    return Explainer(pipeline(LogisticRegression()).fit(frame, labels)).fit(frame)


def rule(condition, frame, **settings):
    return Explainer(lambda rows: condition(rows) * 1.0, **settings).fit(frame)


def edits(answers):
    return answers.changes[["column", "before", "after"]].to_numpy().tolist()


def test_whole_numbers_stay_whole():
    frame = pd.DataFrame({"x": np.arange(1000)})
    assert edits(rule(lambda rows: rows.x > 2.4, frame).explain(frame[1:2])) == [["x", 1, 3]]


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_the_smallest_step_at_the_datas_precision(dtype):
    frame = pd.DataFrame({"x": (np.arange(1, 900) / 100).astype(dtype)})
    answers = rule(lambda rows: rows.x > 4.567, frame).explain(frame.iloc[[0, -1]])
    assert answers.sentences() == [
        "Predicted 0. To get 1, change x from 0.01 to 4.57.",
        "Predicted 1. To get 0, change x from 8.99 to 4.56.",
    ]


def test_five_answers_all_have_the_target(explainer):
    rows = pd.concat(loans(20, seed)[0].head(1) for seed in range(20))
    answers = explainer.explain(rows, n=5)
    assert np.bincount(answers.outcomes["row"]).min() >= 2
    assert (
        explainer.predict(answers.counterfactuals) != explainer.predict(rows)[answers.outcomes["row"]]
    ).all()


def test_a_value_outside_its_range_must_change(explainer):
    rows = loans(30, 1)[0].assign(term=36)
    answers = explainer.explain(rows, "approved", ranges={"term": (6, 12)})
    assert answers.found.all() and answers.counterfactuals.term.between(6, 12).all()
    stuck = explainer.explain(rows, ranges={"term": (6, 12)}, only_increase=["term"])
    assert not stuck.found.any() and "'term' is outside its range" in stuck.reasons[0]
    limited = explainer.explain(rows, ranges={"term": (6, 12), "age": (90, 99)}, max_changes=1)
    assert "force 2 changes" in limited.reasons[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ranges": {"term": "6-12"}}, r"ranges\['term'\] must be a pair"),
        ({"ranges": {"term": ("6", "12")}}, r"ranges\['term'\] must hold numbers"),
        ({"ranges": {"term": (12, 6)}}, r"ranges\['term'\] is upside down"),
        ({"ranges": {"housing": "own"}}, r"ranges\['housing'\] must list"),
        ({"ranges": {"housing": ["onw"]}}, r"ranges\['housing'\].*Did you mean 'own'"),
        ({"ranges": ["term"]}, "ranges must be a dict"),
        ({"immutable": ["agee"]}, "immutable.*'agee'.*Did you mean 'age'"),
        ({"only_increase": ["housing"]}, "only_increase.*'housing'"),
        ({"costs": {"age": -1}}, r"costs\['age'\]"),
        ({"target": "maybe"}, "target.*'approved', 'refused'"),
        ({"target": ["approved"] * 2}, "2 classes for 5 rows"),
        ({"target": {"approved": 1}}, "target must be a class"),
        ({"target": {"approved", "maybe"}}, "no class 'maybe'"),
        ({"target": set()}, "no class"),
        ({"objective": "costs"}, "Did you mean 'cost'"),
        ({"robust": LogisticRegression()}, "robust must be a list"),
        ({"threshold": 30}, "threshold"),
        ({"n": 0}, "n must"),
        ({"max_changes": 1.5}, "max_changes"),
        ({"search": "papr"}, "Did you mean 'paper'"),
    ],
)
def test_mistakes_name_the_argument_and_column(explainer, arguments, message):
    with pytest.raises(ValueError, match=message):
        explainer.explain(loans(5)[0], **arguments)


def test_threshold_is_exactly_the_cut_off():
    frame = pd.DataFrame({"x": np.arange(101)})
    answers = Explainer(lambda rows: rows.x / 100).fit(frame).explain(frame[:1], 1, threshold=0.3)
    assert edits(answers) == [["x", 0, 30]]


@pytest.mark.parametrize("dtype", [bool, int, float])
def test_a_declared_group_keeps_exactly_one_column_set(dtype):
    frame, labels = loans()
    frame = pd.get_dummies(frame[["age", "housing"]], dtype=dtype)
    groups = {"housing": ["housing_own", "housing_rent", "housing_free"]}
    foreign = rule(lambda rows: rows.housing_own > 0, frame, one_hot_groups=groups)
    for explainer in (foreign, ILSClassifier(one_hot_groups=groups).fit(frame, labels)):
        answers = explainer.explain(frame.head(30), immutable=["age"])
        assert set(answers.changes["column"]) == {"housing"}
        assert (answers.counterfactuals[groups["housing"]].sum(axis=1) == 1).all()
        assert answers.counterfactuals.dtypes.equals(frame.dtypes)


def test_a_hopeless_row_gets_a_reason_and_the_others_an_answer():
    frame = pd.DataFrame({"age": [20, 60, 60, 20], "debt": [9, 9, 1, 1], "noise": [1, 2, 3, 4]})
    explainer = rule(lambda rows: (rows.age > 40) & (rows.debt < 5), frame)
    answers = explainer.explain(frame[:3], 1, immutable=["age"])
    assert answers.found.tolist() == [False, True, True]
    assert answers.reasons == [
        "No change of 'debt' and 'noise' was found to reach the target. "
        "No other column may change: see immutable.",
        None,
        None,
    ]
    assert edits(answers) == [["debt", 9, 1]]
    assert answers.sentences()[2] == "Predicted 1. It already gets 1."
    assert explainer.explain(frame, immutable=list(frame)).counterfactuals.empty


@pytest.mark.parametrize("search", ["sparse", "paper"])
@pytest.mark.parametrize(("column", "cell"), [("income", np.nan), ("housing", "boat"), ("age", np.nan)])
def test_missing_cells_and_unseen_levels_stay_unless_listed(explainer, column, cell, search):
    rows = loans(30, 2)[0].assign(**{column: cell})
    answers = explainer.explain(rows, search=search)
    listed = answers.outcomes["row"].isin(answers.changes["row"][answers.changes["column"] == column])
    kept = answers.counterfactuals[column].isin([cell])
    assert kept.any() and kept.tolist() == (~listed).tolist()


def test_costs_choose_between_columns():
    frame = pd.DataFrame({"a": np.arange(100), "b": np.arange(100)})
    explainer = rule(lambda rows: (rows.a > 10) | (rows.b > 80), frame)
    assert edits(explainer.explain(frame[:1])) == [["a", 0, 11]]
    assert edits(explainer.explain(frame[:1], costs={"a": 3})) == [["b", 0, 81]]
    assert edits(explainer.explain(frame[:1], n=5)) == [["a", 0, 11], ["b", 0, 81]]


def test_any_other_class_means_the_one_with_the_fewest_changes():
    frame = pd.DataFrame(np.random.default_rng(0).integers(10, size=(200, 3)), columns=list("abc"))
    model = lambda rows: np.eye(3)[np.where(rows.c > 8, 2, (rows.a > 0) & (rows.b > 0))]  # noqa: E731
    answers = Explainer(model).fit(frame).explain(frame[:1] * 0)
    assert edits(answers) == [["c", 0, 9]] and answers.outcomes["prediction"].tolist() == [2]


@pytest.mark.parametrize("kind", ["naive", "zoned", "plain"])
def test_dates_come_back_as_dates(kind):
    days = pd.Series(pd.date_range("2020-01-01", periods=400, tz="Europe/Rome" if kind == "zoned" else None))
    frame = pd.DataFrame({"opened": days.dt.date if kind == "plain" else days})
    cut = frame.opened[200]
    explainer = rule(lambda rows: rows.opened >= cut, frame)
    answers = explainer.explain(frame[:1])
    pd.testing.assert_frame_equal(
        answers.counterfactuals, frame[200:201].set_axis([0]), check_index_type=False
    )
    later = explainer.explain(frame[:1], ranges={"opened": ("2020-10-01", None)}).changes["after"][0]
    assert (later if kind == "plain" else later.date()) == date(2020, 10, 1)


def test_identifiers_and_extra_columns_are_kept(explainer):
    rows = loans(10, 3)[0].assign(name=[f"person {at}" for at in range(10)]).set_axis(["same"] * 10)
    answers = explainer.explain(rows, immutable=["name"])
    assert answers.counterfactuals.name.equals(rows.name)


def test_no_rows_give_no_answers(explainer):
    answers = explainer.explain(loans(5)[0][:0])
    assert str(answers) == "0 of 0 rows have an answer."


def test_models_that_cannot_be_explained_are_refused():
    frame = pd.DataFrame({"x": np.arange(50.0)})
    with pytest.raises(ValueError, match="is a regressor, so target must be a range"):
        Explainer(LinearRegression().fit(frame, frame.x)).fit(frame).explain(frame)
    with pytest.raises(ValueError, match="not fitted"):
        Explainer(LogisticRegression()).fit(frame)
    with pytest.raises(ValueError, match="several targets"):
        Explainer(DecisionTreeClassifier().fit(frame, np.c_[frame.x > 9, frame.x > 29])).fit(frame)


@pytest.mark.parametrize("method", ["explain", "grid", "predict", "predict_proba"])
def test_an_explainer_must_be_fitted_first(method):
    with pytest.raises(ValueError, match="Explainer instance is not fitted"):
        getattr(Explainer(np.sign), method)(loans(5)[0])


@pytest.mark.parametrize("rows", [{"age": 30}, [{"age": 30}]])
def test_a_dict_is_no_table(explainer, rows):
    with pytest.raises(ValueError, match=r"pd\.DataFrame\(\[row\]\)"):
        explainer.explain(rows)


def test_an_answer_that_the_model_does_not_repeat_is_withheld():
    frame = pd.DataFrame({"x": np.arange(4)})
    answers = rule(lambda rows: (rows.x == 3) & (len(rows) > 1), frame).explain(frame[:1])
    assert not answers.found.any() and "asked again" in answers.reasons[0]


def test_names_stay_text_in_a_notebook():
    frame = pd.DataFrame({"<b>x</b>": ["<i>", "<u>"]})
    page = rule(lambda rows: rows.iloc[:, 0] == "<u>", frame).explain(frame)._repr_html_()
    assert "&lt;b&gt;x" in page and "<i>" not in page
