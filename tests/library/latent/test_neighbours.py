import doctest

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from ils import KNN
from ils._latent import neighbours
from ils._latent.neighbours import NearestRows


@parametrize_with_checks([KNN()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_docstring_examples():
    outcome = doctest.testmod(neighbours)
    assert outcome.attempted > 0 == outcome.failed


@pytest.mark.parametrize("count", [0, 2.5, "five"])
def test_the_number_of_neighbours_is_checked(count):
    with pytest.raises(ValueError, match="n_neighbors"):
        KNN(count).fit([[0], [1]], [0, 1])


@pytest.mark.parametrize(("rows", "width", "count"), [(500, 3, 5), (500, 20, 5), (3001, 30, 25), (30, 12, 6)])
def test_knn_agrees_with_scikit_learn(rows, width, count):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(rows + 300, width)) + 100, random.integers(3, size=rows)
    ours, stock = (kind(count).fit(X[:rows], y) for kind in (KNN, KNeighborsClassifier))
    np.testing.assert_allclose(ours.predict_proba(X), stock.predict_proba(X))
    np.testing.assert_array_equal(ours.predict(X), stock.predict(X))


def test_neighbours_are_exact_where_float32_is_not():
    random = np.random.default_rng(0)
    points = random.normal(size=(4, 12))[random.integers(4, size=800)] + random.normal(0, 1e-6, (800, 12))
    expected = np.linalg.norm(points[:50, None] - points, axis=2).argsort(axis=1)[:, :5]
    np.testing.assert_array_equal(np.sort(NearestRows(points).nearest(points[:50], 5)), np.sort(expected))


@pytest.fixture
def leaves(monkeypatch):
    """Small tables take the path of very large ones."""
    monkeypatch.setattr(neighbours, "_LEAVES_FROM", 100)


def cloud(kind, random, rows):
    noise = random.normal(size=(rows, 11))
    match kind:
        case "clusters":  # float32 cannot tell the points of one apart
            return noise * 1e-7 + np.eye(11)[random.integers(3, size=rows)]
        case "outlier":
            return noise * np.where(np.arange(rows) == 500, 1e30, 1)[:, None]
        case "offset":
            return noise * 1e-3 + 1e7
        case "scales":
            return noise * np.logspace(-6, 6, 11)
    return noise * np.linspace(3, 0.1, 11)


@pytest.mark.parametrize("kind", ["plain", "clusters", "outlier", "offset", "scales"])
@pytest.mark.parametrize(("count", "classes"), [(1, 2), (4, 3), (5, 2), (25, 40)])
def test_leaves_agree_with_brute_force(leaves, kind, count, classes):
    random = np.random.default_rng(count)
    points = cloud(kind, random, 20_200)
    queries, points = points[:200], points[200:]
    y = (
        points[:, 0].argsort().argsort() * classes // len(points) + (random.random(len(points)) < 0.3)
    ) % classes
    index, distances = NearestRows(points, y), cdist(queries, points)
    expected = np.argpartition(distances, count, axis=1)[:, :count]
    np.testing.assert_array_equal(np.sort(index.nearest(queries, count)), np.sort(expected))

    def winners(positions):
        return [np.bincount(votes).argmax() for votes in y[positions]]

    assert winners(index.nearest(queries, count, to_vote=True)) == winners(expected)
    own = index.by_label()[1].distances(queries, count)
    np.testing.assert_allclose(own, np.sort(distances[:, y == 1])[:, :count], rtol=1e-12)


def test_leaves_pass_a_query_from_far_away_to_the_tree(leaves):
    points = np.random.default_rng(0).normal(size=(600, 9))
    queries = np.eye(9)[:2] * [[1e14], [1]]
    nearest = NearestRows(points).nearest(queries, 1)
    assert nearest[:, 0].tolist() == cdist(queries, points).argmin(axis=1).tolist()


def test_leaves_break_ties_as_the_other_paths_do(monkeypatch):
    random = np.random.default_rng(0)
    X, y = random.integers(2, size=(12_000, 9)), random.integers(3, size=12_000)
    expected = KNN().fit(X, y).predict_proba(X[:300])
    monkeypatch.setattr(neighbours, "_LEAVES_FROM", 100)
    knn = KNN().fit(X, y)
    np.testing.assert_array_equal(knn.predict_proba(X[:300]), expected)
    np.testing.assert_array_equal(knn.predict(X[:300]), expected.argmax(axis=1))
