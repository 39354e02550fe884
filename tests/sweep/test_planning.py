from collections import Counter

import pytest
from sweep.sweeping import blobs

from ilsbench.scripts import reproduce
from ilsbench.scripts.experiments.embedding import split_settings
from ilsbench.scripts.records import read_run
from ilsbench.scripts.sweep.code import own_code, targets
from ilsbench.scripts.sweep.config import compose_jobs
from ilsbench.scripts.sweep.plan import plan
from ilsbench.scripts.sweep.provenance import command_text, without_paths

COVER = "dataset.cover.file=cover-100000.parquet"


def planned(*overrides, config_dir=None):
    return plan(compose_jobs(list(overrides), config_dir=config_dir)[0])


def keys(*overrides):
    return {work.cell.key: work.cell for work in planned("experiment=demo", *overrides)}


def test_a_missing_extra_is_named_before_any_data_is_loaded(monkeypatch):
    monkeypatch.setattr("ils._utils.extras.find_spec", lambda module: None)
    monkeypatch.setattr("ilsbench.scripts.sweep.survey.load_table", lambda _: pytest.fail("loaded data"))
    with pytest.raises(ModuleNotFoundError, match=r"\[peers\]"):
        planned("experiment=peers")


def test_the_default_experiment_needs_no_extra(lab, monkeypatch):
    monkeypatch.setattr("ils._utils.extras.find_spec", lambda module: None)
    blobs().rename(columns={"kind": "class"}).to_parquet(lab.folder / "copy.parquet")
    works = planned("datasets=credit", "dataset.credit.file=copy.parquet")
    assert {work.cell.task for work in works} == {"embedding", "counterfactual", "label_gain"}


def test_the_paper_experiment_is_the_whole_grid(data_dir):
    works = planned(COVER)
    cells = [work.cell for work in works]
    embeddings = [cell for cell in cells if cell.task == "embedding"]
    grid = Counter(cell.method for cell in embeddings if (cell.seed, cell.variant) == (0, "default"))
    assert grid == dict.fromkeys(["ils", "pca", "umap", "trimap", "vae", "ils_paper"], 120) | {
        "vae_paper": 60,
        "raw": 12,
    }
    small = {"sonar", "credit", "soybean", "anneal", "clean1", "madelon"}
    assert {cell.dataset for cell in cells if cell.seed == 3} == small
    variants = Counter((cell.method, cell.variant) for cell in embeddings if cell.variant != "default")
    assert variants == {("ils_paper", "solver=adam"): 60} | {("ils", f"sigma={s}"): 60 for s in (1, 2, 5)}
    tasks = Counter(cell.task for cell in cells if cell.task != "embedding")
    assert tasks == {"counterfactual": 48, "images": 4, "label_gain": 12}
    assert {work.max_rows for work in works} == {None}
    assert (cells[0].dataset, cells[-1].dataset) == ("sonar", "mnist")

    sigmas = {work.cell.dataset: work.settings["sigma"] for work in works if work.cell.method == "ils_paper"}
    spaces = {(w.cell.dataset, w.cell.space): w.settings["space"]["sigma"] for w in works if w.cell.space}
    assert [spaces["credit", "ils"], spaces["credit", "ils_paper"], spaces["mnist", "ils_paper"]] == [
        "scale",
        2,
        1,
    ]
    assert (sigmas["credit"], sigmas["mnist"]) == (2, 1)
    views = {(work.cell.task, work.cell.dataset) for work in works if "view" in work.dataset}
    assert views == {("counterfactual", "adult"), ("counterfactual", "mnist")}


