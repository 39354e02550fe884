"""Answers as sentences, summaries, plots, JSON and a workbook."""

import json
from datetime import date, datetime, timedelta
from decimal import Decimal
from zipfile import ZipFile

import matplotlib.pyplot as plt
import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import ils
from ils._tabular import spreadsheet
from ils.counterfactuals import exports

RULES = {
    "mutable": ["income", "debt"],
    "columns": {"income": {"direction": "up", "max_move": 12}, "debt": {"max_move": 8}},
    "derived": {"spare": "income - debt"},
}


@pytest.fixture(scope="module")
def loans():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"income": random.integers(10, 90, 120), "debt": random.integers(0, 60, 120)})
    return frame.assign(spare=frame.income - frame.debt, age=random.integers(18, 70, 120))


@pytest.fixture(scope="module")
def explainer(loans):
    return ils.Explainer(lambda rows: 1 / (1 + np.exp((20.5 - rows.spare) / 10))).fit(loans)


@pytest.fixture(scope="module")
def answers(loans, explainer):
    """Some rows have the target, some have one answer or two, and some have none."""
    random = np.random.default_rng(1)
    rows = loans.assign(sex=random.choice(["f", "m", None], 120), region=random.choice(["n", "s"], 120))
    answers = explainer.explain(rows.set_axis(random.permutation(120) + 500), 1, rules=RULES, n=2)
    assert 0 < answers.already.sum() < answers.found.sum() < len(answers)
    assert set(answers.outcomes["answer"]) == {0, 1}
    return answers


@pytest.fixture
def ax():
    yield plt.figure().add_subplot()
    plt.close("all")


def differences(answers):
    """For each counterfactual, which of the model's cells differ from its row's."""
    names = ["income", "debt", "spare", "age"]
    before = answers.rows[names].to_numpy()[answers.outcomes["row"]]
    return pd.DataFrame(answers.counterfactuals[names].to_numpy() != before, columns=names)


def sheet(answers, tmp_path):
    answers.to_excel(tmp_path / "answers.xlsx")
    header, *lines = openpyxl.load_workbook(tmp_path / "answers.xlsx").active.rows
    return [{name.value: cell for name, cell in zip(header, line, strict=True)} for line in lines]


def test_importance_is_a_share_of_the_answers_that_change_something(answers):
    changed = differences(answers)
    importance = answers.importance()
    assert importance.to_dict() == pytest.approx(changed[changed.any(axis=1)].mean().to_dict())
    assert importance.is_monotonic_decreasing and importance["age"] == 0


def test_a_summary_agrees_with_counting_by_hand(answers):
    is_first = answers.outcomes["answer"] == 0
    first = answers.outcomes.assign(count=differences(answers)[["income", "debt"]].sum(axis=1))[is_first]
    summary, sex = answers.summary("sex"), answers.rows["sex"].fillna("unknown").to_numpy()
    assert summary.index.fillna("unknown").tolist() == ["f", "m", "unknown"]
    for group, line in zip(["f", "m", "unknown"], summary.to_dict("records"), strict=True):
        own = first[sex[first["row"]] == group]
        moved = own[own["count"] > 0]
        expected = {"rows": (sex == group).sum(), "already": len(own) - len(moved), "found": len(moved)}
        assert line == pytest.approx(expected | {"columns": moved["count"].mean(), "cost": moved.cost.mean()})
    counts = ["rows", "already", "found"]
    assert answers.summary().loc["all", counts].tolist() == summary[counts].sum().tolist()


def test_groups_are_names_or_values(answers):
    sex, expected = answers.rows["sex"], answers.summary("sex").to_numpy()
    for by in (["sex"], sex, sex.sort_index(), sex.to_numpy(), sex.tolist(), sex.astype("category")):
        np.testing.assert_array_equal(answers.summary(by), expected)
    both = answers.summary(["sex", "region"])
    assert both.index.names == ["sex", "region"]
    assert (len(both), both["rows"].sum()) == (6, 120)


