"""Reads a table to learn from: decides each column's kind, and which columns to leave out."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ils._tabular.columns import kind_of
from ils._tabular.limits import MAX_LEVELS
from ils._tabular.text import holds_measurements
from ils._tabular.units import Unit
from ilsbench.datasets.files import numbers
from ilsbench.datasets.files.cells import Cells, is_opaque, naming, read_cells
from ilsbench.datasets.files.spelling import Lookup, Spelling, listed, loose, tidy
from ilsbench.datasets.files.texts import Texts
from ilsbench.datasets.files.unusable import why_unusable
from ilsbench.datasets.files.values import Converter, refuse_infinity


@dataclass(frozen=True)
class TrainingTable:
    """`features` holds only the columns to learn from; `left_out` gives the reason for each other one."""

    features: pd.DataFrame
    target: pd.Series
    left_out: dict[str, str]
    row_numbers: np.ndarray  # in the file, from 1 below the header
    units: dict[str, Unit]  # of the number columns that were not written plainly
    identifiers: pd.DataFrame  # the columns that were left out as identifiers, as text


def read_training_table(
    path: str | os.PathLike[str],
    target: str,
    *,
    number: Sequence[str] = (),
    category: Sequence[str] = (),
    date: Sequence[str] = (),
    ordinal: Mapping[str, str | Sequence[Any]] | None = None,
    ignore: Sequence[str] = (),
    **spelling: Any,
) -> TrainingTable:
    """Read a CSV, TSV, Parquet or workbook file to learn from.

    Parameters
    ----------
    path : str or path
        The file. Its ending picks the format.
    target : str
        The column that holds the class. A row without one is left out, and named in a warning.
    number, category, date : sequence of str
        Columns to read as this kind, whatever their cells suggest.
    ordinal : mapping, optional
        For each ordered column, its levels from low to high.
    ignore : sequence of str
        Columns to leave out.
    **spelling
        `missing`, `decimal`, `date_order`, `encoding` and `sheet`, which settle an ambiguous file.

    Returns
    -------
    TrainingTable

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "loans.csv").write_text("rate,approved\\n5%,yes\\n9%,no\\n4%,yes\\n8%,no\\n")
    ...     table = read_training_table(Path(folder, "loans.csv"), "approved")
    >>> table.features["rate"].tolist()
    [0.05, 0.09, 0.04, 0.08]
    """
    path, settings = Path(path), Spelling(**spelling)
    with naming(path):
        cells = read_cells(path, [str(target)], settings)
        names = Lookup(cells.columns)
        target = names.require(target, "--target")
        orders = {names.require(name, "--ordinal"): order for name, order in (ordinal or {}).items()}
        given = _given_kinds(
            names, number=number, category=category, date=date, ordinal=orders, ignore=ignore
        )
        if given.get(target) == "ignore":
            raise ValueError(f"--ignore names the target, {target!r}.")
        cells.require_rows()

        left_out = {name: "--ignore" for name, kind in given.items() if kind == "ignore"}
        left_out |= {name: "lists or bytes" for name, column in cells.columns.items() if is_opaque(column)}
        if target in left_out:
            raise ValueError(f"The target {target!r} holds lists or bytes, not classes.")
        kinds = {
            name: "category" if name in orders else given.get(name)
            for name in cells.columns
            if name not in left_out
        }
        cells, labels = _labelled_rows(cells, target, kinds.pop(target), settings)
        features = {}
        converted = Converter(cells, settings).convert(kinds)
        for name in kinds:
            values = _narrowed(converted.pop(name))
            if name not in given and (reason := why_unusable(name, values)):
                left_out[name] = reason
                continue
            if name in orders:
                features[name] = _in_order(name, _as_series(values), orders[name])
            else:
                _check(name, values, cells)
                features[name] = _as_series(values)
                if isinstance(values, Texts) and holds_measurements(features[name]):
                    # As plain text, the library would take these levels for numbers.
                    features[name] = features[name].astype("category")
        left_out = {name: left_out[name] for name in cells.columns if name in left_out}
        if not features:
            reasons = listed([f"{name}: {reason}" for name, reason in left_out.items()])
            raise ValueError(f"No column is left to learn from ({reasons or 'there is only the target'}).")
    units = {name: unit for name, values in features.items() if (unit := cells.unit(name, values))}
    identifiers = {
        name: cells.columns[name].cast(pa.large_string()).to_pandas()
        for name, reason in left_out.items()
        if reason == "identifier"
    }
    return TrainingTable(
        pd.DataFrame(features),
        labels,
        left_out,
        cells.row_numbers,
        units,
        pd.DataFrame(identifiers, index=labels.index),
    )


def _given_kinds(names: Lookup, **columns_by_kind: Any) -> dict[str, str]:
    given: dict[str, str] = {}
    for kind, columns in columns_by_kind.items():
        for text in [columns] if isinstance(columns, str) else columns:
            name = names.require(text, f"--{kind}")
            if given.setdefault(name, kind) != kind:
                raise ValueError(f"Column {name!r} is given to both --{given[name]} and --{kind}.")
    return given


def _labelled_rows(
    cells: Cells, target: str, kind: str | None, spelling: Spelling
) -> tuple[Cells, pd.Series]:
    """The rows that have a class, and their classes."""
    values = Converter(cells, spelling).convert({target: kind})[target]
    _check(target, values, cells)
    labels = _as_series(_narrowed(values))
    labelled = labels.notna().to_numpy()
    if not labelled.any():
        raise ValueError(f"The target {target!r} has no values.")
    if not labelled.all():
        rows = cells.row_numbers[~labelled].tolist()
        warnings.warn(
            f"Left out {len(rows):,} of {len(labels):,} rows, which have no {target!r}: "
            f"row {listed(rows)} below the header.",
            stacklevel=3,
        )
        labels = _as_series(_narrowed(labels[labelled].reset_index(drop=True)))
    counts = values.counts() if isinstance(values, Texts) else labels.value_counts()
    return cells.keep(labelled), _as_classes(labels.rename(target), counts[counts > 0], kind == "category")


def _as_classes(labels: pd.Series, counts: pd.Series, is_category: bool) -> pd.Series:
    if len(counts) == 1:
        raise ValueError(f"The target {labels.name!r} has one class only, {counts.index.tolist()[0]!r}.")
    is_quantity = kind_of(labels) in ("number", "date", "duration")
    most = (20 if labels.dtype.kind == "f" else 50) if is_quantity else MAX_LEVELS
    if not is_category and len(counts) > min(most, max(5, len(labels) / 2)):
        problem = "is continuous" if is_quantity else "looks like an identifier or free text"
        raise ValueError(
            f"The target {labels.name!r} {problem}: it has {len(counts):,} values in {len(labels):,} rows. "
            f"ILS predicts classes. Group the values, or pass --category {labels.name!r} if they are classes."
        )
    if (counts == 1).any():
        warnings.warn(
            f"Only one row has the class {listed(counts.index[counts == 1].tolist())}.", stacklevel=4
        )
    if labels.dtype.kind in "bi":
        return labels.astype(bool if labels.dtype.kind == "b" else "int64").copy()  # Arrow's is read-only
    return labels.astype(str)


def _as_series(values: pd.Series | Texts) -> pd.Series:
    return values.to_pandas() if isinstance(values, Texts) else values


def _narrowed(values: pd.Series | Texts) -> pd.Series | Texts:
    """Whole numbers as integers, so that 12 and 12.0 give one table."""
    if not isinstance(values, Texts) and values.dtype.kind == "f":
        whole = numbers.as_integers(values.to_numpy())
        if whole is not None:
            return pd.Series(whole, copy=False)
    return values


def _in_order(name: str, values: pd.Series, order: str | Sequence[Any]) -> pd.Series:
    order = [tidy(str(level)) for level in (order.split(",") if isinstance(order, str) else order)]
    if len(set(order)) < len(order):
        raise ValueError(f"--ordinal {name}: a level is listed twice.")
    known = Lookup(order)
    spelt = {level: known.get(level) for level in values.dropna().unique().tolist()}
    if unlisted := [level for level in spelt if spelt[level] is None]:
        raise ValueError(f"--ordinal {name}: the file also has {listed(unlisted)}. List every level.")
    return values.map(spelt).astype(pd.CategoricalDtype(order, ordered=True))


def _check(name: str, values: pd.Series | Texts, cells: Cells) -> None:
    if not isinstance(values, Texts):
        refuse_infinity(name, values, cells)
        return
    distinct = values.levels.dictionary
    if len(distinct) > MAX_LEVELS:
        raise ValueError(
            f"Column {name!r} has {len(distinct):,} levels; the limit is {MAX_LEVELS:,}. "
            f"Merge its rare levels, or pass --ignore {name!r}."
        )
    seen: dict[str, str] = {}
    for level in distinct.to_pylist():
        twin = seen.setdefault(loose(level).rstrip("."), level)
        if twin != level:
            message = f"Column {name!r} has both {twin!r} and {level!r}, which count as two levels."
            warnings.warn(message, stacklevel=3)
            return
