"""Models that are not ours are asked as their owners would ask them, or are refused with the cause."""

import pickle
import subprocess
import sys

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import IsolationForest, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import OneClassSVM
from sklearn.tree import DecisionTreeClassifier

import ils
from ils._models import NO_CLASS, adapt
from ils._tabular.labels import read_labels

NUMBERS = np.random.default_rng(0).normal(size=(400, 3)).round(2)
TABLE = pd.DataFrame(NUMBERS, columns=["net income", "loan term", "card debt"])
REVERSED = TABLE[TABLE.columns[::-1]]
Y = (TABLE["net income"] - 0.3 * TABLE["loan term"] > 0).to_numpy(dtype=int)
SHARE = TABLE["net income"].rank(pct=True)
LIGHT = {"n_estimators": 30, "n_jobs": 1, "random_state": 0, "verbose": -1}


def test_lightgbm_gets_columns_with_spaces_in_its_training_order():
    model = lightgbm.LGBMClassifier(**LIGHT).fit(TABLE, Y)
    rows = REVERSED[model.predict(TABLE) == 0].head(20)
    answers = ils.Explainer(model).fit(REVERSED).explain(rows, 1)
    assert model.predict(answers.counterfactuals[TABLE.columns]).sum() == len(rows)


@pytest.mark.parametrize("names", [TABLE.columns, [0, 1, 2], [7, 3, 5]], ids=str)
@pytest.mark.parametrize(
    "model",
    [
        lightgbm.LGBMClassifier(**LIGHT),
        xgboost.XGBClassifier(n_estimators=10, n_jobs=1),
        make_pipeline("passthrough", lightgbm.LGBMClassifier(**LIGHT)),
        CalibratedClassifierCV(lightgbm.LGBMClassifier(**LIGHT), cv=2),
        GridSearchCV(lightgbm.LGBMClassifier(**LIGHT), {"max_depth": [2]}, cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_recorded_names_give_the_order(model, names):
    table = TABLE.set_axis(names, axis=1)
    model.fit(table, Y)
    shuffled = table.iloc[:, ::-1].assign(extra=1)
    adapted = adapt(model, shuffled)
    assert adapted.columns.tolist() == table.columns.tolist()
    np.testing.assert_array_equal(adapted.predict_proba(shuffled), model.predict_proba(table))


def test_boosters_and_methods_get_their_order_too():
    light = lightgbm.LGBMClassifier(**LIGHT).fit(TABLE, Y)
    extreme = xgboost.XGBClassifier(n_estimators=10, n_jobs=1).fit(TABLE, Y)
    for asked, owner in [
        (light.booster_, light),
        (light.predict_proba, light),
        (extreme.get_booster(), extreme),
    ]:
        probabilities = adapt(asked, REVERSED).predict_proba(REVERSED)
        np.testing.assert_allclose(probabilities, owner.predict_proba(TABLE), atol=1e-6)


@pytest.mark.parametrize(
    "model", [lightgbm.LGBMClassifier(**LIGHT), LogisticRegression()], ids=["light", "linear"]
)
def test_an_absent_column_is_named(model):
    with pytest.raises(ValueError, match=r"lacks columns that the model needs: 'card.debt'"):
        adapt(model.fit(TABLE, Y), TABLE.rename(columns={"card debt": "other"}))


def test_a_pipeline_takes_an_array_or_lacks_a_column_that_it_drops():
    scaling = make_column_transformer((StandardScaler(), ["loan term", "net income"]))
    model = make_pipeline(scaling, LogisticRegression()).fit(TABLE, Y)
    for table, given in [(pd.DataFrame(NUMBERS), NUMBERS), (TABLE.iloc[:, :2], None)]:
        np.testing.assert_array_equal(adapt(model, table, given=given).predict(table), model.predict(TABLE))


@pytest.mark.parametrize(
    "model",
    [
        RandomForestRegressor(10, random_state=0),
        lightgbm.LGBMRegressor(**LIGHT),
        xgboost.XGBRegressor(n_estimators=10, n_jobs=1),
        make_pipeline(StandardScaler(), RandomForestRegressor(5)),
        TransformedTargetRegressor(RandomForestRegressor(5)),
        GridSearchCV(RandomForestRegressor(5), {"max_depth": [2]}, cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_regressor_with_outputs_between_0_and_1_is_no_classifier(model):
    model.fit(TABLE, SHARE)
    for asked in (model, model.predict, getattr(model, "booster_", model)):
        adapted = adapt(asked, REVERSED)
        assert adapted.is_regressor and not len(adapted.classes) and not adapted.has_probabilities
        np.testing.assert_array_equal(adapted.predict(REVERSED), model.predict(TABLE))
    with pytest.raises(ValueError, match="regressor"):
        ils.Explainer(model).fit(TABLE).explain(TABLE.head(3))
    with pytest.raises(ValueError, match="is a regressor"):
        adapt(model, TABLE, task="classification")


class Wrapper:
    def __init__(self, **methods):
        vars(self).update(methods)


def price(rows):
    return (2000 + 300 * rows["net income"]).round().to_numpy()


@pytest.mark.parametrize(
    "model",
    [price, Wrapper(predict=price), Wrapper(predict=lambda rows: price(rows) / 9999)],
    ids=["function", "prices", "shares"],
)
def test_what_cannot_say_that_it_is_a_regressor_needs_the_task(model):
    with pytest.raises(ValueError, match='task="regression"'):
        adapt(model, TABLE)
    predicted = adapt(model, TABLE, task="regression").predict(TABLE)
    np.testing.assert_array_equal(predicted, getattr(model, "predict", model)(TABLE))


def test_a_regressor_may_fail_on_a_candidate_but_not_on_a_row():
    adapted = adapt(lambda rows: rows["net income"], TABLE, task="regression")
    blank = TABLE.head(2).assign(**{"net income": [np.nan, 1]})
    np.testing.assert_array_equal(adapted.try_predict(blank), [np.nan, 1])
    with pytest.raises(ValueError, match="returned NaN"):
        adapted.predict(blank)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (LinearRegression().fit(TABLE, NUMBERS), {}, "several targets"),
        (LinearRegression(), {}, "not fitted"),
        (IsolationForest(), {}, "not fitted"),
        (LocalOutlierFactor().fit(TABLE), {}, "novelty=True"),
        (LogisticRegression().fit(TABLE, Y), {"task": "regression"}, "is a classifier"),
        (price, {"task": "ranking"}, "task must be"),
        (Wrapper(predict=lambda rows: ["no"] * len(rows)), {}, "classes_"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(model, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        adapt(model, TABLE, **options)


@pytest.mark.parametrize(
    "model",
    [
        IsolationForest(n_estimators=20, random_state=0),
        make_pipeline(StandardScaler(), OneClassSVM(nu=0.1)),
        make_pipeline(StandardScaler(), LocalOutlierFactor(novelty=True)),
    ],
    ids=["forest", "svm", "density"],
)
def test_an_outlier_detector_has_two_classes(model):
    adapted = adapt(model.fit(TABLE), TABLE)
    assert adapted.classes.tolist() == [-1, 1]
    np.testing.assert_array_equal(adapted.classes[adapted.predict(TABLE)], model.predict(TABLE))
    np.testing.assert_array_equal(np.diff(adapted.evidence(TABLE))[:, 0], model.decision_function(TABLE))
    answers = ils.Explainer(model).fit(TABLE).explain(TABLE[model.predict(TABLE) == -1].head(3))
    assert model.predict(answers.counterfactuals).tolist() == [1, 1, 1]


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("refuse", "approve"), (1, 2), (1, -1)], ids=str)
def test_a_wrappers_own_predict_decides_without_classes(labels):
    scores = LogisticRegression().fit(TABLE, Y).predict_proba
    model = Wrapper(
        predict_proba=scores, predict=lambda rows: np.array(labels)[1 * (scores(rows)[:, 1] >= 0.8)]
    )
    explainer, rows = ils.Explainer(model).fit(TABLE), TABLE.head(40)
    answers = explainer.explain(rows)
    assert answers.found.all()
    assert (model.predict(answers.counterfactuals) != model.predict(rows)).all()
    second = explainer.classes_.tolist().index(labels[1])
    np.testing.assert_array_equal(explainer.predict_proba(rows)[:, second], scores(rows)[:, 1])


def test_labels_alone_are_enough():
    def grade(rows):
        return pd.cut(rows["net income"], [-np.inf, -1, 1, np.inf], labels=list("abc")).astype(str)

    for model in (grade, Wrapper(predict=grade)):
        answers = ils.Explainer(model).fit(TABLE).explain(TABLE.head(5), "c")
        assert grade(answers.counterfactuals).tolist() == ["c"] * 5


@pytest.mark.parametrize("kept", [["a", "b", "c"], ["a", "c"], ["b"]], ids="".join)
@pytest.mark.parametrize("kind", [DecisionTreeClassifier, RidgeClassifier])
def test_a_class_that_a_refit_lacks_never_wins(kind, kept):
    y = np.array(list("abc"))[np.digitize(TABLE["net income"], [-0.5, 0.5])]
    first, rows = adapt(kind().fit(TABLE, y), TABLE), np.isin(y, kept)
    refit = kind().fit(REVERSED[rows], y[rows])
    other = first.like(refit)
    assert other.classes.tolist() == ["a", "b", "c"] and other.model is refit
    np.testing.assert_array_equal(other.classes[other.predict(TABLE)], refit.predict(REVERSED))
    np.testing.assert_array_equal(other.evidence(TABLE).argmax(axis=1), other.predict(TABLE))


def test_other_models_need_not_be_of_the_firsts_kind():
    first = adapt(LogisticRegression().fit(TABLE, Y), TABLE)
    function = first.like(lambda rows: 1.0 * (rows["card debt"] > 0))
    np.testing.assert_array_equal(function.predict(TABLE), TABLE["card debt"] > 0)
    wider = first.like(DecisionTreeClassifier().fit(TABLE, Y + 1))
    np.testing.assert_array_equal(wider.try_predict(TABLE), np.where(Y, NO_CLASS, 1))
    with pytest.raises(ValueError, match="share no class"):
        first.like(LogisticRegression().fit(TABLE, Y + 5))
    with pytest.raises(ValueError, match="is a regressor"):
        first.like(LinearRegression().fit(TABLE, Y))


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array, sparse.dok_array])
def test_a_sparse_matrix_works_wherever_an_array_does(kind):
    dense = np.where(NUMBERS > 0, NUMBERS, 0)
    X, rows = kind(dense), kind(dense[:10])
    np.testing.assert_array_equal(
        ils.ILS(2).fit(X).transform(rows), ils.ILS(2).fit(dense).transform(dense[:10])
    )
    ours, plain = (ils.ILSClassifier(2, label_weight=0).fit(table, Y) for table in (X, dense))
    assert ours.explain(rows).sentences() == plain.explain(dense[:10]).sentences()
    # To XGBoost a zero that is not stored is missing, so it would misread a dense array.
    model = xgboost.XGBClassifier(n_estimators=10, n_jobs=1).fit(sparse.csr_matrix(dense), Y)
    explainer = pickle.loads(pickle.dumps(ils.Explainer(model).fit(X)))
    np.testing.assert_array_equal(explainer.predict_proba(X), model.predict_proba(sparse.csr_matrix(dense)))
    edited = sparse.csr_matrix(explainer.explain(rows).counterfactuals.to_numpy())
    assert (model.predict(edited) != model.predict(sparse.csr_matrix(rows))).all()


@pytest.mark.parametrize(
    "estimator",
    [ils.ILS(), ils.ILSClassifier(), ils.KNN(), ils.Explainer(price)],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_sparse_matrix_past_the_limits_is_refused(estimator):
    with pytest.raises(ValueError, match="the limit is"):
        estimator.fit(sparse.csr_array((1_000_000, 10_000)), np.arange(1_000_000) % 2)


@pytest.mark.parametrize(("rows", "rounding"), [(400, 1), (20_000, 1), (20_000, 10)])
def test_whole_number_prices_are_not_classes(rows, rounding):
    X = np.random.default_rng(0).normal(size=(rows, 2))
    prices = ((2000 + 150 * X[:, 0]) // rounding * rounding).astype(int)
    with pytest.raises(ValueError, match="continuous"):
        ils.ILSClassifier(2, label_weight=0).fit(X, prices)


def test_many_classes_are_not_prices():
    random = np.random.default_rng(0)
    numbered = random.zipf(1.2, 20_000) % 900
    codes = random.choice(random.integers(10_000, 99_999, 120), 5000)
    for y in (numbered, codes, pd.Categorical(np.arange(300) * 7)):
        assert len(read_labels(y, len(y))[0]) == len(set(y))


def test_a_given_k_neighbors_classifier_votes_as_scikit_learns_does():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(0, 4, (400, 3)), columns=["a", "b", "c"])
    y = (table.sum(axis=1) + random.normal(0, 1.5, 400) > 4.5).astype(int)
    model = ils.ILSClassifier(3, classifier=KNeighborsClassifier(5), label_weight=0).fit(table, y)
    latent = model.transform(table)
    theirs = KNeighborsClassifier(5).fit(latent, y)
    np.testing.assert_array_equal(model.predict(table), theirs.predict(latent))
    np.testing.assert_array_equal(model.predict_proba(table), theirs.predict_proba(latent))


def test_adapting_imports_nothing_heavy():
    code = """if True:
        import sys, pandas
        from sklearn.linear_model import LogisticRegression
        from ils._models import adapt
        table = pandas.DataFrame({"x": [0, 1]})
        adapt(LogisticRegression().fit(table, [0, 1]), table).categorical
        print(*sys.modules)
    """
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "numba", "xgboost", "lightgbm", "matplotlib"} & set(loaded.split())
