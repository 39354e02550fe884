import sys

import pytest
from sweep.sweeping import TESTS, TOY_TASK, Lab

from ilsbench.scripts.sweep import plan


@pytest.fixture
def real_lab(tmp_path, monkeypatch):
    """A lab whose cells run the real tasks."""
    lab = Lab(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("ILS_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("TOY_LOG", str(lab.log))
    monkeypatch.setenv("PYTHONPATH", str(TESTS))
    yield lab
    for process in lab.processes:
        process.kill()
        process.communicate()


@pytest.fixture
def lab(real_lab, monkeypatch):
    monkeypatch.setattr(plan, "TASK_MODULE", TOY_TASK)
    return real_lab
