"""Keeps torch out of the process that holds the model.

On macOS, torch's wheel brings an OpenMP runtime of its own, while XGBoost and LightGBM load Homebrew's.
A process with both crashes, whichever it imports first. See dmlc/xgboost#7518 and #11500,
and pytorch/pytorch#191933.
"""

from collections.abc import Callable
from typing import Any

# Unlike multiprocessing, loky does not run the user's script again in the new process.
lazy from joblib.externals.loky import ProcessPoolExecutor


def in_own_process[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    with ProcessPoolExecutor(1) as executor:
        return executor.submit(function, *arguments).result()
