"""Each rule in both directions, on scores whose verdict is plain by hand."""

from dataclasses import replace

import numpy as np
import pytest
from report.generated import explained, record, results_of

from ilsbench.scripts.report.claims import evidence
from ilsbench.scripts.report.claims.findings import overall
from ilsbench.scripts.report.claims.paper import CLAIMS
from ilsbench.scripts.report.data.names import ACCURACIES, PAPER_DATASETS
from ilsbench.scripts.report.data.published import SEARCHED_DATASETS, K
from ilsbench.scripts.report.exhibits.spaces import quality_table
from ilsbench.scripts.report.statistics.paired import Settings

YES, PARTLY, NO, UNTESTED = "reproduced", "partly", "not reproduced", "untested"
WEAK = {"vae": 0.5, "umap": 0.4, "trimap": 0.3}


def findings(number, records, side=evidence.with_our_settings):
    return CLAIMS[number - 1].findings(side(results_of(records)))


def ours(number, records):
    return [finding.verdict for finding in findings(number, records)]


def papers(number, records):
    return [finding.verdict for finding in findings(number, records, evidence.with_paper_settings)]


def spaces(metrics, datasets=PAPER_DATASETS, k=2, seeds=1, noise=0.001, **values):
    metrics, random = [metrics] if isinstance(metrics, str) else metrics, np.random.default_rng(k)
    return [
        record(dataset, method, dict.fromkeys(metrics, value + random.normal(0, noise)), k=k, seed=seed)
        for dataset in datasets
        for method, value in values.items()
        for seed in range(seeds)
    ]


def searches(datasets=SEARCHED_DATASETS, space="ils", seeds=2, continuous=0.3, **methods):
    details = {"continuous_feature_share": continuous}
    return [
        explained(dataset, method, seed, details=details, space=space, **own)
        for dataset in datasets
        for method, own in methods.items()
        for seed in range(seeds)
    ]


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([YES, YES], YES),
        ([YES, NO], PARTLY),
        ([NO, UNTESTED], NO),
        ([YES, UNTESTED], UNTESTED),
        ([UNTESTED], UNTESTED),
    ],
)
def test_what_was_not_run_is_never_partly(parts, expected):
    assert overall(parts) == expected


def test_without_cells_nothing_is_tested():
    assert {verdict for n in range(1, 9) for judge in (ours, papers) for verdict in judge(n, [])} == {
        UNTESTED
    }


def test_the_papers_own_tables_are_judged_by_the_same_rule():
    side = evidence.as_published(Settings())
    assert [finding.verdict for finding in CLAIMS[6].findings(side)] == [YES] * 3
    assert CLAIMS[3].verdict(side) == UNTESTED, "it prints no numbers for Figure 2"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"ils": 0.9, "pca": 0.8, **WEAK}, [YES, YES]),
        ({"ils": 0.8, "pca": 0.9, **WEAK}, [NO, YES]),
        ({"ils": 0.8, "pca": 0.8, **WEAK}, [NO, YES]),
        ({"ils": 0.9, "pca": 0.45, **WEAK}, [YES, NO]),
        ({"ils": 0.9, "pca": 0.8}, [UNTESTED, UNTESTED]),
        ({"ils": 0.7, "pca": 0.8}, [NO, UNTESTED]),
    ],
)
def test_distances(values, expected):
    assert ours(1, spaces("triplet_accuracy", **values)) == expected


def test_only_the_papers_datasets_count_and_a_few_decide_nothing():
    values = {"ils": 0.9, "pca": 0.8, **WEAK}
    records = spaces("triplet_accuracy", [*PAPER_DATASETS[:3], *"abcdefghijkl"], seeds=3, **values)
    (first, _) = findings(1, records)
    assert (first.verdict, first.summary) == (
        UNTESTED,
        "too few datasets for a test; 3 wins, 0 ties, 0 losses of 3",
    )


def test_each_side_takes_its_own_methods_and_its_own_space():
    records = spaces("triplet_accuracy", ils=0.9, ils_paper=0.6, pca=0.8, vae_paper=0.85, **WEAK)
    assert (papers(1, records), ours(1, records)) == ([NO, NO], [YES, YES])

    fails, works = {"d_dist": [1, None]}, {"d_dist": [1, 1]}
    records = searches(ils=works, ils_sparse=works, gd=works, gsg=fails)
    assert (papers(7, records), ours(7, records)) == ([UNTESTED] * 3, [YES] * 3)
    assert papers(7, records + searches(space="ils_paper", ils=fails, gd=works, gsg=works)) == [NO, YES, NO]


def test_accuracy_is_judged_for_each_classifier():
    records = spaces(ACCURACIES, ils=0.9, pca=0.8, **WEAK)
    records = [
        replace(each, scores=each.scores | {"nn_accuracy": 0.7}) if each.method == "ils" else each
        for each in records
    ]
    assert ours(3, records) == [YES, YES, NO]


