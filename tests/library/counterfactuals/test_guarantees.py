"""What holds for every answer, over generated tables, models and constraints."""

import io
from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from tables import loans, pipeline, with_cells
from xgboost import XGBClassifier

from ils import KNN, Explainer, ILSClassifier

MODELS = {
    "additive": lambda: ILSClassifier(),
    "knn": lambda: ILSClassifier(classifier=KNN(5)),
    "knn of four": lambda: ILSClassifier(9, classifier=KNN(4), label_weight=0),
    "latent logistic": lambda: ILSClassifier(5, classifier=LogisticRegression()),
    "logistic": lambda: pipeline(LogisticRegression()),
    "boosting": lambda: pipeline(HistGradientBoostingClassifier(max_iter=15)),
    "tree": lambda: pipeline(DecisionTreeClassifier(random_state=0)),
    "no probabilities": lambda: pipeline(LinearSVC()),
}
CONSTRAINTS = [
    {},
    {"immutable": ["age", "income"]},
    {"ranges": {"term": (6, 12), "housing": ["own", "rent"]}},
    {"only_increase": ["age", "grade"], "only_decrease": ["income", "children"], "max_changes": 2},
    {"ranges": {"income": (20.05, 60), "grade": ["D", "B"]}, "costs": {"age": 5}, "n": 3},
]


@cache
def fitted(name, classes):
    frame, labels = loans(seed=classes, classes=classes, missing=classes == 3)
    model = MODELS[name]().fit(frame, labels)
    return model, model if isinstance(model, ILSClassifier) else Explainer(model).fit(frame), frame


def keeps(row, edited, immutable=(), ranges=None, only_increase=(), only_decrease=(), **_):
    """Which of the edited copies of a one-row frame keep the constraints."""
    kept = np.ones(len(edited), dtype=bool)
    for name in immutable:
        kept &= same(edited[name], row[name].iloc[0])
    for name, allowed in (ranges or {}).items():
        kept &= edited[name].between(*allowed) if isinstance(allowed, tuple) else edited[name].isin(allowed)
    for names, compare in ((only_increase, pd.Series.gt), (only_decrease, pd.Series.lt)):
        for name in names:
            kept &= same(edited[name], row[name].iloc[0]) | compare(edited[name], row[name].iloc[0])
    return np.asarray(kept)


def same(values, value):
    return (values.isna() if pd.isna(value) else values == value).to_numpy()


@pytest.mark.parametrize("constraints", CONSTRAINTS)
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", MODELS)
def test_answers_are_valid_possible_and_minimal(name, classes, constraints):
    model, explainer, training = fitted(name, classes)
    rows = loans(12, seed=9, missing=classes == 3)[0]
    answers = explainer.explain(rows, **constraints)
    assert answers.found.all() if not constraints else answers.found.any()
    assert [reason is None for reason in answers.reasons] == answers.found.tolist()
    edited, owner = answers.counterfactuals, answers.outcomes["row"].to_numpy()
    assert edited.dtypes.equals(rows.dtypes) and edited.index.equals(rows.index[owner])
    before = model.predict(rows)
    assert (model.predict(edited) != before[owner]).all()
    assert (model.predict(pd.read_csv(io.StringIO(edited.to_csv()))[rows.columns]) != before[owner]).all()

    column_sets = set()
    for line, (position, answer) in enumerate(answers.outcomes[["row", "answer"]].to_numpy()):
        row, new = rows.iloc[[position]], edited.iloc[[line]]
        changed = [column for column in rows if not same(new[column], row[column].iloc[0]).all()]
        listed = answers.changes[(answers.changes["row"] == position) & (answers.changes["answer"] == answer)]
        assert listed["column"].tolist() == changed
        assert listed["after"].tolist() == new[changed].iloc[0].tolist()
        assert keeps(row, new, **constraints).all() and len(changed) <= constraints.get("max_changes", 9)
        assert (position, *changed) not in column_sets
        column_sets.add((position, *changed))
        if "income" in changed:
            income = new.income.iloc[0]
            assert income == round(income, 1) and training.income.min() <= income <= training.income.max()
        undone = with_cells(new, [{column: row[column].iloc[0]} for column in changed])
        assert not (keeps(row, undone, **constraints) & (model.predict(undone) != before[position])).any()


