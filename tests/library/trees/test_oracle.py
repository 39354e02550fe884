"""Which models are read as trees, and that the trees then say what the model says."""

import gc
import pickle
import subprocess
import sys
import weakref

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    PowerTransformer,
    QuantileTransformer,
    StandardScaler,
    TargetEncoder,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from tables import LEVELS, NUMBERS, loans, pipeline
from xgboost import XGBClassifier, XGBRegressor

from ils import Explainer
from ils.counterfactuals.candidates import Batch
from ils.counterfactuals.oracles import TreeOracle

FEW = {"n_estimators": 8, "random_state": 0}
LIGHT = FEW | {"verbose": -1, "min_data_per_group": 5, "cat_smooth": 1}
NATIVE = {"categorical_features": "from_dtype", "random_state": 0}


def table(classes=2, missing=True, rows=400, seed=0):
    frame, labels = loans(rows, seed, max(classes, 2), missing)
    labels = labels.map({"refused": 0, "approved": 1, "premium": 2}).to_numpy(int)
    amounts = 1 + labels + frame.age.to_numpy() / 20
    return frame.astype({"housing": "category"}), labels if classes else amounts


def oracle_of(explainer, rows):
    engine = explainer.engine_
    target = (0, None) if engine.model.is_regressor else None
    return engine._problem(engine.request(rows), [engine.model], target, None)[0].oracle


def assert_reads(model, frame, rows=None):
    """On mixtures of the rows, and with each number on and beside every cut."""
    explainer = Explainer(model).fit(frame)
    rows = frame[:60] if rows is None else rows
    oracle = oracle_of(explainer, rows)
    assert isinstance(oracle, TreeOracle)
    codes, random = oracle._subject.codes, np.random.default_rng(0)
    columns, values = [], []
    for at, column in enumerate(explainer.encoder_.columns_):
        tried = [codes[:, at][codes[:, at] != -1]]
        if not column.has_levels:
            cuts = oracle.trees.forest.cuts()[at]
            tried += [cuts, cuts + 1] if column.step >= 1 else [cuts, np.nextafter(cuts, np.inf)]
        values += tried
        columns += [np.full(len(some), at) for some in tried]
    column, value = np.concatenate(columns), np.concatenate(values)
    batch = Batch(np.arange(len(rows)), codes, random.integers(len(rows), size=len(value)), column, value)
    for question in (lambda m, x, _: m.try_predict(x), lambda m, x, _: np.exp(m.evidence(x) / 4)):
        np.testing.assert_allclose(oracle.ask(question, batch), oracle._general.ask(question, batch), 1e-4)
    return explainer


BARE = {
    "tree": lambda: DecisionTreeClassifier(**NATIVE),
    "forest": lambda: RandomForestClassifier(8, **NATIVE),
    "extra trees": lambda: ExtraTreesClassifier(4, **NATIVE),
    "histogram": lambda: HistGradientBoostingClassifier(max_iter=8),
    "xgboost": lambda: XGBClassifier(**FEW, enable_categorical=True),
    "xgboost's partitions": lambda: XGBClassifier(**FEW, enable_categorical=True, max_cat_to_onehot=1),
    "xgboost's vectors": lambda: XGBClassifier(
        **FEW, enable_categorical=True, multi_strategy="multi_output_tree"
    ),
    "xgboost's dropouts": lambda: XGBClassifier(**FEW, enable_categorical=True, rate_drop=0.3),
    "xgboost's own missing": lambda: XGBClassifier(**FEW, enable_categorical=True, missing=2),
    "lightgbm": lambda: LGBMClassifier(**LIGHT),
    "lightgbm's zeros": lambda: LGBMClassifier(**LIGHT, zero_as_missing=True, sigmoid=0.7),
    "lightgbm's forest": lambda: LGBMClassifier(**LIGHT, boosting_type="rf", subsample=0.6, subsample_freq=1),
}
REGRESSORS = {
    "tree": lambda: DecisionTreeRegressor(**NATIVE),
    "forest": lambda: RandomForestRegressor(4, **NATIVE),
    "boosting": lambda: pipeline(GradientBoostingRegressor(**FEW, loss="huber")),
    "poisson": lambda: HistGradientBoostingRegressor(loss="poisson", max_iter=8),
    "xgboost": lambda: XGBRegressor(**FEW, enable_categorical=True),
    "gamma": lambda: XGBRegressor(**FEW, enable_categorical=True, objective="reg:gamma"),
    "lightgbm": lambda: LGBMRegressor(**LIGHT),
    "tweedie": lambda: LGBMRegressor(**LIGHT, objective="tweedie"),
}
STEPS = {
    "logarithms": (FunctionTransformer(np.log1p), OrdinalEncoder()),
    "a falling lambda": (FunctionTransformer(lambda x: 1 / (1.0 + x)), TargetEncoder()),
    "a valley": (FunctionTransformer(lambda x: abs(x - 30.0)), OneHotEncoder(drop="first")),
    "quantiles": (QuantileTransformer(n_quantiles=50), OneHotEncoder(max_categories=2)),
    "powers": (PowerTransformer(), "drop"),
    "bins": (KBinsDiscretizer(3), OneHotEncoder()),
}


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", BARE)
def test_classifiers_with_missing_values_and_native_categories(name, classes):
    frame, labels = table(classes)
    if classes > 2 and name in ("tree", "forest"):  # these split categories for two classes only
        frame = frame[NUMBERS]
    assert_reads(BARE[name]().fit(frame, labels), frame)


