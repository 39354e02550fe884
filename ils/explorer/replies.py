"""Answers the page's requests. Each one carries its whole row, so the server keeps no state of a tab."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ils._tabular.spreadsheet import csv_text
from ils.explorer.controls import from_json, spell, to_json
from ils.explorer.figures import row_label
from ils.explorer.scene import Scene, differ

if TYPE_CHECKING:
    from ils.explainer import Explainer

Message = dict[str, Any]
_ANSWERS = 3


class Replies:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def row(self, request: Message) -> Message:
        """The row's cells, its prediction, and its place in the space."""
        scene, space, position = self._scene, request["space"], request["position"]
        codes = self._read(position, request["edits"])
        probabilities, predicted = scene.classify(scene.cells(position, codes[None]))
        point = scene.positions(space, codes[None], probabilities)[0]
        return {
            "label": row_label(scene.frame.index[position], position),
            "codes": list(map(to_json, codes)),
            "texts": list(map(spell, scene.columns, codes, strict=True)),
            "probabilities": probabilities[0].tolist(),
            "predicted": int(predicted[0]),
            "expected": scene.expected[space].tolist(),
            "point": point.tolist(),
            "vectors": scene.vectors(space, position, codes, point).tolist(),
        }

    def search(self, request: Message) -> Message:
        """Counterfactuals that keep the locked columns, or the reason why there is none."""
        scene, position, target = self._scene, request["position"], request["target"]
        cells = scene.cells(position, self._read(position, request["edits"])[None])
        if target == scene.classify(cells)[1][0]:
            return {"answers": [], "reason": f"The prediction is “{scene.class_names[target]}” already."}
        with scene.model_lock:
            found = self._explainer.explain(
                cells,
                target=None if target is None else scene.classes[target],
                immutable=[*scene.encoder.ignored_, *(scene.columns[at].name for at in request["locked"])],
                n=_ANSWERS,
            )
        if not found.found[0]:
            return {"answers": [], "reason": found.reasons[0]}
        # Both are read back from frames, so that rounding to float32 does not count as a change.
        before, afters = scene.encoder.codes(cells)[0], scene.encoder.codes(found.counterfactuals)
        return {"answers": [self._answer(position, before, after) for after in afters]}

    def download(self, request: Message) -> Message:
        """The current row and its counterfactuals, each with the model's output."""
        scene, position = self._scene, request["position"]
        versions = [request["edits"], *request["answers"]]
        rows = scene.cells(position, np.array([self._read(position, edits) for edits in versions]))
        probabilities, predicted = scene.classify(rows)
        roles = ["current row", *(f"counterfactual {at}" for at in range(1, len(versions)))]
        outputs = pd.DataFrame(probabilities, columns=[f"probability of {name}" for name in scene.classes])
        outputs.insert(0, "prediction", [scene.classes[at] for at in predicted])
        table = pd.concat([pd.Series(roles, name="version"), rows, outputs], axis=1)
        # The mark tells Excel that the file is UTF-8.
        content = "\ufeff" + csv_text(table)
        return {"file": {"content": content, "filename": f"row-{position + 1}.csv", "type": "text/csv"}}

    @cached_property
    def _explainer(self) -> Explainer:
        # Built for the first search, since it imports torch.
        from ils.explainer import Explainer

        scene = self._scene
        return Explainer(scene.model, one_hot_groups=scene.encoder.one_hot_groups).fit(scene.table)

    def _read(self, position: Any, edits: Message) -> np.ndarray:
        """The codes of the row at `position`; `edits` maps a column's position to its new code."""
        scene = self._scene
        if not isinstance(position, int) or not 0 <= position < len(scene.frame):
            raise ValueError(f"The rows are numbered from 1 to {len(scene.frame):,}.")
        codes = scene.table_codes[position].copy()
        for at, code in edits.items():
            codes[int(at)] = from_json(scene.columns[int(at)], code)
        return codes

    def _answer(self, position: int, before: np.ndarray, after: np.ndarray) -> Message:
        """One counterfactual, with the path that makes its changes one at a time."""
        scene = self._scene
        changed = np.flatnonzero(differ(before, after))
        is_made = np.arange(len(before)) <= np.append(-1, changed)[:, None]
        codes = np.where(is_made, after, before)
        probabilities, predicted = scene.classify(scene.cells(position, codes))
        outcome = int(predicted[-1])
        clauses = [
            f"{column.name} from {spell(column, before[at])} to {spell(column, after[at])}"
            for at, column in ((at, scene.columns[at]) for at in changed)
        ]
        listed = " and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))
        goal = f"“{scene.class_names[outcome]}” ({probabilities[-1, outcome]:.1%})"
        return {
            "edits": {
                str(at): to_json(after[at])
                for at in np.flatnonzero(differ(after, scene.table_codes[position]))
            },
            "sentence": f"To get {goal}, change {listed}.",
            "predicted": outcome,
            "paths": {space: scene.positions(space, codes, probabilities).tolist() for space in scene.spaces},
        }
