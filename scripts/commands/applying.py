"""The arguments that `ils predict` and `ils explain` share: a model, its rows and a destination."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ilsbench.scripts.commands.options import add_spelling_options, check_output, file_options

if TYPE_CHECKING:
    from ils.classifier import ILSClassifier
    from ilsbench.datasets.files import Rows

_FORMATS = {".csv": "csv", ".json": "json", ".txt": "text"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model that `ils fit` saved")
    parser.add_argument("rows", type=Path, metavar="FILE", help="a CSV, TSV, Parquet or xlsx file")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write a .csv, .json or .txt file")
    parser.add_argument("--format", choices=_FORMATS.values(), help="(default: as --out ends, else text)")
    add_spelling_options(parser)


def output_format(args: argparse.Namespace) -> str:
    """The format to write, once it is sure that the destination can take it."""
    if args.out is None:
        return args.format or "text"
    check_output(args.out, args.model, args.rows)
    chosen = args.format or _FORMATS.get(args.out.suffix.lower())
    if chosen is None:
        raise ValueError(f"--out {args.out}: end the name in .csv, .json or .txt, or pass --format.")
    return chosen


def read_inputs(args: argparse.Namespace) -> tuple[ILSClassifier, Rows]:
    from ilsbench.scripts.commands.progress import working

    with working(f"Reading {args.model} and {args.rows}"):
        from ils.storage import load
        from ilsbench.datasets.files import read_rows

        model = load(args.model)
        options = file_options(args) | {"missing": [*model.missing_texts_, *(args.missing or ())]}
        return model, read_rows(args.rows, model.encoder_.columns_, **options)
