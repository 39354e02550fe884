"""`ils explore`: the latent-space explorer, on the Titanic example, on a file, or on a saved model."""

import argparse
import gc
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

lazy import pandas as pd

from ils._utils.extras import require
from ilsbench.scripts.commands.options import add_file_options, file_options
lazy from ils._tabular.columns import Column
lazy from ils.explorer.boosting import BoostedTrees
lazy from ils.explorer.launch import Page, opening
lazy from ils.explorer.state import State
lazy from ils.storage import load
lazy from ilsbench.datasets.files import read_rows, read_training_table
lazy from ilsbench.datasets.titanic import load_titanic
lazy from ilsbench.scripts.commands.progress import working

EXAMPLES = """\
examples:
  ils explore titanic                          the example of the explorer's paper
  ils explore loans.csv --target approved      XGBoost, trained on your file
  ils explore model.ils loans.csv              a model that `ils fit` saved
  ils explore model.ils loans.csv --rules rules.yaml
"""
_KIND_FLAGS = ("number", "category", "date", "ordinal", "ignore")


class Subject(NamedTuple):
    """What was read. `columns` are those of `frame` that a model takes."""

    title: str
    frame: Any
    columns: Any
    labels: Any
    units: dict[Any, Any]
    model: Any = None


def add_parser(subparsers: Any) -> None:
    summary = "open a web page for what-if analysis of a model on a table"
    parser = subparsers.add_parser("explore", help=summary, description=summary, epilog=EXAMPLES)
    parser.add_argument(
        "model", nargs="?", type=Path, metavar="MODEL", help="a saved model; without one, XGBoost is trained"
    )
    parser.add_argument("source", metavar="FILE", help="a CSV, TSV, Parquet or xlsx file, or `titanic`")
    parser.add_argument("--target", metavar="COLUMN", help="the file's column of true labels")
    parser.add_argument("--rules", type=Path, metavar="FILE", help="a YAML file of rules for the answers")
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
    if args.model:
        read = _saved_model
        if flags := [f"--{flag}" for flag in _KIND_FLAGS if getattr(args, flag)]:
            raise ValueError(f"A saved model knows its columns, so {flags[0]} does not apply.")
    elif args.target is not None:
        read = _file
    elif args.source == "titanic":
        read = _titanic
        if file_options(args):
            raise ValueError("The flags for reading a file do not apply to the titanic example.")
    elif args.source.endswith(".ils"):
        raise ValueError(f"Name a file of rows for the model: ils explore {args.source} FILE.")
    else:
        raise ValueError(f"Name the column of {args.source} to predict with --target COLUMN.")
    require("explorer", "dash", "plotly", "shap", "xgboost")

    # A start is mostly imports, and looking for garbage among them takes a tenth of its time.
    gc.disable()
    try:
        page = _start(read, args)
    finally:
        gc.enable()
    page.wait()


def _start(read: Callable[[argparse.Namespace], Subject], args: argparse.Namespace) -> Page:
    with working(f"Reading {args.source}"):
        subject = read(args)
    # The browser loads its scripts while the model and the spaces are prepared.
    with opening(args.host, args.port) as page:
        page.announce()
        if not args.no_browser:
            page.open_browser()
        with working("Preparing the page"):
            _show(page, subject, args)
    return page


def _show(page: Page, subject: Subject, args: argparse.Namespace) -> None:
    cache = not args.no_cache
    if subject.model is None:
        model = BoostedTrees(subject.frame[subject.columns], subject.labels, cache)
        description = model.description
    else:
        model, description = subject.model, f"The model in {args.model.name}"
    state = State(model, subject.frame, subject.labels, rules=args.rules, units=subject.units, cache=cache)
    page.show(state, subject.title, description)


def _titanic(args: argparse.Namespace) -> Subject:
    features, target = load_titanic()
    return Subject("Titanic", features, features.columns, target, {})


def _file(args: argparse.Namespace) -> Subject:
    path = Path(args.source)
    table = read_training_table(path, args.target, **file_options(args))
    for name, reason in table.left_out.items():
        warnings.warn(f"Left out the column {name!r}: {reason}.", stacklevel=2)
    # Past a row without a target, the page's numbers differ from the file's.
    numbers = pd.Index(table.row_numbers, name="row below the header")
    frame = pd.concat([table.identifiers, table.features], axis=1).set_axis(numbers)
    return Subject(path.name, frame, table.features.columns, table.target, table.units)


def _saved_model(args: argparse.Namespace) -> Subject:
    model, path = load(args.model), Path(args.source)
    options = file_options(args) | {"missing": [*model.missing_texts_, *(args.missing or ())]}
    columns, name = model.encoder_.columns_, args.target or model.target_name_
    # As one more category, the labels are matched to the classes however the file spells them.
    target = Column(name, "category", 0, 0, 1, 0, has_missing=True, levels=tuple(model.classes_.tolist()))
    try:
        rows = read_rows(path, [*columns, target], **options)
    except ValueError:
        if args.target:
            raise
        rows = read_rows(path, columns, **options)  # new rows have no labels yet
    labels = rows.features.pop(name) if name in rows.features else None
    frame = pd.concat([rows.others, rows.features], axis=1).set_axis(range(1, len(rows.features) + 1))
    return Subject(path.name, frame, rows.features.columns, labels, rows.units, model)