@pytest.mark.parametrize("name", REGRESSORS)
def test_regressors(name):
    frame, amounts = table(0)
    assert_reads(REGRESSORS[name]().fit(frame, amounts), frame)


@pytest.mark.parametrize(("classes", "loss"), [(2, "log_loss"), (2, "exponential"), (3, "log_loss")])
def test_gradient_boosting(classes, loss):
    frame, labels = table(classes)
    assert_reads(pipeline(GradientBoostingClassifier(**FEW, loss=loss)).fit(frame, labels), frame)


@pytest.mark.parametrize("name", STEPS)
def test_steps_that_act_column_by_column(name):
    (frame, labels), (numbers, levels) = table(missing=False), STEPS[name]
    steps = make_column_transformer((numbers, NUMBERS), (levels, LEVELS))
    assert_reads(make_pipeline(steps, RandomForestClassifier(**FEW)).fit(frame, labels), frame)


def test_a_sparse_zero_is_missing_to_xgboost():
    frame, labels = table(missing=False)
    steps = make_column_transformer((MinMaxScaler(), NUMBERS), (OneHotEncoder(), LEVELS), sparse_threshold=1)
    assert_reads(make_pipeline(steps, XGBClassifier(**FEW)).fit(frame, labels), frame)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "learner", [RandomForestClassifier(**FEW), XGBClassifier(**FEW), LGBMClassifier(**LIGHT)]
)
def test_arrays_of_raw_floats(learner, dtype):
    X = np.random.default_rng(0).normal(size=(300, 4)).astype(dtype) * dtype(1e3)
    assert_reads(make_pipeline(StandardScaler(), learner).fit(X, X[:, 0] * X[:, 1] > 0), X)


def test_early_stopping_and_bare_boosters():
    (frame, labels), held = table(), table(seed=1)
    held = held[0], np.where(np.arange(400) % 4, held[1], 1 - held[1])
    first = XGBClassifier(early_stopping_rounds=5, enable_categorical=True)
    first.fit(frame, labels, eval_set=[held], verbose=False)
    stop = lightgbm.early_stopping(5, verbose=False)
    train = lightgbm.Dataset(frame, labels)
    second = lightgbm.train(
        {"objective": "binary", "verbose": -1},
        train,
        valid_sets=[train.create_valid(*held)],
        callbacks=[stop],
        keep_training_booster=True,
    )
    assert first.best_iteration + 1 < first.get_booster().num_boosted_rounds()
    assert second.best_iteration < second.num_trees() and isinstance(first.get_booster(), xgboost.Booster)
    for model in (first, first.get_booster(), second):
        assert_reads(model, frame)


def test_a_search_is_its_best_model():
    frame, labels = table()
    search = GridSearchCV(DecisionTreeClassifier(**NATIVE), {"max_depth": [2, 5]}, cv=2)
    assert_reads(search.fit(frame, labels), frame)


def test_rows_unlike_the_explainers_table():
    """The model knows a level and a missing value that the table lacks, and a number is far out."""
    frame, labels = loans(missing=True)
    numbers = SimpleImputer(add_indicator=True)
    steps = make_column_transformer((numbers, NUMBERS), (OneHotEncoder(handle_unknown="ignore"), LEVELS))
    model = make_pipeline(steps, RandomForestClassifier(**FEW)).fit(frame, labels)
    rows = frame[:60].copy()
    rows.iloc[0, 1], rows.iloc[1, 4] = -1e12, "tent"
    explainer = assert_reads(model, frame[frame.housing != "own"].dropna(), rows)
    answers = explainer.explain(rows)
    assert (model.predict(answers.counterfactuals) != model.predict(rows)).all()