@pytest.mark.parametrize(
    ("override", "is_affected"),
    [
        ("method.umap.min_dist=0.5", lambda cell: cell.method == "umap"),
        (
            "search.gsg.for_images.first_radius=3",
            lambda cell: (cell.method, cell.dataset) == ("gsg", "digits"),
        ),
        ("max_rows=570", lambda cell: cell.dataset == "digits"),
        ("dataset.wine.drop=[ash]", lambda cell: cell.dataset == "wine"),
        ("dataset.wine.test_share=0.5", lambda cell: cell.dataset == "wine"),
        ("counterfactual.max_rows=7", lambda cell: cell.task == "counterfactual"),
        ("counterfactual.clusters=20", lambda cell: cell.task == "counterfactual"),
        ("method.ils.sigma=3", lambda cell: cell.space or (cell.task, cell.method) == ("embedding", "ils")),
        ("metric.knn_accuracy.neighbours=3", lambda cell: cell.task == "embedding"),
        ("metric.knn_accuracy.title=Votes", lambda cell: False),
        ("statistics.level=0.9", lambda cell: False),
        ("threads=2", lambda cell: True),
        ("memory_gb=3", lambda cell: False),
    ],
)
def test_a_setting_changes_the_keys_of_exactly_the_cells_that_it_affects(override, is_affected):
    before, after = keys(), keys(override)
    assert before.keys() - after.keys() == {key for key, cell in before.items() if is_affected(cell)}


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("experiment=quik", "demo, paper, peers, quick"),
        ("executor=slurm", "dask, local"),
        ("hydra/launcher=submitit_slurm", "executor=dask"),
        ("+hydra/launcher=joblib", "executor=dask"),
        ("hydra.launcher.n_jobs=4", "executor=dask"),
        ("datasets=[blobs,sonnar]", "sonar"),
        ("methods=[umapp]", "trimap, umap"),
        ("searches=[gs]", "gd, gsg"),
        ("tasks=[embed]", "embedding, counterfactual"),
        ("seed=1", "seeds"),
        ("+sedes=1", "seeds"),
        ("method.ilss.sigma=1", "ils_paper"),
        ("method.toy.scael=1", "fault, scale, pause"),
        ("+method.toy.scael=1", "fault, scale, pause"),
        ("method.toy.random_state=1", "Use seeds="),
        ("dataset.blobs.tagret=a", "target"),
        ("dataset.blobs.target=kynd", "a, b, c, d, e, f, kind"),
        ("dataset.blobs.drop=[z]", "a, b, c, d, e, f"),
        ("method=pca", "methods=["),
        ("methods=[sklearn.manifold.Isomapp]", "cannot import"),
        ("rerun=[pca]", "blobs, embedding, toy"),
        ("method.toy={_target_:sklearn.decomposition.PCA}", "whiten"),
        ("k=2,3", "k=[a,b]"),
        ("k=[2.5]", "whole numbers"),
        ("k=[]", "no cell"),
        ("k=[2", "Cannot read"),
        ("timeout=soon", "positive number"),
        ("~timeout", "cannot be removed"),
        ("peers.methods=greedy", "peers.methods=[greedy]"),
        ("peers.datasets.credit.frozen=age", "frozen=[age]"),
        ("+peers.datasets.blobs={froze:[a]}", "choices are: frozen"),
        ("+small.variants.toy=twin", "small.variants.toy=[twin]"),
        ("counterfactual.datasets.wine=5", "counterfactual.datasets.wine.SETTING="),
        ("dataset.blobs=blobs.csv", "dataset.blobs.SETTING="),
        ("+dataset.blobs.image_shape=5", "image_shape takes whole numbers"),
        ("+dataset.blobs.view=adult_seven_columns", "needs the column 'age'"),
        ("+method.ils.for_images=3", "for_images.SETTING="),
        ("+small.variants.toy=[3]", "names of methods, or settings"),
        ("metrics=[triplets]", "triplet_accuracy"),
        ("metrics=[]", "at least one"),
        ("metrics=[heldout_knn_accuracy]", "no held-out form"),
        ("metrics=[no_such_module.score]", "cannot import"),
        ("metric.knn_accuracy.neighbors=3", "neighbours"),
        ("metric.nn_accuracy.hiden=3", "hidden"),
        ("metric.knn_accuracy.higher_is_better=maybe", "true or false"),
        ("counterfactual.spaces=[pcaa]", "pca"),
        ("counterfactual.spaces=[]", "at least one"),
        ("+counterfactual.space=[pca]", "spaces"),
        ("statistics.level=95", "between 0 and 1"),
        ("method.toy.max_rows=5", "fault, scale, pause"),
        ("tasks=[counterfactual]", "The dataset blobs gets no cell"),
        ("tasks=[embedding,images]", "The task images gets no cell"),
        ("method.umap.min_dist=0.5", "method.umap.min_dist affects no cell"),
        ("+method.toy.for_images.scale=2", "no dataset is of images"),
        ("search.gd.max_steps=5", "affects no cell"),
        ("+metric.mine._target_=numpy.sum", "Name it in metrics=["),
        ("counterfactual.clusters=3", "Add counterfactual to tasks"),
        ("datasets=[sonar]", "ILS_DATA_DIR"),
    ],
)
def test_a_mistake_fails_at_once_in_one_line(lab, capsys, override, expected):
    assert lab.run(override) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert expected in message
    assert not lab.output.exists()


