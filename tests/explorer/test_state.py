from itertools import combinations
from math import factorial

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from ils.explorer import state as states
from ils.explorer.callbacks import Callbacks
from ils.explorer.controls import Unit
from ils.explorer.figures import scatter
from ils.explorer.layout import page
from ils.explorer.shapley import shapley_vectors
from ils.explorer.state import State
from ils.explorer.training import fit_cvae


def view(state, position, space="cvae"):
    return Callbacks(state).row(position + 1, {}, space)


def exact_shapley(value, players):
    """By the definition: `value` takes one coalition a row."""
    subsets = [set(subset) for size in range(players + 1) for subset in combinations(range(players), size)]
    flags = np.array([[player in subset for player in range(players)] for subset in subsets])
    worth = dict(zip(map(frozenset, subsets), value(flags), strict=True))
    shares = np.zeros((players, 2))
    for subset in worth:
        for player in set(range(players)) - subset:
            weight = factorial(len(subset)) * factorial(players - len(subset) - 1) / factorial(players)
            shares[player] += weight * (worth[subset | {player}] - worth[subset])
    return shares


def reference_row(frame):
    return {
        "income": round(frame["income"].mean(), 1),
        "age": round(frame["age"].mean()),
        "debts": round(frame["debts"].mean()),
        "home": frame["home"].mode()[0],
        "grade": frame["grade"].mode()[0],
        "since": frame["since"].mean().round("D"),
    }


def test_titanic_has_titles_and_no_leak(titanic):
    assert list(titanic.frame) == ["pclass", "sex", "age", "sibsp", "parch", "fare", "embarked", "Title"]
    titles = titanic.frame["Title"]
    assert titles["Allison, Master. Hudson Trevor"] == "Master"
    assert titles["Aubart, Mme. Leontine Pauline"] == "Mrs"
    assert titles["Rothes, the Countess. of (Lucy Noel Martha Dyer-Edwards)"] == "Other"
    assert titanic.target.value_counts().to_dict() == {"died": 809, "survived": 500}
    assert 0.8 < (titanic.model.predict(titanic.frame) == titanic.target).mean() < 0.95


@pytest.mark.parametrize("example", ["titanic", "loans"])
def test_cvae_uses_both_axes_and_keeps_the_prediction(example, request):
    example = request.getfixturevalue(example)
    train, held_out = train_test_split(example.frame, test_size=0.3, random_state=0)
    state = State(example.model, train)
    points = state.points("cvae")
    # The prior has unit variance; a collapsed or duplicated axis leaves an eigenvalue near zero.
    assert np.linalg.eigvalsh(np.cov(points.T)).min() > 0.3
    neighbours = KNeighborsClassifier().fit(points, state.predicted)
    assert neighbours.score(state.locate("cvae", held_out), state.classify(held_out)[1]) >= 0.9


def test_cvae_reconstructs_both_parts_and_numpy_agrees_with_torch(loans):
    state = loans.state
    features, probabilities = state.encoder.transform(loans.frame), loans.model(loans.frame).round(6)
    network, mean, scale = fit_cvae(features, probabilities)
    with torch.no_grad():
        points = network.encode(torch.tensor((np.hstack([features, probabilities]) - mean) / scale).float())[
            0
        ]
        decoded = network.decode(points).numpy() * scale + mean
    assert r2_score(features, decoded[:, :-2], multioutput="variance_weighted") > 0.5
    assert r2_score(probabilities, decoded[:, -2:]) > 0.8
    np.testing.assert_allclose(state.points("cvae"), points, atol=1e-4)


@pytest.mark.parametrize("space", ["cvae", "ils"])
def test_vectors_are_the_exact_shapley_values(loans, space):
    frame, state = loans.frame, loans.state
    reference = reference_row(frame)
    for position in (0, 7, int(frame["income"].isna().argmax())):
        own = frame.iloc[position]

        def value(flags, own=own):
            rows = [
                {name: (own if flag else reference)[name] for name, flag in zip(frame, line, strict=True)}
                for line in flags
            ]
            return state.locate(space, pd.DataFrame(rows))

        shown = view(state, position, space)
        np.testing.assert_allclose(shown["vectors"][:-1], exact_shapley(value, 6), atol=1e-8)
        np.testing.assert_allclose(shown["expected"], value(np.zeros((1, 6), bool))[0], atol=1e-10)


@pytest.mark.parametrize("space", ["cvae", "ils"])
def test_vectors_lead_from_the_expected_point_to_the_row(space):
    wine = load_wine(as_frame=True)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(wine.data, wine.target)
    state = State(model, wine.data)
    for position in range(0, 178, 20):
        shown = view(state, position, space)
        reached = np.add(shown["expected"], np.sum(shown["vectors"], axis=0))
        np.testing.assert_allclose(reached, state.points(space)[position], atol=1e-8)
        np.testing.assert_allclose(shown["probabilities"], model.predict_proba(wine.data)[position])


