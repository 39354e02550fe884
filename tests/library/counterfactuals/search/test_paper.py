from itertools import combinations, product

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from tables import loans

from ils import ILSClassifier
from ilsbench.scripts.bench.floor import fewest_pixels
from ilsbench.scripts.bench.row_by_row import RowByRow, share_of_equal_answers


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("k", [2, 7])
def test_all_rows_at_once_give_the_loops_answers(classes, k):
    model = ILSClassifier(k).fit(*loans(classes=classes, missing=True))
    rows = loans(60, seed=1, missing=True)[0]
    answers = model.explain(rows, model.classes_[1], search="paper")
    codes, loop = model.encoder_.codes(rows), RowByRow(model)
    ours = answers.found, model.encoder_.codes(answers.counterfactuals)
    assert share_of_equal_answers([loop.explain(row, 1) for row in codes], *ours) == 1
    assert share_of_equal_answers([loop.explain(row, 0) for row in codes], *ours) < 0.5
    assert (model.predict(answers.counterfactuals) == model.classes_[1]).all()


def test_it_keeps_constraints_and_reports_failures():
    frame, labels = loans()
    model = ILSClassifier().fit(frame, labels)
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