@pytest.mark.parametrize(
    ("by", "cause"),
    [
        ("sexx", "Did you mean 'sex'"),
        (["sex", "regoin"], "Did you mean 'region'"),
        ([1, 2, 3], "each of the 120 rows"),
        (np.zeros((120, 2)), "each of the 120 rows"),
        (pd.Series(1, range(1000, 1120)), "each label"),
    ],
)
def test_wrong_groups_are_refused(answers, by, cause):
    with pytest.raises(ValueError, match=cause):
        answers.summary(by)


@pytest.mark.parametrize("rows", [0, 3])
def test_nothing_to_report_is_no_error(loans, explainer, rows, tmp_path, ax):
    answers = explainer.explain(loans[loans.spare < 0].head(rows), 1, max_changes=0)
    assert answers.importance().tolist() == [0] * 4
    np.testing.assert_array_equal(answers.summary(), [[rows, 0, 0, np.nan, np.nan]])
    assert len(json.loads(answers.to_json())) == len(sheet(answers, tmp_path)) == rows
    assert f"0 of {rows} rows" in answers._repr_html_()
    assert len(ils.plots.summary(answers, ax=ax).patches) == 1


def test_the_last_line_counts_rows_that_had_the_target_apart(answers, loans, explainer):
    already, needed = (answers.predicted == 1).sum(), (answers.predicted == 0).sum()
    assert repr(answers).splitlines()[-1] == (
        f"{already} of 120 rows have the target already, and {answers.found.sum() - already} of the {needed} "
        "that need a change have an answer; the first 60 are shown."
    )
    assert (
        "3 of 3 rows have the target already."
        in explainer.explain(loans[loans.spare > 30][:3], 1)._repr_html_()
    )


def test_a_row_below_the_threshold_is_told_so(explainer):
    row = pd.DataFrame({"income": [50], "debt": 24, "spare": 26, "age": 30})
    answers = explainer.explain(row, 1, threshold=0.9)
    assert answers.sentences()[0].startswith(
        "Predicted 1, but with a probability of 0.634, below 0.9. "
        "To get 1 with a probability of at least 0.9, change spare from 26 to 4"
    )
    assert not answers.already.any() and "below 0.9" in answers._repr_html_()


def test_a_derived_column_is_said_to_follow(explainer):
    row = pd.DataFrame({"income": [50], "debt": 35, "spare": 15, "age": 30})
    answers = explainer.explain(row, 1, rules={"mutable": ["debt"], "derived": RULES["derived"]})
    assert answers.sentences() == [
        "Predicted 0. To get 1, change debt from 35 to 29; spare (from 15 to 21) follows."
    ]
    assert "spare (follows)" in answers._repr_html_() and "<td>0.512</td>" in answers._repr_html_()


@pytest.mark.parametrize(
    ("target", "sentence"),
    [
        ((99, None), "To get at least 99, change x from 20 to 50. That gives 100."),
        ((None, 11), "To get at most 11, change x from 20 to 5. That gives 10."),
        ((30, 50.5), "It already gets between 30 and 50.5."),
    ],
)
def test_a_regressor_s_sentence_names_the_range(target, sentence):
    frame = pd.DataFrame({"x": range(100)})
    answers = (
        ils.Explainer(LinearRegression().fit(frame, 2 * frame.x)).fit(frame).explain(frame[20:21], target)
    )
    assert answers.sentences() == [f"Predicted 40. {sentence}"]
    assert "probability" not in answers._repr_html_()
    assert json.loads(answers.to_json())[0]["answers"][0]["probability"] is None


def test_a_robust_answer_says_how_many_models_agree(loans):
    y = loans.spare > 20
    model = LogisticRegression().fit(loans, y)
    answers = ils.Explainer(model).fit(loans).explain(loans[~y][:1], robust=ils.refits(model, loans, y, n=3))
    assert "To get True from this model and 3 others, change" in answers.sentences()[0]


