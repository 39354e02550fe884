import csv
import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from ils.explorer.callbacks import Callbacks
from ils.explorer.groups import rank_columns
from ils.explorer.state import State


@pytest.fixture(scope="module")
def callbacks(loans):
    return Callbacks(loans.state)


def texts(reply):
    return [cell["text"] for cell in reply["cells"]]


def test_edits_reach_the_model_in_the_users_units(loans, callbacks):
    reply = callbacks.row(4, {"income": "", "age": "70", "home": "own", "since": "2021-03-04"}, "cvae")
    edited = loans.frame.iloc[[3]].assign(income=np.nan, age=70, home="own")
    np.testing.assert_allclose(reply["probabilities"], loans.model(edited)[0])
    assert [texts(reply)[at] for at in (0, 1, 3, 5)] == ["(missing)", "70", "own", "2021-03-04"]


@pytest.mark.parametrize("row", [0, 401, 1.5])
def test_a_row_outside_the_table_is_refused(callbacks, row):
    with pytest.raises(ValueError, match="from 1 to 400"):
        callbacks.row(row, {}, "ils")


def test_answers_keep_locks_flip_the_model_and_end_their_paths(loans, callbacks):
    edits = {"income": "45", "age": "30", "debts": "3", "home": "rent"}
    start = callbacks.row(2, edits, "cvae")
    assert start["predicted"] == 0
    answers = callbacks.search(2, edits, ["income"], "")["answers"]
    assert answers
    for answer in answers:
        end = callbacks.row(2, answer["edits"], "cvae")
        assert end["predicted"] == answer["predicted"] == 1
        assert texts(end)[0] == "45"
        changed = [at for at in range(6) if texts(start)[at] != texts(end)[at]]
        path = answer["paths"]["cvae"]
        assert len(path) == len(changed) + 1
        np.testing.assert_allclose([path[0], path[-1]], [start["point"], end["point"]], atol=1e-9)
        assert all(loans.frame.columns[at] in answer["sentence"] for at in changed)


def test_no_answer_comes_with_a_reason(loans, callbacks):
    rejected = int(loans.model(loans.frame)[:, 1].argmin()) + 1
    for locked, aim in [(list(loans.frame), ""), ([], "class 0")]:
        reply = callbacks.search(rejected, {}, locked, aim)
        assert not reply["answers"]
        assert len(reply["reason"]) > 10


def test_download_holds_the_row_and_its_answers(loans, callbacks):
    file = callbacks.download(4, {}, [{"income": "89"}])
    original, answer = csv.DictReader(io.StringIO(file["content"].removeprefix("\ufeff")))
    assert (original["version"], original["income"]) == ("original row", "")  # it is missing
    assert (answer["income"], int(answer["age"])) == ("89.0", loans.frame["age"][3])
    expected = loans.model(loans.frame.iloc[[3]].assign(income=89.0))[0, 1]
    assert float(answer["probability of 1"]) == pytest.approx(expected)


def test_columns_are_ranked_by_the_gap_between_means(loans):
    frame, state = loans.frame, loans.state
    old, young = frame["age"] > 50, (frame["age"] < 40) & (frame["home"] == "own")
    ranked = rank_columns(state.columns, state.codes, np.flatnonzero(old), np.flatnonzero(young))
    assert [frame.columns[at] for at, _ in ranked[:2]] == ["age", "home"]
    gaps = dict(ranked)
    for at in (0, 1, 2):
        parts = pd.DataFrame({"value": frame.iloc[:, at], "missing": frame.iloc[:, at].isna()}, dtype=float)
        assert gaps[at] == pytest.approx(
            (abs(parts[old].mean() - parts[young].mean()) / parts.std(ddof=0)).max()
        )
    flags = pd.get_dummies(frame["home"], dtype=float)
    distance = np.linalg.norm(flags[old].mean() - flags[young].mean())
    assert gaps[3] == pytest.approx(distance / flags.var(ddof=0).sum() ** 0.5)


def test_a_sentence_names_only_real_changes_in_the_users_units():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"wait": pd.to_timedelta(np.arange(60), "D"), "ratio": random.random(60, "float32")})
    callbacks = Callbacks(State(lambda rows: (rows["wait"].dt.days >= 30) * 0.8 + 0.1, frame))
    reply = callbacks.search(10, {"ratio": "0.3"}, [], "")
    assert reply["answers"][0]["sentence"] == "To get “class 1” (90.0%), change wait from 9 days to 30 days."


def test_an_answer_never_changes_a_column_that_has_no_control():
    frame = pd.DataFrame({"name": [f"n{at}" for at in range(120)], "x": np.arange(120)})
    callbacks = Callbacks(
        State(lambda rows: (rows.name.str.endswith("7") | (rows.x > 99)) * 0.8 + 0.1, frame)
    )
    reply = callbacks.search(1, {}, [], "")
    assert [answer["sentence"] for answer in reply["answers"]] == [
        "To get “class 1” (90.0%), change x from 0 to 100."
    ]


def test_an_applied_answer_is_the_row_that_was_found_whatever_the_formula():
    frame = pd.DataFrame({"x": np.arange(60), "moves": np.arange(60) % 9, "limit": 50})
    rules = {"derived": {"moves": "old.moves + 1 + 0 * x"}, "require": ["x <= limit"]}
    model = SimpleNamespace(
        classes_=[0, 1],
        feature_names_in_=["x", "moves"],
        predict_proba=lambda rows: np.eye(2)[1 * (rows["x"] > 40)],
    )
    callbacks = Callbacks(State(model, frame, rules=rules))
    assert texts(callbacks.row(1, {"x": "5"}, "ils")) == ["5", "1"]
    (answer,) = callbacks.search(1, {"x": "5"}, [], "")["answers"]
    assert texts(callbacks.row(1, answer["edits"], "ils")) == ["41", "2"]
