import shutil

import numpy as np
import pandas as pd
import pytest

from ils.explorer import boosting, spaces, training
from ils.explorer.boosting import BoostedTrees
from ils.explorer.cache import cache_folder, cached
from ils.explorer.state import State


def refuse(*arguments):
    raise RuntimeError("training")


@pytest.fixture
def trainer(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))

    def train():
        train.calls += 1
        return {"weights": np.arange(3.0)}

    train.calls = 0
    return train


def test_each_input_is_part_of_the_key(trainer):
    for array, setting in [(np.zeros(4), 1), (np.ones(4), 1), (np.zeros((2, 2)), 1), (np.zeros(4), 2)] * 2:
        assert cached("x", [array, setting], trainer, True)["weights"].tolist() == [0, 1, 2]
    assert trainer.calls == 4


def test_the_key_follows_the_training_code_but_not_its_place(loans, tmp_path, monkeypatch):
    BoostedTrees(loans.frame, loans.frame["age"] > 45)
    library = shutil.copytree(spaces._LIBRARY, tmp_path / "elsewhere" / "ils")
    monkeypatch.setattr(spaces, "_LIBRARY", library)
    monkeypatch.setattr(boosting, "__file__", str(library / "explorer" / "boosting.py"))
    monkeypatch.setattr(training, "train_cvae", refuse)
    monkeypatch.setattr(boosting.xgboost, "train", refuse)
    State(loans.model, loans.frame)
    BoostedTrees(loans.frame, loans.frame["age"] > 45)
    for pattern in spaces._TRAINING_CODE:
        source = next(library.glob(pattern))
        code = source.read_bytes()
        source.write_bytes(code + b"#")
        with pytest.raises(RuntimeError, match="training"):
            State(loans.model, loans.frame)
        source.write_bytes(code)


@pytest.mark.parametrize("damage", ["empty", "cut", "objects"])
def test_a_file_that_is_not_plain_arrays_is_replaced(trainer, damage):
    cached("x", [], trainer, True)
    (path,) = cache_folder().iterdir()
    if damage == "objects":
        np.savez(path, weights=np.array([{}], dtype=object))
    else:
        path.write_bytes(path.read_bytes()[: 100 if damage == "cut" else 0])
    for _ in range(2):
        assert cached("x", [], trainer, True)["weights"].tolist() == [0, 1, 2]
    assert trainer.calls == 2


def test_a_cache_that_cannot_be_written_only_warns(trainer, tmp_path):
    (tmp_path / "ils").write_text("a file where the folder should be")
    with pytest.warns(UserWarning, match="cannot write the cache"):
        assert "weights" in cached("x", [], trainer, True)


def test_a_disabled_cache_stores_nothing(trainer, tmp_path):
    cached("x", [], trainer, False)
    assert not list(tmp_path.iterdir())


def test_spaces_are_trained_again_only_for_another_model_or_table(loans, monkeypatch):
    monkeypatch.setattr(training, "train_cvae", refuse)
    again = State(loans.model, loans.frame.copy())
    np.testing.assert_array_equal(again.points("cvae"), loans.state.points("cvae"))
    with pytest.raises(RuntimeError, match="training"):
        State(lambda rows: loans.model(rows) * 0.9 + 0.05, loans.frame)
    with pytest.raises(RuntimeError, match="training"):
        State(loans.model, loans.frame.assign(grade=loans.frame["grade"].array[::-1]))


def test_the_booster_uses_a_column_that_was_kept_by_flag():
    frame = pd.DataFrame({"code": [f"c{row % 300}" for row in range(500)], "noise": np.arange(500) % 2})
    target = pd.Series(np.arange(500) % 300 < 150)
    model = BoostedTrees(frame, target, cache=False)
    assert (model.predict(frame) == target).mean() > 0.7


def test_the_booster_follows_its_target(loans):
    for column, edge in (("age", 45), ("debts", 2), ("age", 45)):
        target = loans.frame[column] > edge
        assert (BoostedTrees(loans.frame, target).predict(loans.frame) == target).all()
