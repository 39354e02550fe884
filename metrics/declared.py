"""What a score declares about itself: how it is printed, and how two methods are compared on it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

# Any score of the embedded training rows is, under this prefix, that of the test rows.
HELD_OUT = "heldout_"
# The keys of a metric's YAML file that only the report reads, so that changing one computes nothing again.
REPORT_KEYS = ("title", "higher_is_better", "digits", "significant", "interval")


@dataclass(frozen=True)
class Metric:
    """A score's declaration.

    Attributes
    ----------
    sign : whether more is better (1), worse (-1) or neither (0).
    digits : the printed decimals, or with `significant` the significant digits.
    interval : "corrected" if the score is of rows held out from training sets that overlap between seeds.
    covers : the whole split, the rows explained, those of them that were answered, or those that were timed.
    """

    title: str
    sign: int = 1
    digits: int = 4
    significant: bool = False
    interval: Literal["plain", "corrected"] = "plain"
    covers: Literal["split", "rows", "answers", "timed"] = "split"

    @classmethod
    def from_settings(cls, name: str, settings: Mapping[str, Any]) -> Self:
        """Read a metric's YAML file. Unless it gives `digits`, any scale prints well."""
        return cls(
            str(settings.get("title", name)),
            1 if settings.get("higher_is_better", True) else -1,
            settings.get("digits", 4),
            settings.get("significant", "digits" not in settings),
            settings.get("interval", "plain"),
        )

    def held_out(self) -> Self:
        return replace(self, title=f"{self.title}, held out", interval="corrected")

    @property
    def hint(self) -> str:
        return {1: "higher is better", -1: "lower is better", 0: ""}[self.sign]

    def text(self, value: float) -> str:
        return f"{value:,.{self.decimals(value)}f}"

    def decimals(self, value: float) -> int:
        if self.significant and value:
            return max(0, self.digits - 1 - math.floor(math.log10(abs(value))))
        return self.digits

    def merit(self, value: float) -> float:
        """The value as printed, signed so that more is better."""
        return self.sign * round(value, self.decimals(value))