@pytest.mark.parametrize("launcher", ["installed", "absent"])
def test_a_launcher_in_an_experiments_file_is_refused(lab, capsys, launcher):
    lab.write("hydra/launcher/installed.yaml", "_target_: some.Launcher\n")
    lab.write(
        "experiment/far.yaml", f"# @package _global_\ndefaults:\n- override /hydra/launcher: {launcher}"
    )
    assert lab.run("-m", "experiment=far") == 2
    assert "executor=dask" in capsys.readouterr().err


def test_hydras_plain_launcher_is_accepted(lab):
    assert lab.run("-m", "--dry-run", "hydra/launcher=basic") == 0


def test_a_misspelt_value_of_an_estimator_lists_the_choices(lab, capsys):
    assert lab.run("methods=pca", "method.pca.svd_solver=ful") == 2
    assert "'full'" in capsys.readouterr().err


def test_a_mistake_in_the_last_job_stops_the_first(lab):
    assert lab.run("-m", "methods=toy,nothing") == 2
    assert not lab.output.exists()


def test_a_users_file_cannot_hide_behind_one_of_ours(lab, capsys):
    lab.write("method/pca.yaml", "_target_: sklearn.decomposition.KernelPCA\n")
    assert lab.run() == 2
    assert "another name" in capsys.readouterr().err


def test_an_openml_id_and_a_class_need_no_file(lab):
    frame = blobs()
    frame.attrs = {"target": "kind"}
    frame.to_parquet(lab.folder / "openml-61.parquet")
    (work,) = planned(
        "tasks=embedding", "datasets=61", "methods=sklearn.manifold.Isomap", "k=2", "experiment=quick"
    )
    assert work.dataset == {"name": "openml-61", "openml_id": 61}
    assert split_settings(work.settings)[0] == {"_target_": "sklearn.manifold.Isomap"}


def test_the_default_output_is_named_after_the_experiment(lab):
    assert lab.run("output=null", "k=2") == 0
    assert (lab.folder / "results" / "toy" / "run.json").exists()


def test_cfg_and_dry_run_run_nothing(lab, capsys):
    assert lab.run("--cfg", "job", "timeout=77") == 0
    assert "\ntimeout: 77\n" in capsys.readouterr().out
    assert lab.run("--dry-run", "k=2") == 0
    assert capsys.readouterr().out == "embedding blobs toy k=2 seed=0\n"
    assert not lab.output.exists()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/home/ann lee/data/loans.csv", "loans.csv"),
        ('File "/opt/env/lib/x.py", line 3', 'File "x.py", line 3'),
        ("cannot open /srv/a/b.csv or ~/c/d.csv", "cannot open b.csv or d.csv"),
        ("+dataset.a={path:/srv/a/b.csv,target:y}", "+dataset.a={path:b.csv,target:y}"),
        (
            "results/published, 1/2 and https://example.org/a/b",
            "results/published, 1/2 and https://example.org/a/b",
        ),
    ],
)
def test_absolute_paths_are_cut_to_their_last_name(text, expected):
    assert without_paths(text) == expected


