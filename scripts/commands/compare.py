"""`ils compare`: which settings, versions and scores differ between two runs."""

import argparse
from pathlib import Path
from typing import Any

from ilsbench.scripts.commands.terminal import show
lazy from ilsbench.scripts.report.compare import compare_runs

EXAMPLES = """\
examples:
  ils compare results/published results/paper
  ils compare results/sigma/method.ils.sigma=1 results/sigma/method.ils.sigma=5 --times
"""


def add_parser(subparsers: Any) -> None:
    summary = "show which settings, versions and scores differ between two benchmark runs"
    parser = subparsers.add_parser("compare", help=summary, description=summary, epilog=EXAMPLES)
    parser.add_argument("first", type=Path, metavar="RUN_A", help="a run's folder")
    parser.add_argument("second", type=Path, metavar="RUN_B", help="another run's folder")
    parser.add_argument("--times", action="store_true", help="compare the times too, which never repeat")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    show(compare_runs(args.first, args.second, args.times))
