"""The tutorial on your own method runs as it is written, but for fewer seeds."""

import re
import shlex
import sys

import pandas as pd
from sweep.sweeping import TESTS

from ilsbench.scripts import reproduce


def test_own_method(real_lab, monkeypatch):
    page = (TESTS.parent / "docs" / "tutorials" / "own-method.md").read_text(encoding="utf-8")
    code, commands = (
        re.findall(rf"^```{kind}\n(.*?)^```", page, re.DOTALL | re.MULTILINE) for kind in ("python", "sh")
    )
    (real_lab.folder / "mine.py").write_text("\n".join(code))
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    for command in commands:
        words = ["seeds=[0,1]" if word.startswith("seeds=") else word for word in shlex.split(command)[1:]]
        assert reproduce.main([*words, "executor.workers=1"]) == 0

    results = real_lab.folder / "results"
    assert (results / "mine/figures/scores_stress.png").exists()
    paired = pd.read_csv(results / "mine/tables/paired.csv")
    assert len(paired.query("metric == 'stress' and method == 'mine.TopVariance'").dropna(subset="low")) == 6
    rows = pd.read_csv(results / "search/counterfactual_rows.csv").query("method == 'mine.NearestUnlike'")
    assert set(rows["task"]) == {"counterfactual", "peers"}
    assert set(rows["space"].dropna()) == {"ils", "mine.TopVariance"}
    assert rows["success"].all()
    assert rows["d_count"].mean() > 0.9
