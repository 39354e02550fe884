import json
import pickle
import subprocess
import sys
import tracemalloc
import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from tables import loans

import ils
from ils._storage import archive, retired

FIXTURES = Path(__file__).parents[1] / "fixtures"


def table():
    frame, labels = loans(200, classes=3, missing=True)
    opened = pd.Timestamp("2020-01-01", tz="UTC") + pd.to_timedelta(frame.age, unit="D")
    extra = {"opened": opened, "band": pd.cut(frame.age, 3), "ref": [f"secret-{at}" for at in range(200)]}
    return frame.assign(**extra), labels


def crossed():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)), columns=["x", "y"])
    return frame, np.where(frame.x * frame.y > 0, "same", "other")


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
    "settings",
    [
        {},
        {"class_weight": {"premium": 3}, "clusters": 2},
        {"classifier": ils.KNN(5)},
        {"classifier": KNeighborsClassifier(7, weights="distance")},
        {"classifier": LogisticRegression(alpha=10), "class_weight": {"premium": 3}},
        {"classifier": RandomForestClassifier(5)},
        {"space": ils.ILS(max_iter=2, label_weight=1)},
    ],
    ids=str,
)
def test_a_loaded_model_predicts_and_explains_the_same(settings, tmp_path):
    frame, labels = table()
    model = ils.ILSClassifier([3, 10], **settings).fit(frame, labels)
    model.save(tmp_path / "model.ils")
    loaded = ils.load(tmp_path / "model.ils")
    np.testing.assert_array_equal(loaded.predict_proba(frame), model.predict_proba(frame))
    assert loaded.saliency().equals(model.saliency()) and loaded.target_name_ == "decision"
    assert repr(loaded) == repr(model)
    for name in ("n_components_", "label_weight_", "cv_accuracy_", "cv_rows_", "cv_auc_", "cv_recalls_"):
        assert getattr(loaded, name) == getattr(model, name)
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
        arrays["donor_classes"] = arrays["donor_classes"].astype(object)

    def unlisted(header, arrays):
        header["settings"]["dict"].append(["classifier", ["RadiusNeighborsClassifier", {"dict": []}]])

    for edit in (pickled, unlisted):
        with pytest.raises(ValueError, match="not an ILS model"):
            ils.load(rewritten(saved, tmp_path / "odd.ils", edit))


@pytest.mark.parametrize("name", ["model-v1", "model-v2", "model-v2-network"])
def test_every_format_opens_and_can_be_saved_again(name, tmp_path):
    """Every later release must open these files, which were fitted on `table()` or `crossed()`."""
    model, expected = ils.load(FIXTURES / f"{name}.ils"), pd.read_csv(FIXTURES / f"{name}.csv")
    rows = (crossed() if name.endswith("network") else table())[0].head(len(expected))
    model.save(tmp_path / "again.ils")
    for each in (model, ils.load(tmp_path / "again.ils")):
        np.testing.assert_allclose(each.predict_proba(rows), expected[each.classes_], atol=1e-12)
        np.testing.assert_allclose(each.transform(rows)[:, 0], expected["latent"], atol=1e-9)
        assert each.explain(rows).found.all()


def retired_model(name):
    """0.2.0 saved these under scikit-learn 1.9, each with parameters that scikit-learn has since retired."""
    model = ils.load(FIXTURES / f"model-v1-{name}.ils")
    expected = pd.read_csv(FIXTURES / "model-v1-retired.csv")[name]
    return model, model.predict_proba(loans(60)[0].head(len(expected)))[:, 0], expected


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["c", "penalty", "criterion", "liblinear", "probability"])
def test_retired_parameters_predict_as_before_without_a_warning(name):
    model, probabilities, expected = retired_model(name)
    np.testing.assert_allclose(probabilities, expected, atol=1e-6)
    given = model.classifier.get_params()
    assert name == "probability" or {given.get("C"), given.get("criterion")} <= {"deprecated", None}


@pytest.mark.parametrize(("name", "tolerance"), [("liblinear", 1e-5), ("probability", 0.1)])
def test_a_parameter_without_a_successor_is_replaced_once_it_is_gone(name, tolerance, monkeypatch):
    before, rows = retired_model(name)[0], loans(60)[0]
    monkeypatch.setattr(retired, "_takes", lambda kind, parameter: False)
    model, probabilities, expected = retired_model(name)
    np.testing.assert_allclose(probabilities, expected, atol=tolerance)
    np.testing.assert_array_equal(model.predict(rows), before.predict(rows))
    assert name not in repr(model.classifier)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"penalty": None, "C": 3.0}, {"alpha": 0.0}),
        ({"C": np.inf, "l1_ratio": None}, {"alpha": 0.0}),
        ({"penalty": "elasticnet", "l1_ratio": 0.3}, {"l1_ratio": 0.3}),
        ({"penalty": "l2", "l1_ratio": 0.3, "multi_class": "multinomial", "dual": False}, {}),
    ],
)
def test_old_penalties_are_translated(old, new):
    assert retired.migrate(LogisticRegression, old).get_params() == LogisticRegression(**new).get_params()


@pytest.mark.parametrize(
    "change",
    [
        {"classifier": None},
        {"classifier": SVC()},
        {"classifier__n_neighbors": 25},
        {"scaling": "shared"},
        {"space": PCA(), "n_components": 1, "clusters": 1},
    ],
    ids=str,
)
def test_a_saved_model_is_the_fitted_one_after_set_params(change, tmp_path):
    frame, labels = loans(100)
    model = ils.ILSClassifier(2, label_weight=0, classifier=ils.KNN(5)).fit(frame, labels)
    expected, settings = model.predict_proba(frame), repr(model)
    model.set_params(**change).save(tmp_path / "model.ils")
    loaded = ils.load(tmp_path / "model.ils")
    assert repr(loaded) == settings
    np.testing.assert_array_equal(loaded.predict_proba(frame), expected)
    np.testing.assert_array_equal(model.predict_proba(frame), expected)


