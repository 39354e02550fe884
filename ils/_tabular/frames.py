"""Takes a user's table as a DataFrame, and checks its shape."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from ils._tabular.limits import check_size


def densified(table: Any) -> Any:
    """A SciPy sparse matrix as an array, if that is within the size limits. Anything else as it is."""
    if not sparse.issparse(table):
        return table
    check_size(table.shape[0], table.shape[-1])
    return table.toarray()


def as_frame(table: Any) -> pd.DataFrame:
    """A DataFrame as it is, or an array with its columns numbered."""
    if isinstance(table, pd.Series):
        raise ValueError("Expected a table, got a Series. For one row, pass frame.iloc[[position]].")
    table = densified(table)
    if isinstance(table[0] if isinstance(table, list) and table else table, dict):
        raise ValueError("Expected a table, got a dict. For one row, pass pd.DataFrame([row]).")
    if hasattr(table, "to_pandas"):
        table = table.to_pandas()
    if not isinstance(table, pd.DataFrame):
        cells = np.array(table, dtype=object) if isinstance(table, list) else table
        cells = check_array(cells, dtype=None, ensure_all_finite=False)
        return pd.DataFrame(cells, copy=False).infer_objects()
    if table.columns.has_duplicates:
        raise ValueError(f"The column name {table.columns[table.columns.duplicated()][0]!r} is used twice.")
    return table


def as_named_frame(table: Any, names: list[Hashable], owner: str) -> pd.DataFrame:
    """A DataFrame as it is, or an array under the names that its columns had in training."""
    frame = as_frame(table)
    if hasattr(table, "columns"):
        return frame
    if frame.shape[1] != len(names):
        raise ValueError(
            f"X has {frame.shape[1]} features, but {owner} is expecting {len(names)} features as input."
        )
    return frame.set_axis(names, axis=1)


def refuse_empty(frame: pd.DataFrame) -> None:
    if frame.empty:
        raise ValueError(f"The table is empty: it has {len(frame)} rows and {frame.shape[1]} columns.")


def refuse_absent(names: Sequence[Hashable], frame: pd.DataFrame) -> None:
    present = set(frame.columns.tolist())
    absent = [repr(name) for name in names if name not in present]
    if absent:
        raise ValueError(f"The table lacks columns that the model needs: {', '.join(absent[:12])}.")


def plain_dtype(dtype: Any) -> Any:
    """The NumPy dtype behind a nullable, Arrow or sparse one."""
    return dtype.subtype if isinstance(dtype, pd.SparseDtype) else getattr(dtype, "numpy_dtype", dtype)
