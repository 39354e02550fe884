import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from ils.explorer import spaces
from ils.explorer.boosting import BoostedTrees
from ils.explorer.state import State
from ilsbench.datasets.titanic import load_titanic


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    """The modules share what they train, and leave the user's cache alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "explorer-cache"))
        # A process for each fit would import torch each time. The tests of the command run the real thing.
        patch.setattr(spaces, "in_own_process", lambda function, *arguments: function(*arguments))
        yield


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with playwright.sync_playwright() as driver:
        path = path or shutil.which(driver.chromium.executable_path)
        if path is None:
            pytest.skip("needs Chromium: install it, or run `playwright install chromium`")
        yield driver.chromium.launch(executable_path=path, args=["--disable-gpu-compositing"])


def approve(rows):
    score = (
        (rows["income"].to_numpy(float, na_value=40.0) - 50) / 8
        - (rows["debts"].to_numpy(float) - 2) * (rows["home"] == "rent").to_numpy()
        + (rows["home"] == "own").to_numpy()
        + (rows["age"].to_numpy(float) - 45) / 30
    )
    share = 1 / (1 + np.exp(-score))
    return np.column_stack([1 - share, share])


@pytest.fixture(scope="module")
def loans(own_cache):
    """A narrow table with most kinds of column, and a function for a black box."""
    random, rows = np.random.default_rng(0), 400
    frame = pd.DataFrame(
        {
            "income": np.where(random.random(rows) < 0.05, np.nan, random.uniform(10, 90, rows).round(1)),
            "age": random.integers(18, 75, rows).astype("uint8"),
            "debts": random.integers(0, 5, rows),
            "home": random.choice(["own", "rent", "family"], rows, p=[0.3, 0.5, 0.2]),
            "grade": pd.Categorical.from_codes(random.integers(0, 3, rows), ["c", "b", "a"], ordered=True),
            "since": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
        }
    )
    return SimpleNamespace(frame=frame, model=approve, state=State(approve, frame))


@pytest.fixture(scope="module")
def titanic(data_dir, own_cache):
    frame, target = load_titanic()
    return SimpleNamespace(frame=frame, target=target, model=BoostedTrees(frame, target))