@pytest.mark.parametrize("constraints", CONSTRAINTS[:3])
@pytest.mark.parametrize("name", ["knn", "knn of four", "boosting", "tree"])
def test_brute_force_finds_nothing_sparser(name, constraints):
    model, explainer, _ = fitted(name, 3)
    rows = loans(150, seed=5)[0]
    rows = rows[model.predict(rows) == "refused"]
    answers = explainer.explain(rows, "premium", **constraints)
    counts = np.where(answers.found, np.bincount(answers.changes["row"], minlength=len(rows)), 99)
    for size in (1, 2):
        grid = explainer.grid(rows, size, **constraints)
        changes = [
            dict(zip(names, values, strict=True))
            for names in combinations(grid, size)
            for values in product(*(grid[name] for name in names))
        ]
        harder = np.flatnonzero(counts > size)
        assert len(changes) >= 19 and (size == 2 or len(harder))
        for position in harder[: 20 // size**2]:
            row = rows.iloc[[position]]
            tried = with_cells(row, changes)
            assert not (keeps(row, tried, **constraints) & (model.predict(tried) == "premium")).any()


def test_one_column_is_found_where_a_miss_scores_higher():
    def model(rows):
        """One of a, b or c takes more from class 0 than d does, but splits it between two classes."""
        others = np.where((rows[["a", "b", "c"]] > 50).any(axis=1), 0.49, 0.1)
        shares = np.column_stack([1 - 2 * others, others, others])
        shares[rows.d.between(60, 65)] = 0.3, 0.7, 0
        shares[(rows.a > 50) & (rows.b > 50)] = 0, 1, 0
        return shares

    frame = pd.DataFrame({name: np.arange(101) for name in "abcd"}).drop(range(60, 66))
    answers = Explainer(model).fit(frame).explain(frame.head(1), threshold=0.6)
    assert answers.changes[["column", "after"]].to_numpy().tolist() == [["d", 60]]


@pytest.mark.parametrize("search", ["sparse", "paper"])
@pytest.mark.parametrize("name", ["knn", "knn of four", "latent logistic", "boosting", "logistic"])
def test_an_answer_is_the_same_alone_in_a_batch_and_again(name, search):
    explainer, rows = fitted(name, 3)[1], loans(200, seed=7, missing=True)[0]
    settings = {"target": "premium", "n": 2, "search": search}
    batch = explainer.explain(rows, **settings).sentences()
    assert explainer.explain(rows[::-1], **settings).sentences()[::-1] == batch
    assert [explainer.explain(rows.iloc[[at]], **settings).sentences()[0] for at in range(8)] == batch[:8]


@pytest.mark.parametrize("name", ["knn", "logistic", "boosting"])
@pytest.mark.parametrize("threshold", [0.3, 0.8])
def test_threshold_replaces_predict(name, threshold):
    model, explainer, frame = fitted(name, 2)
    answers = explainer.explain(frame.head(40), "approved", threshold=threshold)
    assert answers.found.all()
    assert (model.predict_proba(answers.counterfactuals)[:, 0] >= threshold).all()
    needed = model.predict_proba(frame.head(40))[:, 0] < threshold
    assert sorted(set(answers.changes["row"])) == np.flatnonzero(needed).tolist()


def test_the_models_own_cut_off_counts():
    frame, labels = loans()
    model = FixedThresholdClassifier(pipeline(LogisticRegression()), threshold=0.9).fit(frame, labels)
    answers = Explainer(model).fit(frame).explain(frame.head(40))
    assert answers.found.all()
    assert (model.predict(answers.counterfactuals) != model.predict(frame.head(40))).all()


@pytest.mark.parametrize("gap", [None, 0, 30], ids=["complete", "needed gap", "other gap"])
def test_a_target_that_one_training_row_has_is_reached_unless_that_takes_a_blank(gap):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(6000, 40)))
    frame.iloc[5000, :2] = 0.123456789, 9.87654321
    if gap is not None:
        frame.iloc[5000, gap] = np.nan
    needle = frame.iloc[5000, :6].fillna(9).to_numpy()
    explainer = Explainer(lambda rows: (rows.iloc[:, :6].fillna(9) == needle).all(axis=1) * 1.0).fit(frame)
    answers = explainer.explain(frame.head(3))
    assert answers.found.tolist() == [gap != 0] * 3
    assert answers.changes["column"].tolist() == list(range(6)) * (0 if gap == 0 else 3)


def network(outputs):
    torch.manual_seed(0)
    layers = [torch.nn.Linear(60, 16), torch.nn.Tanh(), torch.nn.Dropout(), torch.nn.Linear(16, outputs)]
    return torch.nn.Sequential(*layers)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("kind", ["xgboost", "forest", "torch", "function"])
def test_other_kinds_of_model_on_a_wide_table(kind, classes):
    random = np.random.default_rng(0)
    X, weights = random.normal(size=(500, 60)).round(2), random.normal(size=(60, classes))
    y, frame = (X @ weights).argmax(axis=1), pd.DataFrame(X).add_prefix("x")
    if kind == "torch":
        model = network(1 if classes == 2 else classes)

        def predict(rows):
            logits = model.eval()(torch.tensor(rows.to_numpy()).float()).detach().numpy()
            return logits[:, 0] > 0 if classes == 2 else logits.argmax(axis=1)
    elif kind == "function":

        def model(rows):
            return torch.tensor(rows.to_numpy() @ weights).softmax(dim=1).numpy()

        def predict(rows):
            return model(rows).argmax(axis=1)
    else:
        frame = X if kind == "forest" else frame
        model = (XGBClassifier if kind == "xgboost" else RandomForestClassifier)(
            n_estimators=10, random_state=0
        )
        predict = model.fit(frame, y).predict
    answers = Explainer(model).fit(frame).explain(frame[:25], target=1)
    assert kind != "torch" or model.training
    assert answers.found.all()
    assert (predict(answers.counterfactuals) == 1).all()


def test_on_a_wide_linear_model_the_count_is_the_least_possible():
    random = np.random.default_rng(0)
    frame, weights = pd.DataFrame(random.random((800, 150)).round(2)), random.normal(size=150)
    bias = -np.quantile(frame @ weights, 0.97)
    rows = frame[frame @ weights + bias < 0].head(40)
    answers = Explainer(lambda table: 1 / (1 + np.exp(-(table @ weights + bias)))).fit(frame).explain(rows)
    gains = np.maximum((frame.min() - rows) * weights, (frame.max() - rows) * weights).to_numpy()
    least = (np.sort(gains)[:, ::-1].cumsum(axis=1) <= -(rows @ weights + bias).to_numpy()[:, None]).sum(
        axis=1
    ) + 1
    assert least.max() > 4
    assert np.bincount(answers.changes["row"]).tolist() == least.tolist()