def test_json_holds_every_answer_with_its_figures(answers):
    objects = json.loads(answers.to_json())
    assert [row["row"] for row in objects] == list(range(1, 121))
    assert [row["reason"] for row in objects] == answers.reasons
    assert [row["identifiers"]["region"] for row in objects] == answers.rows["region"].tolist()
    listed = pd.DataFrame([answer for row in objects for answer in row["answers"]])
    figures = ["probability", "cost", "proven"]
    assert listed[figures].to_dict("list") == answers.outcomes[figures].to_dict("list")
    assert listed["values"].tolist() == answers.counterfactuals.iloc[:, :4].to_dict("records")


def test_json_is_strict_whatever_the_cells(loans, explainer):
    odd = {"x": [np.inf, np.nan], "single": np.float32([0.1, 2]), "day": pd.to_datetime(["2020-01-01", None])}
    rows = loans[:2].assign(**odd, tags=[["a"], None]).rename_axis("case")
    objects = json.loads(explainer.explain(rows).to_json(), parse_constant=pytest.fail)
    assert [row["identifiers"] for row in objects] == [
        {"case": 0, "x": "inf", "single": 0.1, "day": "2020-01-01", "tags": "['a']"},
        {"case": 1, "x": None, "single": 2, "day": None, "tags": None},
    ]


def test_a_workbook_marks_just_the_changed_cells(answers, tmp_path):
    lines = sheet(answers, tmp_path)
    assert [line["row"].value for line in lines if not line["found"].value] == [
        *np.flatnonzero(~answers.found) + 1
    ]
    for line in lines:
        row = answers.rows.iloc[line["row"].value - 1]
        changed = {name for name in answers.columns if line[name].value != row[name]}
        assert {name for name, cell in line.items() if cell.fill.patternType} == changed
        assert {name for name, cell in line.items() if cell.font.italic} == changed & {"spare"}
    assert [
        line["debt"].value for line in lines if line["found"].value
    ] == answers.counterfactuals.debt.tolist()


def test_a_one_hot_group_is_one_column_with_two_marks(tmp_path):
    frame = pd.get_dummies(pd.Series(["a", "b", "c"] * 4))
    explainer = ils.Explainer(lambda rows: 1.0 * rows.c, one_hot_groups={"kind": list(frame)}).fit(frame)
    answers = explainer.explain(frame[:3], 1)
    assert answers.importance().to_dict() == {"kind": 1}
    assert answers.summary("kind")["found"].to_dict() == {"a": 1, "b": 1, "c": 0}
    marked = [
        [name for name, cell in line.items() if cell.fill.patternType] for line in sheet(answers, tmp_path)
    ]
    assert marked == [["a", "c"], ["b", "c"], []]


