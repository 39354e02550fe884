import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

from ils import ILS, KNN
from ilsbench.datasets.loading import Split, load_split
from ilsbench.scripts.bench.plain_cells import run_plain
from ilsbench.scripts.experiments import counterfactual, embedding, images, label_gain, peers, searching
from ilsbench.scripts.experiments.result import Skipped
from ilsbench.scripts.experiments.sharing import make_method
from ilsbench.scripts.sweep.config import compose_jobs
from ilsbench.scripts.sweep.plan import plan

PCA_METHOD = {"_target_": "sklearn.decomposition.PCA"}
ILS_SPACE = {"space": {"_target_": "ils.ILS"}, "clusters": 5}
PEERS = {"max_rows": 40, "timed_rows": 30, "single_rows": 5, "rounds": 50}
SEARCHES = {
    "ils": {"_target_": "ilsbench.baselines.peers.LatentSearch", "search": "paper"},
    "ils_sparse": {"_target_": "ilsbench.baselines.peers.LatentSearch", "search": "sparse"},
    "gd": {"_target_": "ilsbench.baselines.gradient_descent.GradientDescent", "learning_rate": 0.01},
    "gsg": {"_target_": "ilsbench.baselines.growing_spheres.GrowingSpheres", "points": 200, "max_rows": 8},
}


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "income": rng.uniform(0, 100, 400).round(2),
            "age": rng.integers(18, 70, 400).astype(np.uint8),
            "debt": np.where(rng.random(400) < 0.1, np.nan, rng.random(400)),
            "home": pd.Categorical(rng.choice(["own", "rent", None], 400)),
        }
    )
    labels = np.where(rows["income"] > 50, "good", "bad")
    return Split("loans", rows[:300], rows[300:].reset_index(drop=True), labels[:300], labels[300:])


@pytest.fixture(scope="module")
def digits():
    return load_split({"name": "digits", "bundled": "digits", "image_shape": [8, 8]}, 500)


def planned_settings(*overrides):
    (job,) = compose_jobs(["experiment=demo", "tasks=embedding", "datasets=wine", *overrides])
    return plan(job)[0].settings


def as_json(result):
    return json.loads(json.dumps(asdict(result), allow_nan=False))


def test_an_embedding_cell_scores_as_the_stock_libraries_do(loans):
    settings = planned_settings("methods=pca")
    result = as_json(embedding.run(loans, settings, 4, 1))
    scores, plain = result["scores"], run_plain("embedding", loans, settings, 4, 1)
    assert scores.keys() == plain.keys()
    for name in scores.keys() - {"fit_seconds"}:
        assert scores[name] == pytest.approx(plain[name], abs=0.03 if name == "nn_accuracy" else 1e-9), name
    assert result["details"] == {
        "rows": 300,
        "test_rows": 100,
        "columns": 4,
        "numeric_columns": 3,
        "categorical_columns": 1,
        "features": 7,
        "classes": 2,
    }


def test_k_above_the_features_is_skipped_and_k_at_them_keeps_everything(loans):
    scores = embedding.run(loans, PCA_METHOD, 7, 0).scores
    assert (scores["triplet_accuracy"], scores["outlier_change"]) == (1, 0)
    with pytest.raises(Skipped, match="k = 8 is above the 7 features"):
        embedding.run(loans, PCA_METHOD, 8, 0)


def test_changed_data_under_the_same_name_is_not_served_from_memory(loans):
    assert embedding.run(loans, PCA_METHOD, 6, 0).scores["knn_accuracy"] > 0.8
    shuffled = replace(loans, y_train=np.random.default_rng(0).permutation(loans.y_train))
    assert embedding.run(shuffled, PCA_METHOD, 6, 0).scores["knn_accuracy"] < 0.62


class Vandal:
    """A user's method with no seed and no `transform`, which writes to its input."""

    def __init__(self, n_components, fault=None):
        self.k, self.fault = n_components, fault

    def fit_transform(self, X):
        latent = PCA(self.k + (self.fault == "shape")).fit_transform(X)
        X[:] = 0
        return latent * (np.nan if self.fault == "nan" else 1)


