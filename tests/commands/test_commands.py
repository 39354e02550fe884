"""`ils fit`, `ils predict` and `ils explain`, from a file to a file."""

import io
import json
import os
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.svm import SVC

import ils
from ils._latent.neighbours import NearestRows
from ils.counterfactuals import engine
from ilsbench.scripts.cli import main
from ilsbench.scripts.commands import predict, progress

FORMULA = "=1+1"


def ils_command(*arguments):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return SimpleNamespace(status=status, out=out.getvalue(), err=err.getvalue())


def succeeds(*arguments):
    result = ils_command(*arguments)
    assert result.status == 0, result.err
    return result.out


def read(source):
    return pd.read_csv(source, dtype={"id": str, "zip": str}, keep_default_na=False, na_values=[""])


def loans(rows=200):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": [f"{number:05d}" for number in random.permutation(900)[:rows]],
            "age": random.integers(18, 70, rows),
            "balance": random.uniform(-900, 900, rows).round(2),
            "term": random.choice([6, 12, 24, 36], rows),
            "housing": random.choice(["own", "None", FORMULA], rows),
            "grade": random.choice(["low", "mid", "high"], rows),
            "zip": random.choice(["00123", "10001"], rows),
            "opened": np.datetime64("2020-01-01") + random.integers(0, 900, rows),
            "country": "IT",
        }
    )
    score = frame["balance"] + 15 * (frame["age"] - 40) + 300 * (frame["housing"] == "own")
    return frame.assign(approved=np.where(score > 100, "yes", "no"))


FIT = ("--target", "approved", "--ordinal", "grade=low,mid,high")


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    loans().to_csv(folder / "loans.csv", index=False)
    rows = loans()[:12].drop(columns="approved")
    rows.iloc[:, [0, *range(8, 0, -1)]].to_csv(folder / "rows.csv", index=False)
    report = succeeds("fit", folder / "loans.csv", *FIT, "--out", folder / "model.ils")
    model, inputs = ils.load(folder / "model.ils"), (folder / "model.ils", folder / "rows.csv")
    return SimpleNamespace(folder=folder, report=report, model=model, rows=rows, inputs=inputs)


def answers(fitted, *flags):
    return read(io.StringIO(succeeds("explain", *fitted.inputs, "--format", "csv", *flags)))


def test_fit_reports_kinds_omissions_k_and_accuracy(fitted):
    lines = {" ".join(line.split()) for line in fitted.report.splitlines()}
    assert f"age number {loans()['age'].nunique()} values from 18 to 69" in lines
    assert {"zip category 00123, 10001", "grade ordinal low < mid < high"} <= lines
    assert {"id left out identifier", "country left out constant"} <= lines
    assert any(line.startswith("opened date 2020-") for line in lines)
    assert f"k = {fitted.model.n_components_}" in fitted.report
    majority = loans()["approved"].value_counts(normalize=True).max()
    assert f"{fitted.model.cv_accuracy_:.1%}, against {majority:.1%}" in fitted.report
    assert fitted.model.cv_accuracy_ > majority + 0.2
    assert ils.storage.CONTENTS in fitted.report


def test_fit_reports_auc_and_recalls_and_can_balance_the_classes(tmp_path):
    random = np.random.default_rng(0)
    amount = random.normal(size=1000).round(3)
    fraud = np.where(amount + random.normal(size=1000) > 2.3, "yes", "no")
    pd.DataFrame({"amount": amount, "fraud": fraud}).to_csv(tmp_path / "rows.csv", index=False)
    recalls = []
    for flags in ([], ["--balanced"]):
        report = succeeds(
            "fit", tmp_path / "rows.csv", "--target", "fraud", "--out", tmp_path / "m.ils", *flags
        )
        model, words = ils.load(tmp_path / "m.ils"), " ".join(report.split())
        assert f"AUC: {model.cv_auc_:.3f}" in words
        assert f"yes {model.cv_recalls_[1]:.1%} ({(fraud == 'yes').sum()} of the rows)" in words
        assert ("--balanced" in words) == (not flags)
        recalls.append(model.cv_recalls_[1])
    assert recalls[0] < 0.5 and recalls[1] > 0.7


