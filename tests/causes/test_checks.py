"""The checks behind the causes in docs/findings.md."""

from collections import Counter

import numpy as np
import pytest
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors

from ilsbench.metrics.neighbours import neighbour_graph
from ilsbench.metrics.outlier_change import outlier_factors
from ilsbench.scripts.causes.accuracy import VOTERS, leave_one_out_accuracy
from ilsbench.scripts.causes.searches import Attempt
from ilsbench.scripts.experiments import counterfactual
from ilsbench.scripts.paper_setup import Setup


@pytest.mark.parametrize("seed", range(4))
def test_leave_one_out_accuracy_is_that_of_a_vote_for_each_row(seed):
    random = np.random.default_rng(seed)
    labels = random.integers(0, 4, 150)
    latent = random.normal(size=(150, 3)) + labels[:, None] / 2
    votes = labels[NearestNeighbors(n_neighbors=max(VOTERS)).fit(latent).kneighbors(return_distance=False)]
    winners = [[Counter(own[:count]).most_common(1)[0][0] for own in votes] for count in VOTERS]
    assert leave_one_out_accuracy(latent, labels) == (np.array(winners) == labels).mean(axis=1).max()


def test_outlier_factors_are_scikit_learns():
    rows = np.random.default_rng(0).standard_t(3, size=(300, 4))
    expected = -LocalOutlierFactor().fit(rows).negative_outlier_factor_
    assert outlier_factors(neighbour_graph(rows, 20)) == pytest.approx(expected)


@pytest.mark.parametrize("search", ["ils", "gd"])
def test_an_attempt_is_the_cell_of_table_5(search):
    setup = Setup()
    attempt, entry = Attempt(setup, "breast_cancer", search), setup.settings["counterfactual"]["datasets"]
    settings = {
        "search": setup.settings["search"][search],
        "space": setup.settings["method"]["ils"],
        "clusters": 5,
        "neighbours": entry["breast_cancer"]["neighbours"],
    }
    scores = counterfactual.run(setup.split("breast_cancer"), settings, entry["breast_cancer"]["k"], 0).scores
    distances = np.linalg.norm(attempt.after - attempt.before, axis=1)[attempt.found]
    assert (attempt.found.mean(), distances.mean()) == pytest.approx((scores["success"], scores["d_dist"]))
