"""The search behind the page, under the user's rules."""

import os
from dataclasses import replace
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from ils._models import adapt
from ils.counterfactuals.answers import Answers
from ils.counterfactuals.candidates import Batch
from ils.counterfactuals.engine import RuleBook
from ils.explainer import Explainer, SampleGuide
from ils.explorer.isolation import in_own_process
from ils.space import ILS
lazy from ils.counterfactuals.rules_file import read_rules_file


class Recourse:
    """`given` is what the user passed for `table`. `cells` are a row's, in the model's columns."""

    def __init__(
        self, model: Any, table: pd.DataFrame, given: Any, rules: RuleBook, schema: dict[str, Any]
    ) -> None:
        if hasattr(model, "engine_"):
            # An ILS classifier explains itself, with training rows that this table may lack.
            self._engine = model.engine_
            self.black_box: Any = adapt(model, table, given=given, task="classification")
        else:
            engine = Explainer(model, task="classification", **schema).fit(given).engine_
            self._engine = replace(engine, guide=_IsolatedGuide(**vars(engine.guide)))
            self.black_box = engine.model
        self.encoder, self._table = self._engine.encoder, table
        # A mistake in the rules shows now. A file is read once, so that it may change or move afterwards.
        self.rules = self._engine.request(table.iloc[:1], rules).actions.rules
        self._rule_book = read_rules_file(rules) if isinstance(rules, str | os.PathLike) else rules
        self._request = lru_cache(32)(lambda at: self._engine.request(table.iloc[[at]], self._rule_book))

    def derive(self, position: int, cells: pd.DataFrame) -> dict[int, float]:
        """The code of each derived column, once the table's row has been edited into `cells`."""
        edited = Batch.of(np.zeros(1, dtype=int), self.encoder.codes(cells))
        derived = self._request(position).relations.apply(edited)[0].derived
        return {at: float(codes[0]) for at, codes in derived.items()}

    def explain(self, position: int, cells: pd.DataFrame, **settings: Any) -> Answers:
        # The rules may read columns that the model does not.
        others = self._table.iloc[[position]].drop(columns=cells.columns).reset_index(drop=True)
        return self._engine.explain(pd.concat([cells, others], axis=1), rules=self._rule_book, **settings)


class _IsolatedGuide(SampleGuide):
    """On a wide table a search fits a guiding space, which needs torch."""

    @cached_property
    def space(self) -> ILS:
        return in_own_process(attrgetter("space"), SampleGuide(**vars(self)))
