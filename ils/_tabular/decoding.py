"""Builds frames from a user's rows with some cells changed, keeping their dtypes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal
from functools import cache
from typing import Any, Protocol

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks

from ils._tabular.columns import Column
from ils._tabular.frames import plain_dtype


class Schema(Protocol):
    columns_: list[Column]
    scaling: str


# (source rows, edited positions, their codes) -> a column's array
Builder = Callable[[np.ndarray, np.ndarray, np.ndarray], Any]


class Editor:
    """Copies rows and writes codes into them. A cell that is not written is the input's own.

    A search builds frames of many thousand candidates, so plain number columns are copied a block at a time.
    """

    def __init__(self, rows: pd.DataFrame, encoder: Schema) -> None:
        self._names = rows.columns
        self._n_columns = len(encoder.columns_)
        owners = {name: at for at, column in enumerate(encoder.columns_) for name in column.sources}
        blocks = defaultdict(list)
        self._builders: list[tuple[int, int, Builder]] = []
        for place, (name, dtype) in enumerate(rows.dtypes.items()):
            owner = owners.get(name, self._n_columns)
            column = encoder.columns_[owner] if name in owners else None
            if column and column.kind == "number" and isinstance(dtype, np.dtype) and dtype.kind in "iuf":
                blocks[dtype].append((place, owner))
            else:
                self._builders.append((place, owner, _builder(rows[name], column)))

        self._blocks = []
        for members in blocks.values():
            places, block_owners = np.array(members).T
            line = np.full(self._n_columns, -1)
            line[block_owners] = np.arange(len(places))
            self._blocks.append((places, line, np.ascontiguousarray(rows.iloc[:, places].to_numpy().T)))

    def frame(self, source: np.ndarray, at: np.ndarray, column: np.ndarray, code: np.ndarray) -> pd.DataFrame:
        """The rows `source`, where row `at[i]` of the result has `code[i]` in `column[i]`."""
        blocks = []
        for places, line, values in self._blocks:
            block = values.take(source, axis=1)
            inside = line[column] >= 0
            written = code[inside] if block.dtype.kind == "f" else code[inside].round()
            block[line[column[inside]], at[inside]] = written
            blocks.append((block, places))
        if self._builders:
            order = np.argsort(column.astype(np.uint16), kind="stable")
            starts = np.searchsorted(column[order], np.arange(self._n_columns + 2))
            for place, owner, build in self._builders:
                edits = order[starts[owner] : starts[owner + 1]]
                blocks.append((_as_block(build(source, at[edits], code[edits])), np.array([place])))
        return create_dataframe_from_blocks(blocks, index=pd.RangeIndex(len(source)), columns=self._names)


def widened(rows: pd.DataFrame, encoder: Schema, fractional: Iterable[Hashable] = ()) -> pd.DataFrame:
    """`rows`, with integers widened for training's range and fractions, and to floats in `fractional`."""
    fractional = set(fractional)
    if encoder.scaling != "shared":  # its columns share one step, which says nothing about any one of them
        fractional |= {
            column.name for column in encoder.columns_ if column.kind == "number" and column.step < 1
        }
    wider: dict[Hashable, Any] = {
        name: float if isinstance(dtype, np.dtype) else "Float64"
        for name, dtype in rows.dtypes.items()
        if name in fractional and dtype.kind in "iu"
    }
    numbers = {column.name: column for column in encoder.columns_ if column.kind == "number"}
    for name, dtype in rows.dtypes.items():
        if dtype.kind in "iu" and name in numbers and name not in wider and plain_dtype(dtype).itemsize < 8:
            held = np.iinfo(plain_dtype(dtype))
            if numbers[name].low < held.min or numbers[name].high > held.max:
                wider[name] = int if isinstance(dtype, np.dtype) else "Int64"
    return rows.astype(wider) if wider else rows


def _as_block(array: Any) -> Any:
    # pandas keeps columns that have a NumPy dtype, and all dates, in two dimensions.
    if type(array) is pd.arrays.NumpyExtensionArray:
        array = np.asarray(array)
    is_flat = not isinstance(
        array, np.ndarray | pd.arrays.DatetimeArray | pd.arrays.TimedeltaArray | pd.arrays.PeriodArray
    )
    return array if is_flat else array.reshape(1, -1)