def test_the_command_keeps_what_decides_the_results():
    arguments = ["k=[2,3]", "output=/srv/runs/a/", "executor=dask", "executor.address=tcp://node:1"]
    assert command_text(arguments) == "ils-reproduce 'k=[2,3]' output=a"


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ("tasks=counterfactual datasets=[wine,digits]", "+counterfactual.datasets.digits="),
        ("tasks=[embedding,label_gain] methods=pca", "needs ils among the methods"),
        ("datasets=digits tasks=embedding methods=ils_paper method.ils_paper.sigma=3", "for_images replaces"),
        ("datasets=wine counterfactual.datasets.adult.k=3", "affects no cell"),
        ("counterfactual.metrics=[triplet_accuracy]", "scores a space"),
        ("counterfactual.metrics=[d_dist] +metric.d_dist._target_=numpy.add", "another name"),
        ("tasks=counterfactual metrics=mine +metric.mine._target_=numpy.add", "counterfactual.metrics="),
        ("tasks=label_gain method.ils.sigma=3", "affects no cell"),
        ("tasks=counterfactual counterfactual.spaces=[raw]", "raw has no k"),
        ("tasks=counterfactual searches=[sklearn.svm.SVC]", "lacks `explain`"),
    ],
)
def test_what_would_be_dropped_in_silence_is_refused(capsys, overrides, expected):
    assert reproduce.main(["experiment=demo", "--dry-run", *overrides.split()]) == 2
    assert expected in capsys.readouterr().err


def test_a_setting_need_only_reach_one_job_of_a_multirun(lab):
    assert lab.run("-m", "--dry-run", "methods=toy,twin", "method.twin.scale=3") == 0


def test_the_datasets_that_a_task_leaves_out_are_named(lab, capsys):
    only = "experiment=demo", "tasks=counterfactual", "searches=ils", "k=2", "executor.workers=1"
    assert reproduce.main([*only, f"output={lab.output}", "report=false"]) == 0
    notes = capsys.readouterr().err
    assert "The task counterfactual has no cell for digits." in notes
    assert "k affects no cell" in notes
    assert read_run(lab.output).reporting.left_out == {"counterfactual": ["digits"]}


def test_a_requested_dataset_whose_cells_are_all_skipped_is_an_error(lab, capsys):
    assert lab.run("k=30") == 2
    assert "blobs got no cell: all were skipped, since k is above" in capsys.readouterr().err


def test_editing_a_users_module_or_what_it_imports_changes_only_its_cells(lab, monkeypatch):
    monkeypatch.syspath_prepend(lab.folder / "conf")
    source = "class Mine:\n    def __init__(self, n_components):\n        from . import helper\n"
    for name, text in {"__init__": "", "method": source, "helper": "import numpy\n", "unused": ""}.items():
        lab.write(f"edited/{name}.py", text)
    lab.write("edited/metric.py", "def score(X, Z, y):\n    return 1\n")

    def changed_by(name, *overrides):
        chosen = "tasks=embedding", "methods=[pca,edited.method.Mine]", *overrides
        before = keys(*chosen)
        with (lab.folder / "conf" / "edited" / f"{name}.py").open("a") as file:
            file.write("EDITED = True\n")
        return {before[key].method for key in before.keys() - keys(*chosen).keys()}

    assert changed_by("method") == changed_by("helper") == {"edited.method.Mine"}
    assert changed_by("unused") == changed_by("metric") == set()
    assert changed_by("metric", "metrics=edited.metric.score") == {"pca", "edited.method.Mine"}


def test_nothing_that_we_ship_counts_as_a_users_code():
    assert own_code(frozenset(targets(compose_jobs([])[0].catalogue))) == {}


@pytest.mark.parametrize(
    ("setting", "sigmas"),
    [("sigma=7", {"wine": 7, "digits": 1}), ("for_images.sigma=7", {"wine": 2, "digits": 7})],
)
def test_a_changed_method_has_one_name_on_tables_and_on_images(setting, sigmas):
    command = (
        f"experiment=demo tasks=embedding datasets=[wine,digits] methods=ils_paper method.ils_paper.{setting}"
    )
    works = plan(compose_jobs(command.split())[0])
    assert {work.cell.variant for work in works} == {setting}
    assert {work.cell.dataset: work.settings["sigma"] for work in works} == sigmas
