"""`ils explore`: the latent-space explorer, on the Titanic example or on a file."""

import argparse
import warnings
from pathlib import Path
from typing import Any

from ilsbench.scripts.commands.options import add_file_options, file_options

EXAMPLES = """\
examples:
  ils explore titanic                          the example of the explorer's paper
  ils explore loans.csv --target approved      XGBoost, trained on your file
"""


def add_parser(subparsers: Any) -> None:
    summary = "open a web page for what-if analysis of XGBoost on a table"
    parser = subparsers.add_parser("explore", help=summary, description=summary, epilog=EXAMPLES)
    parser.add_argument("source", metavar="FILE", help="a CSV, TSV, Parquet or xlsx file, or `titanic`")
    parser.add_argument("--target", metavar="COLUMN", help="the file's column to predict")
    parser.add_argument("--port", type=int, help="by default 8050, or a free one if that is taken")
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="where to listen (default: %(default)s); whoever reaches it sees the data",
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")
    parser.add_argument("--no-cache", action="store_true", help="train again, and store nothing")
    add_file_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    is_example = args.source == "titanic" and args.target is None
    if is_example and file_options(args):
        raise ValueError("The flags for reading a file do not apply to the titanic example.")
    if not is_example and args.target is None:
        raise ValueError(f"Name the column of {args.source} to predict with --target COLUMN.")

    from ils._utils.extras import require

    require("explorer", "dash", "plotly", "shap", "xgboost")

    from ils.explorer.boosting import BoostedTrees
    from ils.explorer.launch import explore
    from ilsbench.scripts.commands.progress import working

    with working("Preparing the page"):
        title, features, target = _read_example() if is_example else _read_file(args)
        model = BoostedTrees(features, target, cache=not args.no_cache)
        page = explore(
            model,
            features,
            title=title,
            description=model.description,
            host=args.host,
            port=args.port,
            open_browser=not args.no_browser,
            block=False,
            cache=not args.no_cache,
        )
    page.wait()


def _read_example() -> tuple[str, Any, Any]:
    from ilsbench.datasets.titanic import load_titanic

    return "Titanic", *load_titanic()


def _read_file(args: argparse.Namespace) -> tuple[str, Any, Any]:
    from ilsbench.datasets.files import read_training_table

    path = Path(args.source)
    table = read_training_table(path, args.target, **file_options(args))
    for name, reason in table.left_out.items():
        warnings.warn(f"Left out the column {name!r}: {reason}.", stacklevel=2)
    # Past a row without a target, the page's numbers differ from the file's.
    numbers = enumerate(table.row_numbers.tolist(), start=1)
    labels = ["" if row == shown else f"Row {row} below the file's header" for shown, row in numbers]
    return path.name, table.features.set_axis(labels), table.target
