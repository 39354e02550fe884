import io
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from report.generated import every_task, explained, published_records, record, results_of

from ils._tabular.spreadsheet import csv_text
from ilsbench.scripts.records import Cell
from ilsbench.scripts.report.data.exports import exports
from ilsbench.scripts.report.exhibits import searches, spaces, variants
from ilsbench.scripts.report.exhibits.coverage import cost_table, notices, unfinished_table
from ilsbench.scripts.report.exhibits.differences import differences_table
from ilsbench.scripts.report.exhibits.paired import paired_table
from ilsbench.scripts.report.exhibits.verdicts import verdict_tables
from ilsbench.scripts.report.render import formats
from ilsbench.scripts.report.render.latex import latex
from ilsbench.scripts.report.render.table import Entry, Panel, Row, Table


def seeded(dataset, method, metric, values, **fields):
    return [
        record(dataset, method, {metric: value}, seed=seed, **fields) for seed, value in enumerate(values)
    ]


def as_csv(table):
    return pd.read_csv(io.StringIO(csv_text(formats.frame(table))))


def triplets(records, missing=()):
    frame = as_csv(spaces.quality_table(results_of(records, missing)))
    return frame[frame["Panel"] == "Triplet accuracy"].set_index("Dataset")


@pytest.mark.parametrize(
    ("ours", "theirs", "wins"),
    [
        ([0.81, 0.712, 0.909], [0.8, 0.7, 0.9], True),  # a small lead that every seed shows
        ([0.95, 0.7, 0.99], [0.8, 0.7, 0.9], False),  # a large one that they do not
        ([0.99], [0.1], False),
        ([0.91, 0.92, 0.93], [0.1], False),
    ],
)
def test_bold_is_an_interval_that_excludes_zero(ours, theirs, wins):
    records = seeded("a", "ils", "triplet_accuracy", ours) + seeded("a", "pca", "triplet_accuracy", theirs)
    results = results_of(records)
    (panel,) = spaces.quality_table(results).panels
    assert [entry.best for entry in panel.rows[0].entries] == [wins, False]
    assert [entry.numbers["n"] for entry in panel.rows[0].entries] == [len(ours), len(theirs)]
    line = paired_table(results).lines.iloc[0]
    assert (line["seeds"], line["outcome"] == "win") == (len(theirs), wins)


@pytest.mark.parametrize("seed", range(5))
def test_means_spreads_and_winning_k_agree_with_pandas(seed):
    records = every_task(seed=seed)
    long = exports(results_of(records))["results.csv"].query(
        "metric == 'triplet_accuracy' and method == 'pca'"
    )
    by_k = long.groupby("k")["value"].agg(["mean", "std"])
    k = by_k["mean"].idxmax()
    shown = triplets(records).loc["adult", ["PCA", "PCA sd", "PCA k", "PCA published"]]
    np.testing.assert_allclose(shown.to_numpy(float), [*by_k.loc[k], k, 0.9309])


def test_the_smallest_k_wins_a_tie_and_lower_outlier_change_is_better():
    values = {("ils", 2): 0.3, ("ils", 5): 0.1, ("ils", 10): 0.1, ("pca", 2): 0.2}
    records = [record("a", method, {"outlier_change": value}, k=k) for (method, k), value in values.items()]
    ils, _ = spaces.quality_table(results_of(records)).panels[0].rows[0].entries
    assert (ils.text, ils.numbers["k"]) == ("0.1000", 5)


def test_the_papers_settings_and_the_raw_features_take_no_win_and_a_users_method_competes():
    values = {
        "ils": (0.8, 0.2),
        "ils_paper": (0.99, 0.9),
        "raw": (1, 1),
        "pca": (0.7, 0.1),
        "my.Method": (0.75, 0.25),
    }
    records = [
        each
        for method, own in values.items()
        for dataset, value in zip("ab", own, strict=True)
        for each in seeded(dataset, method, "triplet_accuracy", [value, value - 0.01])
    ]
    wins = triplets(records).loc["wins"]
    assert wins[["ILS", "PCA", "my.Method", "ILS n"]].tolist() == [1, 0, 1, 2]
    assert wins[["ILS paper", "Raw features"]].isna().all()


def test_trimap_is_also_given_over_the_papers_range_of_k():
    records = [
        record("sonar", "trimap", {"triplet_accuracy": value}, k=k) for k, value in ((10, 0.7), (30, 0.8))
    ]
    assert triplets(records).loc["sonar", ["TriMap", "TriMap remark"]].tolist() == [0.8, "k≤10: 0.7000"]


