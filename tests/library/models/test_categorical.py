import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector
from sklearn.compose import make_column_transformer as by_column
from sklearn.ensemble import BaggingClassifier, HistGradientBoostingClassifier, VotingClassifier
from sklearn.feature_selection import VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    OneHotEncoder,
    OrdinalEncoder,
    StandardScaler,
    TargetEncoder,
)

from ils._models import adapt

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {"flat": 1.0, "income": RANDOM.normal(size=300), "post code": RANDOM.integers(9, size=300)}
)
TABLE["age"] = RANDOM.normal(size=300)
Y = (TABLE.income + TABLE["post code"] % 2 > 0.5).astype(int)


def linear(*steps):
    return make_pipeline(*steps, LogisticRegression())


def encoded(columns=("post code",), encoder=None):
    return by_column((encoder or OneHotEncoder(), list(columns)), remainder="passthrough")


MODELS = {
    "names": linear(encoded()),
    "positions": linear(encoded([2], OrdinalEncoder())),
    "mask": linear(encoded([False, False, True, False], TargetEncoder())),
    "selector": linear(by_column((OneHotEncoder(), make_column_selector(dtype_include=int)))),
    "imputer inside": linear(encoded(encoder=make_pipeline(SimpleImputer(), OneHotEncoder()))),
    "imputer before": linear(SimpleImputer(add_indicator=True), encoded([2])),
    "selection before": linear(VarianceThreshold(), encoded([1])),
    "remainder": linear(by_column((StandardScaler(), ["flat", "income", "age"]), remainder=OneHotEncoder())),
    "nested": linear(by_column((encoded([0]), ["post code", "age"]))),
    "moved": linear(by_column((StandardScaler(), ["age"]), ("passthrough", ["post code"])), encoded([1])),
    "renamed": linear(
        by_column((SimpleImputer(), ["age", "post code"])).set_output(transform="pandas"),
        encoded(["simpleimputer__post code"]),
    ),
    "cast": linear(
        encoded(encoder=make_pipeline(FunctionTransformer(lambda X: X.astype(str)), OneHotEncoder()))
    ),
    "union": linear(make_union(StandardScaler(), encoded())),
    "search": GridSearchCV(linear(encoded()), {"logisticregression__tol": [0.1]}, cv=2),
    "calibration": CalibratedClassifierCV(linear(encoded()), cv=2),
    "frozen": CalibratedClassifierCV(FrozenEstimator(linear(encoded()).fit(TABLE, Y))),
    "threshold": FixedThresholdClassifier(linear(encoded()), threshold=0.7),
    "tuned": TunedThresholdClassifierCV(linear(encoded()), cv=2),
    "vote": VotingClassifier([("plain", LogisticRegression()), ("encoded", linear(encoded()))]),
    "bagging": BaggingClassifier(linear(encoded([2])), 2),
    "boosting": HistGradientBoostingClassifier(max_iter=3, categorical_features=["post code"]),
    "boosting behind": make_pipeline(
        by_column(("passthrough", ["post code", "income"])),
        HistGradientBoostingClassifier(max_iter=3, categorical_features=[0]),
    ),
    "xgboost": xgboost.XGBClassifier(
        n_estimators=2, n_jobs=1, feature_types=list("qqcq"), enable_categorical=True
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_the_encoded_column_is_found(name):
    assert adapt(MODELS[name].fit(TABLE, Y), TABLE.iloc[:, ::-1]).categorical == ["post code"]


def test_lightgbms_own_categories_are_found():
    model = lightgbm.LGBMClassifier(n_estimators=2, n_jobs=1, verbose=-1)
    assert adapt(model.fit(TABLE, Y, categorical_feature=[2]), TABLE).categorical == ["post code"]
    assert adapt(model.fit(TABLE, Y), TABLE).categorical == []


@pytest.mark.parametrize(
    "binning", [KBinsDiscretizer(3, encode="ordinal"), FunctionTransformer(np.sign)], ids=["bins", "function"]
)
def test_a_quantity_that_is_cut_into_bins_stays_one(binning):
    model = linear(encoded(["income"], make_pipeline(binning, OneHotEncoder()))).fit(TABLE, Y)
    assert adapt(model, TABLE).categorical == []
