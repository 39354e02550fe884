"""`explain`, which `ILSClassifier` and `Explainer` share."""

from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ils._tabular.decoding import Editor, widened
from ils._tabular.encoding import TableEncoder, unknown_name
from ils._utils.chunks import chunks
from ils.counterfactuals import sparse
from ils.counterfactuals.alternatives import alternatives
from ils.counterfactuals.answers import Answers
from ils.counterfactuals.assemble import list_changes, reason_for, wanted_classes
from ils.counterfactuals.constraints import read_constraints
from ils.counterfactuals.donors import Donors
from ils.counterfactuals.judges import Judge
from ils.counterfactuals.lattice import Lattice
from ils.counterfactuals.probes import Probes, differs, rank_within
from ils.counterfactuals.puzzle import Drafts, Puzzle, Terrain
from ils.counterfactuals.rules import Rules
from ils.counterfactuals.search import paper

_SEARCHES = {"sparse": sparse.search, "paper": paper.search}

Names = Sequence[Hashable] | None


class Explains:
    """Gives `explain` to a class that says how its model is asked."""

    encoder_: TableEncoder
    classes_: np.ndarray
    donors_: Donors

    def _frame(self, X: Any) -> pd.DataFrame:
        raise NotImplementedError

    def _judge(self, editor: Editor, codes: np.ndarray, threshold: float | None) -> Judge:
        raise NotImplementedError

    def terrain(self, search: str) -> Terrain:
        raise NotImplementedError

    def _positions(self, frame: pd.DataFrame) -> np.ndarray:
        """Each row's predicted class, as a position in `classes_`."""
        raise NotImplementedError

    def predict_proba(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "classes_")
        return self.classes_[self._positions(self._frame(X))]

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
        """Find, for each row, the fewest changes that give it the target class.

        Parameters
        ----------
        rows : a table like the training table. Columns that the model does not use are kept as they are.
        target : a class, or one for each row. None means any other than the predicted one.
        immutable : columns that must not change.
        ranges : for a column, `(low, high)` with None for no limit, or a list of levels. A value outside
            its entry must change.
        only_increase, only_decrease : columns that may move one way only.
        costs : how dear a column is to change; 1 by default. It decides between equally sparse answers.
        max_changes : the most columns that an answer may change.
        threshold : the least probability of the target. It replaces the model's own `predict`.
        n : the most answers for a row. They differ in the columns that they change.
        search : "sparse", or "paper" for the paper's Algorithm 4 alone.
        """
        check_is_fitted(self, "classes_")
        _check_options(max_changes, threshold, n, search)
        frame = widened(self._frame(rows), self.encoder_)
        codes = self.encoder_.codes(frame)
        rules = self._rules(frame, immutable, ranges, only_increase, only_decrease, costs)
        editor = Editor(frame, self.encoder_)
        judge = self._judge(editor, codes, threshold)
        everyone = np.arange(len(frame))
        predicted = judge.predict(Probes.of(everyone, codes)) if len(frame) else everyone
        wanted = wanted_classes(target, self.classes_, predicted)
        limit = codes.shape[1] if max_changes is None else max_changes

        found, reasons = [Drafts(everyone[:0], codes[:0])], []
        for part in chunks(len(frame), max(256, codes.shape[1] * n), 1 << 18):
            start, free, blocked = rules.prepare(codes[part])
            puzzle = Puzzle(
                judge=judge,
                rules=rules,
                terrain=lambda: self.terrain(search),
                donors=self.donors_,
                wanted=wanted,
                max_changes=limit,
                row=everyone[part],
                original=codes[part],
                start=start,
                free=free,
            )
            as_predicted = None if threshold is not None else wanted[everyone[part], predicted[part]]
            drafts = _solve(puzzle, blocked.sum(axis=1) == 0, as_predicted, search, n)
            found.append(Drafts(puzzle.row[drafts.task], drafts.codes))
            lacking = ~np.isin(np.arange(len(puzzle)), drafts.task)
            reasons += [
                reason_for(puzzle, task, blocked[task], self.encoder_.columns_, search) if lacks else None
                for task, lacks in enumerate(lacking.tolist())
            ]
        return self._confirm(
            frame, editor, codes, Drafts.joined(found), wanted, predicted, threshold, reasons
        )

    def grid(self, rows: Any, columns: int = 1, **constraints: Any) -> dict[Hashable, list[Any]]:
        """The values that `explain` tries exhaustively, for one column or for two.

        `constraints` are its `immutable` and `ranges`. The result is empty if pairs are not tried.
        """
        check_is_fitted(self, "classes_")
        rules = self._rules(widened(self._frame(rows), self.encoder_), **constraints)
        if columns not in (1, 2):
            raise ValueError(f"columns must be 1 or 2, not {columns!r}.")
        moves = sparse.single_grid(rules) if columns == 1 else sparse.pair_grid(rules)
        return {
            column.name: column.values(moves.value[moves.column == at]).tolist()
            for at, column in enumerate(self.encoder_.columns_)
            if moves is not None and rules.movable[at]
        }

    def _rules(self, frame: pd.DataFrame, *constraints: Any, **named: Any) -> Rules:
        read = read_constraints(self.encoder_.columns_, frame.columns.tolist(), *constraints, **named)
        return Rules(self.encoder_, Lattice(self.encoder_, frame), read, self.donors_.codes)

    def _confirm(
        self,
        frame: pd.DataFrame,
        editor: Editor,
        codes: np.ndarray,
        drafts: Drafts,
        wanted: np.ndarray,
        predicted: np.ndarray,
        threshold: float | None,
        reasons: list[str | None],
    ) -> Answers:
        """Build the frame that the user gets, and keep the answers that the model confirms on it."""
        at, column = np.nonzero(differs(drafts.codes, codes[drafts.task]))
        edited = editor.frame(drafts.task, at, column, drafts.codes[at, column])
        reached, holds = np.zeros(len(drafts), dtype=np.intp), np.zeros(len(drafts), dtype=bool)
        if len(drafts) and threshold is None:
            reached = self._positions(edited)
            holds = wanted[drafts.task, reached]
        elif len(drafts):
            probabilities = np.where(wanted[drafts.task], self.predict_proba(edited), -1)
            reached, holds = probabilities.argmax(axis=1), probabilities.max(axis=1) >= threshold
        if not holds.all():
            for row in np.setdiff1d(drafts.task, drafts.task[holds]):
                reasons[row] = "The model, asked again, gave another result for the same row."
            return self._confirm(frame, editor, codes, drafts[holds], wanted, predicted, threshold, reasons)

        answer = rank_within(drafts.task)
        outcomes = pd.DataFrame({"row": drafts.task, "answer": answer, "prediction": self.classes_[reached]})
        changes = list_changes(self.encoder_.columns_, frame, edited, codes, drafts, answer)
        found = np.isin(np.arange(len(frame)), drafts.task)
        edited.index = frame.index[drafts.task]
        return Answers(found, edited, changes, outcomes, reasons, self.classes_[predicted], frame, threshold)


