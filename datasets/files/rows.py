"""Reads rows to predict or explain. The model gives the kinds, so one row reads as it does among many."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.columns import Column
from ils._tabular.units import Unit
from ilsbench.datasets.files.cells import naming, read_cells
from ilsbench.datasets.files.spelling import Lookup, Spelling, listed, loose
from ilsbench.datasets.files.texts import MISSING_MARKERS, Texts
from ilsbench.datasets.files.values import Converter, refuse_infinity


@dataclass(frozen=True)
class Rows:
    """`features` has the model's columns under the model's names; `others` has the rest, as written."""

    features: pd.DataFrame
    others: pd.DataFrame
    units: dict[Any, Unit]  # of the number columns that were not written plainly


def read_rows(path: str | os.PathLike[str], columns: Sequence[Column], **spelling: Any) -> Rows:
    """Read a file of rows for a fitted model.

    Parameters
    ----------
    path : str or path
        The file. Its ending picks the format.
    columns : sequence of Column
        The model's columns, `model.encoder_.columns_`.
    **spelling
        `missing`, `decimal`, `date_order`, `encoding` and `sheet`, which settle an ambiguous file.

    Returns
    -------
    Rows

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from ils import ILSClassifier
    >>> rates = pd.DataFrame({"rate": np.linspace(0.01, 0.1, 40)})
    >>> model = ILSClassifier(1).fit(rates, rates["rate"] < 0.05)
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "new.csv").write_text("name,Rate\\nAda,7%\\n")
    ...     rows = read_rows(Path(folder, "new.csv"), model.encoder_.columns_)
    >>> rows.features["rate"].tolist(), rows.others["name"].tolist()
    ([0.07], ['Ada'])
    """
    path, settings = Path(path), Spelling(**spelling)
    needed = {name: column for column in columns for name in column.sources}
    with naming(path):
        cells = read_cells(path, [str(name) for name in needed], settings)
        names = Lookup(cells.columns)
        in_file = {name: names.get(name) for name in needed}
        # "Age" cannot stand in for "age" if the model needs both.
        exact = {str(name) for name in needed}
        absent = [
            name for name, found in in_file.items() if not found or (found != str(name) and found in exact)
        ]
        if absent:
            raise ValueError(f"The file lacks columns that the model needs: {listed(absent, 12)}.")
        cells.require_rows()

        kinds = {in_file[name]: _kind_to_read(column) for name, column in needed.items()}
        values = Converter(cells, settings).convert(kinds)
        features, units = {}, {}
        for name, column in needed.items():
            read = values[in_file[name]]
            if column.is_group:
                features[name] = _as_flags(read)
            elif column.has_levels or isinstance(read, Texts):
                features[name] = _as_levels(read, column)
            else:
                refuse_infinity(in_file[name], read, cells)
                features[name] = _as_quantities(read, column)
                if unit := cells.unit(in_file[name], read):
                    units[name] = unit
    others = {
        name: pd.arrays.ArrowExtensionArray(column)
        for name, column in cells.columns.items()
        if name not in kinds
    }
    frame = pd.DataFrame(features)
    if blank := cells.row_numbers[_blank_rows(frame)].tolist():
        warnings.warn(
            f"No column of the model has a value in row {listed(blank)} below the header.", stacklevel=2
        )
    return Rows(frame, pd.DataFrame(others, index=range(len(cells.row_numbers))), units)


def _kind_to_read(column: Column) -> str:
    return "category" if column.has_levels else column.kind


def _blank_rows(frame: pd.DataFrame) -> np.ndarray:
    blank = np.ones(len(frame), dtype=bool)
    for _, values in frame.items():
        blank &= values.isna().to_numpy()
        if not blank.any():
            break
    return blank


def _factorize(values: pd.Series | Texts) -> tuple[np.ndarray, pd.Series]:
    """The position of each cell among the distinct values, or -1, and those values."""
    if isinstance(values, Texts):
        return values.levels.indices.fill_null(-1).to_numpy(), values.levels.dictionary.to_pandas()
    positions, distinct = pd.factorize(values)
    return positions, pd.Series(distinct)


def _as_flags(values: pd.Series | Texts) -> pd.Series:
    positions, texts = _factorize(values)
    flags = texts.astype(str).str.lower().replace({"true": "1", "false": "0"}).astype(float)
    return pd.Series(np.append(flags, np.nan).take(positions))


def _as_quantities(values: pd.Series, column: Column) -> pd.Series:
    if column.kind == "duration":
        return pd.Series(column.values(column.read(values)))
    return values.astype(float) if column.kind == "number" else values


def _as_levels(values: pd.Series | Texts, column: Column) -> pd.Series:
    """The model's own levels in place of their spellings. A level that it has not seen stays."""
    positions, texts = _factorize(values)
    known, all_text = Lookup(column.levels), all(isinstance(level, str) for level in column.levels)
    found, unseen = [], []
    for text, code in zip(texts.tolist(), column.read(texts), strict=True):
        level = column.levels[int(code)] if code >= 0 else known.get(text)
        if level is None and (all_text or loose(text) not in MISSING_MARKERS):
            level = text
            unseen.append(text)
        found.append(level)
    if unseen:
        warnings.warn(f"Column {column.name!r}: the model has not seen {listed(unseen)}.", stacklevel=3)
    return pd.Series(np.array([*found, None], dtype=object).take(positions), dtype=object, copy=False)
