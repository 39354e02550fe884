"""Every answer keeps the rules, by a plain checker, and brute force finds none that the search misses."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

import ils

FREE = ["income", "debt", "term", "years", "late"]


@cache
def table():
    random, rows = np.random.default_rng(0), 1500
    frame = pd.DataFrame(
        {
            "income": random.integers(10, 18, rows) * 1000,
            "debt": random.integers(0, 7, rows) * 1000,
            "term": random.choice([12, 24, 36, 48], rows),
            "years": random.integers(0, 5, rows),
            "late": random.choice([-9, 0, 1, 2, 3, 4], rows),
        }
    )
    frame["age"] = 20 + frame.years + random.integers(0, 30, rows)
    frame["debt ratio"] = (frame.debt / frame.income).round(3)
    score = frame.income / 3000 - 6 * frame["debt ratio"] - frame.term / 20 + frame.years / 2
    score += frame.age / 30 - frame.late.abs() / 4 + random.normal(0, 0.3, rows)
    return frame, score > score.quantile(0.8)


@cache
def fitted(name):
    frame, labels = table()
    if name == "latent":
        model = ils.ILSClassifier(4, classifier=LogisticRegression(), label_weight=0).fit(frame, labels)
        return model, model
    if name == "knn":
        model = ils.ILSClassifier(4, classifier=ils.KNN(5), label_weight=0).fit(frame, labels)
        return model, model
    model = HistGradientBoostingClassifier(max_iter=25, random_state=0).fit(frame, labels)
    return model, ils.Explainer(model).fit(frame)


CONDITIONS = {
    "`debt ratio` <= 0.3": lambda new, old: new["debt ratio"] <= 0.3,
    "term <= 24 or income >= 14000": lambda new, old: (new.term <= 24) | (new.income >= 14000),
    "abs(term - old.term) <= 12": lambda new, old: abs(new.term - old.term) <= 12,
    "not (late in [3, 4] and years < 2)": lambda new, old: ~(new.late.isin([3, 4]) & (new.years < 2)),
    "0 <= min(debt, 3000) < income / 4": lambda new, old: np.minimum(new.debt, 3000) < new.income / 4,
}
ENTRIES = {
    "income": [
        {"direction": "up", "max_move": "20%", "step": 500},
        {"max_move": 2000, "cost": 3},
        {"within": [12000, None]},
    ],
    "debt": [{"direction": "down"}, {"step": 2000, "within": [1000, 6000]}, {"max_move": "50%"}],
    "term": [
        {"values": [12, 24, 30]},
        {"direction": "down", "cost": 0.2},
        {"values": [12, 18, 36], "step": 12},
    ],
    "years": [{"direction": "up", "max_move": 2}, {"special": [2]}],
    "late": [{"special": []}, {"direction": "down"}, {"special": [-9, 4]}],
    "age": [{"within": [None, 45]}, {"max_move": 1}],
}


def random_rules(seed):
    random = np.random.default_rng(seed)
    rules = {"mutable": [name for name in FREE if random.random() < 0.85]}
    rules["columns"] = {
        name: dict(random.choice(entries)) for name, entries in ENTRIES.items() if random.random() < 0.6
    }
    rules["derived"] = {"debt ratio": "debt / income", "age": "old.age + years - old.years"}
    rules["require"] = [text for text in CONDITIONS if random.random() < 0.3]
    return rules


def choices(name, own, rules):
    """Every value that one cell may have in an answer, found the plain way."""
    entry, seen = rules["columns"].get(name, {}), sorted(set(table()[0][name]))
    special = entry.get("special", [-9] if name == "late" else [])
    low, high = (
        end if end is not None else limit
        for end, limit in zip(entry.get("within", [None, None]), (-1e9, 1e9), strict=True)
    )
    must_move = not low <= own <= high or own not in entry.get("values", [own])
    values = entry.get("values", seen)
    if "step" in entry:
        stepped = [own + entry["step"] * count for count in range(-40, 41)]
        values = (
            [at for at in stepped if at in values]
            if "values" in entry
            else [at for at in stepped if seen[0] <= at <= seen[-1]]
        )
    reach = entry.get("max_move", np.inf)
    reach = abs(own) * float(reach[:-1]) / 100 if isinstance(reach, str) else reach
    sign = {"up": 1, "down": -1}.get(entry.get("direction"), 0)
    is_stuck = name not in rules["mutable"] or (
        own in special and {"direction", "max_move", "step"} & set(entry)
    )
    moves = [
        at
        for at in values
        if at not in [own, *special]
        and low <= at <= high
        and abs(at - own) <= reach
        and (at - own) * sign >= 0
    ]
    return ([] if must_move else [own]) + ([] if is_stuck else moves)


def every_answer(model, old, rules):
    """All the edits of a row that keep the rules and reach the target, with their columns and cost."""
    new = pd.DataFrame(
        product(*(choices(name, old[name], rules) for name in FREE)), columns=FREE, dtype=float
    )
    new["age"] = old.age + new.years - old.years
    new["debt ratio"] = (new.debt / new.income).round(3)
    age = rules["columns"].get("age", {})
    keeps = (new.age <= age.get("within", [0, 99])[1]) & (abs(new.age - old.age) <= age.get("max_move", 99))
    for text in rules["require"]:
        keeps &= CONDITIONS[text](new, old)
    new = new[keeps]
    new = new[model.predict(new)] if len(new) else new
    cost = 0
    for name in FREE:
        entry = rules["columns"].get(name, {})
        special = entry.get("special", [-9] if name == "late" else [])
        usual = [at for at in set(table()[0][name]) if at not in special]
        moved = abs(new[name] - old[name])
        cost += entry.get("cost", 1) * ((moved > 0) if old[name] in special else moved / np.ptp(usual))
    return new, (new[FREE] != old[FREE]).sum(axis=1), cost


@pytest.mark.parametrize("objective", ["fewest", "cost"])
@pytest.mark.parametrize(
    ("name", "seed"), [*product(["boosting"], range(8)), *product(["latent", "knn"], range(8, 11))]
)
def test_answers_are_the_best_of_all_that_keep_the_rules(name, seed, objective):
    (model, explainer), rules = fitted(name), random_rules(seed)
    rows = table()[0].iloc[seed * 12 :].head(12)
    answers = explainer.explain(rows, True, rules=rules, objective=objective, n=2)
    assert answers.counterfactuals.dtypes.equals(rows.dtypes)
    for position in range(len(rows)):
        allowed, counts, costs = every_answer(model, rows.iloc[position], rules)
        assert answers.found[position] == bool(len(allowed)), answers.reasons[position]
        for line in np.flatnonzero(answers.outcomes["row"] == position):
            outcome, edited = answers.outcomes.iloc[line], answers.counterfactuals.iloc[line]
            [same] = np.flatnonzero(np.isclose(allowed, edited, rtol=0, atol=1e-9).all(axis=1))
            assert outcome.cost == pytest.approx(costs.iloc[same])
            assert not outcome.proven or counts.iloc[same] == counts.min()
            if outcome.answer == 0 and objective == "fewest":
                assert counts.iloc[same] == counts.min() and outcome.proven
            elif outcome.answer == 0:
                assert outcome.cost == pytest.approx(costs.min(), abs=1e-6)


@cache
def lending():
    """Amounts with too many values for an exhaustive search."""
    random, rows = np.random.default_rng(1), 800
    frame = pd.DataFrame(
        {
            "income": random.gamma(6, 6000, rows).round(2),
            "debt": random.gamma(2, 5000, rows).round(2),
            "savings": random.gamma(2, 2000, rows),
            "home": random.choice(["own", "rent", "no"], rows),
            "grade": pd.Categorical.from_codes(random.integers(3, size=rows), list("CBA"), ordered=True),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(900, size=rows), unit="D"),
            "insured": random.random(rows) < 0.5,
        }
    )
    frame["ratio"] = frame.debt / frame.income

    def model(rows):
        days = (rows.opened - pd.Timestamp("2020-01-01")).dt.days
        extras = (
            rows.savings / 5000 + (rows.home == "own") + rows.grade.cat.codes / 2 - days / 900 + rows.insured
        )
        return expit(rows.income / 15000 - 4 * rows.ratio + extras - 5).to_numpy()

    return frame, model, ils.Explainer(model).fit(frame)


FILE = """
mutable: [income, debt, home, grade, opened, insured]
columns:
  income: {direction: up, max_move: 20%, step: 500, cost: 3}
  debt: {direction: down, within: [1e2, null]}
  home: {values: [own, rent, no]}
  grade: {max_move: 1}
  opened: {max_move: 60 days, step: 7 days}
  insured: {values: [true, false]}