def test_cells_keep_their_types_and_text_stays_text(loans, explainer, tmp_path):
    texts = ["=1+1", "{=A1}", "@SUM(A1)", "https://example.org", "00123", "#N/A", " a\n", "<r>&</r>"]
    kept = [*texts, True, -3, 0.1 + 0.2, 1e300, datetime(2020, 1, 2, 3, 4, 5), timedelta(days=3), None]
    changed = [
        (date(2020, 1, 2), datetime(2020, 1, 2)),
        (np.float32(0.1), 0.1),
        (Decimal("1.25"), 1.25),
        (2**60 + 1, str(2**60 + 1)),
        (np.inf, "inf"),
        (date(1850, 1, 2), "1850-01-02"),
        (pd.Timestamp("2020-01-02 03:00+01:00"), "2020-01-02 03:00:00+01:00"),
    ]
    given, expected = zip(*[*zip(kept, kept, strict=True), *changed], strict=True)
    rows = loans[: len(given)].assign(**{"=x": pd.Series(given, dtype=object), "cost": 7})
    lines = sheet(explainer.explain(rows), tmp_path)
    assert [(line["=x"].value, type(line["=x"].value)) for line in lines] == [(v, type(v)) for v in expected]
    assert lines[0]["cost"].value == 7 != lines[0]["ils_cost"].value
    xml = ZipFile(tmp_path / "answers.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f" not in xml and b"hyperlink" not in xml


def test_what_a_sheet_cannot_hold_is_refused_and_the_old_file_stays(loans, explainer, tmp_path):
    path = tmp_path / "answers.xlsx"
    path.write_text("old")
    with pytest.raises(ValueError, match="32,767 characters, but column 'note' has more in line 3"):
        explainer.explain(loans[:2].assign(note=["", "x" * 32_768])).to_excel(path)
    for shape, cause in (((1_048_576, 1), "1,048,575 lines"), ((1, 16_385), "16,384 columns")):
        with pytest.raises(ValueError, match=cause):
            spreadsheet.write_workbook(pd.DataFrame(np.zeros(shape)), path, "Answers")
    with pytest.raises(ValueError, match=r"must end in \.xlsx"):
        explainer.explain(loans[:2]).to_excel(tmp_path / "answers.xls")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_the_plots_draw_the_figures(answers, explainer, ax):
    def widths(ax):
        return [bar.get_width() for bar in ax.patches]

    assert widths(ils.plots.importance(answers, ax, top=3)) == answers.importance().tolist()[:3]
    ax.clear()
    assert widths(ils.plots.summary(answers, "sex", ax)) == answers.summary("sex")["cost"].tolist()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["f", "m", "missing"]
    ax.clear()
    scores = explainer.responsiveness(answers.rows, 1, rules=RULES)
    ils.plots.responsiveness(scores, ax)
    order = [label.get_text() for label in ax.get_xticklabels()]
    np.testing.assert_array_equal(ax.images[0].get_array(), scores[order])
    assert scores[order].mean().is_monotonic_decreasing


def test_the_plots_show_names_as_text(ax):
    name = r"$\oops{ & $"
    frame = pd.DataFrame({name: [name, "_b"] * 3}, pd.Index([name, *"abcde"], name=f"{name} id"))
    explainer = ils.Explainer(lambda rows: 1.0 * (rows[name] == "_b")).fit(frame)
    answers, scores = explainer.explain(frame, 1), explainer.responsiveness(frame, 1)
    for plot, *arguments in (
        (ils.plots.importance, answers),
        (ils.plots.summary, answers, name),
        (ils.plots.responsiveness, scores),
        (ils.plots.responsiveness, scores[:1]),
    ):
        drawn = plot(*arguments, ax=plt.figure().add_subplot())
        drawn.figure.canvas.draw()
        assert name in [label.get_text() for label in drawn.get_yticklabels()]


@pytest.mark.parametrize(
    "values",
    [
        pd.Series([1.0, -0.0, 0.1, np.nan, np.inf, -np.inf, 2.0**53, 1e300]),
        *(pd.Series([2**60 + 1, None], dtype=dtype) for dtype in ("Int64", "int64[pyarrow]", "category")),
        *(pd.Series([True, None], dtype=dtype) for dtype in ("boolean", "bool[pyarrow]", object)),
        *(pd.Series(["a", None], dtype=dtype) for dtype in ("str", "large_string[pyarrow]", "category")),
        *(pd.Series([1, 0], dtype=dtype) for dtype in ("uint8", "bool", "Float64", "Sparse[int]")),
        pd.Series(pd.to_datetime(["2020-01-01 00:00", "2020-01-01 12:30", None])),
        pd.Series([date(2020, 1, 1), None], dtype="date32[pyarrow]"),
        pd.Series(pd.to_timedelta(["3 days", None])),
    ],
    ids=lambda values: str(values.dtype),
)
def test_a_whole_column_is_written_as_each_of_its_cells_would_be(values):
    assert json.dumps(exports.plain_cells(values)) == json.dumps(
        [exports.plain(cell) for cell in values.array]
    )
