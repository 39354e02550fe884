import io
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import pandas as pd
import pytest
from PIL import Image
from report.generated import every_task, record, write_run

from ilsbench.metrics.declared import Metric
from ilsbench.scripts import records as stored
from ilsbench.scripts.experiments import tasks
from ilsbench.scripts.experiments.task import Task
from ilsbench.scripts.records import Cell
from ilsbench.scripts.report import exhibits
from ilsbench.scripts.report.build import build_report, build_reports
from ilsbench.scripts.report.render.output import file_stem
from ilsbench.scripts.report.render.table import Entry, Panel, Row, Table


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]


def written(folder):
    files = (folder / "report-files.txt").read_text().splitlines()
    return {name: (folder / name).read_bytes() for name in files}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = write_run(tmp_path_factory.mktemp("run"), every_task())
    assert build_report(folder) == folder / "report.html"
    return folder


def test_every_table_and_figure_is_written(run):
    files = written(run)
    tables = [
        *(f"table{n}" for n in range(1, 6)),
        "verdicts",
        "differences",
        "variants",
        "label_weight",
        "peers",
        "paired",
        "evidence",
        "algorithm2",
    ]
    assert {f"tables/{name}.{kind}" for name in tables for kind in ("md", "csv", "tex")} <= files.keys()
    for name in ("figure1", "figure2", "figure2_adult", "figure3", "figure4"):
        assert len(Image.open(io.BytesIO(files[f"figures/{name}.png"])).getcolors()) > 20
        assert files[f"figures/{name}.pdf"].startswith(b"%PDF")
    assert max(len(data) for name, data in files.items() if name.startswith("figures")) < 100_000


def test_results_csv_holds_every_embedding_score_unrounded(run):
    frame = pd.read_csv(run / "results.csv")
    assert list(frame.columns) == ["dataset", "method", "variant", "k", "seed", "metric", "value"]
    assert sorted(frame.itertuples(index=False, name=None)) == sorted(
        (each.dataset, each.method, each.variant, each.k, each.seed, *score)
        for each in every_task()
        for score in each.scores.items()
        if each.task == "embedding"
    )


def test_the_page_opens_with_the_claims_and_needs_nothing_else(run):
    page = Page(run / "report.html")
    ids = page.values("id")
    assert ids[:10] == ["claims", "verdicts", *(f"claim{n}" for n in range(1, 9))]
    assert len(page.values("data-side")) == 16
    stems = {name.partition("/")[2].partition(".")[0] for name in written(run) if "/" in name}
    assert stems - set(ids) == {"figure2_adult"}, "which is figure2"
    assert {source[:22] for source in page.values("src")} == {"data:image/png;base64,"}
    assert set(page.values("href")) - {f"#{name}" for name in ids} == {"data:,"}


def test_another_process_writes_the_same_bytes_and_imports_nothing_heavy(run, tmp_path):
    again = write_run(tmp_path / "elsewhere", every_task()[::-1])
    (tmp_path / "matplotlibrc").write_text("font.size: 30\nsavefig.bbox: tight\npdf.compression: 0\n")
    code = (
        "import sys; from ilsbench.scripts.report.build import build_report; build_report(sys.argv[1]);"
        "print(*{'torch', 'sklearn', 'hydra', 'numba'} & set(sys.modules))"
    )
    environment = os.environ | {"PYTHONHASHSEED": "1", "SOURCE_DATE_EPOCH": "1000", "LC_ALL": "C"}
    done = subprocess.run(
        [sys.executable, "-c", code, again], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout.strip()) == (0, ""), done.stderr
    assert written(again) == written(run)


def test_a_users_names_stay_text(tmp_path):
    name = r"=1+1 <script>x</script> $\oops$ ../A"
    folder = write_run(
        tmp_path / "run", every_task(name, name, name, name, [2]), experiment=name, command=name
    )
    page = Page(build_report(folder))
    assert "script" not in {tag for tag, _ in page.tags}
    assert page.text.count(name) > 20
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run"]
    for path in folder.rglob("*.csv"):
        assert not re.search(r'(^|,)"?=', path.read_text(encoding="utf-8"), re.MULTILINE), path
    assert set(pd.read_csv(folder / "results.csv")["dataset"]) == {f"'{name}"}
    assert len(list(folder.glob("figures/figure2_*.png"))) == 1


def test_a_new_table_and_a_new_task_need_no_second_edit(tmp_path, monkeypatch):
    monkeypatch.setattr(exhibits, "_registered", list(exhibits._registered))
    monkeypatch.setitem(
        tasks(),
        "novel",
        Task(title="A new task", plan=list, metrics={"x": Metric("Its score")}, file="novel.csv"),
    )

    @exhibits.exhibit()
    def mine(results):
        return Table("mine", "A new table", [Panel("", ["Name"], ["Cells"], [Row(["all"], [Entry("1")])])])

    page = Page(build_report(write_run(tmp_path, [record("a", "ils", {"x": 0.25}, "novel")])))
    assert {"mine", "novel"} <= set(page.values("id"))
    assert "Its score" in page.text
    assert {"tables/mine.tex", "tables/novel.md", "novel.csv"} <= written(tmp_path).keys()