def test_a_file_from_a_german_excel_gives_the_same_model(fitted, tmp_path):
    text = loans().to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y", lineterminator="\r\n")
    (tmp_path / "loans.csv").write_bytes(f"Kredite März;;;\r\n{text};;;\r\n".encode("cp1252"))
    succeeds("fit", tmp_path / "loans.csv", *FIT, "--out", tmp_path / "model.ils")
    np.testing.assert_array_equal(
        ils.load(tmp_path / "model.ils").transform(fitted.rows), fitted.model.transform(fitted.rows)
    )


def test_a_class_with_one_row_and_a_column_kept_by_flag(tmp_path):
    frame = loans(70)
    frame.loc[0, "approved"] = "maybe"
    frame.to_csv(tmp_path / "loans.csv", index=False)
    result = ils_command(
        "fit", tmp_path / "loans.csv", *FIT, "--category", "id", "-k", 2, "--out", tmp_path / "m"
    )
    assert result.status == 0
    assert "Only one row has the class 'maybe'" in result.err
    model = ils.load(tmp_path / "m")
    assert (model.n_components_, model.encoder_.columns_[0].name) == (2, "id")


def test_predict_agrees_with_the_library_in_every_format(fitted, tmp_path, monkeypatch):
    monkeypatch.setattr(predict, "BATCH_ROWS", 5)
    expected = fitted.model.predict(fitted.rows).tolist()
    for name in ("out.csv", "out.json"):
        succeeds("predict", *fitted.inputs, "--out", tmp_path / name)
    table, objects = read(tmp_path / "out.csv"), json.loads((tmp_path / "out.json").read_text())
    assert table["prediction"].tolist() == [row["prediction"] for row in objects] == expected
    assert table["id"].tolist() == [row["identifiers"]["id"] for row in objects] == fitted.rows["id"].tolist()
    np.testing.assert_allclose(
        table[["probability_no", "probability_yes"]], fitted.model.predict_proba(fitted.rows)
    )
    assert succeeds("predict", *fitted.inputs).startswith(
        f"Row 1 (id {fitted.rows['id'][0]}): {expected[0]} ("
    )


def test_predict_finds_each_row_s_neighbours_once(fitted, monkeypatch, tmp_path):
    model = ils.ILSClassifier(2, classifier=ils.KNN(5), label_weight=0)
    model.fit(fitted.rows[["age", "term"]], fitted.rows.index % 2).save(tmp_path / "knn.ils")
    asked, nearest = [], NearestRows.nearest

    def counted(self, queries, *settings):
        asked.append(len(queries))
        return nearest(self, queries, *settings)

    monkeypatch.setattr(NearestRows, "nearest", counted)
    succeeds("predict", tmp_path / "knn.ils", fitted.inputs[1])
    assert sum(asked) == len(fitted.rows)


@pytest.mark.parametrize("threshold", [0.2, 1.0])
def test_predict_cuts_at_the_threshold_where_explain_does(fitted, threshold):
    inputs = (fitted.inputs[0], fitted.folder / "loans.csv", "--format", "json")
    goal = ("--target", "yes", "--threshold", threshold)
    is_yes = [row["prediction"] == "yes" for row in json.loads(succeeds("predict", *inputs, *goal))]
    assert is_yes == (fitted.model.predict_proba(loans())[:, 1] >= threshold).tolist()
    assert is_yes != (fitted.model.predict(loans()) == "yes").tolist()
    unchanged = json.loads(succeeds("explain", *inputs, *goal, "--max-changes", 0))
    assert is_yes == [row["found"] for row in unchanged]


def test_predict_takes_the_search_s_flags_and_points_to_explain(fitted):
    result = ils_command("predict", *fitted.inputs, "--immutable", "age", "--max-changes", 0)
    assert (result.status, result.out) == (0, succeeds("predict", *fitted.inputs))
    assert "--immutable, --max-changes" in result.err
    assert "ils explain" in result.err


