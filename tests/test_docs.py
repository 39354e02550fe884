"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest

from ilsbench.scripts import cli, reproduce

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]}
EXAMPLE = re.compile(r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
SHELL = re.compile(r"^```sh\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if EXAMPLE.search(page.read_text())])
def test_examples_run(name, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results").symlink_to(ROOT / "results")
    namespace = {}
    for example in EXAMPLE.findall(PAGES[name].read_text()):
        exec(compile(example, name, "exec"), namespace)


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if SHELL.search(page.read_text())])
def test_commands_run_or_if_they_take_long_are_understood(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"age": random.integers(18, 70, 200), "income": random.integers(10, 90, 200)})
    rows.assign(approved=np.where(rows.income > 50, "yes", "no")).to_csv("loans.csv", index=False)
    rows.head(3).to_csv("applicants.csv", index=False)
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    for line in "".join(SHELL.findall(PAGES[name].read_text())).splitlines():
        match shlex.split(line, comments=True):
            case ["ils", "explore", *arguments]:
                cli.build_parser().parse_args(["explore", *arguments])
            case ["ils", *arguments]:
                assert cli.main(arguments) == 0, line
            case ["ils-reproduce", *arguments]:
                assert reproduce.main([*arguments, "--cfg", "job"]) == 0, line
            case ["make", "reproduce", arguments]:
                assert reproduce.main([*arguments.removeprefix("ARGS=").split(), "--cfg", "job"]) == 0, line
            case words:
                assert words[0] == "make" and words[1] in targets, line


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_to_files(name):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", PAGES[name].read_text())
    assert [link for link in links if not (PAGES[name].parent / link).exists()] == []
