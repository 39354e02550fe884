from dataclasses import replace
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
import yaml

from ilsbench.baselines.dice import Dice
from ilsbench.baselines.gradient_descent import GradientDescent
from ilsbench.baselines.greedy_scan import GreedyScan
from ilsbench.baselines.growing_spheres import GrowingSpheres
from ilsbench.baselines.latent_model import LatentModel
from ilsbench.baselines.search import Setup
from ilsbench.scripts.bench.plain_cells import AutogradDescent
from ilsbench.scripts.experiments.sharing import bound

# Class 1 is x0 + x1 > 1. The third feature moves only the latent point; the fourth moves nothing.
PLANE = LatentModel(
    components=np.array([[1.0, 1, 0, 0], [0, 0, 1, 0]]),
    mean=np.array([0.5, 0.5, 0, 0]),
    classify=lambda latent: (latent[:, 0] > 0).astype(int),
    class_means=np.array([[-1.0, 0], [1, 0]]),
)
ROWS = np.random.default_rng(0).random((20, 4))
TARGETS = 1 - PLANE.predict(ROWS)


@pytest.mark.parametrize("method", [GradientDescent(), GrowingSpheres()], ids=repr)
class TestEncodedSearches:
    def test_it_stops_just_past_the_boundary(self, method):
        answers = method.search(PLANE, ROWS, TARGETS, 0)
        np.testing.assert_array_equal(PLANE.predict(answers), TARGETS)
        assert np.abs(PLANE.project(answers)[:, 0]).max() < 0.05
        np.testing.assert_array_equal(answers[:, 3], ROWS[:, 3])

    def test_a_row_gets_the_same_answer_alone(self, method):
        together = method.search(PLANE, ROWS, TARGETS, 0)
        np.testing.assert_allclose(method.search(PLANE, ROWS[[7]], TARGETS[[7]], 0), together[[7]])

    def test_a_row_that_has_the_target_or_cannot_reach_it_is_returned_as_it_is(self, method):
        never = replace(PLANE, classify=lambda latent: np.zeros(len(latent), dtype=int))
        np.testing.assert_array_equal(method.search(never, ROWS[:2], np.array([0, 1]), 0), ROWS[:2])


def test_gradient_descent_is_torchs_adam():
    model = replace(PLANE, components=np.random.default_rng(1).standard_normal((2, 4)))
    targets = 1 - model.predict(ROWS)
    ours = GradientDescent().search(model, ROWS, targets, 0)
    assert (ours != ROWS).all()
    np.testing.assert_allclose(ours, AutogradDescent().search(model, ROWS, targets, 0), atol=1e-9)


@pytest.mark.parametrize("first_radius", [0.1, 10])
def test_growing_spheres_is_near_the_shortest_move_and_drops_idle_features(first_radius):
    answers = GrowingSpheres(first_radius=first_radius).search(PLANE, ROWS, TARGETS, 0)
    shortest = np.abs(PLANE.project(ROWS)[:, 0]) / 2**0.5
    assert np.linalg.norm(answers - ROWS, axis=1).mean() < 1.2 * shortest.mean()
    np.testing.assert_array_equal(answers[:, 2:], ROWS[:, 2:])


def test_growing_spheres_fails_beyond_its_budget():
    far, target = np.array([[-2.0, -2, 0, 0]]), np.array([1])
    assert PLANE.predict(GrowingSpheres(max_layers=30).search(PLANE, far, target, 0)) == 0
    assert PLANE.predict(GrowingSpheres(max_layers=50).search(PLANE, far, target, 0)) == 1


class Bank:
    """Approves a score above 100, from income, age and a bonus for owners."""

    classes_ = np.array([0, 1])

    def predict_proba(self, rows):
        score = rows["income"].astype(float) + rows["age"].astype(float) + 30 * (rows["home"] == "own")
        approved = 1 / (1 + np.exp((100.25 - score.to_numpy()) / 10))
        return np.column_stack([1 - approved, approved])

    def predict(self, rows):
        return self.predict_proba(rows).argmax(axis=1)


def applicants():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "income": rng.uniform(0, 90, 200).round(1),
            "age": rng.integers(18, 70, 200),
            "home": pd.Categorical(rng.choice(["own", "rent", "free"], 200)),
        }
    )


def fitted(peer, frozen):
    train = applicants()
    peer.fit(Setup(Bank(), train, Bank().predict(train), frozen, 0))
    return peer


PEERS = {path.name: yaml.safe_load(path.read_text()) for path in (files("ilsbench.conf") / "peer").iterdir()}


@pytest.mark.parametrize("frozen", [[], ["age"]], ids=["free", "frozen"])
@pytest.mark.parametrize("name", sorted(PEERS))
def test_every_peer_keeps_the_contract(name, frozen, capsys):
    rows = applicants().iloc[[3, 1, 4]]
    targets = 1 - Bank().predict(rows)
    peer = fitted(bound("peer", PEERS[name])(), frozen)
    answers = peer.explain(rows, targets)
    assert answers.columns.tolist() == rows.columns.tolist()
    np.testing.assert_array_equal(Bank().predict(answers), targets)
    np.testing.assert_array_equal(answers[frozen], rows[frozen])
    pd.testing.assert_frame_equal(peer.explain(rows, targets), answers)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("name", sorted(PEERS))
def test_every_peer_returns_a_hopeless_row_as_it_is(name):
    rows = applicants().iloc[:3].assign(income=[1.5, 60.0, 2.5], age=[20, 30, 21])
    rows["home"] = pd.Categorical(["rent"] * 3, dtype=rows["home"].dtype)
    budget = {setting: 100 for setting in ("max_calls", "max_layers") if setting in PEERS[name]}
    answers = fitted(bound("peer", PEERS[name] | budget)(), ["income", "age"]).explain(
        rows, np.ones(3, dtype=int)
    )
    assert answers.iloc[[0, 2]].to_numpy().tolist() == rows.iloc[[0, 2]].to_numpy().tolist()
    assert answers["home"].tolist() == ["rent", "own", "rent"]


def test_the_scan_takes_the_smallest_single_change_and_extends_when_there_is_none():
    rows = applicants().iloc[:2].assign(income=[50.0, 0.0], age=[45, 0])
    rows["home"] = pd.Categorical(["rent"] * 2, dtype=rows["home"].dtype)
    answers = fitted(GreedyScan(grid=200), []).explain(rows, np.ones(2, dtype=int))
    income = applicants()["income"]
    assert answers.iloc[0].tolist() == [income[income > 55.25].min(), 45, "rent"]
    assert answers.iloc[1].tolist() == [income.max(), 18, "rent"]
    limited = fitted(GreedyScan(max_changes=1), []).explain(rows, np.ones(2, dtype=int))
    assert Bank().predict(limited).tolist() == [1, 0]


def test_dice_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr("ils._utils.extras.find_spec", lambda name: None)
    with pytest.raises(ModuleNotFoundError, match="peers"):
        fitted(Dice(), [])
