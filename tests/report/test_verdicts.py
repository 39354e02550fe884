"""Each rule in both directions, on scores whose verdict is plain by hand."""

import numpy as np
import pytest
from report.generated import published_records, record, results_of

from ilsbench.scripts.report import evidence
from ilsbench.scripts.report.claims import CLAIMS
from ilsbench.scripts.report.differences import differences_table
from ilsbench.scripts.report.expectations import D_COUNT_TARGETS, expectations
from ilsbench.scripts.report.names import ACCURACIES
from ilsbench.scripts.report.scores import PAPER_DATASETS

YES, PARTLY, NO, UNTESTED = "reproduced", "partly", "not reproduced", "not tested"
TABLES = ("credit", "adult", "sonar")


def ours(number, records):
    return CLAIMS[number - 1].verdict(evidence.with_our_settings(results_of(records)))


def papers(number, records):
    return CLAIMS[number - 1].verdict(evidence.with_paper_settings(results_of(records)))


def spaces(metrics, datasets=TABLES, k=2, seed=0, **values):
    metrics = [metrics] if isinstance(metrics, str) else metrics
    return [
        record(dataset, method, dict.fromkeys(metrics, value), k=k, seed=seed)
        for dataset in datasets
        for method, value in values.items()
    ]


def searches(datasets=TABLES, continuous=0.3, **scores):
    details = {"continuous_feature_share": continuous}
    return [
        record(dataset, method, own, task="counterfactual", details=details)
        for dataset in datasets
        for method, own in scores.items()
    ]


def test_the_rules_accept_the_papers_own_tables():
    verdicts = [claim.verdict(evidence.as_published()) for claim in CLAIMS]
    # The paper prints no numbers for its Figures 2 and 3.
    assert verdicts == [YES, YES, YES, UNTESTED, YES, PARTLY, YES, YES]


def test_without_cells_nothing_is_tested():
    assert {judge(number, []) for number in range(1, 9) for judge in (ours, papers)} == {UNTESTED}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"ils": 0.9, "pca": 0.8, "umap": 0.7}, YES),
        ({"ils": 0.8, "pca": 0.9, "umap": 0.7}, PARTLY),
        ({"ils": 0.9, "pca": 0.7, "umap": 0.8}, PARTLY),
        ({"ils": 0.8, "pca": 0.7, "umap": 0.9}, NO),
        ({"ils": 0.9, "pca": 0.8}, PARTLY),
        ({"ils": 0.9}, UNTESTED),
        ({"pca": 0.9, "umap": 0.7}, UNTESTED),
    ],
)
def test_distances(values, expected):
    assert ours(1, spaces("triplet_accuracy", **values)) == expected


def test_each_side_takes_its_own_methods():
    records = spaces("triplet_accuracy", ils=0.9, ils_paper=0.6, pca=0.8, vae=0.7, vae_paper=0.85)
    assert (papers(1, records), ours(1, records)) == (NO, YES)
    assert papers(1, [each for each in records if each.method != "ils_paper"]) == UNTESTED

    fails, works = {"success": 0.8}, {"success": 1.0}
    records = searches(ils=fails, ils_sparse=works, gd=works, gsg=fails)
    assert (papers(7, records), ours(7, records)) == (PARTLY, YES)


@pytest.mark.parametrize(("lead", "expected"), [(0.005, NO), (0.02, YES)])
def test_a_lead_within_the_spread_between_seeds_is_a_tie(lead, expected):
    records = [
        each
        for seed, level in enumerate([0.79, 0.80, 0.81])
        for each in spaces(ACCURACIES, seed=seed, ils=level + lead, pca=level)
    ]
    assert ours(3, records) == expected


def test_most_is_more_than_half_and_a_tie_counts_a_half():
    win, loss = spaces(ACCURACIES, ["a"], ils=0.9, pca=0.8), spaces(ACCURACIES, ["b"], ils=0.7, pca=0.8)
    tie = spaces(ACCURACIES, ["c"], ils=0.8, pca=0.8)
    assert [ours(3, records) for records in (win + loss, win + tie, win + tie + loss)] == [NO, YES, NO]


def test_accuracy_is_judged_for_each_classifier():
    ahead = {"knn_accuracy": 0.9, "svm_accuracy": 0.9, "nn_accuracy": 0.7}
    assert ours(3, [record("a", "ils", ahead), *spaces(ACCURACIES, ["a"], pca=0.8)]) == PARTLY


def test_outliers():
    def run(winners, trimap):
        return [
            each
            for dataset, winner in zip(TABLES, winners, strict=True)
            for each in spaces(
                "outlier_change",
                [dataset],
                **{"ils": 0.2, "pca": 0.2, "vae": 0.2, "trimap": trimap, winner: 0.1},
            )
        ]

    assert ours(2, run(["ils", "pca", "vae"], trimap=0.3)) == YES
    assert ours(2, run(["pca", "pca", "vae"], trimap=0.3)) == PARTLY
    assert ours(2, run(["ils", "pca", "vae"], trimap=0.15)) == PARTLY
    assert ours(2, run(["pca", "pca", "vae"], trimap=0.15)) == NO


def test_the_papers_trimap_stops_at_ten_dimensions():
    records = spaces("outlier_change", ["a"], k=10, ils=0.1, ils_paper=0.1, trimap=0.3)
    records += spaces("outlier_change", ["a"], k=30, trimap=0.0)
    assert (papers(2, records), ours(2, records)) == (PARTLY, NO)


