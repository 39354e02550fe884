"""From a dataset's settings (conf/dataset) to its training and test rows."""

import hashlib
import inspect
import math
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
lazy from sklearn import datasets

from ilsbench.datasets import openml_cache
from ilsbench.datasets.views import VIEWS
lazy from ilsbench.datasets.files import read_training_table
lazy from ilsbench.datasets.files.spelling import Spelling

TEST_SHARE = 0.33
SOURCES = ("openml_id", "bundled", "path")
SETTINGS = (
    *SOURCES,
    "name",
    "file",
    "options",
    "target",
    "drop",
    "drop_if_present",
    "view",
    "test_share",
    "image_shape",
)
BUNDLED = ("breast_cancer", "digits", "iris", "wine")


@dataclass(frozen=True)
class Split:
    """Raw frames and their labels, shuffled. `image_shape` is None for a table."""

    name: str
    train: pd.DataFrame
    test: pd.DataFrame
    y_train: np.ndarray
    y_test: np.ndarray
    image_shape: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Table:
    """Every row of a dataset, and how it is split."""

    name: str
    features: pd.DataFrame
    labels: np.ndarray
    test_share: float
    image_shape: tuple[int, ...] | None

    def checksum(self) -> str:
        """Digest the names, kinds and values, wherever and however they were stored."""
        digest = hashlib.sha256(pd.util.hash_array(self.labels.astype(object)).tobytes())
        for name, column in self.features.items():
            if isinstance(column.dtype, pd.CategoricalDtype):
                kind = f"{column.cat.categories.tolist()} {column.cat.ordered}"
            else:
                kind = column.dtype.kind
            digest.update(f"{name!r} {kind}".encode())
            is_number = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf"
            values = column if is_number else pd.util.hash_pandas_object(column, index=False)
            digest.update(values.to_numpy().tobytes())
        return digest.hexdigest()[:16]

    def split(self, max_rows: int | None, seed: int) -> Split:
        """Take a stratified sample of at most `max_rows`, and split that, stratified too."""
        random = np.random.default_rng(seed)
        rows = random.permutation(len(self.labels))
        rows = rows[_stratified(self.labels[rows], len(rows) if max_rows is None else max_rows)]
        in_train = _stratified(self.labels[rows], len(rows) - max(1, round(len(rows) * self.test_share)))
        # Shuffled again, or the first test rows would all be of the class whose training rows ended first.
        train, test = random.permutation(rows[in_train]), random.permutation(rows[~in_train])
        frames = [self.features.iloc[part].reset_index(drop=True) for part in (train, test)]
        return Split(self.name, frames[0], frames[1], self.labels[train], self.labels[test], self.image_shape)


def load_split(config: dict[str, Any], max_rows: int | None = None, seed: int = 0) -> Split:
    return load_table(config).split(max_rows, seed)


def load_table(config: dict[str, Any]) -> Table:
    name = config["name"]
    where = f"dataset.{name}"
    check_names(where, "setting", config, SETTINGS)
    test_share = config.get("test_share", TEST_SHARE)
    if not isinstance(test_share, float) or not 0 < test_share < 1:
        raise ValueError(f"{where}.test_share must be between 0 and 1, not {test_share!r}.")

    features, labels = _read(config, where)
    dropped = config.get("drop") or []
    dropped = dropped if isinstance(dropped, list) else [dropped]
    check_names(f"{where}.drop", "column", dropped, features.columns)
    features = features.drop(columns=[*dropped, *config.get("drop_if_present", [])], errors="ignore")
    if config.get("view"):
        check_names(where, "view", [config["view"]], VIEWS)
        try:
            features, labels = VIEWS[config["view"]](features, labels)
        except KeyError as column:
            raise ValueError(f"{where}: the view {config['view']} needs the column {column}.") from None

    _check_labels(labels, where)
    shape = tuple(config["image_shape"]) if config.get("image_shape") else None
    if shape and math.prod(shape) != features.shape[1]:
        raise ValueError(f"{where}.image_shape is {list(shape)}, but there are {features.shape[1]} columns.")
    return Table(name, features, np.array(labels.astype(str).tolist()), test_share, shape)


def check_names(where: str, what: str, names: Iterable[Any], choices: Iterable[Any]) -> None:
    """Fail, listing the choices, unless every name is one of them."""
    known = list(choices)
    for name in names:
        if name not in known:
            listed = ", ".join(map(str, known))
            raise ValueError(f"{where}: there is no {what} {name!r}. The choices are: {listed}.")


def _read(config: dict[str, Any], where: str) -> tuple[pd.DataFrame, pd.Series]:
    if sum(config.get(source) is not None for source in SOURCES) != 1:
        raise ValueError(f"{where} needs exactly one of: {', '.join(SOURCES)}.")
    if config.get("bundled"):
        check_names(where, "bundled set", [config["bundled"]], BUNDLED)
        bunch = getattr(datasets, f"load_{config['bundled']}")(as_frame=True)
        return bunch.data, pd.Series(bunch.target_names[bunch.target])

    target = config.get("target")
    if config.get("path"):
        if target is None:
            raise ValueError(f"{where} needs `target`, the name of the column to predict.")
        return _read_file(config, where)

    if config.get("file"):
        frame = openml_cache.read_copy(config["file"], config["openml_id"])
    else:
        frame = openml_cache.fetch(config["name"], config["openml_id"])
    target = target or frame.attrs.get("target")
    if target is None:
        raise ValueError(f"{where} needs `target`: OpenML names none for this dataset.")
    check_names(f"{where}.target", "column", [target], frame.columns)
    frame.attrs = {}
    return frame.drop(columns=target), frame[target]


def _read_file(config: dict[str, Any], where: str) -> tuple[pd.DataFrame, pd.Series]:
    path, target, options = config["path"], str(config["target"]), config.get("options", {})
    parameters = inspect.signature(read_training_table).parameters.values()
    choices = [parameter.name for parameter in parameters if parameter.kind == parameter.KEYWORD_ONLY]
    check_names(f"{where}.options", "option", options, [*choices, *inspect.signature(Spelling).parameters])
    table = read_training_table(path, target, **options)
    blank = [column for column, reason in table.left_out.items() if reason == "constant"]
    if config.get("image_shape") and blank:
        # A pixel that never changes still has its place in the image.
        table = read_training_table(
            path, target, **options | {"number": [*options.get("number", []), *blank]}
        )
    for column, reason in table.left_out.items():
        warnings.warn(f"{where}: the column {column!r} is left out: {reason}.", stacklevel=2)
    return table.features, table.target


def _check_labels(labels: pd.Series, where: str) -> None:
    if labels.isna().any():
        raise ValueError(f"{where}: the target is missing in {labels.isna().sum()} rows.")
    if labels.dtype.kind == "f" and (labels % 1 != 0).any():
        raise ValueError(f"{where}: the target is continuous, and the benchmark needs classes.")
    if labels.nunique() < 2:
        raise ValueError(f"{where}: the target needs at least two classes.")


def _stratified(labels: np.ndarray, count: int) -> np.ndarray:
    """Mark `count` rows, the first of each class in proportion. A class may have a single row."""
    by_class = pd.Series(labels).groupby(labels)
    place_in_class = (by_class.cumcount().to_numpy() + 0.5) / by_class.transform("size").to_numpy()
    marked = np.zeros(len(labels), dtype=bool)
    marked[np.argsort(place_in_class, kind="stable")[:count]] = True
    return marked
