"""`ils report`: tables, figures and the report page from a run's records."""

import argparse
from pathlib import Path
from typing import Any

lazy from ilsbench.scripts.commands.progress import working
lazy from ilsbench.scripts.report.build import build_reports

EXAMPLES = """\
examples:
  ils report results/demo     one run, or the jobs of a multirun side by side
  ils report results          every run in the folder
"""


def add_parser(subparsers: Any) -> None:
    summary = "write the tables, figures and report of a benchmark run again"
    parser = subparsers.add_parser("report", help=summary, description=summary, epilog=EXAMPLES)
    parser.add_argument("folder", type=Path, metavar="DIR", help="a run, a multirun, or a folder of runs")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if not args.folder.is_dir():
        raise NotADirectoryError(f"{args.folder} is not a folder. `ils-reproduce` writes one in results/.")

    with working("Writing the report"):
        pages = build_reports(args.folder)
    print(*pages, sep="\n")
