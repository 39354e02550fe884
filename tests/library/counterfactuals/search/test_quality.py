"""How sparse and cheap answers are: against brute force on small tables, and recorded figures on wide."""

from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import ils
from ils.counterfactuals.search import beam, sparse


def network(seed, width, hidden):
    """A random smooth function of rows in [0, 1], with interactions."""
    random = np.random.default_rng(seed)
    inner, outer = random.normal(0, 4 / width**0.5, (width, hidden)), random.normal(size=hidden)
    return lambda unit: np.tanh((unit - 0.5) @ inner) @ outer


@cache
def problem(seed, width, levels, accepted):
    """A table of whole numbers below `levels`, a model that accepts a share of it, and refused rows."""
    frame = pd.DataFrame(np.random.default_rng(seed).integers(levels, size=(2000, width)))
    score = network(seed, width, hidden=8)
    cut = np.quantile(score(frame.to_numpy() / (levels - 1)), 1 - accepted)

    def model(rows):
        return expit(score(rows.to_numpy() / (levels - 1)) - cut)

    return model, ils.Explainer(model).fit(frame), frame[model(frame) < 0.5].head(60)


def measure(seed, width, levels, accepted):
    """Each row's changed columns and their summed distance; infinite where it has no answer."""
    _, explainer, rows = problem(seed, width, levels, accepted)
    answers = explainer.explain(rows, 1)
    moved = np.full(rows.shape, np.inf)
    moved[answers.found] = np.abs(answers.counterfactuals - rows[answers.found]) / (levels - 1)
    return np.where(answers.found, (moved > 0).sum(axis=1), np.inf), moved.sum(axis=1)


@cache
def brute_force(seed, width, levels, accepted):
    model, _, rows = problem(seed, width, levels, accepted)
    every = np.array(list(product(range(levels), repeat=width)))
    hits = every[model(pd.DataFrame(every)) > 0.5]
    moved = np.abs(hits - rows.to_numpy()[:, None]) / (levels - 1)
    counts = (moved > 0).sum(axis=2)
    fewest = counts.min(axis=1)
    return fewest, np.where(counts == fewest[:, None], moved.sum(axis=2), np.inf).min(axis=1)


SMALL = [(7, 4, 9, 0.01), (0, 4, 20, 0.02), (1, 5, 10, 0.01), (2, 7, 5, 0.01), (3, 6, 7, 0.005)]
# The mean columns and distance that the search reached when these tests were written. It must not get worse.
WIDE = {
    (4, 20, 30, 0.005): (2.9, 1.776),
    (5, 40, 30, 0.01): (3.55, 2.463),
    (6, 150, 30, 0.02): (3.634, 2.618),
}


def check_small(table):
    (counts, distances), (fewest, least) = measure(*table), brute_force(*table)
    equal, is_exhaustive = counts == fewest, table[2] ** table[1] <= 20_000
    assert fewest.max() >= 3 and equal.mean() >= (1 if is_exhaustive else 0.98)
    assert distances[equal].sum() <= (1 + 1e-9 if is_exhaustive else 1.025) * least[equal].sum()


def check_wide(table):
    counts, distances = measure(*table)
    assert counts.mean() <= WIDE[table][0] + 0.001
    assert distances.mean() <= 1.01 * WIDE[table][1]


def check_needle(columns, width, **settings):
    """The model is flat but for one spot, so no score leads there."""
    frame = pd.DataFrame(np.random.default_rng(0).integers(30, size=(400, width)))
    frame.iloc[0, :columns] = 29 if columns > 2 else 0
    explainer = ils.Explainer(lambda rows: (rows.iloc[:, :columns] == 29).all(axis=1) * 1.0).fit(
        frame[~(frame.iloc[:, :2] == 29).all(axis=1) | (frame.index == 0)]
    )
    answers = explainer.explain(frame[1:4] % 29, 1, **settings)
    assert np.bincount(answers.changes["row"], minlength=3).tolist() == [columns] * 3


# Each check, and the stage without which it fails.
CHECKS = {
    "scan_singles": partial(check_needle, 1, 5, max_changes=1),
    "scan_pairs": partial(check_needle, 2, 5),
    "copy_prototypes": partial(check_needle, 4, 5),
    "beam_search": partial(check_wide, (4, 20, 30, 0.005)),
    "exchange": partial(check_wide, (5, 40, 30, 0.01)),
    "polish": partial(check_small, (0, 4, 20, 0.02)),
    "branch_and_bound": partial(check_small, (7, 4, 9, 0.01)),
}


@pytest.mark.parametrize("table", SMALL)
def test_small_tables_get_what_brute_force_gets(table):
    check_small(table)


@pytest.mark.parametrize("table", WIDE)
def test_wide_tables_get_the_recorded_figures(table):
    check_wide(table)


@pytest.mark.parametrize("stage", CHECKS)
def test_a_check_fails_without_each_stage(stage, monkeypatch):
    CHECKS[stage]()
    others = tuple(other for other in sparse.GENERAL_STAGES if other.__name__ != stage)
    monkeypatch.setattr(sparse, "STAGES", others)
    with pytest.raises(AssertionError):
        CHECKS[stage]()


@pytest.mark.parametrize(
    "check", [partial(check_small, SMALL[1]), *(partial(check_wide, table) for table in WIDE)]
)
def test_a_beam_of_width_one_fails(check, monkeypatch):
    monkeypatch.setattr(beam, "WIDTH", 1)
    with pytest.raises(AssertionError):
        check()
