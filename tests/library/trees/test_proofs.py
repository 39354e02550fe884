"""The search of trees against brute force, which asks the model itself."""

from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier, XGBRegressor

import ils
from ils._trees.ensemble import before_rounding

# The wide range of `amount` keeps the table from being searched whole, so the proofs are those of the trees.
VALUES = {"amount": np.arange(300), **{name: np.arange(6) for name in "abcd"}, "kind": list("pqrst")}
MODELS = {
    "tree": lambda: DecisionTreeClassifier(
        splitter="random", categorical_features="from_dtype", random_state=0
    ),
    "forest": lambda: RandomForestClassifier(10, categorical_features="from_dtype", random_state=0),
    "extra trees": lambda: ExtraTreesClassifier(6, categorical_features="from_dtype", random_state=0),
    "histogram": lambda: HistGradientBoostingClassifier(max_iter=20),
    "xgboost": lambda: XGBClassifier(n_estimators=15, enable_categorical=True),
    "lightgbm": lambda: LGBMClassifier(n_estimators=20, verbose=-1, min_data_per_group=5),
    "forest regressor": lambda: RandomForestRegressor(4, categorical_features="from_dtype", random_state=0),
    "poisson": lambda: XGBRegressor(n_estimators=15, enable_categorical=True, objective="count:poisson"),
}
RULES = {
    "none": {},
    "directions": {"amount": {"direction": "up", "max_move": 90}, "a": {"direction": "down"}},
    "steps": {"amount": {"step": 35}, "b": {"step": 2, "values": [0, 1, 3, 4]}, "c": {"cost": 4}},
    "forced": {"amount": {"within": [60, 200]}, "kind": {"values": ["p", "q", "t"]}},
    "special": {"a": {"special": [5]}, "amount": {"special": list(range(200, 280))}},
}


@cache
def fitted(name, classes):
    random = np.random.default_rng(classes)
    frame = pd.DataFrame({name: random.choice(values, 900) for name, values in VALUES.items()})
    frame = frame.astype({"kind": "category", "d": float})
    frame.loc[:1, "amount"] = 0, 299
    score = (
        frame.amount / 60 + frame.a + frame.b - abs(frame.c - 2) + frame.d + frame.kind.isin(["q", "s"]) * 3
    )
    score += random.normal(0, 1, len(frame))
    frame.loc[random.random(len(frame)) < 0.1, "d"] = np.nan
    y = np.searchsorted(score.quantile([0.5, 0.88][3 - classes :]), score) if classes else score + 5
    model = MODELS[name]().fit(frame, y)
    return model, ils.Explainer(model).fit(frame), frame, y


def allowed(row, name, rule):
    """The values that a cell may have in an answer, its own among them if it may stay."""
    own, values = row[name], pd.Series(VALUES[name])
    if "step" in rule:
        values = values[(values - own) % rule["step"] == 0]
    if "direction" in rule:
        values = values[values >= own if rule["direction"] == "up" else values <= own]
    if "max_move" in rule:
        values = values[abs(values - own) <= rule["max_move"]]
    if "within" in rule:
        values = values[values.between(*rule["within"])]
    values = values[values.isin(rule.get("values", values)) & ~values.isin(rule.get("special", ()))].tolist()
    may_stay = own in values or not {"within", "values"} & set(rule)
    return [value for value in values if value != own], may_stay


def brute_force(frame, position, rules, is_hit):
    """Every hit that changes at most two columns."""
    row = frame.iloc[position]
    options = {name: allowed(row, name, rules.get(name, {})) for name in VALUES}
    forced = {name for name, (_, may_stay) in options.items() if not may_stay}
    blocks = [
        pd.DataFrame(product(*(options[name][0] if name in names else [row[name]] for name in VALUES)))
        for size in (0, 1, 2)
        for names in combinations(VALUES, size)
        if forced <= set(names)
    ]
    if not blocks:
        return frame[:0]
    tried = pd.concat(blocks).set_axis(list(VALUES), axis=1).astype(frame.dtypes)
    return tried[is_hit(tried)]


def changed(rows, row):
    return (rows != row) & ~(rows.isna() & row.isna())


def assert_sparsest(explainer, frame, rules, is_hit, count=14, **settings):
    answers = explainer.explain(frame[:count], rules={"columns": rules}, **settings)
    assert is_hit(answers.counterfactuals).all()
    outcomes, sizes = answers.outcomes.set_index("row"), []
    for position in range(count):
        row = frame.iloc[position]
        hits = brute_force(frame, position, rules, is_hit)
        fewest = changed(hits, row).sum(axis=1).min() if len(hits) else 3
        if not answers.found[position]:
            assert fewest == 3
            continue
        answer = answers.counterfactuals.loc[[position]]
        moved = changed(answer, row).iloc[0]
        for name in VALUES:
            values, may_stay = allowed(row, name, rules.get(name, {}))
            assert answer[name].iloc[0] in values if moved[name] else may_stay
        sizes.append(moved.sum())
        assert min(moved.sum(), 3) == fewest and outcomes.proven[position] >= (moved.sum() <= 3)
        if fewest == 1 and not rules:
            singles = hits[changed(hits, row).sum(axis=1) == 1]
            distances = abs(singles.drop(columns="kind") - row.drop("kind")) / [299, 5, 5, 5, 5]
            costs = distances.sum(axis=1).astype(float)
            assert outcomes.cost[position] == pytest.approx(costs.where(costs > 0, 1).min())
    assert max(sizes) >= 2


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize(
    ("name", "classes"), [("tree", 3), ("forest", 2), ("histogram", 2), ("xgboost", 3), ("lightgbm", 2)]
)
def test_the_fewest_columns_under_rules(name, classes, rules):
    model, explainer, frame, _ = fitted(name, classes)
    top = classes - 1
    assert_sparsest(explainer, frame, RULES[rules], lambda rows: model.predict(rows) == top, 10, target=top)


