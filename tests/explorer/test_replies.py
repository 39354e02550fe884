import csv
import io

import numpy as np
import pandas as pd
import pytest

from ils.explorer.groups import rank_columns
from ils.explorer.replies import Replies
from ils.explorer.scene import Scene


@pytest.fixture(scope="module")
def replies(loans):
    return Replies(loans.scene)


def rejected(loans):
    return int(loans.model(loans.frame)[:, 1].argmin())


def test_edits_reach_the_model_in_the_users_units(loans, replies):
    edits = {"0": None, "1": 70, "3": 1, "5": pd.Timestamp("2021-03-04").timestamp()}
    reply = replies.row({"position": 3, "edits": edits, "space": "cvae"})
    edited = loans.frame.iloc[[3]].assign(income=np.nan, age=70, home="own")
    np.testing.assert_allclose(reply["probabilities"], loans.model(edited)[0])
    assert [reply["texts"][at] for at in (0, 1, 3, 5)] == ["(missing)", "70", "own", "2021-03-04"]


@pytest.mark.parametrize("edits", [{"1": 300}, {"1": None}, {"3": 0.5}, {"3": 3}, {"0": "50"}])
def test_a_value_that_the_column_cannot_hold_is_refused(replies, edits):
    with pytest.raises(ValueError, match="cannot take"):
        replies.row({"position": 0, "edits": edits, "space": "ils"})


@pytest.mark.parametrize("position", [-1, 400])
def test_a_row_outside_the_table_is_refused(replies, position):
    with pytest.raises(ValueError, match="from 1 to 400"):
        replies.row({"position": position, "edits": {}, "space": "ils"})


def test_answers_keep_locks_flip_the_model_and_end_their_paths(loans, replies):
    request = {"position": 1, "edits": {"0": 45.0, "1": 30, "2": 3, "3": 2}, "space": "cvae"}
    start = replies.row(request)
    assert start["predicted"] == 0
    answers = replies.search({**request, "locked": [0], "target": None})["answers"]
    assert answers
    for answer in answers:
        end = replies.row({**request, "edits": answer["edits"]})
        assert end["predicted"] == answer["predicted"] == 1
        assert end["codes"][0] == 45
        changed = [at for at in range(6) if start["codes"][at] != end["codes"][at]]
        path = answer["paths"]["cvae"]
        assert len(path) == len(changed) + 1
        np.testing.assert_allclose([path[0], path[-1]], [start["point"], end["point"]], atol=1e-9)
        assert all(loans.frame.columns[at] in answer["sentence"] for at in changed)


@pytest.mark.parametrize(("locked", "target"), [(list(range(6)), None), ([], 0)])
def test_no_answer_comes_with_a_reason(loans, replies, locked, target):
    reply = replies.search({"position": rejected(loans), "edits": {}, "locked": locked, "target": target})
    assert not reply["answers"]
    assert len(reply["reason"]) > 10


def test_download_holds_the_row_and_its_answers(loans, replies):
    file = replies.download({"position": 3, "edits": {"1": 20}, "answers": [{"0": 89.0}]})["file"]
    current, answer = csv.DictReader(io.StringIO(file["content"].removeprefix("\ufeff")))
    assert (current["version"], current["age"]) == ("current row", "20")
    assert (answer["income"], int(answer["age"])) == ("89.0", loans.frame["age"][3])
    expected = loans.model(loans.frame.iloc[[3]].assign(income=89.0))[0, 1]
    assert float(answer["probability of 1"]) == pytest.approx(expected)


def test_columns_are_ranked_by_the_gap_between_means(loans):
    frame, scene = loans.frame, loans.scene
    old, young = frame["age"] > 50, (frame["age"] < 40) & (frame["home"] == "own")
    ranked = rank_columns(scene.columns, scene.codes, np.flatnonzero(old), np.flatnonzero(young))
    assert [frame.columns[at] for at, _ in ranked[:2]] == ["age", "home"]
    gaps = dict(ranked)
    for at in (0, 1, 2):
        values = frame.iloc[:, at].astype(float)
        assert gaps[at] == pytest.approx(abs(values[old].mean() - values[young].mean()) / values.std(ddof=0))
    flags = pd.get_dummies(frame["home"], dtype=float)
    distance = np.linalg.norm(flags[old].mean() - flags[young].mean())
    assert gaps[3] == pytest.approx(distance / flags.var(ddof=0).sum() ** 0.5)


def test_a_sentence_names_only_real_changes_in_the_users_units():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"wait": pd.to_timedelta(np.arange(60), "D"), "ratio": random.random(60, "float32")})
    replies = Replies(Scene(lambda rows: (rows["wait"].dt.days >= 30) * 0.8 + 0.1, frame))
    reply = replies.search({"position": 9, "edits": {"1": 0.3}, "locked": [], "target": None})
    assert reply["answers"][0]["sentence"] == "To get “class 1” (90.0%), change wait from 9 days to 30 days."


def test_an_answer_never_changes_a_column_that_has_no_control():
    frame = pd.DataFrame({"name": [f"n{at}" for at in range(120)], "x": np.arange(120)})
    replies = Replies(Scene(lambda rows: (rows.name.str.endswith("7") | (rows.x > 99)) * 0.8 + 0.1, frame))
    reply = replies.search({"position": 0, "edits": {}, "locked": [], "target": None})
    assert [answer["sentence"] for answer in reply["answers"]] == [
        "To get “class 1” (90.0%), change x from 0 to 100."
    ]