@pytest.mark.parametrize(
    ("curve", "expected"),
    [
        ({2: 0.6, 10: 0.85, 30: 0.87}, YES),
        ({2: 0.8, 10: 0.8, 30: 0.805}, YES),
        ({k: 0.5 + k / 100 for k in (2, 5, 10, 15, 20, 30)}, NO),
        ({2: 0.6, 30: 0.9}, UNTESTED),
    ],
)
def test_levelling_off(curve, expected):
    assert (
        ours(4, [each for k, value in curve.items() for each in spaces(ACCURACIES, k=k, ils=value)])
        == expected
    )


@pytest.mark.parametrize(
    ("on_tables", "on_images", "expected"),
    [(0.7, 0.89, YES), (0.89, 0.89, PARTLY), (0.7, 0.7, PARTLY), (0.9, 0.7, NO)],
)
def test_the_vae(on_tables, on_images, expected):
    records = spaces(ACCURACIES, ils=0.9, vae=on_tables) + spaces(
        ACCURACIES, ["mnist"], ils=0.9, vae=on_images
    )
    assert ours(5, records) == expected


@pytest.mark.parametrize(
    ("count", "share", "continuous", "expected"),
    [
        (0.1, 0.6, 0.3, YES),
        (0.9, 0.6, 0.3, PARTLY),
        (0.1, 0.6, 0.7, PARTLY),
        (0.9, 0.1, 0.3, NO),
        (0.9, 1, 1, NO),
    ],
)
def test_fewest_changes(count, share, continuous, expected):
    rival = {"d_count": 0.5, "continuous_share": share}
    own = {"d_count": count, "continuous_share": 0.2}
    assert ours(6, searches(continuous=continuous, ils_sparse=own, gd=rival, gsg=rival)) == expected


def test_one_missed_row_is_not_always():
    def run(ils, gd, gsg, datasets=TABLES):
        return searches(datasets, ils_sparse={"success": ils}, gd={"success": gd}, gsg={"success": gsg})

    assert ours(7, run(1, 1, 1) + run(1, 1, 0.9, ["x"])) == YES
    assert ours(7, run(1, 1, 0.5) + run(0.9999, 1, 0.5, ["x"])) == PARTLY
    assert ours(7, run(0.9, 0.9, 1)) == NO


@pytest.mark.parametrize(("seconds", "expected"), [(0.00001, YES), (0.001, PARTLY), (5, NO)])
def test_speed(seconds, expected):
    times = {"ils_sparse": seconds, "gd": 0.00002, "gsg": 1}
    assert ours(8, searches(**{method: {"seconds_per_row": t} for method, t in times.items()})) == expected


@pytest.mark.parametrize("seed", range(10))
def test_the_count_of_wins_agrees_with_brute_force(seed):
    methods = ["ils", "vae", "pca", "umap"]
    values = np.random.default_rng(seed).integers(70, 76, (7, len(methods), 3)) / 100
    records = [
        record(f"set{dataset}", methods[method], {"triplet_accuracy": value}, k=2 + k)
        for (dataset, method, k), value in np.ndenumerate(values)
    ]
    best = values.max(axis=2)
    finding = CLAIMS[0].findings(evidence.with_our_settings(results_of(records)))[0]
    assert [case.outcome for case in finding.cases] == np.sign(best[:, 0] - best[:, 1:].max(axis=1)).tolist()


def statuses(records):
    return [expectation.status for expectation in expectations(results_of(records))]


def shifted(method, shift, datasets=PAPER_DATASETS):
    return published_records(lambda d, m, _, value: value + shift * (m == method and d in datasets))


def test_pca_is_expected_near_the_paper_on_ten_datasets():
    assert statuses(shifted("pca", 0.01))[0] == "met"
    assert statuses(shifted("pca", -0.02, PAPER_DATASETS[:2]))[0] == "met"
    assert statuses(shifted("pca", -0.02, PAPER_DATASETS[:3]))[0] == "not met"
    assert statuses([each for each in published_records() if each.dataset in TABLES])[0] == "undecided"
    assert statuses([]) == [UNTESTED] * 3


def test_ils_is_expected_near_the_paper_and_ahead_of_pca():
    assert statuses(shifted("pca", -0.1))[1] == "met"
    assert statuses(published_records())[1] == "not met"
    both_low = published_records(
        lambda _, method, __, value: value - {"ils": 0.02, "pca": 0.1}.get(method, 0)
    )
    assert statuses(both_low)[1] == "not met"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, "met"),
        *[
            (c, "not met")
            for c in ({"d_count": 0.3}, {"success": 0.999}, {"well_formed": 0.9}, {"d_dist": 2})
        ],
    ],
)
def test_the_sparse_targets(change, expected):
    records = []
    for dataset, target in D_COUNT_TARGETS.items():
        scores = {"success": 1, "well_formed": 1, "d_count": target, "d_dist": 1} | (
            change if dataset == "adult" else {}
        )
        records += searches([dataset], ils_sparse=scores, ils={"d_dist": 2})
    assert statuses(records)[2] == expected


def test_only_large_differences_are_listed():
    assert not differences_table(results_of(published_records()))
    changes = {
        ("sonar", "vae", "knn_accuracy"): 0.06,
        ("sonar", "pca", "knn_accuracy"): 0.04,
        ("credit", "ils", "d_count"): 0.12,
        ("credit", "ils", "seconds_per_row"): 100,
    }
    table = differences_table(results_of(published_records(lambda *cell: cell[3] + changes.get(cell[:3], 0))))
    assert [[row.keys for row in panel.rows] for panel in table.panels] == [
        [["VAE", "sonar"]],
        [["ILS", "credit"]],
    ]