def _solve(
    puzzle: Puzzle, possible: np.ndarray, as_predicted: np.ndarray | None, search: str, n: int
) -> Drafts:
    """Answers sorted by task. `as_predicted` says which rows are hits as they are, if that is known."""
    starts = puzzle.starts(np.arange(len(puzzle)))
    forced = puzzle.counts(starts)
    possible = possible & (forced <= puzzle.max_changes)
    done = np.zeros(len(puzzle), dtype=bool) if as_predicted is None else as_predicted.copy()
    unsure = possible & ((forced > 0) | (as_predicted is None))
    done[unsure] = puzzle.hits(starts[unsure])
    found = starts[possible & done]
    if puzzle.max_changes and len(task := np.flatnonzero(possible & ~done)):
        solved = alternatives(puzzle[task], _SEARCHES[search], n)
        found += Drafts(task[solved.task], solved.codes)
    return found[np.argsort(found.task, kind="stable")]


def _check_options(max_changes: Any, threshold: Any, n: Any, search: Any) -> None:
    if search not in _SEARCHES:
        raise unknown_name("search", search, _SEARCHES, "search")
    if not (isinstance(n, Integral) and int(n) >= 1):
        raise ValueError(f"n must be a whole number, 1 or more, not {n!r}.")
    if max_changes is not None and not (isinstance(max_changes, Integral) and int(max_changes) >= 0):
        raise ValueError(f"max_changes must be a whole number, zero or more, not {max_changes!r}.")
    if threshold is not None and not (isinstance(threshold, Real) and 0 < float(threshold) <= 1):
        raise ValueError(f"threshold must be a probability above 0 and at most 1, not {threshold!r}.")