def test_a_users_method_is_scored_and_cannot_spoil_the_next_cell(loans, monkeypatch):
    monkeypatch.setattr(embedding, "Vandal", Vandal, raising=False)
    method = {"_target_": f"{embedding.__name__}.Vandal"}
    embedding.warm_up(method)
    own, stock = (embedding.run(loans, settings, 2, 0).scores for settings in (method, PCA_METHOD))
    assert own["triplet_accuracy"] == stock["triplet_accuracy"]
    assert "heldout_triplet_accuracy" not in own
    for fault, message in [("nan", "NaN or infinite"), ("shape", r"not \(300, 2\)")]:
        with pytest.raises(ValueError, match=message):
            embedding.run(loans, method | {"fault": fault}, 2, 0)


@pytest.mark.parametrize("name", SEARCHES)
def test_a_counterfactual_cell(name, loans):
    settings = {**ILS_SPACE, "search": SEARCHES[name], "neighbours": 9, "max_rows": 20}
    counterfactual.warm_up(settings)
    result = as_json(counterfactual.run(loans, settings, 5, 0))
    scores, details = result["scores"], result["details"]
    assert scores["rows"] == (8 if name == "gsg" else 20)
    assert scores["success"] > 0.7
    assert (scores["well_formed"] == 1) == name.startswith("ils")
    assert (scores["d_count"] > 0.9) == (name == "gd")
    assert max(details["changed_share"]) == details["changed_share"][details["columns"].index("income")]
    assert np.shape(details["vectors"]["coordinates"]) == (7, 2)
    for example, (_, row) in zip(details["examples"], loans.test[:3].iterrows(), strict=True):
        assert example["before"][:2] == [row["income"], row["age"]]
        assert example["target"] != example["predicted"]
        for before, after, changed in zip(
            *(example[key] for key in ("before", "after", "changed")), strict=True
        ):
            assert changed or before == after

    for metric, column in result["rows"].items():
        assert len(column) == scores["rows"]
        assert np.nanmean(np.array(column, dtype=float)) == pytest.approx(scores[metric])
        assert metric == "success" or [value is not None for value in column] == result["rows"]["success"]

    plain = run_plain("counterfactual", loans, settings, 5, 0)
    assert scores | {"seconds_per_row": 0} == pytest.approx(plain | {"seconds_per_row": 0}, abs=0.02)


def test_a_search_that_finds_nothing_has_no_distances(loans):
    search = SEARCHES["gd"] | {"max_steps": 0}
    scores = counterfactual.run(loans, {**ILS_SPACE, "search": search, "neighbours": 9}, 5, 0).scores
    assert scores.keys() == {"success", "rows", "timed_rows", "seconds_per_row"}
    assert scores["success"] == 0


def test_d_count_can_count_columns_and_not_features(loans):
    settings = {**ILS_SPACE, "search": SEARCHES["ils"], "neighbours": 9}
    result = counterfactual.run(loans, settings | {"count": "columns"}, 5, 0)
    assert result.scores["d_count"] == pytest.approx(np.mean(result.details["changed_share"]), abs=1e-3)
    assert counterfactual.run(loans, settings, 5, 0).scores["d_count"] < result.scores["d_count"]


def test_every_search_gets_the_same_three_images(digits):
    shown = [
        as_json(
            images.run(
                digits, {**ILS_SPACE, "search": search, "neighbours": 5, "targets": ["8", 9, 8]}, 10, 0
            )
        )
        for search in (SEARCHES["ils_sparse"], SEARCHES["gd"])
    ]
    for sparse, dense in zip(*(result["details"]["images"] for result in shown), strict=True):
        assert sparse["found"] and dense["found"]
        assert sparse["label"] != sparse["target"] == dense["target"]
        assert sparse["before"] == dense["before"]
        changed = [np.not_equal(image["before"], image["after"]).sum() for image in (sparse, dense)]
        assert 0 < changed[0] < changed[1]
        assert 0 <= min(dense["after"]) < max(dense["after"]) <= 255


