"""Reads XGBoost's and LightGBM's models, through Treelite."""

import json
import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
lazy import treelite

from ils._trees.ensemble import Ensemble, Learner, Link, Tree, Unreadable, as_floats, before_rounding
from ils._trees.fingerprints import digest

_CATEGORICAL_TEST = 2  # Treelite's code for such a node
_LINKS: dict[str, Any] = {
    "identity": "identity",
    "exponential": "exp",
    "sigmoid": "logistic",
    "softmax": "softmax",
}
_ZERO_IS_MISSING = "\n[zero_as_missing: 1]"
_LIGHTGBM_ZERO = float(np.float32(1e-35))


class XGBoost(Learner):
    """A `Booster`, or one of the estimators around it."""

    def ensemble(self) -> Ensemble:
        booster = self._booster
        # After early stopping an estimator predicts with the best rounds, and a bare booster with them all.
        if booster is not self.model and (best := booster.attr("best_iteration")) is not None:
            booster = booster[: int(best) + 1]
        saved = json.loads(booster.save_raw("json"))
        trees = saved["learner"]["gradient_booster"]
        trees.get("gbtree", trees)["model"].pop("cats", None)  # Treelite fails on the names of categories
        ensemble = _read(treelite.frontend.from_xgboost_json(json.dumps(saved)))
        return Ensemble(
            [replace(tree, threshold=before_rounding(tree.threshold, False)) for tree in ensemble.trees],
            ensemble.base.astype(np.float32).astype(float),
            replace(ensemble.link, is_single=True),
        )

    def features(self, inputs: Any, used: np.ndarray) -> np.ndarray:
        if places := _category_places(inputs):
            known = self._booster.get_categories(export_to_arrow=True).to_arrow()
            inputs = _coded(inputs, places, [known[at][1].to_pylist() for at in places])
        features = as_floats(inputs, used)
        if sparse.issparse(inputs):  # a cell that is not stored is missing, and no zero
            stored = sparse.csr_array(inputs, copy=True)
            stored.data = np.ones(len(stored.data))
            features = np.where(as_floats(stored, used) == 0, np.nan, features)
        missing = getattr(self.model, "missing", None)
        if missing is None or np.isnan(missing):
            return features
        is_missing = (features.astype(np.float32) == np.float32(missing)) & ~np.isin(used, places)
        return np.where(is_missing, np.nan, features)

    def fingerprint(self) -> Hashable:
        return digest([self._booster.save_raw("ubj"), getattr(self.model, "missing", None)])

    @property
    def _booster(self) -> Any:
        return self.model.get_booster() if hasattr(self.model, "get_booster") else self.model


class LightGBM(Learner):
    """A `Booster`, or one of the estimators around it. Both predict, and save, only the best rounds."""

    def ensemble(self) -> Ensemble:
        if "\nis_linear=1" in self._text:
            raise Unreadable("Its leaves hold linear models.")
        booster = self._booster
        if _ZERO_IS_MISSING in self._text:  # Treelite misreads such a split, and `features` turns zero to NaN
            text = re.sub(r"(?<=\ndecision_type=).*", _missing_as_nan, self._text)
            booster = type(booster)(model_str=re.sub(r"\ntree_sizes=.*", "", text))
        return _read(treelite.frontend.from_lightgbm(booster))

    def features(self, inputs: Any, used: np.ndarray) -> np.ndarray:
        if places := _category_places(inputs):
            known = self._booster.pandas_categorical or [inputs.dtypes.iloc[at].categories for at in places]
            inputs = _coded(inputs, places, known)
        features = as_floats(inputs, used)
        zero: Any = 0.0
        if _ZERO_IS_MISSING in self._text:  # but for the first level of a category
            ranges = self._text.partition("\nfeature_infos=")[2].partition("\n")[0].split()
            zero = [np.nan if ranges[at].startswith("[") else 0.0 for at in used]
        return np.where(np.abs(features) <= _LIGHTGBM_ZERO, zero, features)

    def fingerprint(self) -> Hashable:
        return hash(self._text)

    @property
    def _booster(self) -> Any:
        return getattr(self.model, "booster_", self.model)

    @cached_property
    def _text(self) -> str:
        return self._booster.model_to_string()


def _missing_as_nan(splits: re.Match[str]) -> str:
    """Bits 2 and 3 of LightGBM's code for a split say what counts as missing: 1 is zero, and 2 is NaN."""
    return " ".join(str(code + 4 * (code >> 2 == 1)) for code in map(int, splits[0].split()))


def _category_places(inputs: Any) -> list[int]:
    dtypes = inputs.dtypes if isinstance(inputs, pd.DataFrame) else ()
    return [at for at, dtype in enumerate(dtypes) if isinstance(dtype, pd.CategoricalDtype)]


def _coded(frame: pd.DataFrame, places: list[int], known: Sequence[Any]) -> pd.DataFrame:
    """`frame`, with each category as its position among those that the model was trained on."""
    frame = frame.copy(deep=False)
    for at, levels in zip(places, known, strict=True):
        codes = frame.iloc[:, at].cat.set_categories(levels).cat.codes.to_numpy()
        frame.isetitem(at, np.where(codes < 0, np.nan, codes))
    return frame


def _read(model: Any) -> Ensemble:
    header = model.get_header_accessor().get_field
    if (kind := _LINKS.get(header("postprocessor"))) is None:
        raise Unreadable(f"It ends in {header('postprocessor')}.")
    outputs, base = np.maximum(header("class_id"), 0).tolist(), header("base_scores").astype(float)
    trees = [_tree(model.get_tree_accessor(at).get_field, output) for at, output in enumerate(outputs)]
    divisor = len(trees) / len(base) if header("average_tree_output")[0] else 1.0
    return Ensemble(trees, base, Link(kind, divisor / float(header("sigmoid_alpha")[0])))


def _tree(view: Any, output: int) -> Tree:
    def field(name: str) -> np.ndarray:
        return np.array(view(name))  # a copy, since the view dies with Treelite's model

    left, right, missing_left = field("cleft"), field("cright"), field("default_left").astype(bool)
    listed, begins, ends = field("category_list"), field("category_list_begin"), field("category_list_end")
    by_category = field("node_type") == _CATEGORICAL_TEST
    categories = {at: listed[begins[at] : ends[at]] for at in np.flatnonzero(by_category).tolist()}
    swapped = by_category & field("category_list_right_child").astype(bool)

    values = field("leaf_value").astype(float)[:, None]
    if len(vectors := field("leaf_vector")):
        width = len(vectors) // (left < 0).sum()
        starts = np.where(left < 0, field("leaf_vector_begin"), 0).astype(np.intp)
        values = vectors[starts[:, None] + np.arange(width)].astype(float)
    return Tree(
        field("split_index"),
        field("threshold").astype(float),
        missing_left ^ swapped,
        np.where(swapped, right, left),
        np.where(swapped, left, right),
        values,
        output,
        categories,
    )
