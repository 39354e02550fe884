import numpy as np
import pandas as pd
import pytest

from ils._tabular.encoding import TableEncoder
from ilsbench.metrics.changes import changed_columns, changed_features, continuous_features
from ilsbench.metrics.d_count import d_count
from ilsbench.metrics.d_dist import d_dist
from ilsbench.metrics.decoding import nearest_codes
from ilsbench.metrics.implausibility import implausibility
from ilsbench.metrics.l1_distance import l1_distance
from ilsbench.metrics.success import successes
from ilsbench.metrics.well_formed import well_formed

TABLE = pd.DataFrame(
    {
        "age": [20, 30, 60, 40],
        "colour": ["blue", "green", "red", "blue"],
        "owner": [True, False, True, False],
        "debt": [0, np.nan, 10, 4],
        "size": pd.Categorical(["s", "m", "l", "s"], ["s", "m", "l"], ordered=True),
        "constant": 7,
    }
)
ENCODER = TableEncoder().fit(TABLE)
FEATURES = ENCODER.get_feature_names_out().tolist()
BEFORE = ENCODER.transform(TABLE)
EDITED = TABLE.assign(age=[40, 30, 60, 40], colour=["red", "green", "red", "blue"], debt=[0, 4, 10, 4])
AFTER = ENCODER.transform(EDITED)


def test_counts_and_distances_of_known_edits():
    assert d_count(changed_features(BEFORE, AFTER)).mean() == pytest.approx(4 / (4 * 9))
    assert d_count(changed_columns(BEFORE, AFTER, ENCODER)).mean() == pytest.approx(3 / (4 * 6))
    assert sorted(d_dist(BEFORE, AFTER)) == pytest.approx([0, 0, 1, 3**0.5])
    assert l1_distance(ENCODER.codes(TABLE), ENCODER.codes(EDITED), ENCODER).sum() == pytest.approx(2.5)


def test_no_change_scores_zero_and_a_small_change_of_everything_counts_in_full():
    assert not d_count(changed_features(BEFORE, BEFORE + 1e-15)).any()
    assert not d_dist(BEFORE, BEFORE).any()
    assert not l1_distance(ENCODER.codes(TABLE), ENCODER.codes(TABLE), ENCODER).any()
    assert d_count(changed_features(BEFORE, BEFORE + 1e-4)).tolist() == [1] * 4


def test_only_numbers_are_continuous():
    assert np.array(FEATURES)[continuous_features(ENCODER)].tolist() == ["age", "debt", "constant"]


def test_implausibility_is_the_distance_to_the_nearest_row():
    population = np.array([[0.0, 0], [10, 0]])
    assert implausibility(population, population).tolist() == [0, 0]
    assert implausibility(np.array([[3.0, 4], [10, 95]]), population).tolist() == [5, 95]


def test_success_asks_the_classifier():
    found = successes(
        lambda rows: (rows[:, 0] > 0).astype(int), np.array([[1], [-1], [1]]), np.array([1, 1, 0])
    )
    assert found.tolist() == [True, False, False]


@pytest.mark.parametrize("scaling", ["range", "shared"])
def test_decoding_undoes_the_encoding(scaling):
    encoder = TableEncoder(scaling=scaling).fit(TABLE)
    np.testing.assert_allclose(
        nearest_codes(encoder.transform(TABLE), encoder), encoder.codes(TABLE), atol=1e-12
    )


def test_real_rows_are_well_formed():
    assert well_formed(BEFORE, AFTER, ENCODER).all()
    assert well_formed(BEFORE, BEFORE[::-1], ENCODER).all()


@pytest.mark.parametrize(
    ("feature", "value"),
    [
        ("age", 1.01),
        ("age", -1.01),
        ("colour=red", 1),
        ("colour=blue", 0),
        ("colour=blue", 0.9),
        ("owner", 0.5),
        ("size", 0.5),
        ("debt is missing", 0.3),
        ("constant", 0.1),
    ],
)
def test_an_impossible_value_is_not_well_formed(feature, value):
    after = BEFORE.copy()
    after[0, FEATURES.index(feature)] = value
    assert well_formed(BEFORE, after, ENCODER).tolist() == [False, True, True, True]


def test_an_untouched_value_outside_the_training_range_is_no_fault():
    rows = TABLE.assign(age=99, colour="pink")
    before, after = ENCODER.transform(rows), ENCODER.transform(rows.assign(owner=~rows["owner"]))
    assert well_formed(before, after, ENCODER).all()