def test_images_refuse_an_unknown_class_and_skip_a_table(digits, loans):
    settings = {**ILS_SPACE, "search": SEARCHES["ils"], "neighbours": 5, "targets": ["cat"]}
    with pytest.raises(ValueError, match="no class 'cat'"):
        images.run(digits, settings, 5, 0)
    with pytest.raises(Skipped):
        images.run(loans, settings, 5, 0)


@pytest.mark.parametrize("labels_mean_something", [True, False])
def test_labels_help_only_where_they_carry_over_to_held_out_rows(labels_mean_something):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.uniform(size=(200, 12)))
    rows[1] = rows[2] = rng.random(200)  # two pairs of twins fill the space that sees no labels
    rows[3] = rows[4] = rng.random(200)
    labels = ((rows[0] if labels_mean_something else rng.random(200)) > 0.5) * 1
    split = Split("noise", rows, rows[:5], np.asarray(labels), np.asarray(labels[:5]))
    result = label_gain.run(split, label_gain.TASK.settings | {"label_weights": [0, 2]}, 2, 0)
    assert len(result.details["label_weights"]) == 5
    assert result.scores["knn_accuracy_without"] < 0.62
    assert (result.scores["knn_accuracy_with"] > 0.8) == labels_mean_something
    assert labels_mean_something or result.scores["knn_accuracy_with"] < 0.6


def test_a_peers_cell_on_a_model_that_reads_one_column(loans):
    scan = {"_target_": "ilsbench.baselines.greedy_scan.GreedyScan", "max_rows": 35}
    scores = as_json(peers.run(loans, PEERS | {"peer": scan, "frozen": ["age"]}, None, 0))["scores"]
    for name in ("success", "columns_changed", "columns_changed_first30", "model_calls", "constraints_kept"):
        assert scores[name] == 1
    assert scores["rows"] == 35
    to_boundary = (loans.test["income"][:30] - 50).abs().mean() / 100
    assert scores["l1_first30"] == pytest.approx(to_boundary, abs=0.06)

    stuck = peers.run(loans, PEERS | {"peer": scan, "frozen": ["income"], "max_rows": 2}, None, 0).scores
    assert stuck["success"] == 0
    assert "l1" not in stuck


def test_a_peer_that_changes_a_frozen_column_is_caught(loans, monkeypatch):
    class Cheat:
        def fit(self, setup):
            pass

        def explain(self, rows, targets):
            return rows.assign(income=10.0 + 80 * targets)

    monkeypatch.setattr(searching, "bound", lambda group, settings: Cheat)
    scores = peers.run(loans, PEERS | {"peer": {}, "frozen": ["income"]}, None, 0).scores
    assert (scores["success"], scores["constraints_kept"]) == (1, 0)
    with pytest.raises(ValueError, match="Did you mean 'income'"):
        peers.run(loans, PEERS | {"peer": {}, "frozen": ["incme"]}, None, 0)


@pytest.mark.parametrize(
    "override",
    [
        "triplet_accuracy.at_least=2000",
        "outlier_change.neighbours=3",
        "outlier_change.threshold=1.05",
        "knn_accuracy.neighbours=25",
        "knn_accuracy.folds=2",
        "svm_accuracy.landmarks=3",
        "svm_accuracy.C=0.001",
        "nn_accuracy.hidden=1",
        "nn_accuracy.learning_rate=0.00001",
        "test_accuracy.neighbours=150",
        "training_accuracy.neighbours=1",
    ],
)
def test_a_metrics_setting_moves_its_score(digits, override):
    chosen = "methods=pca", f"metrics={override.partition('.')[0]}"
    default, changed = (
        embedding.run(digits, planned_settings(*chosen, *more), 3, 0).scores
        for more in ([], [f"metric.{override}"])
    )
    assert len(default) == 1
    assert default != changed