def _builder(values: pd.Series, column: Column | None) -> Builder:
    array = values.array
    if column is None:
        return lambda source, at, codes: array.take(source)
    if not column.has_levels:
        return _quantity_builder(values, column)

    @cache
    def pool() -> Any:
        """The cells, and then each level. It is dear, and an answer changes few columns."""
        if not column.is_group:
            return _with_levels(values, column).array
        flags = [int(level == values.name) for level in column.levels]
        return pd.concat([values, pd.Series([*flags, 0]).astype(values.dtype)]).array

    def build(source: np.ndarray, at: np.ndarray, codes: np.ndarray) -> Any:
        if not len(at):
            return array.take(source)
        positions = source.copy()
        positions[at] = len(array) + np.where(codes >= 0, codes.round(), len(column.levels))
        return pool().take(positions)

    return build


def _with_levels(values: pd.Series, column: Column) -> pd.Series:
    """`values`, then every level, then a missing value if the dtype has one. The dtype widens if it must."""
    every = np.arange(len(column.levels))
    if isinstance(values.dtype, pd.CategoricalDtype):
        categories = values.cat.categories
        held = column.read(categories.to_series())
        if not np.isin(every, held).all():
            others = categories[held < 0].tolist()
            names = [categories[held == at][0] if at in held else column.levels[at] for at in every]
            values = values.cat.set_categories([*names, *others])
            held = np.array([*every, *[-1] * len(others)])
        place = {code: at for at, code in enumerate(held.tolist())}
        codes = np.concatenate([values.cat.codes, [place[at] for at in every.tolist()], [-1]]).astype(int)
        return pd.Series(pd.Categorical.from_codes(codes, dtype=values.dtype))

    levels = pd.Series([*column.levels, *([np.nan] if holds_missing(values.dtype) else [])], dtype=object)
    try:
        typed = levels.astype(values.dtype)
        if (column.read(typed)[every] == every).all():
            return pd.concat([values, typed])
    except TypeError, ValueError, OverflowError:
        pass  # such as a column that is all missing, and so was read as floats
    return pd.concat([values.astype(object), levels])


def _quantity_builder(values: pd.Series, column: Column) -> Builder:
    if isinstance(values.dtype, pd.SparseDtype):
        dense = _quantity_builder(values.sparse.to_dense(), column)
        return lambda *edits: pd.arrays.SparseArray(np.asarray(dense(*edits)), dtype=values.dtype)
    native = values.dtype.kind in ("iuf" if column.kind == "number" else "mM")
    content = pd.api.types.infer_dtype(values)
    zone = _zone(values, column) if column.kind == "date" else None
    array = (values if native or content in ("string", "decimal") else values.astype(object)).array

    def build(source: np.ndarray, at: np.ndarray, codes: np.ndarray) -> Any:
        built = array.take(source)
        if len(at):
            written = column.values(codes.round() if values.dtype.kind in "iu" else codes)
            if column.kind == "date":
                aware = written if column.timezone else written.tz_localize("UTC")
                written = aware.tz_convert(zone) if zone else aware.tz_localize(None)
            if content == "date" or not native:
                written = _in_kind(written, content, column)
            built[at] = pd.array(written, dtype=built.dtype)
        return built

    return build


def _zone(dates: pd.Series, column: Column) -> Any:
    """The time zone that these rows are written in, which need not be that of the training rows."""
    if len(present := dates.dropna()):
        return pd.Timestamp(present.iloc[0]).tz
    return (
        getattr(getattr(dates.dtype, "pyarrow_dtype", dates.dtype), "tz", None)
        if dates.dtype.kind == "M"
        else column.timezone
    )


def _in_kind(written: Any, content: str, column: Column) -> Any:
    """New cells of the type that the column's other cells have, such as text for dates from a CSV file."""
    if content == "date":
        return written.date
    is_whole = column.kind == "number" and column.step >= 1
    cells = [None if pd.isna(cell) else int(cell) if is_whole and cell % 1 == 0 else cell for cell in written]
    if content == "string":
        midnight = " 00:00:00" if column.step >= 86_400 else ""
        return [None if cell is None else str(cell).removesuffix(midnight) for cell in cells]
    if content == "decimal":
        return [None if cell is None else Decimal(str(cell)) for cell in cells]
    return cells if content == "integer" else written


def holds_missing(dtype: Any) -> bool:
    return not (isinstance(dtype, np.dtype) and dtype.kind in "iub")