def test_a_cell_without_a_value_says_why():
    scores = {"triplet_accuracy": 0.9}
    records = [
        record("a", "ils", scores),
        record("a", "ils", k=5, outcome="timeout", message="over 60 s"),
        record("a", "vae", scores, outcome="error", message="boom"),
        record("a", "pca", outcome="skipped", message="k is too large"),
    ]
    missing = [Cell(task="embedding", dataset="a", method="umap", k=k) for k in (2, 5)]
    line = triplets(records, missing).loc["a"]
    assert line[["ILS remark", "VAE", "PCA", "UMAP"]].tolist() == [
        "incomplete",
        "error",
        "skipped",
        "not run",
    ]
    results = results_of(records, missing)
    listed = as_csv(unfinished_table(results))
    assert listed["Cause"].tolist() == ["timeout: over 60 s", "error: boom", "no record", "k is too large"]
    assert listed["Cells"].tolist() == [1, 1, 2, 1]
    assert "Partial run. Of 6 cells, 2 did not run and 2 failed." in map(str, notices(results))


def test_only_a_run_that_falls_short_gets_notices():
    def full(**fields):
        return [
            record(each.dataset, "ils", k=k, **fields)
            for each in published_records()
            for k in (2, 3, 4, 5, 7, 10, 15, 20, 25, 30)
        ]

    def titles(*arguments, **named):
        return [notice.title for notice in notices(results_of(*arguments, **named))]

    assert titles(full()) == []
    assert titles(full(), experiment="quick") == ["Quick run"]
    assert titles(full(config={"max_rows": 2000})) == ["Capped rows"]
    assert titles(full(variant="sigma=5")) == ["Changed settings"]
    assert titles(full()[:10]) == titles(full()[::10]) == ["Not the paper's grid"]
    assert titles([*full()[:10], record("adult", "ils", {"d_dist": 1}, "counterfactual")])[:2] == [
        "Left out",
        "One seed",
    ]


def test_a_variant_is_compared_on_the_seeds_that_both_have():
    records = seeded("a", "ils", "triplet_accuracy", [0.80, 0.82, 0.84])
    records += seeded("a", "ils", "triplet_accuracy", [0.7], variant="sigma=1")
    records += seeded("a", "ils", "triplet_accuracy", [0.79, 0.809], variant="sigma=5")
    panels = variants.variants_table(results_of(records)).panels
    assert [(panel.title, (entry := panel.rows[0].entries[0]).text, entry.remark) for panel in panels] == [
        ("ILS (sigma=1) less ILS", "-0.1000", ""),
        ("ILS (sigma=5) less ILS", "-0.0105", "loss"),
    ]
    assert triplets(records).loc["a", "ILS"] == pytest.approx(0.82)


def test_the_gain_from_labels_may_be_negative():
    scores, details = {"knn_accuracy_without": 0.7, "knn_accuracy_with": 0.6}, {"label_weights": [0, 0.5]}
    results = results_of(
        record("a", "ils", scores, "label_gain", details=details, seed=seed) for seed in range(3)
    )
    (row,) = variants.label_weight_table(results).panels[0].rows
    assert [(entry.text, entry.best) for entry in row.entries[1:4]] == [
        ("0.700", True),
        ("0.600", False),
        ("-0.100", False),
    ]


def test_algorithm_2_takes_the_smallest_best_k_and_never_looks_at_the_test_rows():
    curve = {2: (0.9, 0.8, 0.6), 5: (0.95, 0.7, 0.7), 10: (0.95, 0.75, 0.99)}
    names = "training_accuracy", "knn_accuracy", "test_accuracy"
    records = [record("a", "ils", dict(zip(names, own, strict=True)), k=k) for k, own in curve.items()]
    records.append(record("a", "raw", {"test_accuracy": 0.65}, k=None))
    panels = variants.algorithm_2_table(results_of(records)).panels
    assert [[entry.text for entry in panel.rows[0].entries] for panel in panels] == [
        ["5", "0.700", "-0.290", "+0.050"],
        ["2", "0.600", "-0.390", "-0.050"],
    ]