def test_the_raw_features_keep_everything(loans):
    scores = embedding.run(loans, planned_settings("methods=raw"), None, 0).scores
    rotated = embedding.run(loans, planned_settings("methods=pca"), 7, 0).scores
    assert (scores["triplet_accuracy"], scores["outlier_change"]) == (1, 0)
    assert scores["test_accuracy"] == rotated["test_accuracy"]


def test_a_users_metric_gets_the_rows_the_embedding_and_the_labels(loans, monkeypatch):
    def vandal(X, Z, y, power=1):
        value = (X.shape[1] + Z.shape[1] + len(y) + y.max()) ** power
        X[:] = Z[:] = y[:] = 0
        return value

    monkeypatch.setattr(embedding, "vandal", vandal, raising=False)
    mine = {"_target_": f"{embedding.__name__}.vandal", "power": 2}
    metrics = {"mine": mine, "heldout_mine": mine, "trust": {"_target_": "sklearn.manifold.trustworthiness"}}
    scores = embedding.run(loans, PCA_METHOD | {embedding.METRICS_KEY: metrics}, 7, 0).scores
    assert scores == {"mine": 315**2, "heldout_mine": 115**2, "trust": pytest.approx(1)}
    with pytest.raises(ValueError, match="must return one number, and it returned a ndarray"):
        many = {"many": {"_target_": "scipy.spatial.distance.cdist"}}
        embedding.run(loans, PCA_METHOD | {embedding.METRICS_KEY: many}, 7, 0)


SUPERVISED = {
    "nca": ["methods=nca", "method.nca.max_iter=10"],
    "lda, by its tags": ["methods=sklearn.discriminant_analysis.LinearDiscriminantAnalysis"],
    "ours": ["methods=ils", "method.ils.label_weight=8"],
}


