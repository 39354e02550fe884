"""Fits the stages of `ILSClassifier`: the additive model's, or the paper's plain space and a classifier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.base import clone

from ils._latent import additive, network, selection
from ils._latent.basis import Basis, CurveEncoder
from ils._latent.design import Rows, feature_matrix, lines_and_bends
from ils._latent.heads import Head, log_probabilities
from ils._latent.projection import CurveProjection, Projection
from ils._latent.selection import Labelled, fit_classifier
from ils._latent.stacking import thin
from ils._tabular.encoding import TableEncoder

_MOST_CELLS, _MOST_ROWS = 200_000_000, 1_000_000
_SPACE_ROWS = 2000
_FURTHER_SPREAD = 0.25


@dataclass(frozen=True)
class Validation:
    """What cross-validation measured on `rows` held-out rows."""

    accuracy: float | None = None
    rows: int | None = None
    auc: float | None = None
    recalls: list[float] | None = None


@dataclass(frozen=True)
class Stages:
    """A fitted model. `energy` holds the features' second moments, as `projection` reads them."""

    space: Any
    projection: Projection
    classifier: Any
    energy: np.ndarray
    label_weight: float
    validation: Validation = field(default_factory=Validation)
    training: Labelled | None = None  # the positions that `classifier` was fitted on, unless it is a `Head`


def fit_plain(
    encoder: TableEncoder,
    table: Labelled,
    space: Any,
    classifier: Any,
    choices: selection.Choices,
    seed: Callable[[], int],
    tick: Callable[[], object],
) -> Stages:
    """Algorithms 1 and 2 of the paper. `table` holds codes."""
    k, weight, validation = choices.dimensions[0], choices.label_weights[0], Validation()
    if len(choices.dimensions) * len(choices.label_weights) > 1 and len(table) > 2:
        some = table[selection.sample(table.labels, np.random.default_rng(seed()))]
        features = Labelled(encoder.encode(some.rows), some.labels, some.weights)
        k, weight, accuracy = selection.choose(space, classifier, features, choices, tick)
        validation = Validation(accuracy, len(some))
    encoded = encoder.encode(table.rows, np.float32)
    space = selection.configured(space, k, weight)
    space.fit(encoded, table.labels)
    projection, energy = Projection(encoder, _linear_map(space, encoded)), encoder.energy(encoded)
    del encoded
    tick()
    training = Labelled(projection.place(table.rows), table.labels, table.weights)
    return Stages(
        space, projection, fit_classifier(classifier, training), energy, weight, validation, training
    )


def fit_additive(
    encoder: CurveEncoder,
    table: Labelled,
    class_weights: np.ndarray,
    space: Any,
    choices: selection.Choices,
    tick: Callable[[], object],
) -> Stages:
    """The head's axes come first, and `space`, an `ILS`, fits any that are left. `table` holds codes."""
    counts = np.ones(len(table)) if table.weights is None else table.weights / min(1.0, table.weights.mean())
    table, seed = Labelled(table.rows, table.labels, counts), space.seed()
    if is_tiny := len(table) < additive.FEWEST_ROWS:
        table = _merged(table)
    assert table.weights is not None
    encoder.basis_ = basis = Basis.at_quantiles(encoder.columns_, table.rows, len(class_weights))
    moments = basis.moments(table.rows, table.weights)
    features = lines_and_bends(basis, moments, encoder.scaling == "shared")

    most = min(_MOST_ROWS, _MOST_CELLS / min(len(features), 8 * len(encoder.columns_)))
    if len(table) > most:
        table = table[np.sort(thin(table.labels, np.random.default_rng(seed).permutation(len(table)), most))]
    assert table.weights is not None
    weights = table.weights * class_weights[table.labels]
    weights *= (table.weights.sum() if is_tiny else len(table)) / weights.sum()
    matrix = feature_matrix(basis, features, table.rows)
    rows = Rows(matrix, features, table.labels, weights.astype(np.float32), len(class_weights))
    fitted = additive.Learner(rows, choices.most_axes, is_tiny, seed, tick).fit()

    needed = fitted.axes.shape[1]
    k = max(needed, min([k for k in choices.dimensions if k >= needed], default=needed))
    space = selection.configured(space, k, choices.label_weights[0])
    axes = np.hstack([fitted.axes, _further_axes(space, rows, fitted.axes, k - needed, seed)])
    vectors = features.to_nodes @ axes
    # With each column's vectors zero on average, a value that training never showed has the average effect.
    centres = np.add.reduceat(moments[0, :, None] * vectors, basis.starts)
    space.components_, space.mean_ = (vectors - centres[basis.owner]).T, moments[0]
    space.n_features_in_ = basis.size
    validation = _validation(fitted.scores, table[fitted.held_out], rows.n_classes)
    head = _widened(fitted.head, k - needed)
    return Stages(space, CurveProjection(encoder, space), head, moments[1:], space.label_weight, validation)