def test_answers_hold_when_their_file_is_predicted(fitted, tmp_path):
    succeeds("explain", *fitted.inputs, "-n", 2, "--out", tmp_path / "answers.csv")
    table = read(tmp_path / "answers.csv")
    again = read(
        io.StringIO(succeeds("predict", fitted.inputs[0], tmp_path / "answers.csv", "--format", "csv"))
    )
    assert table["found"].all()
    assert set(table["answer"]) == {1, 2}
    assert (table["becomes"] != table["prediction"]).all()
    assert again["ils_prediction"].tolist() == table["becomes"].tolist()
    assert table["id"].tolist() == fitted.rows["id"][table["row"] - 1].tolist()


def test_formulas_are_text_and_negative_numbers_are_numbers(fitted):
    table = answers(fitted, "--immutable", "housing")
    assert f"'{FORMULA}" in set(table["housing"])
    assert FORMULA not in set(table["housing"])
    assert table["balance"].min() < 0


def test_flags_are_the_library_s_constraints(fitted):
    flags = "--target YES --immutable zip,id --only-increase balance --only-decrease age --max-changes 2 "
    flags += "--range term=6:12 --range housing=own,none --range grade=mid: --range opened=:2022-01-01 "
    flags += "--cost balance=9 --threshold 0.7 --format json"
    objects = json.loads(succeeds("explain", *fitted.inputs, *flags.split()))
    ranges = {
        "term": (6, 12),
        "housing": ["own", "None"],
        "grade": ["mid", "high"],
        "opened": (None, "2022-01-01"),
    }
    expected = fitted.model.explain(
        fitted.rows,
        "yes",
        immutable=["zip"],
        only_increase=["balance"],
        only_decrease=["age"],
        max_changes=2,
        ranges=ranges,
        costs={"balance": 9},
        threshold=0.7,
    )
    assert 0 < expected.found.sum() < len(expected)
    assert [(row["found"], row["reason"]) for row in objects] == list(
        zip(expected.found, expected.reasons, strict=True)
    )
    changes = [
        [row["row"] - 1, change["column"], change["after"]]
        for row in objects
        for answer in row["answers"]
        for change in answer["changes"]
    ]
    assert changes == [
        [row, column, f"{after:%Y-%m-%d}" if column == "opened" else after]
        for row, column, after in expected.changes[["row", "column", "after"]].to_numpy()
    ]


def test_a_row_without_an_answer_keeps_its_line(fitted):
    table = answers(fitted, "--target", "yes", "--max-changes", 0)
    assert table["row"].tolist() == list(range(1, 13))
    assert table["found"].tolist() == (fitted.model.predict(fitted.rows) == "yes").tolist()
    assert table["reason"].notna().tolist() == (~table["found"]).tolist()
    assert table["balance"].tolist() == fitted.rows["balance"].tolist()


def test_sentences_name_the_row_and_cannot_drive_the_terminal(fitted, tmp_path):
    row = fitted.rows[:1].assign(id="A\x1b[2J")
    row.to_csv(tmp_path / "row.csv", index=False)
    [sentence] = fitted.model.explain(row, search="paper").sentences()
    printed = succeeds("explain", fitted.inputs[0], tmp_path / "row.csv", "--search", "paper")
    assert printed == f"Row 1 (id A\\x1b[2J): {sentence}\n"


