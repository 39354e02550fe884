"""The oracle of tree ensembles. It adds the leaves up itself, and builds no frame."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ils._models import Model
from ils._tabular.columns import UNSEEN
from ils._trees.pipelines import Pipeline, find_pipeline
from ils.counterfactuals.candidates import Batch
from ils.counterfactuals.oracles.base import Oracle, Subject
from ils.counterfactuals.oracles.general import GeneralOracle
lazy from ils._trees.ensemble import Link
lazy from ils._trees.reach import Reach
lazy from ils._trees.reading import Head, Trees, read
lazy from ils._trees.walks import totals_of


class TreeOracle(Oracle):
    """`own` has a line a row: its codes as `trees` reads them, then the features that follow no column."""

    cheap_batch = 64

    def __init__(self, subject: Subject, pipeline: Pipeline, trees: Trees, own: np.ndarray) -> None:
        self.model, self.trees, self.own = trees.head, trees, own
        self._subject, self._pipeline = subject, pipeline
        self.predicted = trees.head.predict(trees.totals(own))

    @classmethod
    def serving(cls, subject: Subject) -> Self | None:
        if not len(subject.codes) or (pipeline := find_pipeline(subject.model)) is None:
            return None
        return cls._reading(
            subject, pipeline, *Reach.of(subject.rows, subject.codes, subject.encoder.columns_)
        )

    def reaching(self, low: np.ndarray, high: np.ndarray, blank: np.ndarray) -> Self | None:
        """An oracle whose trees also hold for these codes of each column."""
        needed = self.trees.reach.including(low, high, blank)
        if self.trees.reach.covers(needed):
            return self
        return self._reading(self._subject, self._pipeline, needed, self.own[:, : len(low)])

    def recoded(self, row: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """Edits of some rows, in the form of `own`."""
        own, width = self.own[row], codes.shape[1]
        own[:, :width] = np.where(codes == self._subject.codes[row], own[:, :width], codes)
        return own

    def inputs(self, batch: Batch, parts: Iterable[slice]) -> Iterator[np.ndarray]:
        states = self.recoded(batch.row, batch.states)
        for part in map(batch.__getitem__, parts):
            yield totals_of(self.trees.forest, states, part.parent, *self._changes(part))

    def ask(self, question: Callable[[Any, Any, np.ndarray], np.ndarray], batch: Batch) -> np.ndarray:
        """The model itself is asked about a candidate with a code that the trees were not read for."""
        columns, codes = self._changes(batch)
        states = self.recoded(batch.row, batch.states)[:, : batch.states.shape[1]]
        is_known = self._holds(slice(None), states)[batch.parent] & self._holds(columns, codes)
        answers = super().ask(question, batch)
        if not is_known.all():
            answers[~is_known] = self._general.ask(question, batch[~is_known])
        return answers

    def ask_once(self, model: Model, rows: pd.DataFrame) -> tuple[Model, Any]:
        """A tree ensemble predicts its likeliest class, so only a tie needs its `predict` as well."""
        outputs = model.predict(rows)[:, None] if model.is_regressor else model.predict_proba(rows)
        has_tie = ((outputs == outputs.max(axis=1, keepdims=True)).sum(axis=1) != 1).any()
        return (model, rows) if has_tie else (Head(Link("identity"), model.classes), outputs)

    @classmethod
    def _reading(cls, subject: Subject, pipeline: Pipeline, needed: Reach, codes: np.ndarray) -> Self | None:
        if (trees := read(pipeline, subject.encoder, subject.rows, needed, subject.sample)) is None:
            return None
        fixed = np.broadcast_to(trees.constants, (len(codes), len(trees.fixed)))
        # The trees were checked with one row's cells in the columns that no search changes.
        is_unchecked = bool(subject.encoder.ignored_)
        if is_unchecked and len(trees.fixed):
            fixed = pipeline.features(subject.rows, trees.fixed)
        own = np.hstack([codes, fixed])
        if is_unchecked and not trees.agrees(subject.model, subject.rows, own):
            return None
        return cls(subject, pipeline, trees, own)

    @cached_property
    def _general(self) -> GeneralOracle:
        return GeneralOracle(self._subject)

    def _changes(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """With a line a candidate: the columns in which it may differ from its parent, and its codes."""
        columns = np.column_stack([batch.column, *(np.full(len(batch), at) for at in batch.derived)])
        codes = np.column_stack([batch.value, *batch.derived.values()])
        if self.trees.reach.unseen:
            cells = batch.row[batch.parent, None], columns
            is_own = (codes == UNSEEN) & (self._subject.codes[cells] == UNSEEN)
            codes = np.where(is_own, self.own[cells], codes)
        return columns, codes

    def _holds(self, columns: Any, codes: np.ndarray) -> np.ndarray:
        reach = self.trees.reach
        is_inside = (codes >= reach.low[columns]) & (codes <= reach.high[columns])
        return (is_inside | (np.isnan(codes) & reach.blank[columns])).all(axis=1)
