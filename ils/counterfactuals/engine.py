"""The owner of the search: rows and rules in, confirmed answers out."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from numbers import Integral
from typing import Any, Concatenate

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ils._latent.regions import Guide
from ils._models import NO_CLASS, Model
from ils._tabular.decoding import Editor, widened
from ils._tabular.encoding import TableEncoder, unknown_name
from ils._tabular.frames import as_named_frame
from ils._utils.arrays import differs, rank_within
from ils._utils.chunks import chunks
from ils.counterfactuals.action_set import ActionSet
from ils.counterfactuals.answers import Answers
from ils.counterfactuals.candidates import Candidates
from ils.counterfactuals.lattice import Lattice
from ils.counterfactuals.oracles import Subject, choose_oracle
from ils.counterfactuals.problem import Problem
from ils.counterfactuals.prototypes import Prototypes
from ils.counterfactuals.reporting import list_changes, reason_for
from ils.counterfactuals.rules import read_rules
from ils.counterfactuals.search import grids, paper, sparse
from ils.counterfactuals.search.diversity import alternatives
from ils.counterfactuals.target import Target, read_target

_SEARCHES = {"sparse": sparse.search, "paper": paper.search}

type Names = Sequence[Hashable] | None


@dataclass(frozen=True)
class Engine:
    """A row goes one way: frame, codes, action set, search, confirmation, answers.

    `model` predicts positions in `classes`. `names` are the training table's columns, and `owner` is the
    estimator's name for messages.
    """

    model: Model
    classes: np.ndarray
    encoder: TableEncoder
    prototypes: Prototypes
    guide: Guide
    names: list[Hashable]
    owner: str

    def frame(self, X: Any) -> pd.DataFrame:
        return as_named_frame(X, self.names, self.owner)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes[self.model.predict(self.frame(X))]

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.model.predict_proba(self.frame(X))

    def explain(
        self,
        rows: Any,
        target: Any = None,
        *,
        immutable: Names = None,
        ranges: Mapping[Hashable, Any] | None = None,
        only_increase: Names = None,
        only_decrease: Names = None,
        costs: Mapping[Hashable, float] | None = None,
        max_changes: int | None = None,
        threshold: float | None = None,
        n: int = 1,
        search: str = "sparse",
    ) -> Answers:
        """Find, for each row, the fewest changes that give it the target class."""
        _check_options(max_changes, n, search)
        frame = widened(self.frame(rows), self.encoder)
        codes, everyone = self.encoder.codes(frame), np.arange(len(frame))
        actions = self._actions(frame, immutable, ranges, only_increase, only_decrease, costs)
        predicted = self.model.predict(frame) if len(frame) else everyone
        goal = read_target(target, threshold, self.classes, predicted)
        oracle = choose_oracle(Subject(self.model, self.encoder, frame, codes))
        limit = codes.shape[1] if max_changes is None else max_changes

        found, reasons = [Candidates(everyone[:0], codes[:0])], []
        for part in chunks(len(frame), max(256, codes.shape[1] * n), 1 << 18):
            start, free, blocked = actions.prepare(codes[part])
            shared = oracle, goal, actions, self.guide, self.prototypes, limit
            problem = Problem(*shared, everyone[part], codes[part], start, free)
            solved = _solve(problem, ~blocked.any(axis=1), predicted[part], search, n)
            found.append(Candidates(problem.row[solved.query], solved.codes))
            lacking = ~np.isin(np.arange(len(problem)), solved.query)
            reasons += [
                reason_for(problem, query, blocked[query], self.encoder.columns_, search) if lacks else None
                for query, lacks in enumerate(lacking.tolist())
            ]
        return self._confirm(frame, codes, Candidates.joined(found), goal, predicted, reasons)

    def grid(self, rows: Any, columns: int = 1, **constraints: Any) -> dict[Hashable, list[Any]]:
        """The values that `explain` tries exhaustively, for one column or for two."""
        actions = self._actions(widened(self.frame(rows), self.encoder), **constraints)
        if columns not in (1, 2):
            raise ValueError(f"columns must be 1 or 2, not {columns!r}.")
        moves = grids.single_grid(actions) if columns == 1 else grids.pair_grid(actions)
        return {
            column.name: column.values(moves.value[moves.column == at]).tolist()
            for at, column in enumerate(self.encoder.columns_)
            if moves is not None and actions.movable[at]
        }

    def _actions(self, frame: pd.DataFrame, *constraints: Any, **named: Any) -> ActionSet:
        rules = read_rules(self.encoder.columns_, frame.columns.tolist(), *constraints, **named)
        return ActionSet(self.encoder, Lattice(self.encoder, frame), rules, self.prototypes.codes)

    def _confirm(
        self,
        frame: pd.DataFrame,
        codes: np.ndarray,
        found: Candidates,
        goal: Target,
        predicted: np.ndarray,
        reasons: list[str | None],
    ) -> Answers:
        """Build the frame that the user gets, and keep the answers that the model confirms on it."""
        at, column = np.nonzero(differs(found.codes, codes[found.query]))
        edited = Editor(frame, self.encoder).frame(found.query, at, column, found.codes[at, column])
        reached = goal.reached(self.model, edited, found.query) if len(found) else found.query
        holds = reached != NO_CLASS
        for row in np.setdiff1d(found.query, found.query[holds]):
            reasons[row] = "The model, asked again, gave another result for the same row."
        found, edited, reached = found[holds], edited[holds], reached[holds]

        answer = rank_within(found.query)
        outcomes = pd.DataFrame({"row": found.query, "answer": answer, "prediction": self.classes[reached]})
        changes = list_changes(self.encoder.columns_, frame, edited, codes, found, answer)
        has_answer = np.isin(np.arange(len(frame)), found.query)
        edited.index = frame.index[found.query]
        labels = self.classes[predicted]
        return Answers(has_answer, edited, changes, outcomes, reasons, labels, frame, goal.threshold)


def delegate[**P, R](method: Callable[Concatenate[Engine, P], R]) -> Callable[Concatenate[Any, P], R]:
    """An estimator's method that is its `engine_`'s, with the same signature and docstring."""

    @wraps(method)
    def forward(estimator: Any, /, *arguments: P.args, **named: P.kwargs) -> R:
        check_is_fitted(estimator, "engine_")
        return method(estimator.engine_, *arguments, **named)

    return forward


def _solve(problem: Problem, possible: np.ndarray, predicted: np.ndarray, search: str, n: int) -> Candidates:
    """Answers sorted by query. A start that is a hit is its own answer."""
    starts = problem.starts(np.arange(len(problem)))
    forced = problem.counts(starts)
    possible = possible & (forced <= problem.max_changes)
    done = problem.target.wanted[problem.row, predicted]
    unsure = possible & ((forced > 0) | (problem.target.threshold is not None))
    done[unsure] = problem.hits(starts[unsure])
    found = starts[possible & done]
    if problem.max_changes and len(query := np.flatnonzero(possible & ~done)):
        solved = alternatives(problem[query], _SEARCHES[search], n)
        found += Candidates(query[solved.query], solved.codes)
    return found[np.argsort(found.query, kind="stable")]


def _check_options(max_changes: Any, n: Any, search: Any) -> None:
    if search not in _SEARCHES:
        raise unknown_name("search", search, _SEARCHES, "search")
    if not (isinstance(n, Integral) and int(n) >= 1):
        raise ValueError(f"n must be a whole number, 1 or more, not {n!r}.")
    if max_changes is not None and not (isinstance(max_changes, Integral) and int(max_changes) >= 0):
        raise ValueError(f"max_changes must be a whole number, zero or more, not {max_changes!r}.")
