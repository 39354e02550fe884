"""Reads a model's trees once, checks them against the model, and keeps them until the model changes."""

import logging
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ils._models import Model
from ils._models.base import Reading, as_probabilities
from ils._tabular.encoding import TableEncoder
from ils._trees import walks
from ils._trees.ensemble import Link, Unreadable
from ils._trees.forest import Forest, join, plant
from ils._trees.pipelines import Pipeline
from ils._trees.probing import Probe
from ils._trees.reach import Reach
from ils._trees.splits import Splits

# Far past the training range first, so that later rows need no second reading. Some steps cannot go there.
_MARGINS = (1000.0, 0.0)
_KEPT = 4

_log = logging.getLogger(__name__)


class Head(Model):
    """The end of an ensemble, as a model of the leaves' totals."""

    def __init__(self, link: Link, classes: np.ndarray) -> None:
        self.link = link
        self._read_as(Reading(classes, "predict", "predict_proba" if len(classes) else None))

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        return as_probabilities(self.link.apply(rows), False)

    def _decide(self, rows: np.ndarray, strict: bool) -> np.ndarray:
        if self.is_regressor:
            return self.link.apply(rows)[:, 0]
        if rows.shape[1] > 1:
            return (rows / self.link.divisor).argmax(axis=1)
        return (rows[:, 0] >= 0 if self.link.tie_is_second else rows[:, 0] > 0).astype(np.intp)


@dataclass(eq=False)
class Trees:
    """A model's forest, which holds within `reach`. It keeps no reference to the model."""

    forest: Forest
    head: Head
    reach: Reach
    fixed: np.ndarray  # the features that follow no column that a search may change
    constants: np.ndarray  # their values, unless they follow a column that is left out, such as an identifier
    _joined: tuple[Sequence[Trees], Forest] | None = field(default=None, repr=False)

    def totals(self, codes: np.ndarray) -> np.ndarray:
        """`codes` has a line a row: its cells, and then its `fixed` features."""
        return walks.totals_of(
            self.forest, codes, np.arange(len(codes)), codes[:, :0].astype(int), codes[:, :0]
        )

    def joined(self, others: Sequence[Trees]) -> Forest:
        if not others:
            return self.forest
        if (kept := self._joined) is None or kept[0] != others:
            self._joined = kept = others, join([own.forest for own in (self, *others)], len(self.reach.low))
        return kept[1]

    def are_close(self, ours: np.ndarray, theirs: np.ndarray) -> bool:
        noise = self.forest.members["noise"][0]
        return np.allclose(ours, theirs, 0 if self.head.link.kind != "exp" else noise + 1e-6, noise + 1e-7)

    def agrees(self, model: Model, rows: pd.DataFrame, codes: np.ndarray) -> bool:
        totals = self.totals(codes)
        if model.is_regressor:
            return self.are_close(self.head.predict(totals), model.predict(rows))
        return np.array_equal(self.head.predict(totals), model.predict(rows)) and (
            not model.has_probabilities
            or self.are_close(self.head.predict_proba(totals), model.predict_proba(rows))
        )


@dataclass
class _Shelf:
    """What was read of one model for one table: the latest readings, and None for those that failed."""

    fingerprint: Hashable
    readings: list[tuple[Reach, Trees | None]] = field(default_factory=list)


_shelves: WeakKeyDictionary[object, WeakKeyDictionary[TableEncoder, _Shelf]] = WeakKeyDictionary()


def read(
    pipeline: Pipeline, encoder: TableEncoder, rows: pd.DataFrame, needed: Reach, sample: np.ndarray
) -> Trees | None:
    """None if the trees cannot be read, or do not give the model's own results."""
    try:
        fingerprint = pipeline.fingerprint(), pipeline.model.classes.tolist()
        shelves = _shelves.setdefault(pipeline.model.model, WeakKeyDictionary())
    except Exception:  # a user's step may hold anything, such as an open file
        _log.debug("The model's trees are not read, since a change to it would go unseen.", exc_info=True)
        return None
    if (shelf := shelves.get(encoder)) is None or shelf.fingerprint != fingerprint:
        shelves[encoder] = shelf = _Shelf(fingerprint)
    for reach, trees in shelf.readings:
        if reach.covers(needed):
            return trees
    for margin in _MARGINS:
        reach = needed.with_training(rows, encoder.columns_, margin)
        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                trees = _read(pipeline, encoder, rows, reach, sample)
            break
        except Exception:  # a user's step may refuse the values that are tried, in any way
            _log.debug("The model's trees are not read.", exc_info=True)
            trees = None
    shelf.readings = [(reach, trees), *shelf.readings[: _KEPT - 1]]
    return trees


def _read(
    pipeline: Pipeline, encoder: TableEncoder, rows: pd.DataFrame, reach: Reach, sample: np.ndarray
) -> Trees:
    ensemble, model = pipeline.learner.ensemble(), pipeline.model
    outputs, classes = len(ensemble.base), len(model.classes)
    is_lone = outputs == 1 and (not classes or (classes == 2 and ensemble.link.kind == "logistic"))
    if not (is_lone or outputs == classes > 1):
        raise Unreadable("Its totals are not one for each class.")
    splits = Splits(ensemble)
    probe = Probe(pipeline, splits.used, rows, encoder, reach, sample)
    forest, fixed, constants = plant(ensemble, splits, probe)
    trees = Trees(forest, Head(ensemble.link, model.classes), reach, fixed, constants)
    codes = probe.trials(sample)
    if not trees.agrees(model, probe.frame(codes), np.hstack([codes, np.tile(constants, (len(codes), 1))])):
        raise Unreadable("The trees, as read, disagree with the model.")
    return trees