def test_searches_are_compared_on_the_rows_that_both_answered():
    """The slow search looks better only because it has just the easy rows."""
    records = [explained("a", "ils", seed, d_dist=[1, 1, 1, 9, 9, 9]) for seed in range(2)]
    records += [explained("a", "gsg", seed, d_dist=[2, 2, None]) for seed in range(2)]
    results = results_of(records)
    ours, theirs = searches.searches_table(results).panels[0].rows[0].entries
    assert (ours.text, ours.best, ours.remark) == ("5.00", True, "1.00 on the shared 4 rows")
    assert (theirs.text, theirs.best, theirs.numbers["rows"]) == ("2.00", False, 4)
    lines = paired_table(results).lines.query("method == 'ils'").set_index("metric")
    assert lines.loc["d_dist", ["difference", "rows", "interval"]].tolist() == [-1, 4, "bootstrap"]
    assert lines.loc["success", "rows"] == 6
    rows = exports(results)["counterfactual_rows.csv"]
    assert list(rows.columns) == [
        "task",
        "dataset",
        "space",
        "method",
        "variant",
        "seed",
        "row",
        "success",
        "d_dist",
    ]
    assert rows.query("method == 'gsg' and seed == 1")[["row", "success"]].to_numpy().tolist() == [
        [0, 1],
        [1, 1],
        [2, 0],
    ]


def test_scores_of_other_rows_are_never_paired():
    """Records of format 1 have no rows, and a run may be cut to fewer."""
    scores = {
        "ils": {"rows": 1000, "success": 1},
        "gd": {"rows": 1000, "success": 0.5},
        "gsg": {"rows": 100, "success": 1},
    }
    records = [
        record("a", name, own | {"d_dist": 1, "seconds_per_row": 1}, "counterfactual")
        for name, own in scores.items()
    ]
    records += [
        record("a", name, {"triplet_accuracy": 1}, config={"max_rows": cap})
        for name, cap in (("ils", 9), ("pca", 8))
    ]
    lines = paired_table(results_of(records)).lines
    assert set(lines["metric"]) == {"success", "seconds_per_row"}
    assert set(lines["method"]) == {"ils", "gd"}


def test_each_space_has_its_own_contest_and_a_search_is_paired_across_them():
    values = {("ils", "ils"): 1, ("ils", "gd"): 2, ("pca", "ils"): 4, ("pca", "gd"): 3}
    results = results_of(
        explained("a", method, seed, space=space, d_dist=[value] * 5)
        for (space, method), value in values.items()
        for seed in range(2)
    )
    panels = [panel for panel in searches.searches_table(results).panels if "d_dist" in panel.title]
    assert [[entry.best for entry in panel.rows[0].entries] for panel in panels] == [
        [True, False],
        [False, True],
    ]
    across = paired_table(results).lines.query(
        "metric == 'd_dist' and space == 'pca' and against_space == 'ils'"
    )
    assert across.set_index("method")["difference"].to_dict() == {"ils": 3, "gd": 1}


def test_only_large_differences_from_the_paper_are_listed():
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


def test_an_example_marks_what_changed_and_a_failure():
    records = every_task()
    failed = next(each for each in records if (each.task, each.method) == ("counterfactual", "gsg"))
    failed.details["examples"] = [failed.details["examples"][0] | {"found": False}]
    text = formats.markdown(searches.examples_table(results_of(records)))
    assert "| ILS | 30 | missing | *own* | 1 | yes |" in text
    assert "| GSG | – | – | – | not found | – |" in text


def test_a_column_named_like_a_heading_overwrites_nothing():
    table = searches.examples_table(results_of(every_task(column="Method")))
    assert formats.frame(table)["Method"].iloc[1].tolist() == ["ILS", 30]


def test_examples_never_mix_seeds():
    records = [replace(each, seed=1) if each.method == "gd" else each for each in every_task()]
    panel = searches.examples_table(results_of(records)).panels[0]
    assert [row.keys[0] for row in panel.rows] == ["The row", "ILS", "ILS sparse", "GSG"]


def test_peers_compete_within_a_dataset_and_a_set_of_constraints():
    seconds = {
        ("ils_sparse", "default"): 0.01,
        ("greedy", "default"): 0.5,
        ("ils_sparse", "frozen"): 2,
        ("greedy", "frozen"): 1,
    }
    records = [
        record("a", method, {"seconds_per_row": t + seed / 100}, "peers", None, variant=variant, seed=seed)
        for (method, variant), t in seconds.items()
        for seed in range(2)
    ]
    frame = as_csv(searches.peers_table(results_of(records))).dropna(subset="Seconds a row")
    assert frame["Seconds a row bold"].notna().tolist() == [True, False, False, True]


def test_counterfactuals_csv_has_one_line_for_each_dataset_and_method():
    records = [
        record("adult", "gsg", {"success": 0.0}, "counterfactual", seed=0),
        record("adult", "gsg", {"success": 0.5, "d_dist": 2.0, "impl": np.nan}, "counterfactual", seed=1),
        record("adult", "gsg", {"success": 1.0}, "peers", None),
    ]
    frames = exports(results_of(records))
    assert csv_text(frames["counterfactuals.csv"]).splitlines() == [
        "dataset,space,method,variant,k,seeds,d_dist,d_dist_sd,d_dist_n,impl,impl_sd,impl_n,success,success_sd,success_n",
        f"adult,ils,gsg,default,2,2,2.0,,1,,,0,0.25,{0.125**0.5},2",
    ]
    assert frames["peers.csv"]["success"].tolist() == [1.0]
    assert "peers.csv" not in exports(results_of(records[:2]))


