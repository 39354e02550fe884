"""The rules that tie columns together: derived columns and conditions."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ils._tabular.columns import Column
from ils._tabular.description import show
from ils._utils.arrays import differs
from ils.counterfactuals.action_set import ActionSet
from ils.counterfactuals.candidates import Batch
from ils.counterfactuals.expressions import Cells

_WRONG_SHARE = 0.01


class Relations:
    """A search edits only the free columns. A batch gets its derived cells here, on its way to the model."""

    def __init__(self, actions: ActionSet, rows: pd.DataFrame, codes: np.ndarray, sample: np.ndarray) -> None:
        self._actions, self._rules = actions, actions.rules
        self._own = codes
        self._context = [column.read(rows[column.name]) for column in self._rules.context]
        # A column that training shows as raw floats gets the formula's result as it is.
        self._is_rounded = {
            at: np.allclose(_rounded(self._rules.columns[at], sample[:, at]), sample[:, at], 1e-7, 0, True)
            for at in self._rules.derived
        }
        for at in self._rules.derived:
            self._check_formula(at, sample)

    def __bool__(self) -> bool:
        return bool(self._rules.derived or self._rules.require)

    def apply(self, batch: Batch) -> tuple[Batch, np.ndarray]:
        """The batch with its derived cells, and how far each candidate is from keeping the rules."""
        batch, violations = self.violations(batch)
        return batch, sum(violations.values(), np.zeros(len(batch)))

    def violations(self, batch: Batch) -> tuple[Batch, dict[str, np.ndarray]]:
        """As `apply`, with each rule's violation under its name."""
        row, width = batch.row[batch.parent], self._own.shape[1]
        known: dict[tuple[int, bool], np.ndarray] = {}

        def cells(at: int, is_old: bool) -> np.ndarray:
            if at >= width:
                return self._context[at - width][row]
            if (at, is_old) not in known:
                known[at, is_old] = self._own[row, at] if is_old else batch.cells(at)
            return known[at, is_old]

        violations = {}
        for at, formula in self._rules.derived.items():
            moved, left_code = np.zeros((2, len(batch)), dtype=bool)
            for source in formula.inputs:
                has_moved = differs(cells(source, False), cells(source, True))
                moved |= has_moved
                if source in formula.old_inputs:  # the way from a special code to a number has no length
                    left_code |= has_moved & self._actions.is_special(np.array(source), cells(source, True))
            own = cells(at, True)
            known[at, False] = value = np.where(moved, self._compute(at, cells), own)
            violations[f"{formula.place} ({formula.text})"] = left_code | (
                differs(value, own) & ~self._can_store(at, value)
            )
            violations |= self._actions.breaches(at, own, value)
        violations |= {f"{rule.place} ({rule.text})": rule.violation(cells) for rule in self._rules.require}
        return replace(batch, derived={at: known[at, False] for at in self._rules.derived}), violations

    def _compute(self, at: int, cells: Cells) -> np.ndarray:
        column, value = self._rules.columns[at], self._rules.derived[at].value(cells)
        if column.has_levels:
            return column.read(pd.Series(np.atleast_1d(value)))
        value = (
            _rounded(column, value) if self._is_rounded[at] or self._actions.domains.is_whole[at] else value
        )
        with np.errstate(over="ignore"):
            return value.astype(np.float32).astype(float) if self._actions.domains.is_single[at] else value

    def _can_store(self, at: int, value: np.ndarray) -> np.ndarray:
        """False for no number, a special code, a new level, or a negative value where training had none."""
        least, most = self._actions.domains.dtype_range[at]
        column = self._rules.columns[at]
        if column.kind != "date" and column.usual(self._actions.domains.special.get(at, ()))[0] >= 0:
            least = 0
        return ~np.isnan(self._actions.anchor(np.array(at), value)) & (value >= least) & (value <= most)

    def _check_formula(self, at: int, sample: np.ndarray) -> None:
        formula, column = self._rules.derived[at], self._rules.columns[at]
        if formula.old_inputs or max(formula.inputs, default=0) >= sample.shape[1]:
            return
        read = np.array([at, *formula.inputs])
        sample = sample[~np.isnan(self._actions.anchor(read, sample[:, read])).any(axis=1)]
        compute = self._compute if column.has_levels else lambda _, cells: formula.value(cells)
        computed = np.broadcast_to(compute(at, lambda source, _: sample[:, source]), len(sample))
        # Less than a step allows for rounding to the nearest, down or up.
        rounding = column.step * (1 - 1e-6) + 1e-6 * np.abs(sample[:, at]) * column.is_single
        wrong = np.flatnonzero(~(np.abs(computed - sample[:, at]) <= rounding))
        if len(wrong) > _WRONG_SHARE * len(sample):
            held, got = map(show, column.values(np.array([sample[wrong[0], at], computed[wrong[0]]])))
            raise ValueError(
                f"{formula.place}: {formula.text!r} does not give {column.name!r} in {len(wrong):,} of "
                f"{len(sample):,} training rows. One holds {held}, and the formula gives {got}."
            )


def _rounded(column: Column, value: np.ndarray) -> np.ndarray:
    if column.kind != "number":
        return column.origin + np.round((value - column.origin) / column.step) * column.step
    return np.round(value, round(-np.log10(column.step))) + 0.0
