import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_classification
from sklearn.decomposition import PCA
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, LocalOutlierFactor
from sklearn.svm import LinearSVC

from ilsbench.metrics.folds import N_FOLDS, assign_folds
from ilsbench.metrics.knn_accuracy import knn_accuracy
from ilsbench.metrics.neighbours import neighbour_graph
from ilsbench.metrics.nn_accuracy import Networks, nn_accuracy
from ilsbench.metrics.outlier_change import outlier_change, outliers
from ilsbench.metrics.svm_accuracy import fit_linear_svms, svm_accuracy
from ilsbench.metrics.triplet_accuracy import sample_triplets, triplet_accuracy, triplet_order
from ilsbench.scripts.bench.plain_cells import stock_scores


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


CLOUDS = {
    "plane": normal(1500, 2),
    "wide": normal(600, 150),
    "one row past a block": normal(257, 5),
    "fewer rows than neighbours": normal(7, 3),
    "far offset": normal(600, 4) + 1e9,
    "tiny": normal(600, 4) * 1e-30,
    "tight clusters far apart": normal(900, 12) * 1e-3 + np.repeat(normal(9, 12, seed=1) * 1e3, 100, axis=0),
    "ties": normal(900, 3).round(),
    "all the same": np.ones((300, 2)),
}


@pytest.mark.parametrize("name", CLOUDS)
def test_the_graph_is_that_of_brute_force(name):
    rows = CLOUDS[name]
    distances = cdist(rows, rows)
    np.fill_diagonal(distances, np.inf)
    expected = np.argsort(distances, axis=1, kind="stable")[:, : min(20, len(rows) - 1)]
    graph = neighbour_graph(rows, 20)
    np.testing.assert_array_equal(graph.indices, expected)
    np.testing.assert_allclose(graph.distances, np.take_along_axis(distances, expected, axis=1))


@pytest.mark.parametrize(("n_rows", "count"), [(3, 50_000), (12_000, 60_000)])
def test_triplets_have_three_distinct_rows(n_rows, count):
    triplets = sample_triplets(n_rows, 0)
    assert triplets.shape == (count, 3)
    assert (np.diff(np.sort(triplets), axis=1) > 0).all()
    assert (triplets.min(), triplets.max()) == (0, n_rows - 1)


def test_triplets_are_uniform():
    counts = np.unique(sample_triplets(5, 0), axis=0, return_counts=True)[1]
    assert len(counts) == 5 * 4 * 3
    np.testing.assert_allclose(counts, counts.mean(), rtol=0.15)


def kept(rows, latent):
    triplets = sample_triplets(len(rows), 0)
    return triplet_accuracy(triplet_order(rows, triplets), latent, triplets)


def test_triplet_accuracy_on_known_cases():
    rows = normal(500, 6)
    assert kept(rows, 3 * rows @ np.linalg.qr(normal(6, 6))[0] + 5) == 1
    assert kept(rows, normal(500, 6, seed=1)) == pytest.approx(0.5, abs=0.03)
    # Only the middle point's nearer neighbour changes.
    assert kept(np.array([[0], [1], [3]]), np.array([[0], [2], [3]])) == pytest.approx(2 / 3, abs=1e-3)


