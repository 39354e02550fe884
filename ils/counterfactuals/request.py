"""A user's rows and rules, in the search's terms."""

from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd

from ils._models import AdaptedModel, Model
from ils._tabular.decoding import Editor, widened
from ils._tabular.encoding import TableEncoder
from ils._utils.arrays import differs
from ils.counterfactuals.action_set import ActionSet
from ils.counterfactuals.candidates import Batch, Candidates
from ils.counterfactuals.domains import DomainCache
from ils.counterfactuals.problem import Problem
from ils.counterfactuals.relations import Relations
from ils.counterfactuals.rules import Rules


class Request:
    """`frame` is the user's rows, with a dtype widened where an allowed value would not fit in it."""

    def __init__(
        self,
        rows: pd.DataFrame,
        model: Model,
        encoder: TableEncoder,
        rules: Rules,
        sample: np.ndarray,
        prototypes: np.ndarray,
        possible: bool,
        cache: DomainCache,
    ) -> None:
        self.encoder, self._model, self._cache = encoder, model, cache
        self._sample, self._prototypes, self._possible = sample, prototypes, possible
        fractional = {at for at, values in rules.values.items() if (values % 1 != 0).any()}
        fractional |= set(np.flatnonzero(rules.step % 1).tolist())
        self._fractional = [rules.columns[at].name for at in fractional if rules.columns[at].kind == "number"]
        self.frame = widened(rows, encoder, self._fractional)
        self._conformed = self._conform(model)
        self.codes = encoder.codes(self._conformed)
        self._compile(rules)

    def for_model(self, model: Model) -> pd.DataFrame:
        """The rows in the order and dtypes that `model` was trained on."""
        return self._conformed if model is self._model else self._conform(model)

    def edited(self, candidates: Candidates) -> tuple[Candidates, pd.DataFrame]:
        """Edits of these rows, with their derived columns: as codes, and as the user's frame."""
        batch = self.relations.apply(Batch.of(candidates.query, candidates.codes))[0]
        codes = batch.codes()
        at, column = np.nonzero(differs(codes, self.codes[candidates.query]))
        frame = Editor(self.frame, self.encoder).frame(candidates.query, at, column, codes[at, column])
        return Candidates(candidates.query, codes), frame

    def relaxed(self) -> Request:
        relaxed = copy(self)
        relaxed._compile(self.actions.rules.relaxed())
        return relaxed

    def applied_to(self, problem: Problem) -> Problem:
        """`problem`, under these rules and with no limit on changes."""
        ruled = replace(
            problem, actions=self.actions, relations=self.relations, start=self.start, free=self.free
        )
        return replace(ruled, max_changes=self.codes.shape[1], objective="fewest")

    def _conform(self, model: Model) -> pd.DataFrame:
        if not isinstance(model, AdaptedModel):
            return self.frame
        return widened(model.conform(self.frame), self.encoder, self._fractional)

    def _compile(self, rules: Rules) -> None:
        frames = [self.frame] if self._conformed is self.frame else [self.frame, self._conformed]
        self.actions = ActionSet(rules, self._cache.get(rules, frames, self._possible), self._prototypes)
        self.relations = Relations(self.actions, self.frame, self.codes, self._sample)
        self.start, self.free, self.blocked = self.actions.prepare(self.codes)