def test_dates_and_a_column_that_no_search_changes():
    frame, labels = loans()
    frame["opened"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(frame.age * 20, unit="D")
    frame["note"] = [
        f"case {at} {'is good ' * (label == 'approved') * (at % 2)}" for at, label in enumerate(labels)
    ]
    steps = make_column_transformer(
        (FunctionTransformer(lambda x: x.opened.dt.year.to_frame()), ["opened"]),
        (FunctionTransformer(lambda x: x.note.str.len().to_frame()), ["note"]),
        ("passthrough", ["income", "term"]),
    )
    model = make_pipeline(steps, RandomForestClassifier(**FEW)).fit(frame, labels)
    explainer = assert_reads(model, frame)
    assert explainer.encoder_.ignored_ == ["note"] and len(oracle_of(explainer, frame).trees.fixed) == 1


def test_one_hot_groups_and_nullable_numbers():
    frame, labels = loans(missing=True)
    frame = pd.get_dummies(frame.drop(columns="grade")).astype({"income": "Float64", "age": "Int64"})
    model, flags = (
        HistGradientBoostingClassifier(max_iter=8).fit(frame, labels),
        list(frame.filter(like="housing")),
    )
    explainer = Explainer(model, {"housing": flags}).fit(frame)
    answers = explainer.explain(frame[:40])
    assert isinstance(oracle_of(explainer, frame), TreeOracle) and answers.outcomes.proven.all()
    assert answers.found.all() and (answers.counterfactuals[flags].sum(axis=1) <= 1).all()


class Cautious(RandomForestClassifier):
    def predict(self, X):
        return (self.predict_proba(X)[:, 1] > 0.501).astype(int)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(PCA(), RandomForestClassifier(**FEW)),
        make_pipeline(Normalizer(), RandomForestClassifier(**FEW)),
        make_pipeline(PolynomialFeatures(), RandomForestClassifier(**FEW)),
        FixedThresholdClassifier(RandomForestClassifier(**FEW), threshold=0.7),
        CalibratedClassifierCV(RandomForestClassifier(**FEW), cv=2),
        Cautious(**FEW),
        GradientBoostingClassifier(**FEW, init=LogisticRegression(max_iter=1000)),
        LGBMClassifier(**LIGHT, linear_tree=True),
    ],
)
def test_more_than_trees_gets_the_general_oracle(model):
    frame, labels = table(missing=False)
    frame = frame[NUMBERS]
    explainer = Explainer(model.fit(frame, labels)).fit(frame)
    assert not isinstance(oracle_of(explainer, frame), TreeOracle)
    assert explainer.explain(frame[:2]).found.all()


def test_trees_that_disagree_with_the_model_are_not_used(monkeypatch):
    frame, labels = table()
    model = HistGradientBoostingClassifier(max_iter=8).fit(frame, labels)
    shipped = HistGradientBoostingClassifier._raw_predict
    monkeypatch.setattr(HistGradientBoostingClassifier, "_raw_predict", lambda *given: shipped(*given) + 0.01)
    assert not isinstance(oracle_of(Explainer(model).fit(frame), frame), TreeOracle)


def test_the_model_confirms_the_rows_and_their_answers_in_one_call(monkeypatch):
    frame, labels = table()
    model = HistGradientBoostingClassifier(max_iter=8).fit(frame, labels)
    shipped, calls = HistGradientBoostingClassifier._raw_predict, []
    explainer = Explainer(model).fit(frame)
    assert explainer.explain(frame[:3]).found.all()

    def changed_its_mind(model, rows):
        """About the first row's answer, and about the second row itself."""
        calls.append(len(rows))
        return shipped(model, rows) * np.array([-1, 1, 1, 1, -1, 1])[:, None]

    monkeypatch.setattr(HistGradientBoostingClassifier, "_raw_predict", changed_its_mind)
    assert explainer.explain(frame[:3]).found.tolist() == [False, False, True] and calls == [6]


@pytest.mark.parametrize("name", ["forest", "histogram", "xgboost", "lightgbm"])
def test_a_refit_is_read_again(name):
    frame, labels = table()
    model = BARE[name]().fit(frame, labels)
    explainer = Explainer(model).fit(frame)
    trees = oracle_of(explainer, frame).trees
    assert oracle_of(explainer, frame[:3]).trees is trees
    model.fit(frame, (frame.children > 1).astype(int))
    assert set(explainer.explain(frame[:20]).changes["column"]) == {"children"}


def test_a_change_in_place_is_read_again():
    frame = pd.DataFrame({"x": np.arange(100.0)})
    model = make_pipeline(StandardScaler(with_std=False), DecisionTreeClassifier()).fit(frame, frame.x >= 50)
    explainer, answers = Explainer(model).fit(frame), []
    for changed in (np.zeros(1), model[0].mean_, model[1].tree_.threshold):
        changed[0] += 10
        answers += explainer.explain(frame[:1]).counterfactuals.x.tolist()
    assert answers == [50, 60, 70]


def test_an_explainer_pickles_and_keeps_no_model_alive():
    frame, labels = table()
    explainer = Explainer(BARE["forest"]().fit(frame, labels)).fit(frame)
    size, sentences = len(pickle.dumps(explainer)), explainer.explain(frame[:5]).sentences()
    assert len(saved := pickle.dumps(explainer)) < 1.1 * size
    assert pickle.loads(saved).explain(frame[:5]).sentences() == sentences
    model = weakref.ref(explainer.model)
    del explainer
    gc.collect()
    assert model() is None


def test_other_models_load_no_compiler():
    program = """
import sys, ils
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB
X, y = load_iris(return_X_y=True)
assert ils.Explainer(GaussianNB().fit(X, y)).fit(X).explain(X[:1]).found.all()
assert not {"numba", "treelite", "ils._trees.reading"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
