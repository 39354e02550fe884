"""The intervals and tests, against worked examples, independent code and copies of one method."""

from dataclasses import replace

import numpy as np
import pytest
from report.generated import every_task, record, results_of
from scipy import stats

from ilsbench.scripts.report.exhibits.paired import paired_table
from ilsbench.scripts.report.exhibits.ranks import rank_exhibits, ranking
from ilsbench.scripts.report.statistics.paired import Observation, Settings, paired
from ilsbench.scripts.report.statistics.ranks import cliques, holm, signed_rank_tests

# The AUCs of four variants of C4.5 on 14 datasets: Demšar (2006), Tables 2 and 6. His ranks break one tie
# that his three digits do not show, so that value has a fourth.
DEMSAR = {
    "C4.5": [763, 599, 954, 628, 882, 936, 661, 583, 775, 1000, 940, 619, 972, 957],
    "m": [768, 591, 971, 661, 888, 931, 668, 583, 838, 1000, 962, 666, 981, 978],
    "cf": [771, 590, 968, 654, 886, 916, 609, 563, 866, 1000, 965, 614, 975.1, 946],
    "m+cf": [798, 569, 967, 657, 898, 931, 685, 625, 875, 1000, 962, 669, 975, 970],
}
# Hours of sleep that ten patients gained from two drugs: Student (1908).
SLEEP = (
    [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4],
    [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0],
)


def sample(values, **fields):
    return {seed: Observation(value, **fields) for seed, value in enumerate(values)}


def of_rows(lines):
    return {seed: Observation(np.nanmean(line), rows=line) for seed, line in enumerate(lines)}


def test_students_own_example():
    gap = paired(*map(sample, SLEEP), False, Settings())
    assert (gap.value, gap.low, gap.high) == pytest.approx((1.58, 0.70, 2.46), abs=0.005)
    assert (gap.low, gap.high) == pytest.approx(stats.ttest_rel(*SLEEP).confidence_interval())
    assert (gap.outcome(1), gap.outcome(-1), gap.reversed().outcome(1)) == ("win", "loss", "loss")


def test_nadeau_and_bengios_correction_widens_it_by_the_share_of_test_rows():
    """With ten seeds and one test row for two, the variance grows by (1/10 + 1/2) / (1/10) = 6."""
    plain, corrected = (
        paired(*(sample(own, test_ratio=0.5) for own in SLEEP), each, Settings()) for each in (0, 1)
    )
    assert corrected.high - corrected.low == pytest.approx(6**0.5 * (plain.high - plain.low))
    assert corrected.outcome(1) == "tie"


def test_each_kind_of_score_gets_its_interval():
    lines = paired_table(results_of(every_task())).lines.query("task == 'embedding'")
    kinds = lines.groupby("metric")["interval"].first()
    assert kinds[["triplet_accuracy", "outlier_change"]].tolist() == ["t"] * 2
    assert set(kinds[["knn_accuracy", "test_accuracy", "heldout_triplet_accuracy"]]) == {"corrected t"}


def test_two_accuracies_that_differ_by_one_row_twice_are_no_win():
    gap = paired(sample([0.91, 0.81], step=0.01), sample([0.9, 0.8], step=0.01), True, Settings())
    assert gap.outcome(1) == "tie"


def test_the_bootstrap_agrees_with_a_plain_loop():
    random = np.random.default_rng(0)
    gaps = random.exponential(size=(4, 40)) + random.normal(0, 0.3, (4, 1))
    gaps[random.random(gaps.shape) < 0.2] = np.nan
    means = [
        np.mean([np.nanmean(random.choice(line, 40)) for line in random.choice(gaps, 4)]) for _ in range(4000)
    ]
    gap = paired(of_rows(gaps), of_rows(np.zeros_like(gaps)), False, Settings(resamples=20_000))
    assert (gap.low, gap.high) == pytest.approx(np.quantile(means, [0.025, 0.975]), abs=0.03)
    assert gap.rows == np.isfinite(gaps).sum()