@pytest.mark.parametrize("output_format", ["text", "csv", "json"])
@pytest.mark.parametrize("command", ["predict", "explain"])
def test_other_columns_may_be_of_any_type(fitted, tmp_path, command, output_format):
    others = {"id": [2**60 + 1, None], "tags": [["a"], None], "when": pd.to_datetime(["2020-01-01", None])}
    others |= {"score": [np.inf, np.nan], "raw": [b"\xff", None]}
    others["id"] = pd.array(others["id"], dtype="Int64")
    fitted.rows[:2].assign(**others, age=[np.nan, 30]).to_parquet(tmp_path / "rows.parquet")
    printed = succeeds(command, fitted.inputs[0], tmp_path / "rows.parquet", "--format", output_format)
    assert str(2**60 + 1) in printed
    assert not any(word in printed for word in ("NaN", "NaT", "<NA>", "Infinity"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit loans.csv", "required: --target"),
        ("fit nothing.csv --target approved --out new.ils", "nothing.csv: No such file"),
        ("fit loans.csv --target approved", "model.ils exists"),
        ("fit . --target approved --out new.ils", "Is a directory"),
        ("fit loans.csv --target aproved --out new.ils", "Did you mean 'approved'"),
        ("fit loans.csv --target balance --out new.ils", "is continuous"),
        ("fit loans.csv --target country --out new.ils", "one class only"),
        ("fit loans.csv --target approved --out ./loans.csv", "would overwrite the input"),
        ("fit loans.csv --target approved --out nowhere/model.ils", "nowhere does not exist"),
        ("fit loans.csv --target approved -k 0", "whole number from 1"),
        ("predict rows.csv model.ils", "rows.csv"),
        ("predict model.ils rows.csv --threshold 0.7", "--target CLASS"),
        ("predict model.ils rows.csv --target yes --threshold 70", "probability"),
        ("predict model.ils rows.csv --out rows.csv", "would overwrite the input"),
        ("predict model.ils rows.csv --out model.ils", "would overwrite the input"),
        ("predict model.ils rows.csv --out answers.xls", ".csv, .json, .txt or .xlsx"),
        ("predict model.ils rows.csv --out answers.xlsx --format csv", "no other --format"),
        ("explain model.ils rows.csv --format xlsx", "--out NAME.xlsx"),
        ("explain --target yes model.ils", "required: FILE"),
        ("explain --target yes model.ils nothing.csv", "nothing.csv: No such file"),
        ("explain model.ils rows.csv --target yes maybe", "no class 'maybe'"),
        ("explain model.ils rows.csv --rules nothing.yaml", "nothing.yaml: No such file"),
        ("explain model.ils rows.csv --rules .", "needs a file"),
        ("explain model.ils rows.csv --rules loans.csv --out loans.csv", "would overwrite the input"),
        ("explain model.ils rows.csv --objective cost --search paper", "no objective"),
        ("explain model.ils rows.csv --out a.csv --target maybe", "no class 'maybe'"),
        ("explain model.ils rows.csv --out a.csv --immutable agee", "Did you mean 'age'"),
        ("explain model.ils rows.csv --out a.csv --range term", "COLUMN=VALUE"),
        ("explain model.ils rows.csv --out a.csv --range term=6", "LOW:HIGH"),
        ("explain model.ils rows.csv --out a.csv --range term=12:6", "upside down"),
        ("explain model.ils rows.csv --out a.csv --range term=1:2 --range term=3:4", "twice"),
        ("explain model.ils rows.csv --out a.csv --range opened=soon:", "opened"),
        ("explain model.ils rows.csv --out a.csv --range housing=hut", "no level 'hut'"),
        ("explain model.ils rows.csv --out a.csv --range id=1:2", "does not use 'id'"),
        ("explain model.ils rows.csv --out a.csv --cost age=dear", "not a number"),
        ("explain model.ils rows.csv --out a.csv --threshold 70", "probability"),
        ("explain model.ils rows.csv --out a.csv --only-increase housing", "without an order"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(fitted, monkeypatch, arguments, cause):
    monkeypatch.chdir(fitted.folder)
    before = {path: path.read_bytes() for path in fitted.folder.iterdir()}
    result = ils_command(*arguments.split())
    assert result.status in (1, 2)
    [line] = result.err.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in fitted.folder.iterdir()} == before


def test_an_interrupted_write_keeps_the_old_file(fitted, tmp_path, monkeypatch):
    def interrupt(descriptor):
        raise KeyboardInterrupt

    (tmp_path / "out.json").write_text("old")
    monkeypatch.setattr(os, "fsync", interrupt)
    assert ils_command("predict", *fitted.inputs, "--out", tmp_path / "out.json").status == 130
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_progress_goes_to_standard_error(fitted, monkeypatch):
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    result = ils_command("explain", *fitted.inputs, "--format", "json")
    assert "Explaining" in result.err
    assert len(json.loads(result.out)) == 12


@pytest.mark.parametrize(
    "command", [[], ["fit"], ["predict"], ["explain"], ["explore"], ["report"], ["compare"]]
)
def test_help_has_examples(command):
    assert f"examples:\n  ils {''.join(command)}" in succeeds(*command, "--help")


def test_help_imports_nothing_heavy():
    code = "import sys; from ilsbench.scripts.cli import build_parser; build_parser(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pandas", "torch", "sklearn", "pyarrow", "hydra"} & set(loaded.split())


@pytest.mark.parametrize("command", ["predict", "explain"])
def test_a_model_from_python_on_an_array_and_without_probabilities(tmp_path, command):
    features, labels = load_iris(return_X_y=True)
    model = ils.ILSClassifier(2, label_weight=0, classifier=SVC()).fit(features, labels)
    model.save(tmp_path / "model.ils")
    pd.DataFrame(features[::50]).to_csv(tmp_path / "rows.csv", index=False)
    inputs = (command, tmp_path / "model.ils", tmp_path / "rows.csv")
    assert [row["prediction"] for row in json.loads(succeeds(*inputs, "--format", "json"))] == [0, 1, 2]
    assert read(io.StringIO(succeeds(*inputs, "--format", "csv")))["prediction"].tolist() == [0, 1, 2]
    assert succeeds(*inputs).startswith("Row 1: ")


def test_a_model_remembers_which_text_means_no_value(tmp_path):
    balance = np.r_[np.full(40, -999.0), np.linspace(-900, 900, 120)]
    outcome = np.where(balance == -999, "unknown", np.where(balance > 0, "high", "low"))
    pd.DataFrame({"balance": balance, "outcome": outcome}).to_csv(tmp_path / "train.csv", index=False)
    (tmp_path / "rows.csv").write_text("id,balance\na,-999\nb,-890\nc,none given\n")
    model = tmp_path / "model.ils"
    succeeds("fit", tmp_path / "train.csv", "--target", "outcome", "--missing=-999", "--out", model)
    out = succeeds("predict", model, tmp_path / "rows.csv", "--missing", "none given", "--format", "csv")
    assert read(io.StringIO(out))["prediction"].tolist() == ["unknown", "low", "unknown"]


RULES = """\
mutable: [balance, term, housing]
columns:
  balance: {direction: up, step: 50, cost: 2}
require:
  - term <= 24
"""


@pytest.mark.parametrize("objective", ["fewest", "cost"])
def test_rules_give_the_library_s_own_json(fitted, tmp_path, objective):
    rules = tmp_path / "rules.yaml"
    rules.write_text(RULES)
    flags = ("--target", "yes", "--rules", rules, "--objective", objective, "--immutable", "housing")
    printed = succeeds("explain", *fitted.inputs, *flags, "--format", "json")
    expected = fitted.model.explain(fitted.rows, "yes", rules=rules, objective=objective, immutable="housing")
    assert printed == expected.to_json()
    assert set(expected.changes["column"]) == {"balance", "term"}
    assert answers(fitted, *flags)["cost"].dropna().tolist() == pytest.approx(
        expected.outcomes["cost"].tolist()
    )


@pytest.mark.parametrize("rows", [1, 12])
def test_a_rule_reads_columns_that_the_model_does_not_use(fitted, tmp_path, rows):
    others = {"most months": "12,0", "since": "31.12.2019", "branch": "north"}
    text = fitted.rows[:rows].assign(**others, term=36).to_csv(index=False, sep=";", decimal=",")
    (tmp_path / "rows.csv").write_text(text)
    (tmp_path / "rules.yaml").write_text(
        "mutable: [term, balance, id]\n"
        "require:\n  - term <= `most months` or branch != 'north'\n  - opened > since\n"
    )
    inputs = (fitted.inputs[0], tmp_path / "rows.csv", "--rules", tmp_path / "rules.yaml")
    objects = json.loads(succeeds("explain", *inputs, "--format", "json"))
    assert {answer["values"]["term"] for row in objects for answer in row["answers"]} == {12}
    assert objects[0]["identifiers"] == {"id": fitted.rows["id"][0], "country": "IT", **others}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("columns: {age: [", "not valid YAML"),
        ("- age", "must be a dict"),
        ("mutible: [age]", "Did you mean 'mutable'"),
        ("require: [agee > 3]", "Did you mean 'age'"),
        ("require: [{a: b}]", "require[0]"),
        ("derived: {age: term, term: age}", "cycle"),
    ],
)
def test_a_bad_rules_file_is_one_line_before_any_search(fitted, tmp_path, monkeypatch, text, cause):
    monkeypatch.setattr(engine, "_solve", pytest.fail)
    (tmp_path / "rules.yaml").write_text(text)
    result = ils_command("explain", *fitted.inputs, "--rules", tmp_path / "rules.yaml")
    [line] = result.err.splitlines()
    assert result.status == 1 and cause in line and "rules.yaml" in line


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("graded")
    frame = pd.DataFrame({"x": np.arange(120)})
    ils.ILSClassifier(1).fit(frame, np.repeat(["a", "b", "a,b", "c d"], 30)).save(folder / "model.ils")
    frame[15::30].to_csv(folder / "rows.csv", index=False)
    return folder


