"""Reads scikit-learn's trees from their own arrays. Treelite takes no lone tree, and no named categories."""

from collections.abc import Hashable
from typing import Any

import numpy as np
lazy from sklearn.tree import _utils as splits

from ils._models.estimators import comes_from
from ils._trees.ensemble import Ensemble, Learner, Link, Tree, Unreadable, as_floats, before_rounding
from ils._trees.fingerprints import checksum, digest


class Averaged(Learner):
    """A decision tree, a random forest or extra trees."""

    def ensemble(self) -> Ensemble:
        trees = [_tree(tree, self.model) for tree in self._trees()]
        return Ensemble(trees, np.zeros(trees[0].values.shape[1]), Link("identity", len(trees)))

    def features(self, inputs: Any, used: np.ndarray) -> np.ndarray:
        has_categories = getattr(self.model, "is_categorical_", None) is not None
        return as_floats(self.model._preprocess_X(inputs, reset=False) if has_categories else inputs, used)

    def fingerprint(self) -> Hashable:
        states = (tree.__getstate__() for tree in self._trees())
        sums = tuple((checksum(state["nodes"]), checksum(state["values"])) for state in states)
        kept = ("_preprocessor", "init_", "learning_rate", "classes_")
        return sums, digest([getattr(self.model, name, None) for name in kept])

    def _trees(self) -> list[Any]:
        members = getattr(self.model, "estimators_", [self.model])
        return [member.tree_ for member in (members.flat if isinstance(members, np.ndarray) else members)]


class Boosted(Averaged):
    """`GradientBoostingClassifier` and its regressor."""

    def ensemble(self) -> Ensemble:
        model, outputs = self.model, self.model.estimators_.shape[1]
        is_constant = any(comes_from(model.init_, "sklearn", f"Dummy{kind}") for kind in _TASKS)
        if not (is_constant or model.init_ == "zero"):
            raise Unreadable("Its first guess comes from another model.")
        trees = [
            _tree(tree, model, model.learning_rate, at % outputs) for at, tree in enumerate(self._trees())
        ]
        base = model._raw_predict_init(np.zeros((1, model.n_features_in_)))[0]
        return Ensemble(trees, base, _link(model, outputs, tie_is_second=True))


class Histogram(Learner):
    """`HistGradientBoostingClassifier` and its regressor."""

    def ensemble(self) -> Ensemble:
        model = self.model
        trees = [_histogram_tree(tree, at) for trees in model._predictors for at, tree in enumerate(trees)]
        return Ensemble(trees, model._baseline_prediction.ravel(), _link(model, model.n_trees_per_iteration_))

    def features(self, inputs: Any, used: np.ndarray) -> np.ndarray:
        encoder = self.model._preprocessor
        return as_floats(inputs if encoder is None else encoder.transform(inputs), used)

    def fingerprint(self) -> Hashable:
        model = self.model
        trees = [tree for trees in model._predictors for tree in trees]
        sums = tuple(hash((tree.nodes.tobytes(), tree.raw_left_cat_bitsets.tobytes())) for tree in trees)
        return sums, digest([model._preprocessor, model._baseline_prediction, model.loss])


_TASKS = ("Classifier", "Regressor")
_BY_BITSET, _BY_HASH = 1, 2  # the kinds of split on a category


def _link(model: Any, outputs: int, tie_is_second: bool = False) -> Link:
    match type(model._loss.link).__name__:
        case "IdentityLink":
            return Link("identity")
        case "LogLink":
            return Link("exp")
        case "HalfLogitLink":
            return Link("logistic", 0.5, tie_is_second=tie_is_second)
    return Link("logistic", tie_is_second=tie_is_second) if outputs == 1 else Link("softmax")


def _tree(tree: Any, owner: Any, rate: float = 1.0, output: int = 0) -> Tree:
    nodes, categories = tree.__getstate__()["nodes"], {}
    for at in np.flatnonzero(nodes["split_kind"] == _BY_BITSET).tolist():
        categories[at] = _members(nodes["left_cat_bitset"][at])
    for at in np.flatnonzero(nodes["split_kind"] == _BY_HASH).tolist():
        seed, count = int(nodes["left_cat_bitset"][at, 0]), owner._categorical_counts[nodes["feature"][at]]
        categories[at] = np.flatnonzero([splits._py_mix_uint32(seed ^ level) & 1 for level in range(count)])
    return Tree(
        nodes["feature"],
        before_rounding(nodes["threshold"]),
        nodes["missing_go_to_left"].astype(bool),
        nodes["left_child"],
        nodes["right_child"],
        rate * tree.value[:, 0],
        output,
        categories,
    )


def _histogram_tree(tree: Any, output: int) -> Tree:
    nodes = tree.nodes
    categories = {
        at: _members(tree.raw_left_cat_bitsets[nodes["bitset_idx"][at]])
        for at in np.flatnonzero(nodes["is_categorical"] & ~nodes["is_leaf"]).tolist()
    }
    return Tree(
        nodes["feature_idx"],
        nodes["num_threshold"],
        nodes["missing_go_to_left"].astype(bool),
        np.where(nodes["is_leaf"], 0, nodes["left"]),
        nodes["right"],
        nodes["value"][:, None],
        output,
        categories,
    )


def _members(bitset: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.unpackbits(bitset.astype("<u4").view(np.uint8), bitorder="little"))