AWKWARD = "[a]|b_ *c* <i> & 5% $x^2$ #~{\\d}\nnext"
AWKWARD_TABLE = Table(
    "t",
    AWKWARD,
    [Panel(AWKWARD, ["Name"], [AWKWARD], [Row([AWKWARD], [Entry(AWKWARD, best=True, remark=AWKWARD)])] * 2)],
    [AWKWARD],
)


def test_names_stay_text_in_markdown_and_latex():
    text = formats.markdown(AWKWARD_TABLE, [AWKWARD])
    assert text.count(r"\[a\]\|b\_ \*c\* \<i\> \& 5% \$x^2\$ \#\~{\\d} next") == 11
    escaped = (
        r"{[}a{]}\textbar{}b\_ {*}c{*} \textless{}i\textgreater{} \& 5\% \$x\textasciicircum{}2\$ "
        r"\#\textasciitilde{}\{\textbackslash{}d\} next"
    )
    assert latex(AWKWARD_TABLE, [AWKWARD]).count(escaped) == 10  # the column's heading is wrapped


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("preamble", [None, "", r"\usepackage{booktabs,graphicx}"])
def test_the_latex_compiles_alone_and_in_a_document(tmp_path, preamble):
    results = results_of(every_task(column="Größe 数据 ðą Ωλ 🙂 é“”"))
    long = Panel("Long", ["Name"], ["Value"], [Row(["a"], [Entry("1", remark="b")])] * 200)
    tables = [AWKWARD_TABLE, Table("long", "Long", [long] * 8), *verdict_tables(results)]
    tables += [spaces.quality_table(results), searches.examples_table(results)]
    for table in tables:
        text = latex(table)
        assert text.count(r"\begin{table}") == text.count(r"\caption{") == text.count(r"\label{tab:") > 0
        (tmp_path / f"{table.name}.tex").write_text(text, "ascii" if table.name == "t" else "utf-8")
    body = "".join(rf"\input{{{table.name}}}" for table in tables)
    (tmp_path / "all.tex").write_text(
        rf"\documentclass{{article}}{preamble}\begin{{document}}{body}\typeout{{THE END}}\end{{document}}"
    )
    command = [
        "pdflatex",
        "-halt-on-error",
        "-interaction=nonstopmode",
        "table4.tex" if preamble is None else "all.tex",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    assert "Float too large" not in done.stdout
    assert "Output written" in done.stdout and ("THE END" in done.stdout) == (preamble is not None)


def test_the_cost_adds_up_each_methods_cells_dearest_first():
    times = [("pca", 2, 6.0), ("umap", 2, 90.0), ("umap", 3, 120.0)]
    records = [record("adult", method, k=k, seconds=seconds) for method, k, seconds in times]
    (panel,) = cost_table(results_of(records)).panels
    lines = [[*row.keys, *(entry.text for entry in row.entries)] for row in (*panel.rows, *panel.totals)]
    assert lines == [
        ["embedding", "UMAP", "2", "3.5"],
        ["embedding", "PCA", "1", "0.1"],
        ["all", "", "3", "3.6"],
    ]


@pytest.mark.parametrize("requested", ["sigma=3", "tol=0.1"])
def test_the_requested_settings_stand_for_a_method_and_not_a_variant_beside_them(requested):
    planned = [requested, "sigma=1", "sigma=5"]
    records = [record("wine", "ils", {"triplet_accuracy": 0.9}, variant=each) for each in planned]
    assert spaces.quality_table(results_of(records)).panels[0].columns == [f"ILS ({requested})"]


def test_scores_that_are_no_numbers_are_counted():
    results = results_of(seeded("wine", "ils", "mine", [np.nan, 0.5, np.inf]))
    found = {notice.title: notice.text for notice in notices(results)}
    assert found["Undefined scores"].endswith(": mine in 2 cells.")


@pytest.mark.parametrize("shape", [None, [8, 8]])
def test_a_changed_setting_is_not_said_to_hold_on_images(shape):
    records = [record("mine", "ils_paper", variant="sigma=7", config={"dataset": {"image_shape": shape}})]
    found = {notice.title: notice.text for notice in notices(results_of(records))}
    assert ("for_images" in found["Changed settings"]) == bool(shape)
