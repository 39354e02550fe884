"""A table, its black box and the two spaces. Nothing here depends on who is looking."""

import warnings
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from numbers import Real
from threading import RLock
from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.columns import UNSEEN, Column
from ils._tabular.decoding import Editor, widened
from ils._tabular.encoding import TableEncoder, unknown_name
from ils._tabular.frames import as_frame
from ils._utils.arrays import differs
from ils._utils.chunks import chunks
from ils.counterfactuals.engine import RuleBook
from ils.explorer.controls import Control, Unit
from ils.explorer.names import Identifiers
from ils.explorer.recourse import Recourse
from ils.explorer.shapley import shapley_vectors
from ils.explorer.spaces import CvaeSpace, LinearSpace, fit_spaces

MAX_DRAWN = 50_000
MAX_COLUMNS = 1_000
MAX_CLASSES = 100
_TRAINING_ROWS = 10_000
_TRAINING_CELLS = 10_000_000


class State:
    """A row under study is a position in the table and one code a column, which the user may have changed."""

    def __init__(
        self,
        model: Any,
        frame: Any,
        labels: Any = None,
        *,
        rules: RuleBook = None,
        units: Mapping[Hashable, Unit] | None = None,
        cache: bool = True,
        **schema: Any,
    ) -> None:
        """`schema` holds the arguments by which `Explainer` reads the columns."""
        table = as_frame(frame)
        _check_size(table)
        self._lock = RLock()
        self.recourse = Recourse(model, table, frame, rules, schema)
        self._black_box = self.recourse.black_box
        self.classes = list(self._black_box.classes)
        check_classes(len(self.classes))
        self.class_names = list(map(_class_name, self.classes))
        self.labels = None if labels is None else _true_labels(labels, self.classes, len(table))

        self._read_columns(table, units or {})
        self.table_codes = self.encoder.codes(self.frame)
        self.drawn = sample_rows(len(self.frame), MAX_DRAWN)
        self.codes = self.table_codes[self.drawn]
        self.probabilities, self.predicted = self.classify(self.frame.iloc[self.drawn])
        self.reference = self._choose_reference()
        self._reference_row = self.encoder.frame(self.reference[None], like=self.frame)
        self._reads_free_text = self._reacts_to_free_text()
        # Making an editor costs more than using it, and a user stays with one row for many moves.
        self._editor = lru_cache(32)(self._make_editor)

        width = self.encoder.n_features_
        fitted = sample_rows(len(self.codes), min(_TRAINING_ROWS, _TRAINING_CELLS // width))
        features = self.encoder.encode(self.codes[fitted])
        cvae, self._linear = fit_spaces(features, self.probabilities[fitted], self.predicted[fitted], cache)
        self.spaces: dict[str, CvaeSpace | LinearSpace] = {"cvae": cvae, "ils": self._linear}
        self.expected = {name: self.locate(name, self._reference_row)[0] for name in self.spaces}
        self.ticks = list(map(Control.ticks, self.controls, self.codes[fitted].T, strict=True))

    @contextmanager
    def asking(self) -> Iterator[None]:
        """Requests arrive on many threads, which a model need not bear. Its warnings may quote a cell."""
        with self._lock, warnings.catch_warnings(action="ignore"):
            yield

    def class_at(self, name: str) -> int:
        if name not in self.class_names:
            raise unknown_name("The link", name, self.class_names, "class")
        return self.class_names.index(name)

    def classify(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The rows' probabilities, and the positions of their predicted classes."""
        with self.asking():
            return self._black_box.predict_proba(rows), self._black_box.predict(rows)

    def cells(self, position: int, codes: np.ndarray, blanked: np.ndarray | None = None) -> pd.DataFrame:
        """A version of the row for each line of `codes`. Those `blanked` take the reference's free text."""
        at, column = np.nonzero(differs(codes, self.table_codes[position]))
        source = np.zeros(len(codes), dtype=np.intp) if blanked is None else blanked.astype(np.intp)
        return self._editor(position).frame(source, at, column, codes[at, column])

    def locate(self, space: str, rows: pd.DataFrame) -> np.ndarray:
        return self.positions(space, self.encoder.codes(rows), self._probabilities(rows))

    def positions(self, space: str, codes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        parts = chunks(len(codes), self.encoder.n_features_)
        place = self.spaces[space].positions
        return np.vstack([place(self.encoder.encode(codes[part]), probabilities[part]) for part in parts])

    def points(self, space: str) -> np.ndarray:
        """The positions of the rows that are drawn."""
        return self.positions(space, self.codes, self.probabilities)

    def vectors(self, space: str, position: int, codes: np.ndarray, point: np.ndarray) -> np.ndarray:
        """What each column adds on the way from the expected point to `point`; last, what free text adds."""
        vectors = np.zeros((len(codes) + 1, 2))
        if space == "ils":
            own, typical = self.encoder.encode(np.array([codes, self.reference]))
            offsets = (own - typical)[:, None] * self._linear.components.T
            vectors[:-1] = np.add.reduceat(offsets, self.encoder.gather("first_feature"))
            return vectors

        # A column at its reference value adds nothing, so it need not play.
        players = np.flatnonzero(np.append(differs(codes, self.reference), self._reads_free_text))

        def place(present: np.ndarray) -> np.ndarray:
            absent = np.zeros((len(present), len(vectors)), dtype=bool)
            absent[:, players] = ~present
            mixed = np.where(absent[:, :-1], self.reference, codes)
            return self.positions(
                space, mixed, self._probabilities(self.cells(position, mixed, absent[:, -1]))
            )

        vectors[players] = shapley_vectors(place, len(players), self.expected[space], point)
        return vectors

    def _read_columns(self, table: pd.DataFrame, units: Mapping[Hashable, Unit]) -> None:
        """The columns are the search's own, so that the controls offer what its answers may hold."""
        known, special = self.recourse.encoder, self.recourse.rules.special
        columns = [_with_new_levels(column, table) for column in known.columns_]
        self.encoder = TableEncoder(known.scaling).adopt(columns)
        self.columns = self.encoder.columns_
        self.frame = widened(table[self._black_box.columns], self.encoder)
        for name in units.keys() - {*table.columns}:
            raise unknown_name("units", name, table.columns)
        dtypes = self.frame.dtypes.to_dict()
        self.controls = [
            Control(column, dtypes[column.sources[0]], units.get(column.name), special.get(at))
            for at, column in enumerate(self.columns)
        ]
        controlled = [name for column in self.columns for name in column.sources]
        self.free_text = self.frame.columns.drop(controlled).tolist()
        others = table.columns.drop(controlled)
        self.identifiers = Identifiers(table[[name for name in others if _names_rows(table[name])]])

    def _choose_reference(self) -> np.ndarray:
        typical = np.array(list(map(Control.typical, self.controls, self.table_codes.T, strict=True)))
        try:
            self._probabilities(self.encoder.frame(typical[None], like=self.frame))
        except ValueError, KeyError:
            # A function may read a number as a category. It refuses a mean, but knows the nearest real value.
            nearest = np.nan_to_num(np.abs(self.codes - typical), nan=np.inf).argmin(axis=0)
            return np.where(np.isnan(typical), np.nan, self.codes[nearest, np.arange(len(typical))])
        return typical

    def _make_editor(self, position: int) -> Editor:
        return Editor(self._beside_reference(self.frame.iloc[[position]]), self.encoder)

    def _probabilities(self, rows: pd.DataFrame) -> np.ndarray:
        with self.asking():
            return self._black_box.predict_proba(rows)

    def _beside_reference(self, rows: pd.DataFrame) -> pd.DataFrame:
        """`rows`, then the same rows with the reference's identifiers and free text."""
        blanked = rows.copy()
        for name in self.free_text:
            blanked[name] = self._reference_row[name].array.repeat(len(rows))
        return pd.concat([rows, blanked], ignore_index=True)

    def _reacts_to_free_text(self) -> bool:
        if not self.free_text:
            return False
        own, blanked = np.split(self._probabilities(self._beside_reference(self.frame.iloc[self.drawn])), 2)
        return not np.allclose(own, blanked, rtol=0, atol=1e-9)


def _check_size(table: pd.DataFrame) -> None:
    if len(table) < 2:
        raise ValueError(f"The explorer needs at least 2 rows, and the table has {len(table)}.")
    if table.shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"The table has {table.shape[1]:,} columns; the explorer's limit is {MAX_COLUMNS:,}."
        )


def check_classes(count: int) -> None:
    if not 2 <= count <= MAX_CLASSES:
        raise ValueError(f"The explorer shows 2 to {MAX_CLASSES} classes, but there are {count:,}.")


def sample_rows(rows: int, most: int) -> np.ndarray:
    """The positions of every row, or of a fixed random sample of `most`, in order."""
    return np.sort(np.random.default_rng(0).choice(rows, min(rows, most), replace=False))


def _class_name(label: Any) -> str:
    return f"class {label}" if isinstance(label, Real) else str(label)


def _true_labels(labels: Any, classes: list[Any], rows: int) -> np.ndarray:
    """The name of each row's true class, or "" if it is unknown. It may be none of the model's classes."""
    values = pd.Series(np.ravel(labels), dtype=object)
    if len(values) != rows:
        raise ValueError(f"There are {len(values):,} labels for {rows:,} rows.")
    positions, distinct = pd.factorize(values)
    known = {label: _class_name(label) for label in classes}
    return np.array([*(known.get(label, _class_name(label)) for label in distinct), ""], object)[positions]


def _names_rows(values: pd.Series) -> bool:
    return values.dtype.kind in "iuOU" and values.astype(str).nunique() > len(values) / 2


def _with_new_levels(column: Column, frame: pd.DataFrame) -> Column:
    if column.is_group:
        return column
    values = frame[column.name]
    column = replace(column, has_missing=column.has_missing or values.hasnans)
    if not column.has_levels:
        return column
    levels = (*column.levels, *values[column.read(values) == UNSEEN].unique().tolist())
    return replace(column, levels=levels, high=max(len(levels) - 1.0, 0.0))
