import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from ilsbench.datasets.loading import Split, load_split
from ilsbench.scripts.bench.plain_cells import run_plain
from ilsbench.scripts.experiments import counterfactual, embedding, images, label_gain, peers
from ilsbench.scripts.experiments.result import Skipped

PCA_METHOD = {"_target_": "sklearn.decomposition.PCA"}
SEARCHES = {
    "ils": {"search": "paper"},
    "ils_sparse": {"search": "sparse"},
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


def as_json(result):
    return json.loads(json.dumps(asdict(result), allow_nan=False))


def test_an_embedding_cell_scores_as_the_stock_libraries_do(loans):
    result = as_json(embedding.run(loans, PCA_METHOD, 4, 1))
    scores, plain = result["scores"], run_plain("embedding", loans, PCA_METHOD, 4, 1)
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
    settings = {"search": SEARCHES[name], "neighbours": 9, "max_rows": 20}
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

    plain = run_plain("counterfactual", loans, settings, 5, 0)
    assert scores | {"seconds_per_row": 0} == pytest.approx(plain | {"seconds_per_row": 0}, abs=0.02)


def test_a_search_that_finds_nothing_has_no_distances(loans):
    search = SEARCHES["gd"] | {"max_steps": 0}
    scores = counterfactual.run(loans, {"search": search, "neighbours": 9}, 5, 0).scores
    assert scores.keys() == {"success", "rows", "seconds_per_row"}
    assert scores["success"] == 0


def test_adult_counts_columns_and_not_features(loans):
    settings = {"search": SEARCHES["ils"], "neighbours": 9}
    result = counterfactual.run(replace(loans, name="adult"), settings, 5, 0)
    assert result.scores["d_count"] == pytest.approx(np.mean(result.details["changed_share"]), abs=1e-3)
    assert counterfactual.run(loans, settings, 5, 0).scores["d_count"] < result.scores["d_count"]


def test_every_search_gets_the_same_three_images(digits):
    shown = [
        as_json(images.run(digits, {"search": search, "neighbours": 5, "targets": ["8", 9, 8]}, 10, 0))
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
    settings = {"search": SEARCHES["ils"], "neighbours": 5, "targets": ["cat"]}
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
    result = label_gain.run(split, {"label_weights": [0, 2]}, 2, 0)
    assert len(result.details["label_weights"]) == 5
    assert result.scores["knn_accuracy_without"] < 0.62
    assert (result.scores["knn_accuracy_with"] > 0.8) == labels_mean_something
    assert labels_mean_something or result.scores["knn_accuracy_with"] < 0.6


def test_a_peers_cell_on_a_model_that_reads_one_column(loans):
    scan = {"_target_": "ilsbench.baselines.greedy_scan.GreedyScan", "max_rows": 35}
    scores = as_json(peers.run(loans, {"peer": scan, "frozen": ["age"], "max_rows": 40}, None, 0))["scores"]
    for name in ("success", "columns_changed", "columns_changed_first30", "model_calls", "constraints_kept"):
        assert scores[name] == 1
    assert scores["rows"] == 35
    to_boundary = (loans.test["income"][:30] - 50).abs().mean() / 100
    assert scores["l1_first30"] == pytest.approx(to_boundary, abs=0.06)

    stuck = peers.run(loans, {"peer": scan, "frozen": ["income"], "max_rows": 2}, None, 0).scores
    assert stuck["success"] == 0
    assert "l1" not in stuck


def test_a_peer_that_changes_a_frozen_column_is_caught(loans, monkeypatch):
    class Cheat:
        def fit(self, setup):
            pass

        def explain(self, rows, targets):
            return rows.assign(income=10.0 + 80 * targets)

    monkeypatch.setattr(peers, "build", lambda settings: Cheat())
    scores = peers.run(loans, {"peer": {}, "frozen": ["income"]}, None, 0).scores
    assert (scores["success"], scores["constraints_kept"]) == (1, 0)
    with pytest.raises(ValueError, match="Did you mean 'income'"):
        peers.run(loans, {"peer": {}, "frozen": ["incme"]}, None, 0)
