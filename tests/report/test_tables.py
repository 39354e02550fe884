import io
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from report.generated import every_task, published_records, record, results_of

from ils._tabular.spreadsheet import csv_text
from ilsbench.scripts.records import Cell
from ilsbench.scripts.report import counterfactual_tables, formats, space_tables
from ilsbench.scripts.report.coverage import cost_table, is_reduced, notices, unfinished_table
from ilsbench.scripts.report.exports import exports
from ilsbench.scripts.report.table import Entry, Panel, Row, Table


def as_csv(table):
    return pd.read_csv(io.StringIO(csv_text(formats.frame(table))))


def triplets(records, missing=()):
    frame = as_csv(space_tables.quality_table(results_of(records, missing)))
    return frame[frame["Panel"] == "Triplet accuracy"].set_index("Dataset")


def test_the_papers_figures_give_the_papers_wins():
    results = results_of(published_records())
    panels = [*space_tables.quality_table(results).panels, *space_tables.accuracy_table(results).panels]
    assert panels[0].columns == ["ILS", "VAE", "PCA", "UMAP", "TriMap"]
    wins = [[entry.value for entry in panel.totals[0].entries] for panel in panels]
    # The last lines of the paper's Tables 2 and 3.
    assert wins == [[9, 0, 4, 0, 0], [3, 5, 6, 5, 0], [7, 1, 3, 1, 0], [7, 0, 3, 1, 1], [7, 0, 4, 0, 1]]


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
    ils, pca = space_tables.quality_table(results_of(records)).panels[1].rows[0].entries
    assert (ils.text, ils.k, ils.best, pca.best) == ("0.1000", 5, True, False)


def test_the_papers_settings_take_no_win_from_ours_and_a_users_method_competes():
    values = {"ils": 0.8, "ils_paper": 0.99, "pca": 0.7, "my.Method": 0.75}
    records = [record("a", method, {"triplet_accuracy": value}) for method, value in values.items()]
    records += [
        record("b", method, {"triplet_accuracy": 1 - value})
        for method, value in values.items()
        if method != "pca"
    ]
    wins = triplets(records).loc["wins"]
    assert wins[["ILS", "PCA", "my.Method"]].tolist() == [1, 0, 1]
    assert np.isnan(wins["ILS paper"])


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
    reduced = [is_reduced(results_of(full(config={"max_rows": cap}))) for cap in (None, 100_000, 2000)]
    assert reduced == [False, False, True]


def test_a_variant_is_compared_on_shared_cells_with_the_references_spread():
    records = [
        record("a", "ils", {"triplet_accuracy": value}, seed=seed)
        for seed, value in enumerate([0.80, 0.82, 0.84])
    ]
    records += [
        record("a", "ils", {"triplet_accuracy": v}, variant=name)
        for name, v in (("sigma=1", 0.7), ("sigma=5", 0.81))
    ]
    panels = space_tables.variants_table(results_of(records)).panels
    assert [(panel.title, panel.rows[0].entries[0].remark) for panel in panels] == [
        ("ILS (sigma=1) against ILS", "-0.1000 worse"),
        ("ILS (sigma=5) against ILS", "+0.0100 tie"),
    ]
    assert triplets(records).loc["a", "ILS"] == pytest.approx(0.82)


def test_the_gain_from_labels_may_be_negative():
    scores = {"knn_accuracy_without": 0.7, "knn_accuracy_with": 0.6}
    results = results_of([record("a", "ils", scores, "label_gain", details={"label_weights": [0, 0.5]})])
    assert "| a | ILS | 2 | **0.700** | 0.600 | -0.100 | 0, 0.5 |" in formats.markdown(
        space_tables.label_weight_table(results)
    )


def test_an_example_marks_what_changed_and_a_failure():
    records = every_task()
    failed = next(each for each in records if (each.task, each.method) == ("counterfactual", "gsg"))
    failed.details["examples"] = [failed.details["examples"][0] | {"found": False}]
    text = formats.markdown(counterfactual_tables.examples_table(results_of(records)))
    assert "| ILS | 30 | missing | **own** | 1 | yes |" in text
    assert "| GSG | – | – | – | not found | – |" in text


def test_a_column_named_like_a_heading_overwrites_nothing():
    table = counterfactual_tables.examples_table(results_of(every_task(column="Method")))
    assert formats.frame(table)["Method"].iloc[1].tolist() == ["ILS", 30]


def test_examples_never_mix_seeds():
    records = [replace(each, seed=1) if each.method == "gd" else each for each in every_task()]
    panel = counterfactual_tables.examples_table(results_of(records)).panels[0]
    assert [row.keys[0] for row in panel.rows] == ["The row", "ILS", "ILS sparse", "GSG"]


def test_peers_compete_within_a_dataset_and_a_set_of_constraints():
    seconds = {
        ("ils_sparse", "default"): 0.01,
        ("greedy", "default"): 0.5,
        ("ils_sparse", "frozen"): 2,
        ("greedy", "frozen"): 1,
    }
    records = [
        record("a", method, {"seconds_per_row": t}, "peers", None, variant=variant)
        for (method, variant), t in seconds.items()
    ]
    frame = as_csv(counterfactual_tables.peers_table(results_of(records))).dropna(subset="Seconds a row")
    assert frame["Seconds a row bold"].notna().tolist() == [True, False, False, True]
    assert frame["Seconds a row remark"].dropna().tolist() == ["50 times", "0.50 times"]


def test_counterfactuals_csv_has_one_line_for_each_dataset_and_method():
    records = [
        record("adult", "gsg", {"success": 0.0}, "counterfactual", seed=0),
        record("adult", "gsg", {"success": 0.5, "d_dist": 2.0, "impl": None}, "counterfactual", seed=1),
        record("adult", "gsg", {"success": 1.0}, "peers", None),
    ]
    frames = exports(results_of(records))
    assert csv_text(frames["counterfactuals.csv"]).splitlines() == [
        "dataset,method,variant,k,seeds,d_dist,impl,success",
        "adult,gsg,default,2,2,2.0,,0.25",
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
    assert formats.latex(AWKWARD_TABLE, [AWKWARD]).count(escaped) == 11


def test_the_latex_compiles(tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    results = results_of(every_task())
    tables = [
        AWKWARD_TABLE,
        space_tables.quality_table(results),
        counterfactual_tables.examples_table(results),
    ]
    body = "".join(map(formats.latex, tables))
    (tmp_path / "all.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}",
        "utf-8",
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"],
        cwd=tmp_path,
        capture_output=True,
    )
    assert done.returncode == 0, done.stdout[-1000:]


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
