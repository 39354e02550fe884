import os
import subprocess
import sys

import pytest

# RLIMIT_AS would count the libraries that torch maps, and ru_maxrss the parent's peak.
CHILD = r"""
import pathlib, re, resource
resource.setrlimit(resource.RLIMIT_DATA, (6 * 10**9, 6 * 10**9))
import numpy as np
import ils
random = np.random.default_rng(0)
y = np.repeat(np.arange(1000), 20)
X = random.normal(size=(1000, 10))[y] + random.normal(0, 0.1, (len(y), 10))
model = ils.ILSClassifier(5, label_weight=0, classifier={classifier}).fit(X, y)
assert model.explain(X[::40], 0, threshold=0.6, max_changes=1).found.any()
print(re.search(r"VmHWM:\s*(\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
@pytest.mark.parametrize("classifier", ["None", "ils.KNN(5)"])
def test_explaining_among_a_thousand_classes_takes_little_memory(classifier):
    command = [sys.executable, "-c", CHILD.format(classifier=classifier)]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    child = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert child.returncode == 0, child.stderr[-2000:]
    assert int(child.stdout.split()[-1]) * 1024 / 1e9 < 1.5
