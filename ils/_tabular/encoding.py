"""Turns a raw table into codes, and codes into the numeric features that ILS sees."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from ils._tabular import inference, text
from ils._tabular.columns import EXACT, Column, Kind, kind_of, read_group, read_quantities
from ils._tabular.decoding import Editor
from ils._tabular.frames import as_frame, plain_dtype, refuse_absent, refuse_empty
from ils._tabular.limits import MAX_LEVELS, check_size
from ils._utils.chunks import chunks

Groups = Mapping[Hashable, Sequence[Hashable]]
Ignore = Literal["auto"] | Sequence[Hashable]
_LARGEST_SINGLE = float(np.finfo(np.float32).max)


def unknown_name(argument: str, name: Any, choices: Iterable[Any], what: str = "column") -> ValueError:
    spelt = [str(choice) for choice in choices]
    close = get_close_matches(str(name), spelt, n=1)
    listed = ", ".join(spelt[:12]) + (", …" if len(spelt) > 12 else "")
    hint = f"Did you mean {close[0]!r}?" if close else f"The choices are: {listed}."
    return ValueError(f"{argument}: there is no {what} {name!r}. {hint}")


def named_columns(argument: str, names: Any, frame: pd.DataFrame) -> list[Hashable]:
    """An argument that holds no name, one name or a list of them, as a list."""
    listed = [] if names is None else list(names) if pd.api.types.is_list_like(names) else [names]
    for name in listed:
        if name not in frame.columns:
            raise unknown_name(argument, name, frame.columns)
    return listed


class TableEncoder(TransformerMixin, BaseEstimator):
    """Encode numbers, dates, durations, booleans and categories, with missing values and unseen levels.

    Numbers, dates, ordered and two-level categories become one feature in [-1, 1], and other categories
    one-hot features. A missing category is a level of its own; any other missing value becomes the median
    plus an indicator feature. An unseen level sets no feature.

    Parameters
    ----------
    scaling : "range" scales each number by its own range; "shared" puts all on one [0, 1] scale (pixels).
    one_hot_groups : names a group of 0/1 columns that stand for one category.
    ignore : columns to leave out; "auto" finds identifiers and free text.
    categorical : columns that are categories, whatever they hold.
    lenient : whether to accept what has no encoding, for a model that is not ours. Then a column of lists
        is left out, infinity counts as missing, and only a column's commonest levels are known.
    """

    def __init__(
        self,
        scaling: str = "range",
        one_hot_groups: Groups | None = None,
        ignore: Ignore = "auto",
        categorical: Sequence[Hashable] | None = None,
        lenient: bool = False,
    ) -> None:
        self.scaling = scaling
        self.one_hot_groups = one_hot_groups
        self.ignore = ignore
        self.categorical = categorical
        self.lenient = lenient

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.scaling not in ("range", "shared"):
            raise ValueError(f"scaling must be 'range' or 'shared', not {self.scaling!r}.")
        frame = as_frame(X)
        refuse_empty(frame)
        inferred = self._infer_groups(frame)
        grouped = {member for column in inferred.values() for member in column.sources}
        automatic = isinstance(self.ignore, str) and self.ignore == "auto"
        ignored = [] if automatic else named_columns("ignore", self.ignore, frame)
        categorical = named_columns("categorical", self.categorical, frame)
        check_size(len(frame), frame.shape[1] - len(ignored))

        numbers, singles = [], []
        for name, dtype in frame.dtypes.drop([*ignored, *grouped]).items():
            kind = self._kind(frame[name], name in categorical, automatic)
            if kind is None:
                ignored.append(name)
            elif kind == "number":
                numbers.append(name)
                singles.append(plain_dtype(dtype) == np.float32)
            elif kind in ("date", "duration"):
                inferred[name] = inference.infer_times(frame[name], kind)
            else:
                inferred[name] = inference.infer_levels(self._commonest(frame[name]), kind)
        if numbers:
            cells = self._numbers(frame, numbers)
            cells = np.where(np.isinf(cells), np.nan, cells) if self.lenient else cells
            for column in self._share_range(inference.infer_numbers(numbers, cells, singles)):
                is_huge = max(-column.low, column.high) >= EXACT
                inferred[column.name] = (
                    inference.infer_huge(frame[column.name], column) if is_huge else column
                )
        if not inferred:
            raise ValueError(f"No column is left to learn from; identifiers or free text: {ignored}.")

        self.ignored_ = ignored
        self.adopt([inferred[name] for name in frame.columns if name in inferred])
        if not self.lenient:
            check_size(len(frame), self.n_features_)
        return self

    def _kind(self, values: pd.Series, is_named_category: bool, automatic: bool) -> Kind | None:
        """None for a column to leave out."""
        try:
            kind = "number" if values.dtype.kind in "iuf" else kind_of(values)
            if is_named_category:
                return "ordinal" if kind == "ordinal" else "category"
            if automatic and kind in ("number", "category") and text.is_identifier(values):
                return None
            if kind != "category":
                return kind
            if text.holds_measurements(values):
                return "number"
            return None if automatic and text.is_text(values) else kind
        except TypeError, ValueError:
            if not self.lenient:
                raise
            return None

    def _commonest(self, values: pd.Series) -> pd.Series:
        if not self.lenient or values.nunique() <= MAX_LEVELS:
            return values
        return values[values.isin(values.value_counts().index[:MAX_LEVELS]) | values.isna()]

    def _numbers(self, frame: pd.DataFrame, names: list[Hashable]) -> np.ndarray:
        block = frame if names == frame.columns.tolist() else frame[names]
        if all(dtype.kind in "iufb" for dtype in set(block.dtypes.tolist())):
            numbers = block.to_numpy(dtype=float)
        else:
            numbers = np.column_stack([read_quantities(block[name], "number", name, None) for name in names])
        if not self.lenient:
            inference.refuse_infinities(names, numbers)
        return numbers

    def adopt(self, columns: Sequence[Column]) -> Self:
        """Lay out the features of columns that are already inferred."""
        self.columns_: list[Column] = []
        self.n_features_ = 0
        for column in columns:
            self.columns_.append(replace(column, first_feature=self.n_features_))
            self.n_features_ = self.columns_[-1].features.stop

        low, high, self._median = (self.gather(fact) for fact in ("low", "high", "median"))
        self._first, self._one_hot = self.gather("first_feature"), self.gather("is_one_hot")
        self._has_levels, self._has_missing = self.gather("has_levels"), self.gather("has_missing")
        self._single = self.gather("is_single")
        self._last = np.append(self._first[1:], self.n_features_) - 1
        bottom = np.where((self.gather("kind") == "number") & (self.scaling == "shared"), 0.0, -1.0)
        self.scale_ = np.divide(1 - bottom, high - low, out=np.zeros(len(low)), where=high > low)
        self.baseline_ = np.zeros(self.n_features_)
        at_median = np.where(high > low, bottom + (self._median - low) * self.scale_, 0.0)
        self.baseline_[self._first] = np.where(self._one_hot, 0.0, at_median)
        return self

    def gather(self, fact: str) -> np.ndarray:
        """One attribute of every column, as an array."""
        return np.array([getattr(column, fact) for column in self.columns_])

    def transform(self, X: Any) -> np.ndarray:
        return self.encode(self.codes(X))

    def codes(self, X: Any) -> np.ndarray:
        """One code a cell, in the order of `columns_`. Do not write to the result: it may be a view."""
        frame = as_frame(X)
        refuse_absent([name for column in self.columns_ for name in column.sources], frame)
        is_number = [column.kind == "number" for column in self.columns_]
        names = [column.name for column in self.columns_ if column.kind == "number"]
        numbers = self._numbers(frame, names)
        if all(is_number):
            return numbers
        codes = np.empty((len(frame), len(self.columns_)))
        codes[:, is_number] = numbers
        for at, column in enumerate(self.columns_):
            if column.is_group:
                codes[:, at] = read_group(frame[list(column.sources)], column.name)
            elif column.kind != "number":
                codes[:, at] = column.read(frame[column.name])
        return codes

    def activations(self, columns: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The one feature that each cell moves away from `baseline_`, and by how much."""
        missing = ~np.isfinite(codes)
        known = ~(missing | (self._has_levels[columns] & (codes < 0)))
        one_hot = self._one_hot[columns]
        level = np.where(one_hot & known, codes, 0).astype(np.intp)
        feature = np.where(missing, self._last[columns], self._first[columns] + level)
        amount = np.where(one_hot, 1.0, self._from_median(columns, np.where(missing, 0, codes)))
        return feature, np.where(known, amount, missing & self._has_missing[columns])

    def is_ordinary(self, codes: np.ndarray) -> np.ndarray:
        """True for the rows in which no cell is missing, unseen or a special code."""
        odd = (
            np.isnan(codes) & ~self.gather("missing_is_level")
            | np.isinf(codes)
            | (self._has_levels & (codes < 0))
        )
        for at, column in enumerate(self.columns_):
            if column.special:
                odd[:, at] |= np.isin(codes[:, at], column.special)
        return ~odd.any(axis=1)

    def encode(self, codes: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        features: np.ndarray = np.zeros((len(codes), self.n_features_), dtype)
        all_plain = self.n_features_ == len(self.columns_) and not self._has_levels.any()
        for part in chunks(len(codes), self.n_features_, 1 << 16):
            if all_plain and np.isfinite(codes[part]).all():
                features[part] = self._from_median(slice(None), codes[part])
            else:
                feature, amount = self.activations(np.arange(len(self.columns_)), codes[part])
                np.put_along_axis(features[part], feature, amount, axis=1)
            features[part] += self.baseline_
        return features

    def energy(self, features: np.ndarray) -> np.ndarray:
        """Each feature's mean squared distance from `baseline_`."""
        parts = (features[part] - self.baseline_ for part in chunks(len(features), self.n_features_, 1 << 16))
        return np.sum([np.einsum("ij,ij->j", part, part) for part in parts], axis=0) / len(features)

    def frame(self, codes: np.ndarray, like: pd.DataFrame) -> pd.DataFrame:
        """Rows with these codes, in the dtypes of `like`; a column left out repeats its first cell."""
        editor = Editor(like.iloc[:1], self)
        at, column = np.indices(codes.shape).reshape(2, -1)
        return editor.frame(np.zeros(len(codes), dtype=np.intp), at, column, codes.ravel())

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        names = []
        for column in self.columns_:
            own = (
                [f"{column.name}={level}" for level in column.levels] if column.is_one_hot else [column.name]
            )
            names += [*own, f"{column.name} is missing"][: column.features.stop - column.first_feature]
        return np.array([str(name) for name in names], dtype=object)

    def _from_median(self, columns: np.ndarray | slice, codes: np.ndarray) -> np.ndarray:
        if self._single.any():
            # A float32 comes back from a CSV file as a slightly different float64, enough to break a tie.
            single = codes.clip(-_LARGEST_SINGLE, _LARGEST_SINGLE).astype(np.float32)
            codes = np.where(self._single[columns], single, codes)
        return (codes - self._median[columns]) * self.scale_[columns]

    def _infer_groups(self, frame: pd.DataFrame) -> dict[Hashable, Column]:
        """Each group's column, under the name of its first member."""
        if not isinstance(self.one_hot_groups, Mapping | None):
            raise ValueError("one_hot_groups must be a dict from each group's name to its columns.")
        groups: dict[Hashable, Column] = {}
        taken: set[Hashable] = set()
        for name, members in (self.one_hot_groups or {}).items():
            argument = f"one_hot_groups[{name!r}]"
            if isinstance(members, str) or not len(members):
                raise ValueError(f"{argument} must be a list of columns.")
            if name in frame.columns:
                raise ValueError(f"{argument}: a column has that name already.")
            for member in members:
                if member not in frame.columns:
                    raise unknown_name(argument, member, frame.columns)
                if member in taken:
                    raise ValueError(f"{argument}: column {member!r} is listed twice.")
                taken.add(member)
            column = inference.infer_group(frame, name, members)
            groups[column.sources[0]] = column
        return groups

    def _share_range(self, columns: list[Column]) -> list[Column]:
        if self.scaling != "shared":
            return columns
        low, high = min(column.low for column in columns), max(column.high for column in columns)
        step = min(column.step for column in columns)
        discrete = all(column.is_discrete for column in columns)
        seen = tuple(sorted(set().union(*(column.seen for column in columns)))) if discrete else ()
        shared: dict[str, Any] = {"low": low, "high": high, "step": step, "seen": seen, "special": ()}
        return [replace(column, is_discrete=discrete, **shared) for column in columns]