derived:
  ratio: debt / income
require:
  - ratio <= 0.4
  - home != "own" or grade >= "B"
  - opened >= "2020-02-01" or opened - old.opened == "0 days"
"""


@pytest.mark.parametrize(
    "settings", [{}, {"objective": "cost"}, {"n": 3}, {"search": "paper"}, {"threshold": 0.7}], ids=str
)
def test_a_file_with_every_kind_of_rule(tmp_path, settings):
    (tmp_path / "rules.yaml").write_text(FILE)
    frame, model, explainer = lending()
    answers = explainer.explain(frame.head(60), 1, rules=tmp_path / "rules.yaml", **settings)
    new = answers.counterfactuals
    old = frame.loc[new.index]
    assert len(answers.changes) > 20 and (model(new) >= settings.get("threshold", 0.5)).all()
    rise, later = (new.income - old.income).round(6), (new.opened - old.opened).dt.days
    assert ((rise >= 0) & (rise <= 0.2 * old.income) & (rise % 500 == 0)).all() and rise.any()
    assert ((new.debt <= old.debt) & (new.debt >= 100) & (new.savings == old.savings)).all()
    assert ((later.abs() <= 60) & (later % 7 == 0) & ((new.opened >= "2020-02-01") | (later == 0))).all()
    assert ((new.grade.cat.codes - old.grade.cat.codes).abs() <= 1).all()
    assert ((new.ratio <= 0.4) & ((new.home != "own") | (new.grade >= "B"))).all()
    np.testing.assert_allclose(new.ratio, new.debt / new.income)
    np.testing.assert_allclose(answers.outcomes["probability"], model(new))


def test_a_derived_column_is_listed_but_not_counted():
    frame, _, explainer = lending()
    rules = {"mutable": ["debt"], "derived": {"ratio": "debt / income"}}
    answers = explainer.explain(frame.head(60), 1, rules=rules, max_changes=1)
    assert set(answers.changes.groupby("row")["column"].agg(tuple)) == {("debt", "ratio")}
    moved = frame.debt[answers.counterfactuals.index] - answers.counterfactuals.debt
    np.testing.assert_allclose(answers.outcomes["cost"], moved.abs() / np.ptp(frame.debt))


def test_short_forms_are_the_same_rules_and_combine_with_them():
    frame, _, explainer = lending()
    rules = {
        "columns": {
            "debt": {"direction": "down", "within": [500, 9000]},
            "home": {"values": ["own", "rent"]},
            "income": {"cost": 4},
        }
    }
    rules["mutable"] = ["income", "debt", "home", "grade", "opened", "insured", "savings"]
    expected = explainer.explain(frame.head(30), rules=rules).sentences()
    short = {"immutable": ["ratio"], "only_decrease": ["debt"], "costs": {"income": 4}}
    ranges = {"debt": (500, 9000), "home": ["own", "rent"]}
    assert explainer.explain(frame.head(30), ranges=ranges, **short).changes.equals(
        explainer.explain(frame.head(30), rules=rules).changes
    )
    half = {"columns": {"debt": {"within": [None, 9000]}, "home": {"values": ["own", "rent", "no"]}}}
    both = explainer.explain(frame.head(30), rules=half, ranges=ranges | {"debt": (500, None)}, **short)
    assert both.sentences() == expected


def test_the_cheapest_answer_of_a_linear_model_fills_the_best_columns_first():
    random = np.random.default_rng(0)
    frame, weights = pd.DataFrame(random.random((900, 12)).round(3)), random.normal(size=12)
    bias, costs = -np.quantile(frame @ weights, 0.97), random.uniform(0.5, 2, 12)
    rows = frame[frame @ weights + bias < 0].head(30)
    explainer = ils.Explainer(lambda table: expit(table @ weights + bias)).fit(frame)
    cheapest, sparsest = (
        explainer.explain(rows, costs=dict(enumerate(costs)), objective=goal).outcomes["cost"]
        for goal in ("cost", "fewest")
    )
    least, spans = [], np.ptp(frame.to_numpy(), axis=0)
    for row in rows.to_numpy():
        lacking, total = -(row @ weights + bias), 0
        for at in np.argsort(-np.abs(weights) * spans / costs):
            room = frame[at].max() - row[at] if weights[at] > 0 else row[at] - frame[at].min()
            move = min(room, max(lacking, 0) / abs(weights[at]))
            lacking, total = lacking - move * abs(weights[at]), total + costs[at] * move / spans[at]
        least.append(total)
    assert (cheapest <= 1.02 * np.array(least) + 0.005).all()
    assert cheapest.mean() < 0.95 * sparsest.mean()


@pytest.mark.parametrize(
    ("rules", "named"),
    [
        ({"columns": {"x": {"max_move": "20%"}}}, "columns.x.max_move"),
        ({"columns": {"x": {"direction": "down"}}}, "columns.x.direction"),
        ({"columns": {"x": {"step": 95}}}, "columns.x.step"),
        ({"columns": {"x": {"within": [0, 50]}}}, "columns.x.within"),
        ({"require": ["y >= 0", "x + y < 70"]}, "require[1] (x + y < 70)"),
        ({"mutable": ["y"]}, "see mutable"),
    ],
)
def test_a_row_without_an_answer_learns_which_rule_is_in_its_way(rules, named):
    frame = pd.DataFrame({"x": np.arange(100), "y": np.arange(100) % 7})
    [reason] = ils.Explainer(lambda rows: rows.x > 80).fit(frame).explain(frame[10:11], rules=rules).reasons
    assert named in reason and "require[0]" not in reason


def test_a_condition_may_read_a_column_that_the_model_does_not():
    frame = pd.DataFrame({"x": np.arange(100)})
    explainer = ils.Explainer(LogisticRegression().fit(frame, frame.x > 49)).fit(frame)
    answers = explainer.explain(frame[:2].assign(limit=[20, 80]), rules={"require": "x <= limit"})
    assert answers.found.tolist() == [False, True]
    rows, rules = (
        frame[:2].assign(branch=["north", "east"]),
        {"require": 'branch in ["south", "east"] or x < 9'},
    )
    assert [explainer.explain(rows[at : at + 1], rules=rules).found[0] for at in (0, 1)] == [False, True]


def test_a_row_that_has_the_target_but_breaks_a_rule_is_told_so():
    frame = pd.DataFrame({"x": np.arange(100), "y": np.arange(100)})
    answers = (
        ils.Explainer(lambda rows: rows.x > 49)
        .fit(frame)
        .explain(frame[70:71], 1, rules={"require": ["y < 30"]})
    )
    assert answers.sentences() == ["Predicted 1, but it breaks a rule. To get 1, change y from 70 to 29."]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"colums": {}}, "Did you mean 'columns'"),
        ({"mutable": ["incme"]}, "mutable.*Did you mean 'income'"),
        ({"columns": {"incme": {"step": 5}}}, "columns.*Did you mean 'income'"),
        ({"columns": {"income": {"maxmove": 5}}}, r"columns\.income.*Did you mean 'max_move'"),
        ({"columns": {"income": {"direction": "north"}}}, r"income\.direction must be up or down"),
        ({"columns": {"income": {"max_move": "a lot"}}}, r"income\.max_move must be a finite number"),
        ({"columns": {"income": {"step": 0}}}, r"income\.step must be above zero"),
        ({"columns": {"income": "up"}}, r"columns\.income must be a dict"),
        ({"columns": {"opened": {"max_move": 30}}}, r"opened\.max_move must be a duration"),
        ({"columns": {"home": {"direction": "up"}}}, "'home' is a category without an order"),
        ({"columns": {"home": {"values": ["onw"]}}}, r"home\.values.*Did you mean 'own'"),
        ({"columns": {"debt": {"within": [9, 1]}}}, r"debt\.within is upside down"),
        (
            {"columns": {"debt": {"values": [5], "within": [6, 9]}}},
            r"contradiction.*debt\.values.*debt\.within",
        ),
        ({"require": ["debt > 10", "debt < 5"]}, r"contradiction.*require\[0\].*require\[1\]"),
        ({"columns": {"debt": {"within": [0, 9]}}, "require": ["debt > 9"]}, "contradiction"),
        ({"require": ['home == "own" and home == "rent"']}, "contradiction"),
        ({"require": ["1 > 2"]}, r"require\[0\].*names no column"),
        ({"require": ["debt + 1"]}, r"require\[0\].*no condition"),
        ({"require": ["dept < 5"]}, r"require\[0\].*Did you mean 'debt'"),
        ({"require": ["debt = 5"]}, r"require\[0\].*Write =="),
        ({"require": ['home < "own"']}, "without an order"),
        ({"require": ['home == "onw"']}, "Did you mean 'own'"),
        ({"require": ["opened > 5"]}, "cannot compare the date 'opened'"),
        ({"require": ["__import__('os').getcwd()"]}, "is not allowed"),
        ({"require": ["debt.__class__ > 0"]}, "is not allowed"),
        ({"require": ["[at for at in debt]"]}, "is not allowed"),
        ({"require": ["debt" + " + 1" * 900 + " > 0"]}, r"require\[0\] is too long"),
        ({"require": ["-" * 500 + "debt > 0"]}, "nested too deeply"),
        ({"derived": {"debt": "ratio * income", "ratio": "debt / income"}}, "cycle, (debt|ratio) → "),
        ({"derived": {"ratio": "income / debt"}}, r"derived\.ratio.*does not give 'ratio'"),
        ({"derived": {"home": "debt"}}, r"derived\.home.*is a category"),
        (["income"], "must be a dict or the path"),
    ],
)
def test_a_mistake_is_named_with_its_place(rules, message):
    frame, _, explainer = lending()
    with pytest.raises(ValueError, match=message):
        explainer.explain(frame.head(2), rules=rules)


@pytest.mark.parametrize(
    ("short", "message"),
    [
        ({"only_decrease": ["income"]}, r"only_decrease\['income'\] contradicts"),
        ({"immutable": ["ratio"]}, "immutable contradicts"),
    ],
)
def test_a_short_form_may_contradict_the_rules(short, message):
    frame, _, explainer = lending()
    rules = {"columns": {"income": {"direction": "up"}}, "derived": {"ratio": "debt / income"}}
    with pytest.raises(ValueError, match=message):
        explainer.explain(frame.head(2), rules=rules, **short)


BOMB = "".join(f"a{at}: &a{at} [{', '.join([f'*a{at - 1}' if at else 'x'] * 9)}]\n" for at in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mutable: [income", "not valid YAML.*line"),
        ("columns:\n  debt: {step: 1}\n  debt: {step: 2}", "'debt' is given twice.*line 3"),
        ("mutable: !!python/object/apply:os.getcwd []\nrequire: [debt]", "no condition"),
        ("columns:\n" + "".join(f"  {line}\n" for line in BOMB.splitlines()), "no column 'a0'"),
        ("mutable: " + "[" * 5000, "nested too deeply|not valid YAML"),
        ("#" * 1_000_001, "too large"),
    ],
    ids=["cut short", "key twice", "python tag", "aliases", "deep", "large"],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "rules.yaml").write_text(text)
    frame, _, explainer = lending()
    with pytest.raises(ValueError, match=rf"rules\.yaml.*({message})"):
        explainer.explain(frame.head(2), rules=tmp_path / "rules.yaml")


def explain_one(frame, condition, row, **settings):
    return ils.Explainer(condition).fit(pd.DataFrame(frame)).explain(pd.DataFrame([row]), 1, **settings)


def test_an_alternative_keeps_a_range_that_forces_a_change():
    frame = {"a": np.arange(48) % 12, "b": np.arange(48) // 4}
    answers = explain_one(
        frame, lambda rows: rows.a + rows.b > 12, {"a": 2, "b": 2}, ranges={"a": (6, 11)}, n=3
    )
    assert answers.counterfactuals.to_numpy().tolist() == [[11, 2]]


@pytest.mark.parametrize(
    ("own", "rules", "after"),
    [
        (100, {"require": ["x <= 1.15 * old.x"]}, 115),
        (0.7, {"require": ["x - old.x <= 0.1"]}, 0.8),
        (50000.7, {"columns": {"x": {"max_move": 0.1}}}, 50000.8),
        (100, {"require": ["x in [100, 2000.3, 5000]"]}, 2000.3),
    ],
)
def test_a_value_on_the_limit_is_found(own, rules, after):
    frame = {"x": np.linspace(own - 0.5, own + 2 * (after - own) + 0.5, 400).round(1)}
    answers = explain_one(frame, lambda rows: rows.x >= after, {"x": own}, rules=rules)
    assert answers.counterfactuals.x.tolist() == [after]


def test_float32_cells_are_on_the_limits_that_they_are_written_as():
    frame = pd.DataFrame({"x": np.arange(100) / 100}, dtype="float32")
    explainer = ils.Explainer(lambda rows: rows.x > 0.395).fit(frame)
    rules = {"require": ["x <= 0.4"], "columns": {"x": {"within": [0, 0.4]}}}
    assert explainer.explain(frame[40:41], 1, rules=rules).already.all()
    assert (
        explainer.explain(frame[:1], rules={"columns": {"x": {"special": [0.4]}}}).counterfactuals.x.iloc[0]
        > 0.405
    )


def test_a_missing_cell_that_stays_is_equal_to_itself():
    frame = {"x": np.arange(100), "y": np.arange(100.0)}
    assert explain_one(
        frame, lambda rows: rows.x > 50, {"x": 1, "y": np.nan}, rules={"require": ["y == old.y"]}
    ).found.all()


def test_a_derived_column_is_not_negative_and_does_not_count_from_a_code():
    frame = {"years": np.where(np.arange(200) < 20, -9, np.arange(200) % 30), "age": 18 + np.arange(200) % 40}
    rules = {"derived": {"age": "old.age + years - old.years"}}
    assert not explain_one(
        frame, lambda rows: rows.years.between(0, 5), {"years": 29, "age": 20}, rules=rules
    ).found.any()
    assert not explain_one(
        frame, lambda rows: rows.years > 5, {"years": -9, "age": 20}, rules=rules
    ).found.any()


@pytest.mark.parametrize("derived", [{"high": "a < 20"}, {"next": "a"}])
def test_a_formula_that_is_one_step_off_is_wrong(derived):
    frame = {"a": np.arange(100), "high": 1 * (np.arange(100) > 50), "next": np.arange(1, 101)}
    with pytest.raises(ValueError, match="does not give"):
        explain_one(
            frame, lambda rows: rows.high > 0, {"a": 1, "high": 0, "next": 2}, rules={"derived": derived}
        )


def test_a_condition_on_huge_codes_is_refused_by_name():
    with pytest.raises(ValueError, match=r"'x' holds integers beyond 2\*\*53"):
        explain_one(
            {"x": 2**60 + np.arange(40) % 5},
            lambda rows: rows.x % 2,
            {"x": 2**60},
            rules={"require": ["x > old.x"]},
        )
