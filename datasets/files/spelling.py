"""How a file spells its names and values."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

lazy from ils._tabular.encoding import unknown_name

DECIMAL_MARKS = ("point", "comma")
DATE_ORDERS = ("dmy", "mdy", "ymd")
_INVISIBLE = re.compile("[\0\u200b\u200e\u200f\u2060\ufeff]")


@dataclass(frozen=True)
class Spelling:
    """What the user has said to settle an ambiguous file."""

    missing: Sequence[str] = ()
    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for option, choices in (("decimal", DECIMAL_MARKS), ("date_order", DATE_ORDERS)):
            if getattr(self, option) not in (None, *choices):
                raise unknown_name(option, getattr(self, option), choices, "choice")


def tidy(text: str) -> str:
    """Text without the differences that cannot be seen."""
    return " ".join(_INVISIBLE.sub("", unicodedata.normalize("NFC", text)).split())


def loose(text: Any) -> str:
    """What two spellings of a name share. The apostrophe is the one that guards our CSV against formulas."""
    return tidy(unicodedata.normalize("NFKC", str(text))).casefold().removeprefix("'")


class Lookup:
    """Finds the name or level that a text stands for: the same text, else the only loose match."""

    def __init__(self, choices: Iterable[Any]) -> None:
        self._exact = {str(choice): choice for choice in choices}
        self._loose: dict[str, Any] = {}
        for text, choice in self._exact.items():
            self._loose[loose(text)] = None if loose(text) in self._loose else choice

    def get(self, text: Any) -> Any:
        return self._exact[str(text)] if str(text) in self._exact else self._loose.get(loose(text))

    def require(self, text: Any, argument: str, what: str = "column") -> Any:
        found = self.get(text)
        if found is None:
            raise unknown_name(argument, text, self._exact, what)
        return found


def listed(items: Sequence[Any], most: int = 5) -> str:
    shown = ", ".join(map(repr, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
