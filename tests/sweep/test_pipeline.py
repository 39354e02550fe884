"""The real tasks and the real report, on a user's own file and method."""

import pandas as pd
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