@pytest.mark.parametrize(
    ("pca", "trimap", "expected"), [(0.2, 0.3, [YES, YES]), (0.1, 0.3, [NO, YES]), (0.2, 0.2, [YES, NO])]
)
def test_outliers(pca, trimap, expected):
    assert ours(2, spaces("outlier_change", ils=0.2, vae=0.2, umap=0.2, pca=pca, trimap=trimap)) == expected


def test_the_papers_trimap_stops_at_ten_dimensions():
    others = dict.fromkeys(["ils", "ils_paper", "vae", "vae_paper", "pca", "umap"], 0.1)
    records = spaces("outlier_change", k=10, trimap=0.3, **others) + spaces(
        "outlier_change", k=30, trimap=0.01
    )
    assert (papers(2, records)[1], ours(2, records)[1]) == (YES, NO)


@pytest.mark.parametrize(
    ("curve", "noise", "expected"),
    [
        ({2: 0.6, 10: 0.85, 30: 0.852}, 0.001, YES),
        ({2: 0.6, 10: 0.85, 30: 0.852}, 0.1, NO),  # noise is no evidence of a plateau
        ({2: 0.8, 10: 0.8, 30: 0.8}, 0.001, NO),  # it never rose
        ({k: 0.9 - 0.8 / k for k in K}, 0.001, NO),  # it slows, but still gains 0.027
        ({k: 0.5 + k / 100 for k in K}, 0.001, NO),
        ({2: 0.6, 30: 0.9}, 0.001, UNTESTED),
    ],
)
def test_levelling_off(curve, noise, expected):
    records = [each for k, value in curve.items() for each in spaces(ACCURACIES, k=k, noise=noise, ils=value)]
    assert ours(4, records) == [expected] * 3


@pytest.mark.parametrize(
    ("on_tables", "on_images", "expected"),
    [(0.7, 0.89, [YES, YES]), (0.7, 0.69, [YES, NO]), (0.91, 0.9, [NO, NO]), (0.7, None, [YES, UNTESTED])],
)
def test_the_vae(on_tables, on_images, expected):
    records = spaces(ACCURACIES, PAPER_DATASETS[:10], ils=0.9, vae=on_tables)
    if on_images:
        records += spaces(ACCURACIES, PAPER_DATASETS[10:], ils=0.9, vae=on_images)
    assert ours(5, records) == expected


@pytest.mark.parametrize(
    ("count", "share", "continuous", "seeds", "expected"),
    [
        (0.1, 0.6, 0.3, 2, [YES, YES]),
        (0.9, 0.6, 0.3, 2, [NO, YES]),
        (0.1, 0.6, 0.7, 2, [YES, NO]),
        (0.1, 0.15, 0.1, 2, [YES, NO]),
        (0.1, 0.6, 0.3, 1, [YES, UNTESTED]),
    ],
)
def test_fewest_changes(count, share, continuous, seeds, expected):
    rival = {"d_count": [0.5] * 4, "continuous_share": [share] * 4}
    own = {"d_count": [count] * 8, "continuous_share": [0.2] * 8}
    records = searches(seeds=seeds, continuous=continuous, ils_sparse=own, gd=rival, gsg=rival)
    assert ours(6, records) == [expected[0]] * 2 + [expected[1]] * 2


def test_one_missed_row_is_not_always_and_some_datasets_are_not_all():
    works, misses = {"d_dist": [1] * 500}, {"d_dist": [1] * 499 + [None]}
    some = searches(SEARCHED_DATASETS[1:], ils_sparse=works, gd=works, gsg=works)
    assert ours(7, some) == [UNTESTED] * 3
    assert ours(7, some + searches(SEARCHED_DATASETS[:1], ils_sparse=misses, gd=works, gsg=misses)) == [
        NO,
        YES,
        YES,
    ]


@pytest.mark.parametrize(("seconds", "expected"), [(0.00001, [YES, YES]), (0.001, [NO, YES]), (5, [NO, NO])])
def test_speed(seconds, expected):
    times = {"ils_sparse": seconds, "gd": 0.00002, "gsg": 1}
    assert ours(8, searches(**{name: {"seconds": t, "d_dist": [1]} for name, t in times.items()})) == expected


@pytest.mark.parametrize("seed", range(5))
def test_the_counts_beside_a_claim_are_those_of_its_evidence_and_of_table_2(seed):
    random = np.random.default_rng(seed)
    records = [
        each
        for at, name in enumerate(PAPER_DATASETS)
        for each in spaces(
            "triplet_accuracy",
            [name],
            2,
            1 + 3 * (at % 4 > 0),
            0.01,
            ils=random.uniform(0.76, 0.88),
            pca=0.8,
            **WEAK,
        )
    ]
    finding = findings(1, records)[0]
    words = [row.entries[-1].text for row in finding.panel.rows]
    table = quality_table(results_of(records)).panels[0]
    assert [word == "win" for word in words] == [row.entries[0].best for row in table.rows]
    counts = finding.summary.partition("; ")[2]
    assert counts == finding.panel.totals[0].entries[-1].text
    assert int(counts.split()[0]) == words.count("win") == table.totals[0].entries[0].value
    assert counts.endswith("of 9") and table.totals[0].entries[0].detail == ["of 9"]