def _merged(table: Labelled) -> Labelled:
    """Each distinct row once, in a fixed order, so that a weight of two is exactly a row given twice."""
    cells = np.column_stack([table.labels, np.nan_to_num(table.rows, nan=np.inf)])
    _, first, which = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    return Labelled(table.rows[first], table.labels[first], np.bincount(which, table.weights))


def _further_axes(space: Any, rows: Rows, axes: np.ndarray, count: int, seed: int) -> np.ndarray:
    """`count` axes that ILS fits to what `axes` leave out. They are short, since the head ignores them."""
    further = np.zeros((len(axes), count))
    space.sigma_, space.n_iter_ = np.nan, 0
    if not count:
        return further
    rows = rows[np.random.default_rng(seed).permutation(len(rows))[:_SPACE_ROWS]]
    lines = network.every_input(rows) & (rows.features.bend == 0)
    features, latent = rows.only(lines).dense().astype(float), rows.times(axes).astype(float)
    explained = np.linalg.lstsq(latent, features, rcond=1e-5)[0]
    rest = features - latent @ explained
    if not rest.var(axis=0).sum() > 1e-8 * features.var(axis=0).sum():
        return further
    fitted = clone(space).set_params(n_components=count).fit(rest, rows.labels)
    space.sigma_, space.n_iter_ = fitted.sigma_, fitted.n_iter_
    further[lines] = fitted.components_.T
    further -= axes @ explained @ fitted.components_.T
    ratio = (latent.var(axis=0).sum() or 1.0) / (fitted.transform(rest).var(axis=0).sum() or 1.0)
    return further * _FURTHER_SPREAD * np.sqrt(ratio)


def _widened(head: Head, count: int) -> Head:
    """The same head, for positions with `count` further axes."""
    more = (0, count), (0, 0)
    entry = [(np.pad(weights, more), bias) for weights, bias in head.layers[:1]]
    return Head(np.pad(head.weights, more), head.bias, entry + head.layers[1:])


def _validation(scores: np.ndarray, held_out: Labelled, n_classes: int) -> Validation:
    logs, labels, weights = log_probabilities(scores.astype(float)), held_out.labels, held_out.weights
    correct = logs.argmax(axis=1) == labels
    sizes = np.bincount(labels, weights, n_classes)
    recalls = np.bincount(labels, correct * weights, n_classes) / np.where(sizes > 0, sizes, np.nan)
    present: Sequence[int] = np.flatnonzero(sizes).tolist()
    aucs = [
        _auc(labels == at, logs[:, at], weights) for at in (present[1:] if len(present) <= 2 else present)
    ]
    accuracy = float(np.average(correct, weights=weights))
    return Validation(accuracy, len(labels), float(np.mean(aucs)) if aucs else None, recalls.tolist())


def _auc(is_positive: np.ndarray, scores: np.ndarray, weights: np.ndarray | None) -> float:
    """As `roc_auc_score`, whose checks would take seconds with a thousand classes."""
    distinct, rank = np.unique(scores, return_inverse=True)
    negative, positive = np.bincount(2 * rank + is_positive, weights, 2 * len(distinct)).reshape(-1, 2).T
    return float(positive @ (negative.cumsum() - negative / 2) / (positive.sum() * negative.sum()))


def _linear_map(space: Any, features: np.ndarray) -> Any:
    """The `components_` and `mean_` that give what a fitted transformer gives, up to a shift."""
    some = features[:: -(-len(features) // 64)].astype(float)
    expected = np.asarray(space.transform(some), dtype=float)

    def agrees(components: Any) -> bool:
        if np.shape(components) != (expected.shape[1], some.shape[1]):
            return False
        errors = (some - some[0]) @ components.T - (expected - expected[0])
        return bool(np.abs(errors).max() <= 1e-4 * np.abs(expected).max())

    if hasattr(space, "mean_") and agrees(getattr(space, "components_", None)):
        return space
    mean = features.mean(axis=0, dtype=float)
    steps = np.asarray(space.transform(mean + np.eye(len(mean) + 1, len(mean))), dtype=float)
    if not agrees(components := (steps[:-1] - steps[-1]).T):
        raise ValueError(f"space must be a linear transformer, and {type(space).__name__} is not linear.")
    return SimpleNamespace(components_=components, mean_=mean)
