"""What a task hands back for one cell."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Result:
    """Scores by name, and whatever else the report needs. Both are ready for JSON."""

    scores: dict[str, float]
    details: dict[str, Any] = field(default_factory=dict)


class Skipped(Exception):
    """The cell has no meaning on this data, such as k above the feature count. The message says why."""