@pytest.mark.parametrize(
    ("name", "classes", "wanted", "threshold"),
    [
        ("forest", 2, [1], 0.7),
        ("extra trees", 3, [0, 2], 1.0),
        ("histogram", 2, [1], 0.8),
        ("xgboost", 3, [1, 2], 0.9),
    ],
)
def test_thresholds_and_sets_of_classes(name, classes, wanted, threshold):
    model, explainer, frame, _ = fitted(name, classes)

    def is_hit(rows):
        return model.predict_proba(rows)[:, wanted].max(axis=1) >= threshold

    assert_sparsest(explainer, frame, {}, is_hit, target=set(wanted), threshold=threshold)


@pytest.mark.parametrize("name", ["forest regressor", "poisson"])
@pytest.mark.parametrize(("low", "high"), [(19, 99), (1, 11), (17, 17.02)])
def test_ranges_of_a_regressor(name, low, high):
    model, explainer, frame, _ = fitted(name, 0)

    def is_hit(rows):
        return pd.Series(model.predict(rows), dtype=float).between(low, high).to_numpy()

    assert_sparsest(explainer, frame, {}, is_hit, 10, target=(low, high))


@pytest.mark.parametrize(("name", "classes"), [("histogram", 2), ("xgboost", 3)])
def test_robust_answers_are_proven_too(name, classes):
    model, explainer, frame, y = fitted(name, classes)
    others = [*ils.refits(model, frame, y, n=2), fitted("extra trees", classes)[0]]

    def is_hit(rows):
        return np.all([each.predict(rows) == classes - 1 for each in (model, *others)], axis=0)

    assert_sparsest(explainer, frame, {}, is_hit, 10, target=classes - 1, robust=others)


def test_no_alternative_includes_an_earlier_one():
    model, explainer, frame, _ = fitted("histogram", 2)
    rows = frame[model.predict(frame) == 0][:30]
    answers = explainer.explain(rows, n=6)
    assert (model.predict(answers.counterfactuals) == 1).all() and len(answers.outcomes) > 3 * len(rows)
    for position, changes in answers.changes.groupby("row"):
        sets = changes.groupby("answer")["column"].agg(set).tolist()
        assert not any(earlier <= later for earlier, later in combinations(sets, 2))
        proven = answers.outcomes.proven[answers.outcomes.row == position]
        assert proven.tolist() == [len(columns) == len(sets[0]) <= 3 for columns in sets]


def test_raw_floats_against_every_threshold():
    """A forest has thresholds closer together than the digits to which answers are rounded."""
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 3)) * [1, 1e-3, 1e6]
    X[:250, 0] = 0.5 + random.uniform(1e-5, 4e-4, 250)
    y = (np.abs(X[:, 0] - 0.5002) < 1e-4) & (X[:, 1] > 0)
    model = RandomForestClassifier(9, max_features=None, random_state=0).fit(X, y)
    rows, trees = X[~model.predict(X)][::8], [member.tree_ for member in model.estimators_]
    answers = ils.Explainer(model).fit(X).explain(rows)
    has_single = np.zeros(len(rows), dtype=bool)
    for at in range(3):
        cuts = np.concatenate([tree.threshold[tree.feature == at] for tree in trees]).astype(np.float32)
        for value in [*cuts, *np.nextafter(cuts, np.float32(np.inf))]:
            has_single |= model.predict(np.where(np.arange(3) == at, value, rows))
    assert np.bincount(answers.changes["row"]).tolist() == (2 - has_single).tolist()
    assert answers.outcomes.proven.all() and 0 < has_single.sum() < len(rows)


def test_a_range_far_from_training_and_a_missing_value_on_request():
    frame = pd.DataFrame({"x": np.r_[np.arange(200.0), [np.nan] * 40], "z": np.arange(240) % 7})
    model = HistGradientBoostingClassifier().fit(frame, frame.x.isna() | (frame.x > 150))
    explainer = ils.Explainer(model).fit(frame.dropna())
    for rule, value in (({"within": [1e9, 2e9]}, 1e9), ({"values": [0, 1, None]}, np.nan)):
        answers = explainer.explain(frame[:1], rules={"columns": {"x": rule}})
        np.testing.assert_equal(answers.counterfactuals.to_numpy(), [[value, 0]])


def test_tied_columns_get_no_proof_from_the_trees():
    model, explainer, frame, _ = fitted("histogram", 2)
    rows = frame[model.predict(frame) == 0][:20]
    answers = explainer.explain(rows, rules={"require": ["a <= b + 1"]})
    edited, counts = answers.counterfactuals, answers.changes.groupby("row").size().to_numpy()
    assert (edited.a <= edited.b + 1).all() and (model.predict(edited) == 1).all() and counts.max() > 1
    assert answers.outcomes.proven.tolist() == (counts == 1).tolist()


@pytest.mark.parametrize("inclusive", [True, False])
def test_a_threshold_is_moved_to_where_float32_rounds(inclusive):
    thresholds = np.random.default_rng(0).normal(size=200)
    thresholds = np.r_[thresholds, thresholds.astype(np.float32), 0]
    cuts, goes_left = before_rounding(thresholds, inclusive), np.less_equal if inclusive else np.less
    assert goes_left(cuts.astype(np.float32), thresholds).all()
    assert not goes_left(np.nextafter(cuts, np.inf).astype(np.float32), thresholds).any()
