"""The default classifier: its accuracy, its weights, and the sum of one vector a column."""

import io
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit
from sklearn.datasets import load_breast_cancer, load_iris, make_blobs
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss, recall_score, roc_auc_score
from tables import loans

from ils import KNN, ILSClassifier
from ils._latent import heads
from ils._utils import progress


def crossed(rows, noise=0):
    """No column alone says anything of the class."""
    random = np.random.default_rng(rows)
    X = random.normal(size=(rows, 2 + noise))
    return X, X[:, 0] * X[:, 1] + random.normal(0, 0.2, rows) > 0


def bent(rows, shift=0.0):
    """Rows, their classes, and each row's true probability."""
    random = np.random.default_rng(rows)
    X = random.normal(size=(rows, 5))
    truth = expit(2 * np.sin(2 * X[:, 0]) + 2 * (X[:, 1] > 0.5) + X[:, 2] + shift)
    return X, random.random(rows) < truth, truth


@pytest.fixture(scope="module", params=["curves", "network", "knn"])
def fitted(request):
    frame, labels = loans(classes=3, missing=True)
    if request.param == "network":
        labels = (frame.age > 44) ^ (frame.term > 20)
    model = ILSClassifier(classifier=KNN(5) if request.param == "knn" else None).fit(frame, labels)
    assert bool(getattr(model.classifier_, "layers", None)) == (request.param == "network")
    return model, loans(40, seed=1, missing=True)[0].replace({"housing": {"free": "boat"}})


@pytest.mark.parametrize("name", ["bent", "crossed", "cancer"])
def test_it_is_about_as_good_as_boosting(name):
    X, y = {
        "bent": bent(3000)[:2],
        "crossed": crossed(1500, 10),
        "cancer": load_breast_cancer(return_X_y=True),
    }[name]
    held = np.arange(len(y)) % 3 == 0
    ours, theirs = (
        model.fit(X[~held], y[~held]).predict_proba(X[held])[:, 1]
        for model in (ILSClassifier(), HistGradientBoostingClassifier(random_state=0))
    )
    assert roc_auc_score(y[held], ours) > roc_auc_score(y[held], theirs) - 0.02
    assert log_loss(y[held], ours) < 1.05 * log_loss(y[held], theirs)


def test_probabilities_are_near_the_true_ones_and_the_reported_scores_hold():
    (X, y, _), (new, classes, truth) = bent(4000), bent(3000)
    model = ILSClassifier().fit(X, y)
    shares = model.predict_proba(new)[:, 1]
    assert np.abs(shares - truth).mean() < 0.04
    assert (model.n_components_, model.classifier_.layers) == (2, [])
    assert model.cv_auc_ == pytest.approx(roc_auc_score(classes, shares), abs=0.02)
    assert model.cv_recalls_ == pytest.approx(recall_score(classes, shares > 0.5, average=None), abs=0.04)


@pytest.mark.parametrize("case", ["outlier", "huge outliers", "skew", "tiny unit"])
def test_an_outlier_or_skew_in_the_deciding_column_keeps_the_accuracy(case):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 4)), columns=["amount", "a", "b", "c"])
    y = table.amount > 0
    if case == "outlier":
        table.loc[0, "amount"] = 1e9
    elif case == "huge outliers":
        table.loc[:19, "amount"] = [1e30, -1e12] * 10
    else:
        table["amount"] = np.exp(3 * table.amount) if case == "skew" else table.amount * 1e-12
    assert ILSClassifier().fit(table[:700], y[:700]).score(table[700:], y[700:]) > 0.96


def test_balanced_classes_find_a_rare_one():
    (X, y, _), (new, classes, _) = bent(3000, shift=-6), bent(5000, shift=-6)
    plain, balanced = (ILSClassifier(2, class_weight=way).fit(X, y) for way in (None, "balanced"))
    assert plain.predict_proba(new)[:, 1].mean() == pytest.approx(classes.mean(), abs=0.01)
    assert (
        recall_score(classes, plain.predict(new)) < 0.3 < 0.7 < recall_score(classes, balanced.predict(new))
    )


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_heavy_rows_decide_whatever_the_weights_unit(unit):
    X = np.random.default_rng(0).normal(size=(600, 2))
    heavy = np.arange(600) % 4 == 0
    y = (X[:, 0] > 0) == heavy
    model = ILSClassifier(2).fit(X, y, np.where(heavy, 50, 1) * unit)
    assert model.score(X[heavy], y[heavy]) > 0.9


def test_a_table_of_counts_gives_its_shares():
    counts = pd.DataFrame({"sex": list("ffmm"), "lived": [True, False] * 2, "count": [700, 300, 200, 800]})
    model = ILSClassifier().fit(counts[["sex"]], counts.lived, counts["count"])
    np.testing.assert_allclose(model.predict_proba(counts)[::2, 1], [0.7, 0.2], atol=0.01)