def test_a_tie_that_the_space_breaks_costs_half_of_its_triplets():
    assert kept(np.array([[0], [1], [2]]), np.array([[0], [1], [2.5]])) == pytest.approx(5 / 6, abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_outliers_are_those_of_scikit_learn(seed):
    rows = np.random.default_rng(seed).standard_t(2, (700, 2 + 4 * seed))
    expected = LocalOutlierFactor().fit_predict(rows) == -1
    assert expected.sum() > 20
    np.testing.assert_array_equal(outliers(neighbour_graph(rows, 20)), expected)


def test_outlier_change_counts_lost_and_invented_outliers():
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    rows = np.column_stack([np.cos(angles), np.sin(angles)])
    latent = rows.copy()
    rows[[0, 50]] *= 10
    latent[[50, 100, 150]] *= 10
    before, after = neighbour_graph(rows, 20), neighbour_graph(latent, 20)
    assert outlier_change(before, before) == 0
    assert outlier_change(before, after) == 3 / 200


ACCURACIES = {
    "knn": lambda rows, labels, folds: knn_accuracy(rows, labels, folds, neighbour_graph(rows, 20)),
    "svm": lambda rows, labels, folds: svm_accuracy(rows, labels, folds, 0),
    "nn": lambda rows, labels, folds: nn_accuracy(rows, labels, folds, 0),
}


@pytest.mark.parametrize("accuracy", ACCURACIES.values(), ids=ACCURACIES)
class TestAccuracies:
    @pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
    def test_corners_that_no_line_separates_score_one_at_any_scale(self, accuracy, scale):
        corners = np.resize([[0, 0], [1, 1], [0, 1], [1, 0]], (200, 2))
        labels = corners.sum(axis=1) % 2
        rows = scale * (corners + 0.05 * normal(200, 2) + 100)
        assert accuracy(rows, labels, assign_folds(labels, 0)) == 1

    def test_noise_scores_at_chance(self, accuracy):
        labels = np.arange(400) % 4
        assert accuracy(normal(400, 30), labels, assign_folds(labels, 0)) == pytest.approx(0.25, abs=0.07)

    def test_a_collapsed_space_scores_no_better_than_the_majority(self, accuracy):
        labels = (np.arange(100) % 4 == 0).astype(int)
        assert accuracy(np.zeros((100, 2)), labels, assign_folds(labels, 0)) == pytest.approx(0.75)

    def test_a_class_of_one_row_is_the_only_error(self, accuracy):
        labels = np.array([0] * 49 + [1] + [2] * 50)
        rows = 10 * labels[:, None] + normal(100, 2)
        assert accuracy(rows, labels, assign_folds(labels, 0)) == pytest.approx(0.99)


@pytest.mark.parametrize("n_neighbours", [20, 6, 2])
def test_knn_is_scikit_learns_even_where_the_graph_runs_out(n_neighbours):
    rows, labels = make_classification(500, 8, n_informative=5, n_classes=4, random_state=0)
    folds = assign_folds(labels, 0)
    expected = cross_val_score(KNeighborsClassifier(), rows, labels, cv=PredefinedSplit(folds)).mean()
    assert knn_accuracy(rows, labels, folds, neighbour_graph(rows, n_neighbours)) == pytest.approx(expected)


def test_the_svm_solver_finds_liblinears_weights():
    rows, labels = make_classification(600, 12, n_informative=6, n_classes=3, class_sep=2, random_state=0)
    stock = LinearSVC(tol=1e-9, dual=False).fit(rows, labels)
    signs = np.where(labels == np.arange(3)[:, None], 1, -1).astype(np.float32)
    weights = fit_linear_svms(np.c_[rows, np.ones(600)].astype(np.float32), signs)
    np.testing.assert_allclose(weights, np.c_[stock.coef_, stock.intercept_], atol=1e-3)


def test_the_networks_gradients_are_autograds():
    generator = torch.Generator().manual_seed(0)
    networks = Networks(3, 4, generator)
    inputs = torch.randn(N_FOLDS, 4, 9, generator=generator)
    labels = torch.randint(4, (N_FOLDS, 9), generator=generator)
    networks.set_gradients(inputs, labels)
    first, second = (layer.detach().requires_grad_() for layer in networks.layers)
    logits = second[..., :-1] @ (first @ inputs).relu() + second[..., -1:]
    (N_FOLDS * torch.nn.functional.cross_entropy(logits, labels)).backward()
    torch.testing.assert_close([layer.grad for layer in networks.layers], [first.grad, second.grad])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("k", [3, 20])
def test_the_scores_are_the_stock_classifiers_on_digits(k):
    rows, labels = (part[:700] for part in load_digits(return_X_y=True))
    latent, folds = PCA(k, random_state=0).fit_transform(rows), assign_folds(labels, 0)
    stock = stock_scores(rows, latent, labels, 0)
    assert ACCURACIES["knn"](latent, labels, folds) == pytest.approx(stock["knn_accuracy"])
    assert ACCURACIES["svm"](latent, labels, folds) == pytest.approx(stock["svm_accuracy"], abs=0.002)
    assert -0.015 < ACCURACIES["nn"](latent, labels, folds) - stock["nn_accuracy"] < 0.04
