import json
import pickle
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from tables import loans

import ils

FIXTURES = Path(__file__).parents[1] / "fixtures"


def table():
    frame, labels = loans(200, classes=3, missing=True)
    opened = pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(frame.age, unit="D")
    extra = {"opened": opened, "band": pd.cut(frame.age, 3), "ref": [f"secret-{at}" for at in range(200)]}
    return frame.assign(**extra), labels


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.ils"
    ils.ILSClassifier().fit(*table()).save(path)
    return path


def rewritten(saved, path, edit):
    arrays = dict(np.load(saved))
    header = json.loads(arrays["header"].tobytes())
    edit(header, arrays)
    with path.open("wb") as file:
        np.savez(file, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    return path


@pytest.mark.parametrize(
    "classifier",
    [None, KNeighborsClassifier(7, weights="distance"), LogisticRegression(C=0.1), RandomForestClassifier(5)],
)
def test_a_loaded_model_predicts_and_explains_the_same(classifier, tmp_path):
    frame, labels = table()
    model = ils.ILSClassifier([3, 10], classifier=classifier).fit(frame, labels)
    model.save(tmp_path / "model.ils")
    loaded = ils.load(tmp_path / "model.ils")
    np.testing.assert_array_equal(loaded.predict_proba(frame), model.predict_proba(frame))
    assert loaded.saliency().equals(model.saliency()) and loaded.target_name_ == "decision"
    for search in ("sparse", "paper"):
        first, second = (each.explain(frame.head(15), n=2, search=search) for each in (model, loaded))
        pd.testing.assert_frame_equal(first.counterfactuals, second.counterfactuals)


def test_a_level_keeps_its_time_of_day(tmp_path):
    frame = pd.DataFrame({"due": [datetime(2020, 1, 1, 5), datetime(2020, 1, 1, 7), "never"] * 10})
    labels = ["early", "late", "none"] * 10
    ils.ILSClassifier(2, label_weight=0).fit(frame, labels).save(tmp_path / "model.ils")
    assert ils.load(tmp_path / "model.ils").predict(frame).tolist() == labels


def test_a_model_also_survives_pickling(saved):
    model, rows = ils.load(saved), table()[0].head()
    expected = model.explain(rows).sentences()
    assert pickle.loads(pickle.dumps(model)).explain(rows).sentences() == expected


def test_the_file_holds_no_identifier(saved):
    assert not any(b"secret" in array.tobytes() for array in np.load(saved).values())


def test_another_classifier_is_refused_and_the_old_file_kept(saved):
    before = saved.read_bytes()
    model = ils.ILSClassifier(2, classifier=make_pipeline(LogisticRegression())).fit(*table())
    with pytest.raises(ValueError, match="Cannot save a model whose classifier is Pipeline"):
        model.save(saved)
    assert saved.read_bytes() == before


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.999])
def test_a_truncated_file_is_named(saved, tmp_path, share):
    (tmp_path / "cut.ils").write_bytes(saved.read_bytes()[: int(share * saved.stat().st_size)])
    with pytest.raises(ValueError, match=r"cut\.ils.*truncated"):
        ils.load(tmp_path / "cut.ils")


def test_a_newer_file_is_named(saved, tmp_path):
    with pytest.raises(ValueError, match="format 99, from a newer ILS"):
        ils.load(rewritten(saved, tmp_path / "new.ils", lambda header, _: header.update(format=99)))


def test_pickled_arrays_and_unlisted_classes_are_not_loaded(saved, tmp_path):
    def pickled(header, arrays):
        arrays["labels"] = arrays["labels"].astype(object)

    def unlisted(header, arrays):
        header["settings"]["dict"][0][:] = ["classifier", ["RadiusNeighborsClassifier", {"dict": []}]]

    for edit in (pickled, unlisted):
        with pytest.raises(ValueError, match="not an ILS model"):
            ils.load(rewritten(saved, tmp_path / "odd.ils", edit))


def test_format_1_opens():
    """Every later version must open this file, which was fitted on `table()`."""
    model, expected = ils.load(FIXTURES / "model-v1.ils"), pd.read_csv(FIXTURES / "model-v1.csv")
    rows = table()[0].head(len(expected))
    np.testing.assert_allclose(model.predict_proba(rows), expected[model.classes_])
    np.testing.assert_allclose(model.transform(rows)[:, 0], expected["latent"], atol=1e-9)
    assert model.explain(rows).found.all()