@pytest.mark.parametrize(("dataset", "config"), [("wine", {}), ("adult", {"dataset": {"path": "mine.csv"}})])
def test_other_data_gets_no_verdict_on_the_paper(tmp_path, dataset, config):
    page = Page(
        build_report(write_run(tmp_path, [record(dataset, "ils", {"knn_accuracy": 0.5}, config=config)]))
    )
    assert not {"claims", "verdicts", "differences"} & set(page.values("id"))
    assert not (tmp_path / "tables/verdicts.md").exists()
    assert "paper 0." not in page.text


def test_no_two_datasets_share_a_file():
    names = ["loans", "Loans", "a b", "a/b", "a-b", "é", "è", "x" * 300, "x" * 301]
    stems = [file_stem(name) for name in names]
    assert len({stem.lower() for stem in stems}) == len(names)
    assert all(re.fullmatch(r"[a-z0-9_-]{1,70}", stem) for stem in stems)


def test_a_run_with_no_record_says_what_is_missing(tmp_path):
    missing = [
        Cell(**{name: getattr(each, name) for name in Cell.__dataclass_fields__}) for each in every_task()
    ]
    page = Page(build_report(write_run(tmp_path, [], missing, experiment="quick")))
    assert f"Of {len(missing)} cells, {len(missing)} did not run" in page.text
    assert "Quick run" in page.text
    assert page.values("data-tone").count("untested") == 16
    assert "Quick run" in (tmp_path / "tables/table2.md").read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "results.csv").empty


def test_a_smaller_run_removes_the_old_files_but_not_a_users(run, tmp_path):
    folder = shutil.copytree(run, tmp_path / "run")
    (folder / "figures/figure2_edited.png").write_text("mine")
    build_report(write_run(folder, [record("sonar", "ils", {"triplet_accuracy": 0.9})]))
    assert [path.name for path in folder.glob("figures/figure*")] == ["figure2_edited.png"]
    assert not (folder / "peers.csv").exists()
    assert not (folder / "tables/table5.md").exists()


def test_a_multirun_shows_its_jobs_side_by_side(tmp_path):
    for sigma, value in ((1, 0.7), (5, 0.9)):
        records = [
            record("a", "ils", {"knn_accuracy": value}, variant=f"sigma={sigma}"),
            record("a", "pca", {"knn_accuracy": 0.8}),
        ]
        write_run(tmp_path / f"sigma={sigma}", records, command=f"ils-reproduce k=2 method.ils.sigma={sigma}")
    (tmp_path / stored.MULTIRUN).write_text(stored.multirun_text("", ["sigma=1", "sigma=5", "sigma=9"]))
    assert build_reports(tmp_path) == [tmp_path / "report.html"]

    table = (tmp_path / "tables/jobs_embedding.md").read_text(encoding="utf-8")
    assert "| a | ILS | 0.700 (n=1; k=2) | 0.900 (n=1; k=2) | – |" in table
    assert "Job 1: method.ils.sigma=1. Job 2: method.ils.sigma=5." in table
    assert "Partial run (Job 3). It has not started." in table
    frame = pd.read_csv(tmp_path / "results.csv")
    assert frame.groupby("job")["value"].agg(list).to_dict() == {"sigma=1": [0.7, 0.8], "sigma=5": [0.9, 0.8]}
    assert "./sigma%3D5/report.html" in Page(tmp_path / "report.html").values("href")
    assert "ILS (sigma=5)" in Page(tmp_path / "sigma=5/report.html").text

    (tmp_path / stored.MULTIRUN).write_text(stored.multirun_text("", ["sigma=1", "sigma=5"]))
    build_reports(tmp_path)
    table = (tmp_path / "tables/jobs_embedding.md").read_text(encoding="utf-8")
    assert "| Dataset | Method | ils.sigma=1 | ils.sigma=5 |" in table
    assert "| a | PCA | 0.800 (n=1; k=2) | 0.800 (n=1; k=2) |" in table


def test_a_folder_of_runs_gets_a_report_for_each(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes.txt").touch()
    with pytest.raises(FileNotFoundError, match="There is no run in"):
        build_reports(tmp_path)
    for name in "ba":
        write_run(tmp_path / name, [replace(record("x", "ils"), outcome="skipped")])
    assert build_reports(tmp_path) == [tmp_path / "a/report.html", tmp_path / "b/report.html"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_fits_a_desk_and_a_phone(run):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        problems = []
        page.on("console", lambda message: problems.append(message.text))
        page.goto((run / "report.html").as_uri())
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 1000)")
        figures = page.locator("#claim1 tbody tr").first
        assert not figures.is_visible()
        page.locator("#claim1 summary").first.click()
        assert re.search(r"adult.*[+-]0\.\d{4}\s+\[.*\]", figures.inner_text())
        for width in (1280, 390):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        scrolled = page.evaluate(
            """[...document.querySelectorAll('#table2 .scroll, #peers .scroll')].map(box => {
                box.scrollLeft = 9999;
                const {left, right} = box.getBoundingClientRect();
                const names = [...box.querySelectorAll('tbody th')].map(name => name.getBoundingClientRect());
                return [box.scrollLeft > 0, names.every(n => n.left >= left - 1 && n.right < right - 100)];
            })"""
        )
        assert sum(is_wide for is_wide, _ in scrolled) > 3
        assert all(in_view for _, in_view in scrolled)
    assert problems == []