def test_a_row_of_weight_zero_is_left_out():
    frame, labels = loans(200, classes=3)
    kept = (labels != "premium").to_numpy()
    weighted, alone = (
        ILSClassifier(2).fit(frame, labels, kept),
        ILSClassifier(2).fit(frame[kept], labels[kept]),
    )
    np.testing.assert_array_equal(weighted.predict_proba(frame), alone.predict_proba(frame))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 2], "each of 60 rows"),
        ([1, -1] * 30, "-1.0 at position 1"),
        ([np.nan] * 60, "nan"),
        ("heavy", "numbers"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(ValueError, match=message):
        ILSClassifier().fit(*loans(60), weights)


def test_further_axes_change_no_prediction():
    X, y = load_iris(return_X_y=True)
    X = X[:, [2]] + np.random.default_rng(0).normal(0, 0.5, (150, 8))
    few, many = (ILSClassifier(k).fit(X, y) for k in (2, 3))
    np.testing.assert_allclose(few.predict_proba(X), many.predict_proba(X), atol=1e-12)
    spread = np.cov(many.transform(X).T)
    assert 0 < spread[2, 2] < spread[0, 0] and abs(spread[0, 2]) < 1e-3 * spread[0, 0]


def test_with_fewer_axes_than_classes_the_head_is_fitted_in_them():
    X, y = make_blobs(
        800, 5, centers=np.pad(list(product([0, 6], [0, 6, 12, 18])), ((0, 0), (3, 0))), random_state=0
    )
    model = ILSClassifier(2).fit(X[:500], y[:500])
    assert model.transform(X).shape == (800, 2)
    assert min(model.cv_accuracy_, model.score(X[500:], y[500:])) > 0.9


@pytest.mark.parametrize("rows", [2, 3, 60])
def test_tables_that_teach_nothing_fit(rows):
    frame = pd.DataFrame({"same": 1.0, "empty": np.nan, "word": "a"}, range(rows))
    model = ILSClassifier().fit(frame, np.arange(rows) % 3)
    np.testing.assert_allclose(model.predict_proba(frame), 1 / len(model.classes_), atol=0.02)


def test_the_stages_follow_each_other(fitted):
    model, rows = fitted
    latent = model.space_.transform(model.encoder_.transform(rows))
    np.testing.assert_allclose(latent, model.transform(rows), atol=1e-9)
    np.testing.assert_array_equal(model.classes_[model.classifier_.predict(latent)], model.predict(rows))
    assert model.space_.components_.shape == (
        model.n_components_,
        len(model.encoder_.get_feature_names_out()),
    )


def test_a_change_moves_every_row_by_its_columns_own_vector(fitted):
    model, rows = fitted
    projection, codes = model.engine_.guide.projection, model.encoder_.codes(rows)
    random = np.random.default_rng(0)
    directions = random.normal(size=(len(codes), model.n_components_))
    columns = np.arange(codes.shape[1])
    for values in (codes[0], codes[::-1]):
        gains = projection.gains(codes, directions, columns, values)
        for at in columns:
            moved = codes.copy()
            moved[:, at] = values[..., at]
            expected, cells = (
                projection.place(moved) - projection.place(codes),
                (columns[[at]], codes[:, at], moved[:, at]),
            )
            np.testing.assert_allclose(projection.shift(*cells), expected, atol=1e-9)
            np.testing.assert_allclose(gains[:, at], (expected * directions).sum(axis=1), atol=1e-9)
            assert (projection.longest_shift(*cells) >= np.linalg.norm(expected, axis=1) - 1e-9).all()


def test_a_curve_is_linear_between_its_knots_and_level_beyond():
    X, y, _ = bent(500)
    model = ILSClassifier(2).fit(X, y)
    basis, rows = model.encoder_.basis_, np.zeros((200, 5))
    rows[:, 1] = np.linspace(-6, 6, 200)
    expected = np.interp(rows[:, 1], basis.knots[1], model.space_.components_[0, basis.nodes(1)])
    np.testing.assert_allclose(np.diff(model.transform(rows)[:, 0]), np.diff(expected), atol=1e-9)


@pytest.mark.parametrize("n_scores", [1, 4])
def test_the_heads_gradient_agrees_with_autograd(n_scores):
    random = np.random.default_rng(0)
    linear, first, second = (
        (random.normal(size=shape), random.normal(size=shape[1]))
        for shape in [(3, n_scores), (3, 6), (6, n_scores)]
    )
    head, latent = heads.Head(*linear, [first, second]), random.normal(size=(20, 3))
    labels = random.integers(len(head.classes_), size=20)

    def affine(inputs, layer):
        return inputs @ torch.tensor(layer[0]) + torch.tensor(layer[1])

    inputs = torch.tensor(latent, requires_grad=True)
    scores = affine(inputs, linear) + affine(affine(inputs, first).relu(), second)
    scores = torch.hstack([0 * scores, scores]) if n_scores == 1 else scores
    expected = torch.nn.functional.cross_entropy(scores, torch.tensor(labels), reduction="none")
    expected.sum().backward()
    losses, errors = heads.log_loss(head.scores(latent), labels)
    np.testing.assert_allclose(losses, expected.detach(), atol=1e-9)
    np.testing.assert_allclose(head.gradients(latent, errors), inputs.grad, atol=1e-9)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_in_a_terminal_only(is_terminal, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    ILSClassifier(2).fit(*loans(60))
    assert ("Fitting" in stream.getvalue()) == is_terminal
