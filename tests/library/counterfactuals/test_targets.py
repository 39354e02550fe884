"""Regressors, outlier detectors, sets of classes, robust answers and responsiveness."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, IsolationForest, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from tables import loans, pipeline, with_cells

import ils

RANDOM = np.random.default_rng(0)
HOMES = pd.DataFrame(
    {
        "area": RANDOM.uniform(30, 200, 400).round(2),
        "rooms": RANDOM.integers(1, 7, 400),
        "age": RANDOM.integers(80, size=400),
    }
)
PRICES = 2000 * HOMES.area + 9000 * HOMES.rooms - 700 * HOMES.age


@pytest.mark.parametrize("target", [(300_000, None), (None, 90_000), (250_000, 250_100)])
@pytest.mark.parametrize("kind", ["linear", "function"])
def test_a_regressor_reaches_its_range(kind, target):
    model = LinearRegression().fit(HOMES, PRICES)
    explainer = (
        ils.Explainer(model)
        if kind == "linear"
        else ils.Explainer(lambda rows: model.predict(rows), task="regression")
    )
    answers = explainer.fit(HOMES).explain(HOMES.head(40), target)
    reached = model.predict(answers.counterfactuals)
    assert (
        answers.found.all() and (reached >= (target[0] or 0)).all() and (reached <= (target[1] or 1e9)).all()
    )
    np.testing.assert_allclose(answers.outcomes["prediction"], reached)
    np.testing.assert_allclose(answers.predicted, PRICES.head(40))
    assert answers.outcomes["probability"].isna().all()
    assert target[0] != 250_000 or len(answers.changes) == 40  # the area alone can hit a range this narrow


def test_each_row_may_have_its_own_range():
    model, rows = (
        RandomForestRegressor(10, random_state=0).fit(HOMES, PRICES),
        HOMES[HOMES.area < 150].head(10),
    )
    least = 1.1 * model.predict(rows)
    answers = ils.Explainer(model).fit(HOMES).explain(rows, [(low, None) for low in least])
    assert answers.found.all() and (model.predict(answers.counterfactuals) >= least).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": 5}, "must be a range"),
        ({"target": (9, 1)}, "upside down"),
        ({"target": (1, None), "threshold": 0.5}, "no probability"),
    ],
)
def test_a_regressors_mistaken_target_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        ils.Explainer(LinearRegression().fit(HOMES, PRICES)).fit(HOMES).explain(HOMES.head(2), **arguments)


def test_an_outlier_becomes_an_inlier():
    model = IsolationForest(n_estimators=20, contamination=0.05, random_state=0).fit(HOMES)
    answers = ils.Explainer(model).fit(HOMES).explain(HOMES[model.predict(HOMES) == -1])
    assert answers.found.all() and (model.predict(answers.counterfactuals) == 1).all()


def test_any_class_of_a_set_will_do():
    frame = pd.DataFrame({"x": np.arange(100)})
    explainer = ils.Explainer(lambda rows: np.eye(5)[rows.x // 20]).fit(frame)
    assert explainer.explain(frame.loc[[5, 45, 70]], {0, 4}).counterfactuals.x.tolist() == [5, 19, 80]
    assert explainer.explain(frame.loc[[45, 45]], [{3, 4}, 0]).counterfactuals.x.tolist() == [60, 19]


def test_a_robust_answer_is_the_nearest_that_convinces_every_model():
    frame = pd.DataFrame({"x": np.arange(100), "y": np.arange(100) % 10})
    explainer = ils.Explainer(lambda rows: expit(rows.x - 50.5)).fit(frame)
    answers = explainer.explain(frame.loc[[0, 60, 90]], 1, robust=[lambda rows: expit(rows.x - 70.5)])
    assert answers.counterfactuals.x.tolist() == [71, 71, 90]
    assert "but not by every robust model" in answers.sentences()[1]


@pytest.mark.parametrize("kind", ["pipeline", "ours"])
def test_robust_answers_survive_refits_that_the_search_never_saw(kind):
    frame, labels = loans(300)
    model = (
        pipeline(HistGradientBoostingClassifier(max_iter=15))
        if kind == "pipeline"
        else ils.ILSClassifier(4, classifier=GaussianNB(), label_weight=0)
    )
    model.fit(frame, labels)
    explainer = ils.Explainer(model).fit(frame) if kind == "pipeline" else model
    new = loans(80, seed=1)[0]
    accepted = model.predict(new) == "approved"
    seen, fresh = (ils.refits(model, frame, labels, random_state=seed) for seed in (0, 1))

    def survival(rows, models=fresh):
        return np.mean([other.predict(rows) == "approved" for other in models])

    plain, robust = (
        explainer.explain(new[~accepted], robust=others).counterfactuals for others in (None, seen)
    )
    assert len(robust) == len(plain) and survival(robust, [model, *seen]) == 1
    assert survival(plain) + 0.1 < survival(robust) >= survival(new[accepted]) - 0.05


def test_refits_keep_a_class_of_one_row_and_leave_the_model_alone():
    X, y, model = HOMES.head(60), np.minimum(np.arange(60), 1), GaussianNB()
    others = ils.refits(model, X, y, n=5)
    assert [other.classes_.tolist() for other in others] == [[0, 1]] * 5 and not hasattr(model, "classes_")
    assert len({other.theta_.tobytes() for other in others}) == 5


def test_responsiveness_is_the_share_that_brute_force_counts():
    frame, labels = loans()
    model = pipeline(LogisticRegression()).fit(frame, labels)
    rows = frame[model.predict(frame) == "refused"].head(4)
    shares = (
        ils.Explainer(model).fit(frame).responsiveness(rows, immutable=["income"], only_decrease=["term"])
    )
    assert shares.index.equals(rows.index) and not shares.income.any() and shares.to_numpy().any()
    for position in range(len(rows)):
        row = rows.iloc[[position]]
        for name in ("age", "term", "children", "housing", "grade", "insured"):
            own = row[name].iloc[0]
            values = [at for at in set(frame[name]) if at != own and (name != "term" or at < own)]
            hits = (
                model.predict(with_cells(row, [{name: at} for at in values])) == "approved" if values else [0]
            )
            assert shares[name].iloc[position] == pytest.approx(np.mean(hits))


def test_every_refit_knows_a_level_that_occurs_once():
    X = HOMES.assign(rooms=[99, *HOMES.rooms[1:]])
    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["rooms"])), LinearRegression())
    assert [len(other.predict(X)) for other in ils.refits(model, X, PRICES)] == [len(X)] * 8
