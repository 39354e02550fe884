"""Text for a terminal, where a control character in a user's cell would be a command."""

import re
import sys
import warnings
from collections.abc import Callable, Iterable

# What a shell reports for a process that SIGINT ended.
INTERRUPTED = 130
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(line: str) -> str:
    return _CONTROL.sub(lambda match: repr(match.group())[1:-1], line)


def show(lines: Iterable[str]) -> None:
    print("\n".join(map(printable, lines)))


def run_reporting(program: str, work: Callable[[], int], error_status: int) -> int:
    """The exit status of `work`. Each warning, and a user's mistake, is one line on standard error."""

    def tell(label: str, message: object) -> None:
        # A progress bar may be on the line.
        start = "\r\x1b[K" if sys.stderr.isatty() else ""
        lines = filter(None, map(str.strip, str(message).splitlines()))
        print(f"{start}{program}: {label}:", *map(printable, lines), file=sys.stderr)

    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell("note", message)
            return work()
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        tell("error", f"{error.filename}: {error.strerror}." if error.filename else error)
    except (ValueError, ModuleNotFoundError) as error:
        tell("error", error)
    except MemoryError:
        tell("error", "Not enough memory. Use fewer rows or columns.")
    return error_status
