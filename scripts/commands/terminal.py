"""Text for a terminal, where a control character in a user's cell would be a command."""

import re
from collections.abc import Iterable

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(line: str) -> str:
    return _CONTROL.sub(lambda match: repr(match.group())[1:-1], line)


def show(lines: Iterable[str]) -> None:
    print("\n".join(map(printable, lines)))
