"""The `ils` command. Its sub-commands import nothing heavy until they run."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from ilsbench.scripts.commands import compare, explain, explore, fit, predict, report
from ilsbench.scripts.commands.terminal import run_reporting

EXAMPLES = """\
examples:
  ils fit loans.csv --target approved --out model.ils
  ils predict model.ils applicants.xlsx --out predictions.csv
  ils explain model.ils applicants.xlsx --target yes --immutable age --range term=6:36
  ils explain model.ils applicants.xlsx --target yes --rules rules.yaml --out answers.xlsx
  ils explore loans.csv --target approved
  ils report results/demo

`ils COMMAND --help` lists a command's flags.
"""

# What a shell reports for a process that SIGPIPE ended.
PIPE_CLOSED = 141


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        settings.setdefault("formatter_class", argparse.RawDescriptionHelpFormatter)
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see `{self.prog} --help`)\n")


def build_parser() -> Parser:
    parser = Parser(
        prog="ils",
        description="Fit a classifier on a table, and find what would change its decisions.",
        epilog=EXAMPLES,
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (fit, predict, explain, explore, report, compare):
        command.add_parser(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    args = build_parser().parse_args(arguments or ["--help"])
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output is the same UTF-8 as a file's, whatever the locale.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    return run_reporting("ils", lambda: _run(args), error_status=1)


def _run(args: argparse.Namespace) -> int:
    try:
        args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output again on exit, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    return 0


if __name__ == "__main__":
    sys.exit(main())