def test_one_seed_has_a_figure_and_no_interval():
    gap = paired(of_rows([np.ones(500)]), of_rows([np.zeros(500)]), False, Settings())
    assert (gap.value, gap.low, gap.outcome(1)) == (1, None, None)


def test_demsars_wilcoxon_test():
    """His sums of ranks are 93 and 12, and the difference is significant."""
    (test,) = signed_rank_tests({"m": np.subtract(DEMSAR["m"], DEMSAR["C4.5"]).tolist()}, 0.95).values()
    assert (test.statistic, test.outcome) == (12, "win")


def test_demsars_mean_ranks():
    records = [
        record(f"set{at}", method, {"knn_accuracy": value / 1000})
        for method, values in DEMSAR.items()
        for at, value in enumerate(values)
    ]
    found = ranking(results_of(records).spaces, "knn_accuracy")
    assert [entrant.method for entrant in found.entrants] == ["m+cf", "m", "cf", "C4.5"]
    assert found.ranks.mean(axis=0) == pytest.approx([1.964, 2.000, 2.893, 3.143], abs=0.001)
    assert found.sample == "14 datasets, Friedman p = 0.017"
    picture, table = rank_exhibits(results_of(records))
    assert (picture.name, table.name) == ("critical_difference_embedding", "ranks")


def test_holm_steps_down():
    """Against 0.05/3 and 0.05/2, the first two are significant. Bonferroni would pass only the first."""
    assert holm([0.019, 0.607, 0.016]) == pytest.approx([0.048, 0.607, 0.048])
    assert holm([0.6, 0.7]).tolist() == [1, 1]


def test_too_few_datasets_decide_nothing():
    ahead = [1, 2, 3, 4, 5, 6]
    assert signed_rank_tests({"five": ahead[:5]}, 0.95)["five"].outcome is None
    assert signed_rank_tests({"six": ahead}, 0.95)["six"].outcome == "win"
    assert {test.outcome for test in signed_rank_tests({"a": ahead, "b": ahead}, 0.95).values()} == {None}


def test_a_bar_joins_only_methods_that_do_not_differ():
    assert cliques([1, 2, 3, 4, 9], lambda first, second: second - first > 2) == [(0, 2), (1, 3)]


def test_a_method_does_not_beat_an_exact_copy_of_itself():
    own = [
        each
        for at in range(8)
        for each in every_task(f"set{at}", seed=at)
        if (each.task, each.method) == ("embedding", "pca")
    ]
    results = results_of([*own, *(replace(each, method="copy") for each in own)])
    lines = paired_table(results).lines
    assert set(lines["outcome"]) == {"tie"}
    assert not lines[["difference", "low", "high"]].any(axis=None)
    assert [test.outcome for test in ranking(results.spaces, "knn_accuracy").tests.values()] == ["tie"]


@pytest.mark.parametrize("kind", ["t", "bootstrap", "across datasets"])
def test_a_noisy_copy_seldom_wins_or_loses_and_a_better_method_wins(kind):
    random = np.random.default_rng(0)

    def outcome(lead):
        if kind == "across datasets":
            return signed_rank_tests({0: random.normal(lead, 1, 12).tolist()}, 0.95)[0].outcome
        make, shape = (sample, 5) if kind == "t" else (of_rows, (3, 30))
        return paired(
            make(random.normal(lead, 1, shape)), make(random.normal(0, 1, shape)), False, Settings()
        ).outcome(1)

    assert np.mean([outcome(0) != "tie" for _ in range(400)]) < 0.08
    assert np.mean([outcome(4) == "win" for _ in range(50)]) > 0.9


def test_two_outlier_changes_that_differ_by_one_row_twice_are_no_win():
    def outcome(rows_apart):
        records = [
            record("wine", method, {"outlier_change": (changed + more) / 67}, seed=seed)
            for method, more in (("ils", 0), ("pca", rows_apart))
            for seed, changed in enumerate([3, 7])
        ]
        return paired_table(results_of(records)).lines.query("method == 'ils'")["outcome"].item()

    assert (outcome(1), outcome(10)) == ("tie", "win")
