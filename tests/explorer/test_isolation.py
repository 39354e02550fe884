import subprocess
import sys

import pytest

from ils.explorer.isolation import in_own_process

# Like most users' scripts, it has no `if __name__ == "__main__"`.
SCRIPT = """
import json, sys
from urllib.request import Request, urlopen
import numpy as np, xgboost
import ils
from ils.explorer import recourse

fits = []
fit = recourse.in_own_process
recourse.in_own_process = lambda *arguments: fits.append(1) or fit(*arguments)
X = np.random.default_rng(0).normal(size=(400, 300))
trees = xgboost.XGBClassifier(n_estimators=5, max_depth=2).fit(X, X[:, 0] > 0)

def model(rows):  # as a function, it gets no shortcut for trees
    return 1 / (1 + np.exp(-(trees.predict_proba(rows)[:, 1] + rows.mean(axis=1) * 10 - 2)))

with ils.explore(model, X, port=0, block=False, open_browser=False, cache=False) as page:
    for name, body in [("row", {"space": "cvae"}), ("search", {"locked": [], "aim": ""})]:
        body = json.dumps({"row": 1, "edits": {}, **body}).encode()
        request = Request(f"{page.url}callbacks/{name}", body, {"Content-Type": "application/json"})
        reply = json.load(urlopen(request))
        assert "error" not in reply, reply
print(bool(reply["answers"]), len(fits), "torch" in sys.modules)
"""


def test_the_process_that_holds_xgboost_never_loads_torch(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=300)
    assert result.stdout == "True 1 False\n", result.stderr


def test_an_error_in_the_other_process_is_raised_here():
    with pytest.raises(ValueError, match="invalid literal"):
        in_own_process(int, "x")
