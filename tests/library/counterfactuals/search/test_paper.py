from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from tables import loans, with_cells

from ils import KNN, ILSClassifier
from ilsbench.scripts.bench.floor import fewest_pixels
from ilsbench.scripts.bench.row_by_row import RowByRow, share_of_equal_answers


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("k", [2, 7])
def test_all_rows_at_once_give_the_loops_answers(classes, k):
    model = ILSClassifier(k, classifier=KNN(5)).fit(*loans(classes=classes, missing=True))
    rows = loans(60, seed=1, missing=True)[0]
    answers = model.explain(rows, model.classes_[1], search="paper")
    codes, loop = model.encoder_.codes(rows), RowByRow(model)
    ours = answers.found, model.encoder_.codes(answers.counterfactuals)
    assert share_of_equal_answers([loop.explain(row, 1) for row in codes], *ours) == 1
    assert share_of_equal_answers([loop.explain(row, 0) for row in codes], *ours) < 0.5
    assert (model.predict(answers.counterfactuals) == model.classes_[1]).all()


def test_on_curves_the_first_step_is_the_one_that_ends_nearest():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(0, 30, (3000, 2)), columns=["dose", "age"])
    frame["site"] = random.choice(list("abc"), 3000)
    score = 3 * np.sin(frame.dose / 4) + frame.age / 10 + (frame.site == "a") * 3 + random.logistic(size=3000)
    model, rows = ILSClassifier(2).fit(frame, score > 3), frame.head(40)
    rows = rows[~model.predict(rows)]
    aims = model.engine_.guide.predicted_regions.nearest_centroids(
        model.transform(rows), np.tile([False, True], (len(rows), 1))
    )
    answers = model.explain(rows, True, search="paper")
    changes = [{name: value} for name in frame for value in frame[name].unique()]
    assert answers.found.all()
    compared = 0
    for at, aim in enumerate(aims):
        tried = with_cells(rows.iloc[[at]], changes)
        nearest = tried.iloc[[np.linalg.norm(model.transform(tried) - aim, axis=1).argmin()]]
        if model.predict(nearest)[0]:
            assert answers.counterfactuals.iloc[at].tolist() == nearest.iloc[0].tolist()
            compared += 1
    assert compared > 10


@pytest.mark.parametrize("classifier", [None, KNN(5)])
def test_it_keeps_constraints_and_reports_failures(classifier):
    frame, labels = loans()
    model = ILSClassifier(classifier=classifier).fit(frame, labels)
    frozen = ["income", "housing", "grade", "insured", "term", "children"]
    answers = model.explain(frame, immutable=frozen, only_increase=["age"], search="paper")
    assert 0 < answers.found.sum() < len(frame)
    assert (answers.changes["column"] == "age").all()
    assert (answers.changes["after"] > answers.changes["before"]).all()
    assert "Algorithm 4 did not reach" in answers.reasons[answers.found.argmin()]


def test_the_lower_bound_on_pixels_never_exceeds_brute_force():
    random = np.random.default_rng(0)
    weights, images = random.normal(size=(3, 12)), random.random((300, 12))
    latent = images @ weights.T
    labels = latent[:, 0] > np.quantile(latent[:, 0], 0.9)
    knn, bounds = KNeighborsClassifier(4).fit(latent, labels), []
    for pixels in images[~knn.predict(latent)][:15]:
        bounds.append(fewest_pixels(pixels, weights @ pixels, weights, latent[labels], latent[~labels], 4))
        tried = [pixels]
        for which in combinations(range(12), max(0, bounds[-1] - 1)):
            for values in product([0, 0.5, 1], repeat=len(which)):
                tried.append(pixels.copy())
                tried[-1][list(which)] = values
        assert not knn.predict(np.array(tried) @ weights.T).any()
    assert max(bounds) >= 2