def test_numpy_scalars_survive_as_parameters(tmp_path):
    settings = {
        "n_components": np.int8(2),
        "random_state": np.int64(3),
        "sigma": np.float32(0.3),
        "label_weight": np.float64(0.5),
        "clusters": np.uint8(2),
        "class_weight": {np.str_("approved"): np.float32(2)},
    }
    classifier = RandomForestClassifier(np.int32(3), bootstrap=np.False_, random_state=np.uint32(7))
    ils.ILSClassifier(classifier=classifier, **settings).fit(*loans(60)).save(tmp_path / "model.ils")
    loaded = ils.load(tmp_path / "model.ils")
    assert {name: getattr(loaded, name) for name in settings} == settings
    assert loaded.classifier.get_params() == classifier.get_params()


def test_another_space_is_refused(tmp_path):
    with pytest.raises(ValueError, match="Cannot save a model whose space is PCA"):
        ils.ILSClassifier(space=PCA(2)).fit(*loans(60)).save(tmp_path / "model.ils")
    assert not list(tmp_path.iterdir())


def test_the_additive_model_stores_no_row_but_the_prototypes(tmp_path):
    ils.ILSClassifier(2).fit(*loans(1500)).save(tmp_path / "model.ils")
    with np.load(tmp_path / "model.ils") as arrays:
        assert len(arrays["donor_codes"]) == 128
        assert all(max(arrays[name].shape) <= 128 for name in arrays if name != "header")


def test_a_loaded_model_needs_no_torch(saved):
    code = (
        "import sys, ils, pickle; rows = pickle.load(sys.stdin.buffer)\n"
        "for model in map(ils.load, sys.argv[1:]):\n"
        "    model.predict(rows), model.explain(rows), model.explain(rows, search='paper')\n"
        "assert 'torch' not in sys.modules"
    )
    command = [sys.executable, "-c", code, saved, FIXTURES / "model-v1.ils"]
    subprocess.run(command, input=pickle.dumps(table()[0].head()), check=True)


@pytest.mark.parametrize("name", ["model-v1", "model-v2"])
def test_a_flipped_bit_changes_nothing_or_is_refused_by_name(name, tmp_path):
    whole, random, path = (
        (FIXTURES / f"{name}.ils").read_bytes(),
        np.random.default_rng(0),
        tmp_path / "bit.ils",
    )
    rows = table()[0].head()
    expected = ils.load(FIXTURES / f"{name}.ils").predict_proba(rows)
    # Half of the places lie in the directory at the file's end.
    for at in [*random.integers(0, len(whole), 150), *random.integers(-500, 0, 150)]:
        damaged = bytearray(whole)
        damaged[at] ^= 1 << random.integers(8)
        path.write_bytes(damaged)
        try:
            model = ils.load(path)
        except ValueError as error:
            assert "bit.ils" in str(error)
        else:
            np.testing.assert_array_equal(model.predict_proba(rows), expected)


@pytest.mark.parametrize("name", ["components", "knots", "weights_0", "bias_0", "energy", "donor_classes"])
def test_arrays_that_do_not_fit_together_are_refused(saved, tmp_path, name):
    def cut(header, arrays):
        arrays[name] = arrays[name][..., :-1]

    with pytest.raises(ValueError, match=r"odd\.ils is not an ILS model"):
        ils.load(rewritten(saved, tmp_path / "odd.ils", cut))


def with_zeros(saved, path, name, megabytes, claimed=None):
    """The saved model, with the array `name` replaced by zeros that pack to almost nothing."""
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for other in set(source.namelist()) - {f"{name}.npy"}:
            target.writestr(other, source.read(other))
        with target.open(f"{name}.npy", "w") as member:
            shape = ((claimed or megabytes) * 10**6,)
            np.lib.format.write_array_header_1_0(
                member, {"descr": "|u1", "fortran_order": False, "shape": shape}
            )
            for _ in range(megabytes):
                member.write(bytes(10**6))
    return path


@pytest.mark.parametrize(("name", "megabytes"), [("extra", 20), ("header", 20), ("donor_codes", 130)])
def test_a_small_file_takes_little_memory(saved, tmp_path, name, megabytes):
    path = with_zeros(saved, tmp_path / "zeros.ils", name, megabytes)
    tracemalloc.start()
    try:
        if name == "extra":
            assert ils.load(path).target_name_ == "decision"
        else:
            with pytest.raises(ValueError, match=r"zeros\.ils would unpack to more than the limit"):
                ils.load(path)
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()


def test_an_array_that_claims_more_than_it_holds_is_named(saved, tmp_path):
    with pytest.raises(ValueError, match=r"zeros\.ils.*truncated"):
        ils.load(with_zeros(saved, tmp_path / "zeros.ils", "mean", 1, claimed=10**7))


def test_a_model_that_packs_too_well_still_opens(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "FREE_BYTES", 0)
    X = np.repeat([[0.0], [1.0]], 100_000, axis=0)
    ils.ILSClassifier(space=ils.ILS(1, max_iter=1)).fit(X, X[:, 0]).save(tmp_path / "model.ils")
    assert ils.load(tmp_path / "model.ils").predict([[0.0], [1.0]]).tolist() == [0, 1]
