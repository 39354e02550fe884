"""The real tasks and the real report, on a user's own file and method."""

import pandas as pd
import pytest
from sweep.sweeping import blobs

from ilsbench.scripts.records import read_run

OWN_METHOD = """\
from sklearn.base import BaseEstimator, TransformerMixin


class FirstColumns(TransformerMixin, BaseEstimator):
    def __init__(self, n_components=2):
        self.n_components = n_components

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X[:, : self.n_components]
"""


def untimed(folder):
    return {
        record.label: {name: value for name, value in record.scores.items() if "seconds" not in name}
        for record in read_run(folder).records
    }


def test_scores_are_the_same_alone_and_in_a_grid_on_two_workers(real_lab):
    lab = real_lab
    blobs().to_csv(lab.folder / "mine.csv", index=False)
    lab.write("dataset/mine.yaml", "path: mine.csv\ntarget: kind\n")
    lab.write("own_method.py", OWN_METHOD)
    lab.write("method/first.yaml", "_target_: own_method.FirstColumns\n")
    shared = ("datasets=mine", "methods=[ils,vae,first,sklearn.manifold.Isomap]", "method.vae.min_steps=20")

    assert lab.run(*shared, "k=[2,3,30]", "seeds=[0,1]", "executor.workers=2", "report=true") == 0
    assert {(record.k, record.outcome) for record in lab.records()} == {
        (2, "done"),
        (3, "done"),
        (30, "skipped"),
    }
    results = pd.read_csv(lab.output / "results.csv")
    assert set(results["method"]) == {"ils", "vae", "first", "sklearn.manifold.Isomap"}
    assert (lab.output / "report.html").exists()

    assert lab.run(*shared, "k=3", "seeds=1", "output=alone") == 0
    grid, alone = untimed(lab.output), untimed(lab.folder / "alone")
    assert len(alone) == 4
    assert alone == {label: grid[label] for label in alone}
    assert grid["embedding mine ils k=3 seed=0"] != grid["embedding mine ils k=3 seed=1"]


def test_a_users_metric_reaches_the_report_and_an_edit_is_never_reported_with_old_scores(real_lab):
    lab = real_lab
    lab.write("metric/width.yaml", "_target_: own_metric.score\ntitle: Width\nhigher_is_better: false\n")
    command = "methods=[pca,raw]", "k=[2,3]", "seeds=[0,1]", "metrics=[width,triplet_accuracy]"
    for factor in (1, 10):
        lab.write("own_metric.py", f"def score(X, Z, y):\n    return {factor} * Z.shape[1]\n")
        assert lab.run(*command, "report=true") == 0
        results = pd.read_csv(lab.output / "results.csv")
        assert set(results["metric"]) == {"width", "triplet_accuracy"}
        assert set(results.query("metric == 'width'")["value"]) == {2 * factor, 3 * factor, 6 * factor}
    table = (lab.output / "tables/scores.md").read_text(encoding="utf-8")
    assert "Width (lower is better)" in table
    assert "| blobs | 20.00 (±0.00 n=2; k=2) | 60.00 (±0.00 n=2) |" in table
    assert (lab.output / "figures/scores_width.png").exists()
    assert 'id="scores_width"' in (lab.output / "report.html").read_text(encoding="utf-8")


def test_a_users_metric_of_counterfactuals_declares_its_own_direction(real_lab):
    lab = real_lab
    source = "def score(before, after):\n    return ((after - before) ** 2).sum(axis=1) ** 0.5\n"
    lab.write("own_effort.py", source + "score.higher_is_better = False\n")
    table_5 = (
        "+counterfactual.datasets.blobs={k:2,neighbours:3}",
        "searches=ils",
        "counterfactual.metrics=[effort]",
    )
    peers = "+peers.datasets.blobs.frozen=[]", "peers.methods=[greedy]", "peers.metrics=[effort]"
    own = "tasks=[counterfactual,peers]", "+metric.effort._target_=own_effort.score", "report=true"
    assert lab.run(*own, *table_5, *peers) == 0
    rows = pd.read_csv(lab.output / "counterfactual_rows.csv").query("success == 1").set_index("task")
    assert rows.loc["counterfactual", "effort"].tolist() == pytest.approx(
        rows.loc["counterfactual", "d_dist"].tolist()
    )
    assert (rows.loc["peers", "effort"] > 0).all()
    assert "effort, in the space of ILS (lower is better)" in (lab.output / "tables/table5.md").read_text(
        "utf-8"
    )
    assert "| effort |" in (lab.output / "tables/peers.md").read_text("utf-8")
