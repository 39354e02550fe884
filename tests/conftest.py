import os
from pathlib import Path

import pytest

os.environ["ILS_OFFLINE"] = "1"
os.environ.setdefault("MPLBACKEND", "Agg")
# The test workers share the cores, and idle OpenMP threads would spin on them.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Numba would otherwise raise OpenMP to every core when it starts, for torch too.
os.environ.setdefault("NUMBA_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def data_dir():
    folder = Path(os.environ.get("ILS_DATA_DIR", "no such folder"))
    if not (folder / "credit.parquet").exists():
        pytest.skip("needs the real datasets: point ILS_DATA_DIR at their folder")
    return folder.resolve()