@pytest.mark.parametrize(
    ("arguments", "reached"),
    [
        ("--target b model.ils rows.csv", {"b"}),
        ("model.ils --target b rows.csv", {"b"}),
        ("--target b model.ils -n 1 rows.csv", {"b"}),
        ("--target a,b model.ils rows.csv", {"a,b"}),
        ("--target a b model.ils rows.csv", {"a", "b"}),
        ("model.ils rows.csv --target a 'c d'", {"a", "c d"}),
        ("model.ils rows.csv --target 'a,c d'", {"a", "c d"}),
        ("--target a model.ils rows.csv --target b a,b", {"a", "b", "a,b"}),
    ],
)
def test_any_of_several_classes_will_do(graded, monkeypatch, arguments, reached):
    monkeypatch.chdir(graded)
    objects = json.loads(succeeds("explain", *shlex.split(arguments), "--format", "json"))
    assert {row["answers"][0]["becomes"] for row in objects} == reached
    assert {row["prediction"] for row in objects if not row["answers"][0]["changes"]} == reached


def test_a_workbook_of_answers_holds_when_it_is_predicted(fitted, tmp_path):
    book, again = tmp_path / "answers.xlsx", tmp_path / "again.xlsx"
    succeeds("explain", *fitted.inputs, "-n", 2, "--out", book)
    succeeds("predict", fitted.inputs[0], book, "--out", again)
    table, predicted = (
        pd.read_excel(path, engine="openpyxl", dtype=object, keep_default_na=False) for path in (book, again)
    )
    assert predicted["ils_prediction"].tolist() == table["becomes"].tolist()
    assert (
        table["id"].tolist() == predicted["id"].tolist() == [fitted.rows["id"][at - 1] for at in table["row"]]
    )
    assert FORMULA in set(table["housing"])
    assert (type(table["opened"][0]), type(table["age"][0]), type(table["zip"][0])) == (datetime, int, str)


def test_the_summary_counts_rows_that_had_the_target_apart(fitted, tmp_path):
    needed = (fitted.model.predict(fitted.rows) != "yes").sum()
    assert succeeds("explain", *fitted.inputs, "--target", "yes", "--out", tmp_path / "a.csv").endswith(
        f": {12 - needed} of 12 rows have the target already, "
        f"and {needed} of the {needed} that need a change have an answer.\n"
    )