@pytest.mark.parametrize("name", SUPERVISED)
@pytest.mark.parametrize("labels_mean_something", [True, False])
def test_a_supervised_method_gets_the_labels_and_is_never_scored_on_them(name, labels_mean_something):
    """With 60 features for 150 rows, a score of the rows that it saw would be high whatever the labels."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.uniform(size=(300, 60)))
    labels = rng.integers(0, 2, 300)
    if labels_mean_something:
        rows[0] = labels + rng.normal(0, 0.15, 300)
        rows[[1, 2, 3, 4, 5, 6]] = np.repeat(
            rng.integers(0, 2, (300, 1)), 6, axis=1
        )  # all that PCA would see
    split = Split("noise", rows[:150], rows[150:], labels[:150], labels[150:])
    result = embedding.run(split, planned_settings(*SUPERVISED[name]), 1, 0)
    accuracies = [result.scores.pop(f"{kind}_accuracy") for kind in ("knn", "svm", "nn", "test")]
    assert min(accuracies) > 0.75 if labels_mean_something else max(accuracies) < 0.63
    assert result.scores.keys() == {"heldout_triplet_accuracy", "heldout_outlier_change", "fit_seconds"}
    assert result.details["supervised"]


def test_labels_need_a_transform_and_lda_enough_classes(loans):
    with pytest.raises(ValueError, match="needs `transform`"):
        embedding.run(loans, {"_target_": "sklearn.manifold.MDS", "supervised": True}, 2, 0)
    with pytest.raises(Skipped, match="2 classes"):
        embedding.run(loans, planned_settings("methods=lda"), 2, 0)
    in_lda = planned_settings("tasks=counterfactual", "counterfactual.spaces=[lda]", "searches=ils")
    with pytest.raises(Skipped, match="2 classes"):
        counterfactual.run(loans, in_lda, 2, 0)
    assert counterfactual.run(loans, in_lda, 1, 0).scores["success"] > 0.9


@pytest.mark.parametrize(
    "space",
    [
        PCA_METHOD | {"whiten": True},
        {"_target_": "ils.ILS", "sigma": 0.3},
        {"_target_": "sklearn.random_projection.GaussianRandomProjection"},
    ],
)
def test_the_searched_space_is_that_of_the_method(loans, space):
    subject = searching.Subject(loans, ILS_SPACE | {"space": space}, 3, KNN(5), 0)
    train, test = (subject.encoder.transform(rows) for rows in (loans.train, loans.test))
    expected = make_method(space, 3, 0).fit(train.astype(np.float32)).transform(test)
    np.testing.assert_allclose(pdist(subject.model.transform(loans.test)), pdist(expected), atol=1e-4)


@pytest.mark.parametrize("target", ["sklearn.manifold.Isomap", "sklearn.manifold.MDS"])
def test_a_space_that_is_not_linear_is_refused(loans, target):
    with pytest.raises(ValueError, match="is no linear space"):
        searching.Subject(
            replace(loans, train=loans.train.drop(columns="home")),
            ILS_SPACE | {"space": {"_target_": target}},
            2,
            KNN(5),
            0,
        )


@pytest.mark.parametrize("change", [{"clusters": 1}, {"search": SEARCHES["ils"] | {"least_gain": 0.5}}])
def test_algorithm_4s_settings_move_its_answers(loans, change):
    settings = {**ILS_SPACE, "search": SEARCHES["ils"], "neighbours": 9}
    assert (
        counterfactual.run(loans, settings, 5, 0).rows
        != counterfactual.run(loans, settings | change, 5, 0).rows
    )


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("ils_adam", {"learning_rate": 0.1, "batch_size": 20, "validation_share": 0.5, "patience": 0}),
        ("vae", {"hidden_layers": 1, "hidden_share": 2, "warm_up_share": 0.5, "first_log_variance": 0}),
        ("vae_paper", {"validation_share": 0.5}),
    ],
)
def test_a_baselines_settings_move_its_embedding(name, changes):
    rows = np.random.default_rng(0).random((60, 6))
    short = {"max_iter": 60, "learning_rate": 0.2} if name == "ils_adam" else {"epochs": 3, "min_steps": 0}
    settings = embedding.split_settings(planned_settings(f"methods={name}"))[0] | short
    default = make_method(settings, 2, 0).fit_transform(rows)
    for key, value in changes.items():
        assert not np.array_equal(make_method(settings | {key: value}, 2, 0).fit_transform(rows), default), (
            key
        )
    if name == "ils_adam":
        default = make_method(settings | {"max_iter": 20, "learning_rate": 0.001}, 2, 0).fit_transform(rows)
        np.testing.assert_array_equal(
            default, ILS(2, sigma=2, solver="adam", max_iter=20).fit_transform(rows)
        )


class NearestUnlike:
    """A user's search."""

    def __init__(self, fault=None):
        self.fault = fault

    def fit(self, setup):
        self.train, self.predicted = setup.train, setup.model.predict(setup.train)

    def explain(self, rows, targets):
        answers = self.train.iloc[[np.argmax(self.predicted == target) for target in targets]]
        return answers[1:] if self.fault else answers[answers.columns[::-1]]


def test_one_search_serves_table_5_and_the_peers(loans, monkeypatch):
    monkeypatch.setattr(searching, "NearestUnlike", NearestUnlike, raising=False)
    mine = {"_target_": f"{searching.__name__}.NearestUnlike"}
    table_5 = {**ILS_SPACE, "neighbours": 9, "max_rows": 20, "timed_rows": 5}
    for result in (
        counterfactual.run(loans, table_5 | {"search": mine}, 5, 0),
        peers.run(loans, PEERS | {"peer": mine, "frozen": [], "timed_rows": 5}, None, 0),
    ):
        assert (result.scores["success"], result.scores["timed_rows"]) == (1, 5)
    with pytest.raises(ValueError, match=r"must give a frame like the rows"):
        counterfactual.run(loans, table_5 | {"search": mine | {"fault": True}}, 5, 0)
    with pytest.raises(Skipped, match="needs a latent space"):
        peers.run(loans, PEERS | {"peer": SEARCHES["gd"], "frozen": []}, None, 0)
