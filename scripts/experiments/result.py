"""What a task hands back for one cell."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Result:
    """Scores by name, whatever else the report needs, and each row's scores, all ready for JSON."""

    scores: dict[str, float]
    details: dict[str, Any] = field(default_factory=dict)
    rows: dict[str, list[float | None]] = field(default_factory=dict)


class Skipped(Exception):
    """The cell has no meaning on this data, such as k above the feature count. The message says why."""