@pytest.mark.parametrize("players", [0, 1, 2, 10])
def test_few_players_get_their_exact_values(players):
    weights = np.random.default_rng(0).normal(size=(players, 2))

    def place(flags):
        return np.tanh(flags @ weights / 2)

    vectors = shapley_vectors(place, players, place(np.zeros(players)), place(np.ones(players)))
    np.testing.assert_allclose(vectors, exact_shapley(place, players), atol=1e-12)


def test_sampled_values_are_close_repeatable_and_leave_the_global_generator():
    weights = np.random.default_rng(0).normal(size=(12, 2))

    def place(flags):
        return np.tanh(flags @ weights / 2)

    ends = place(np.zeros(12)), place(np.ones(12))
    np.random.seed(5)
    first, second = (shapley_vectors(place, 12, *ends) for _ in range(2))
    assert np.random.random() == np.random.RandomState(5).random()
    np.testing.assert_array_equal(first, second)
    exact = exact_shapley(place, 12)
    assert np.linalg.norm(first - exact) < 0.1 * np.linalg.norm(exact)


def test_free_text_that_the_model_reads_gets_a_vector(loans):
    def model(rows):
        share = np.where(rows["note"].str.endswith("7"), 0.9, loans.model(rows)[:, 1] / 2)
        return np.column_stack([1 - share, share])

    state = State(model, loans.frame.assign(note=[f"case {at}" for at in range(400)]))
    plain, marked = view(state, 6), view(state, 7)
    assert np.abs(plain["vectors"][-1]).max() < 1e-8
    assert np.abs(marked["vectors"][-1]).max() > 0.1
    assert marked["probabilities"][1] == pytest.approx(0.9)


def test_a_function_that_reads_numbers_as_categories_gets_a_real_reference():
    frame = pd.DataFrame({"zip": [10, 20, 90] * 20, "floor": 7 * np.arange(60)})
    model = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(frame, frame["zip"] > 50)
    state = State(lambda rows: model.predict_proba(rows), frame)
    assert state.reference.tolist() == [20, 203]
    assert state.ticks[0].tolist() == [10, 20, 90]


def test_special_codes_count_toward_neither_the_mean_nor_the_range():
    frame = pd.DataFrame({"months": [*range(10, 31)] * 10 + [-9] * 50})
    state = State(lambda rows: (rows["months"] > 20) * 0.8 + 0.1, frame)
    assert state.reference.tolist() == [20]
    assert state.ticks[0].tolist() == [-9, *range(10, 31)]
    assert "10 to 30" in state.controls[0].remark(5)


@pytest.mark.parametrize("setting", [{"rules": {"mutable": ["agee"]}}, {"units": {"agee": Unit()}}])
def test_a_mistaken_name_is_refused_at_the_start(loans, setting):
    with pytest.raises(ValueError, match="Did you mean 'age'"):
        State(loans.model, loans.frame, **setting)


def test_arrays_and_one_hot_groups_work(loans):
    table = pd.get_dummies(loans.frame[["age", "home"]], dtype=float).to_numpy()
    model = LogisticRegression().fit(table, table[:, 2])
    callbacks = Callbacks(State(model, table, one_hot_groups={"home": [1, 2, 3]}))
    answers = callbacks.search(int(table[:, 3].argmax()) + 1, {}, ["0"], "")["answers"]
    assert [answer["edits"] for answer in answers] == [{"home": "2"}]


def test_a_big_table_is_sampled_but_every_row_loads(loans, monkeypatch):
    monkeypatch.setattr(states, "MAX_DRAWN", 100)
    state = State(loans.model, loans.frame)
    numbers = np.concatenate([trace["customdata"] for trace in scatter(state, "cvae")["data"]])
    np.testing.assert_array_equal(np.sort(numbers) - 1, state.drawn)
    assert len(set(numbers)) == 100
    left_out = np.setdiff1d(np.arange(400), state.drawn)[0].item()
    np.testing.assert_allclose(view(state, left_out)["probabilities"], loans.model(loans.frame)[left_out])
    assert "sample of 100 of the 400 rows" in str(page(state, "", ""))


def test_a_constant_model_and_constant_columns_give_finite_points():
    frame = pd.DataFrame({"same": [1.0] * 4, "empty": [np.nan] * 4, "level": ["a"] * 4, "x": [0, 1, 2, 3]})
    state = State(lambda rows: np.tile([0.7, 0.3], (len(rows), 1)), frame)
    for space in state.spaces:
        shown = view(state, 0, space)
        assert np.isfinite([shown["point"], *shown["vectors"]]).all()
        assert not np.any(shown["vectors"][:3])


def test_there_must_be_a_label_for_each_row(loans):
    with pytest.raises(ValueError, match="2 labels for 400 rows"):
        State(loans.model, loans.frame, [0, 1])


@pytest.mark.parametrize(
    ("frame", "message"),
    [(pd.DataFrame({"x": [1]}), "at least 2 rows"), (np.zeros((2, 1001)), "limit is 1,000")],
)
def test_tables_that_cannot_be_shown_are_refused(frame, message):
    with pytest.raises(ValueError, match=message):
        State(None, frame)
