"""Answers the page's requests. Each one carries all that it needs, so the server keeps nothing of a tab.

A request names a row by its number, counted from 1, and its `edits` map a column's name to its new text.
"""

from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.encoding import unknown_name
from ils._tabular.spreadsheet import csv_text
from ils._utils.arrays import differs
from ils.explorer import figures, groups, layout
from ils.explorer.controls import Unit, tick_of
from ils.explorer.state import State

Message = dict[str, Any]
Edits = dict[str, str]
_ANSWERS = 3


class Callbacks:
    def __init__(self, state: State) -> None:
        self._state = state
        self._places = {control.name: at for at, control in enumerate(state.controls)}

    def row(self, row: int, edits: Edits, space: str) -> Message:
        """The row's cells, its prediction, and its place in the space."""
        state, position = self._state, row - 1
        codes = self._read(row, edits)
        probabilities, predicted = state.classify(state.cells(position, codes[None]))
        point = state.positions(space, codes[None], probabilities)[0]
        is_changed = differs(codes, state.table_codes[position]).tolist()
        cells = [
            {
                "text": control.spell(code, exact=control.name in edits),
                "tick": tick_of(code, ticks),
                "remark": control.remark(code) if changed else "",
                "isChanged": changed,
            }
            for control, ticks, code, changed in zip(
                state.controls, state.ticks, codes, is_changed, strict=True
            )
        ]
        return {
            "identifier": state.identifiers.labels([position])[0],
            "label": "" if state.labels is None else state.labels[position],
            "cells": cells,
            "probabilities": probabilities[0].tolist(),
            "predicted": int(predicted[0]),
            "expected": state.expected[space].tolist(),
            "point": point.tolist(),
            "vectors": state.vectors(space, position, codes, point).tolist(),
        }

    def figure(self, space: str) -> Message:
        return figures.scatter(self._state, space)

    def search(self, row: int, edits: Edits, locked: list[str], aim: str) -> Message:
        """Counterfactuals that keep the locked columns, or the reason why there is none."""
        state, position = self._state, row - 1
        cells = state.cells(position, self._read(row, edits)[None])
        if aim == state.class_names[state.classify(cells)[1][0]]:
            return {"answers": [], "reason": f"The prediction is “{aim}” already."}
        with state.asking():
            found = state.recourse.explain(
                position,
                cells,
                target=state.classes[state.class_at(aim)] if aim else None,
                immutable=[state.columns[self._place(name)].name for name in locked],
                n=_ANSWERS,
            )
        if not found.found[0]:
            return {"answers": [], "reason": found.reasons[0]}
        # Both are read back from frames, so that rounding to float32 does not count as a change.
        before, afters = state.encoder.codes(cells)[0], state.encoder.codes(found.counterfactuals)
        return {"answers": [self._answer(position, before, after) for after in afters]}

    def download(self, row: int, edits: Edits, answers: list[Edits]) -> Message:
        """The table's row, the edited row if there is one, and its answers, each with the model's output."""
        state, position = self._state, row - 1
        versions = {"original row": self._read(row, {})}
        if differs(edited := self._read(row, edits), versions["original row"]).any():
            versions["edited row"] = edited
        versions |= {
            f"counterfactual {at}": self._read(row, each) for at, each in enumerate(answers, start=1)
        }
        rows = state.cells(position, np.array(list(versions.values())))
        probabilities, predicted = state.classify(rows)
        for at, control in enumerate(state.controls):
            if control.column.kind == "number" and control.unit != Unit():
                rows[control.column.name] = [control.export(codes[at]) for codes in versions.values()]

        heads = [pd.Series(list(versions), name="version"), pd.Series([row] * len(rows), name="row")]
        heads += [
            pd.Series([values.iloc[position]] * len(rows), name=values.name or "identifier")
            for values in state.identifiers.columns
            if values.name not in rows
        ]
        outputs = pd.DataFrame(probabilities, columns=[f"probability of {name}" for name in state.classes])
        outputs.insert(0, "prediction", [state.classes[at] for at in predicted])
        # The mark tells Excel that the file is UTF-8.
        content = "\ufeff" + csv_text(pd.concat([*heads, rows, outputs], axis=1))
        return {"content": content, "filename": f"row-{row}.csv", "type": "text/csv"}

    def find(self, text: str) -> Message:
        """The rows whose identifier matches best."""
        positions = self._state.identifiers.find(text)
        return {
            "rows": [at + 1 for at in positions],
            "identifiers": self._state.identifiers.labels(positions),
        }

    def compare(self, a: str, b: str) -> Message:
        """The rows of two groups, and a card for each of the columns in which they differ most."""
        state = self._state
        first, second = groups.members(state, a), groups.members(state, b)
        return {
            "rows": {"a": state.drawn[first] + 1, "b": state.drawn[second] + 1},
            "cards": layout.differences(state, first, second) if len(first) and len(second) else [],
        }

    def _place(self, name: str) -> int:
        if name not in self._places:
            raise unknown_name("The link", name, self._places)
        return self._places[name]

    def _read(self, row: Any, edits: Edits) -> np.ndarray:
        state = self._state
        if not isinstance(row, int) or not 1 <= row <= len(state.frame):
            raise ValueError(f"The rows are numbered from 1 to {len(state.frame):,}.")
        codes = state.table_codes[row - 1].copy()
        for name, text in edits.items():
            at = self._place(name)
            codes[at] = state.controls[at].read(text)
        # An answer states a derived cell, if it got there by another way than from the table's row.
        for at, code in self._derive(row - 1, codes).items():
            if (control := state.controls[at]).name not in edits:
                try:
                    codes[at] = control.checked(code)
                except ValueError as error:
                    formula = state.recourse.rules.derived[at].text
                    raise ValueError(f"{control.name} = {formula} has no usable value: {error}.") from None
        return codes

    def _derive(self, position: int, codes: np.ndarray) -> dict[int, float]:
        recourse = self._state.recourse
        if not recourse.rules.derived or not differs(codes, self._state.table_codes[position]).any():
            return {}
        return recourse.derive(position, self._state.cells(position, codes[None]))

    def _answer(self, position: int, before: np.ndarray, after: np.ndarray) -> Message:
        """One counterfactual, with the path that makes its changes one at a time."""
        state, controls = self._state, self._state.controls
        changed = np.flatnonzero(differs(before, after)).tolist()
        is_made = np.arange(len(before)) <= np.array([-1, *changed])[:, None]
        codes = np.where(is_made, after, before)
        probabilities, predicted = state.classify(state.cells(position, codes))
        outcome = int(predicted[-1])
        derived = state.recourse.rules.derived

        def move(at: int) -> str:
            return f"from {controls[at].spell(before[at])} to {controls[at].spell(after[at])}"

        clauses = [f"{controls[at].name} {move(at)}" for at in changed if at not in derived]
        listed = " and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))
        sentence = (
            f"To get “{state.class_names[outcome]}” ({probabilities[-1, outcome]:.1%}), change {listed}."
        )
        sentence += "".join(f" Then {controls[at].name} goes {move(at)}." for at in changed if at in derived)

        # What follows from the other edits need not be stated.
        implied = state.table_codes[position].copy()
        for at, code in self._derive(position, after).items():
            implied[at] = code
        edited = np.flatnonzero(differs(after, implied))
        return {
            "edits": {controls[at].name: controls[at].spell(after[at], exact=True) for at in edited},
            "sentence": sentence,
            "predicted": outcome,
            "paths": {space: state.positions(space, codes, probabilities).tolist() for space in state.spaces},
        }
