"""Whether a counterfactual works, whatever its method claims."""

from collections.abc import Callable
from typing import Any

import numpy as np


def successes(predict: Callable[[Any], np.ndarray], counterfactuals: Any, targets: np.ndarray) -> np.ndarray:
    """Which answers the classifier, asked again, puts in their target class."""
    return np.asarray(predict(counterfactuals)) == targets
