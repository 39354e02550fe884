"""A user's rules, as arrays over the columns."""

from copy import copy
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from ils._tabular.columns import Column
from ils.counterfactuals.expressions import Expression


@dataclass
class Rules:
    """It starts with no rule at all. Values are codes, and a limit that nobody set is infinite."""

    columns: list[Column]
    values: dict[int, np.ndarray] = field(default_factory=dict)  # sorted; NaN allows a missing value
    special: dict[int, np.ndarray] = field(default_factory=dict)  # in place of the inferred codes
    derived: dict[int, Expression] = field(default_factory=dict)  # each after those that it reads
    require: list[Expression] = field(default_factory=list)
    context: list[Column] = field(default_factory=list)  # columns that only the expressions read
    places: dict[tuple[int, str], str] = field(default_factory=dict)  # where each column's rule was written
    source: str = ""  # what each place starts with, such as the file's name

    def __post_init__(self) -> None:
        count = len(self.columns)
        self.frozen, self.cost = np.zeros(count, dtype=bool), np.ones(count)
        self._clear_limits()

    def relaxed(self) -> Self:
        """The same columns may change and are derived, but nothing limits how."""
        relaxed = copy(self)
        relaxed.values, relaxed.require = {}, []
        relaxed.places = {key: place for key, place in self.places.items() if key[1] == "frozen"}
        relaxed._clear_limits()
        return relaxed

    @property
    def has_limits(self) -> bool:
        return bool(self.require) or any(key not in ("frozen", "cost", "special") for _, key in self.places)

    def thresholds(self) -> dict[int, np.ndarray]:
        """For a column, the constants of the conditions that do nothing but compare it with some."""
        found: dict[int, list[float]] = {}
        for rule in self.require:
            if constants := rule.thresholds():
                found.setdefault(min(rule.inputs), []).extend(constants)
        return {at: np.array(constants) for at, constants in found.items()}

    def _clear_limits(self) -> None:
        count = len(self.columns)
        self.direction = np.zeros(count)  # 1 may only rise, -1 may only fall
        self.low, self.high = np.full(count, -np.inf), np.full(count, np.inf)
        self.ranged = np.zeros(count, dtype=bool)  # by `within` or `values`
        self.max_move, self.max_share = np.full(count, np.inf), np.full(count, np.inf)
        self.step = np.zeros(count)
