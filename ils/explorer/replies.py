"""Answers the page's requests. Each one carries its whole row, so the server keeps no state of a tab."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ils.explorer.controls import from_json, spell, to_json
from ils.explorer.figures import row_label
from ils.explorer.scene import Row, Scene, differ
from ils.spreadsheet import csv_text

if TYPE_CHECKING:
    from ils.explainer import Explainer

Message = dict[str, Any]
_ANSWERS = 3


class Replies:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def row(self, request: Message) -> Message:
        """The row's cells, its prediction, and its place in the space."""
        scene, space = self._scene, request["space"]
        row = self._read(request["position"], request["edits"])
        cells = scene.cells(row)
        codes = scene.encoder.codes(cells)
        probabilities, predicted = scene.classify(cells)
        return {
            "label": row_label(scene.frame.index[row.position], row.position),
            "codes": [to_json(code) for code in codes[0]],
            "texts": [spell(*cell) for cell in zip(scene.columns, codes[0], strict=True)],
            "probabilities": probabilities[0].tolist(),
            "predicted": int(predicted[0]),
            "expected": scene.expected[space].tolist(),
            "point": scene.positions(space, codes, probabilities)[0].tolist(),
            "vectors": scene.vectors(space, cells).tolist(),
        }

    def search(self, request: Message) -> Message:
        """Counterfactuals that keep the locked columns, or the reason why there is none."""
        scene, target = self._scene, request["target"]
        row = self._read(request["position"], request["edits"])
        cells = scene.cells(row)
        if target == scene.classify(cells)[1][0]:
            return {"answers": [], "reason": f"The prediction is {scene.classes[target]} already."}
        with scene.model_lock:
            found = self._explainer.explain(
                cells,
                target=None if target is None else scene.classes[target],
                immutable=[scene.columns[at].name for at in request["locked"]],
                n=_ANSWERS,
            )
        if not found.found[0]:
            return {"answers": [], "reason": found.reasons[0]}
        before = scene.encoder.codes(cells)[0]
        return {
            "answers": [
                self._answer(row, before, after) for after in scene.encoder.codes(found.counterfactuals)
            ]
        }

    def download(self, request: Message) -> Message:
        """The current row and its counterfactuals, each with the model's output."""
        scene, position = self._scene, request["position"]
        versions = [request["edits"], *request["answers"]]
        rows = pd.concat([scene.cells(self._read(position, edits)) for edits in versions], ignore_index=True)
        probabilities, predicted = scene.classify(rows)
        roles = ["current row", *(f"counterfactual {at}" for at in range(1, len(versions)))]
        outputs = pd.DataFrame(probabilities, columns=[f"probability of {name}" for name in scene.classes])
        outputs.insert(0, "prediction", [scene.classes[at] for at in predicted])
        table = pd.concat([pd.Series(roles, name="version"), rows, outputs], axis=1)
        # The mark tells Excel that the file is UTF-8.
        content = "\ufeff" + csv_text(table)
        return {"file": {"content": content, "filename": f"row-{position + 1}.csv", "type": "text/csv"}}

    @cached_property
    def _explainer(self) -> "Explainer":
        # Built for the first search, since it imports torch.
        from ils.explainer import Explainer

        scene = self._scene
        return Explainer(scene.model, one_hot_groups=scene.encoder.one_hot_groups).fit(scene.frame)

    def _read(self, position: Any, edits: Message) -> Row:
        columns, rows = self._scene.columns, len(self._scene.frame)
        if not isinstance(position, int) or not 0 <= position < rows:
            raise ValueError(f"The rows are numbered from 1 to {rows:,}.")
        return Row(position, {int(at): from_json(columns[int(at)], code) for at, code in edits.items()})

    def _answer(self, row: Row, before: np.ndarray, after: np.ndarray) -> Message:
        """One counterfactual, with the path that makes its changes one at a time."""
        scene = self._scene
        changed = np.flatnonzero(differ(before, after)).tolist()
        stops = [row]
        for at in changed:
            stops.append(Row(row.position, {**stops[-1].edits, at: after[at]}))
        path = pd.concat([scene.cells(stop) for stop in stops], ignore_index=True)
        probabilities, predicted = scene.classify(path)
        codes, outcome = scene.encoder.codes(path), int(predicted[-1])
        clauses = [
            f"{column.name} were {spell(column, after[at])} instead of {spell(column, before[at])}"
            for at, column in ((at, scene.columns[at]) for at in changed)
        ]
        return {
            "edits": {str(at): to_json(code) for at, code in stops[-1].edits.items()},
            "sentence": f"If {' and '.join(clauses)}, the prediction would be {scene.classes[outcome]} "
            f"({probabilities[-1, outcome]:.0%}).",
            "predicted": outcome,
            "paths": {space: scene.positions(space, codes, probabilities).tolist() for space in scene.spaces},
        }
