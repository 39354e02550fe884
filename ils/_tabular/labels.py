"""Checks a classifier's target."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d

from ils._tabular.limits import MAX_CLASSES


def looks_continuous(labels: np.ndarray) -> bool:
    """Whether whole numbers are amounts, such as prices, and not the names of classes."""
    if labels.dtype.kind not in "iuf":
        return False
    values, counts = np.unique(labels, return_counts=True)
    if len(values) > max(20, len(labels) / 2):
        return True
    if len(values) <= 50 or (values[0] >= -1 and values[-1] < 1.25 * len(values)):
        return False  # few, or numbered from the start as classes are
    # Amounts thin out toward their extremes. Hundreds of values are classes only in a balanced sample.
    return bool(np.sum(counts == 1) >= 3 or (len(values) > 200 and counts.max() > 2 * counts.min()))


def read_labels(y: Any, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's position among them."""
    if y is None:
        raise ValueError("ILSClassifier requires y to be passed, but the target y is None.")
    # NumPy would turn nullable booleans and integers into floats.
    is_pandas = isinstance(y, pd.Series | pd.api.extensions.ExtensionArray)
    values = pd.Series(y if is_pandas else column_or_1d(y, warn=True))
    if len(values) != rows:
        raise ValueError(f"The table has {rows} rows, but the target has {len(values)}.")
    positions, distinct = pd.factorize(values)
    if (positions < 0).any():
        raise ValueError(
            f"The target is missing (NaN) in {np.count_nonzero(positions < 0)} rows, "
            f"first at position {positions.argmin()}. Fill or drop those rows."
        )
    labels = distinct.tolist()
    if len({isinstance(label, str) for label in labels}) > 1:
        raise ValueError("Unknown label type: the target mixes text and numbers.")
    classes = np.array(labels, dtype=object if labels and isinstance(labels[0], str) else None)
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise ValueError("The target holds infinity.")
    is_category = isinstance(values.dtype, pd.CategoricalDtype)
    if classes.dtype.kind == "f" and (classes % 1).any() and not is_category:
        raise ValueError("Unknown label type: the target is continuous. ILS classifies: cut it into classes.")
    if not is_category and looks_continuous(classes[positions]):
        raise ValueError(
            f"Unknown label type: the target looks continuous, with {len(classes):,} different numbers in "
            f"{rows:,} rows. ILS classifies: cut it into classes. If these are classes, pass them as text "
            'or as a pandas "category".'
        )
    if len(classes) == 1:
        raise ValueError(f"The target has one class only, {labels[0]!r}. At least two are needed.")
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"The target has {len(classes):,} classes; the limit is {MAX_CLASSES:,}.")
    order = np.argsort(classes)
    return classes[order], np.argsort(order)[positions]
