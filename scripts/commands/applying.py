"""The arguments that `ils predict` and `ils explain` share: a model, its rows and a destination."""

import argparse
from pathlib import Path
from typing import Any

from ilsbench.scripts.commands.options import add_spelling_options, check_output, file_options
lazy from ils._tabular.spreadsheet import check_sheet
lazy from ils.classifier import ILSClassifier
lazy from ils.storage import load
lazy from ilsbench.datasets.files import Rows, read_rows
lazy from ilsbench.scripts.commands.progress import working

_FORMATS = {".csv": "csv", ".json": "json", ".txt": "text", ".xlsx": "xlsx"}
_ENDINGS = ".csv, .json, .txt or .xlsx"


def add_arguments(parser: argparse.ArgumentParser, **settings: Any) -> None:
    """`settings` are those of MODEL and FILE."""
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model that `ils fit` saved", **settings)
    parser.add_argument(
        "rows", type=Path, metavar="FILE", help="a CSV, TSV, Parquet or xlsx file", **settings
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help=f"write a {_ENDINGS} file")
    parser.add_argument("--format", choices=_FORMATS.values(), help="(default: as --out ends, else text)")
    add_spelling_options(parser)


def output_format(args: argparse.Namespace) -> str:
    """The format to write, once it is sure that the destination can take it."""
    if args.format and (args.format == "xlsx") != is_workbook(args.out):
        raise ValueError("A workbook goes with --out NAME.xlsx, and that name with no other --format.")
    if args.out is None:
        return args.format or "text"
    check_output(args.out, args.model, args.rows, *filter(None, [args.rules]))
    chosen = args.format or _FORMATS.get(args.out.suffix.lower())
    if chosen is None:
        raise ValueError(f"--out {args.out}: end the name in {_ENDINGS}, or pass --format.")
    return chosen


def is_workbook(out: Path | None) -> bool:
    return out is not None and out.suffix.lower() == ".xlsx"


def read_inputs(args: argparse.Namespace) -> tuple[ILSClassifier, Rows]:
    with working(f"Reading {args.model} and {args.rows}"):
        model = load(args.model)
        rows = read_rows(args.rows, model.encoder_.columns_, **spelling(args, model))
    if is_workbook(args.out):
        check_sheet(*rows.others.shape)
    return model, rows


def spelling(args: argparse.Namespace, model: ILSClassifier) -> dict[str, Any]:
    return file_options(args) | {"missing": [*model.missing_texts_, *(args.missing or ())]}
