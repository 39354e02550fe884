"""`ils fit`: a saved model from a file."""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

lazy import numpy as np
lazy import pandas as pd

from ilsbench.scripts.commands.options import add_file_options, check_output, file_options, positive_integer
from ilsbench.scripts.commands.terminal import show
lazy from ils.classifier import ILSClassifier
lazy from ils.storage import CONTENTS
lazy from ilsbench.datasets.files import TrainingTable, read_training_table
lazy from ilsbench.scripts.commands.progress import working

EXAMPLES = """\
examples:
  ils fit loans.csv --target approved --out model.ils
  ils fit payments.csv --target fraud --balanced
  ils fit loans.xlsx --target approved --category branch --ignore phone notes
  ils fit loans.csv --target approved --ordinal grade=low,medium,high --date-order dmy
"""
DEFAULT_OUT = Path("model.ils")
_POOR_RECALL = 0.5


def add_parser(subparsers: Any) -> None:
    summary = "fit a classifier on a file and save it"
    parser = subparsers.add_parser("fit", help=summary, description=summary, epilog=EXAMPLES)
    parser.add_argument("data", type=Path, metavar="FILE", help="a CSV, TSV, Parquet or xlsx file")
    parser.add_argument("--target", required=True, metavar="COLUMN", help="the column that holds the class")
    parser.add_argument("--out", type=Path, metavar="FILE", help="the model (default: model.ils)")
    parser.add_argument(
        "-k", "--k", type=positive_integer, help="latent dimensions (default: the fewest that lose nothing)"
    )
    parser.add_argument(
        "--balanced", action="store_true", help="count all classes alike, so that a rare one is predicted too"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the folds and the solver (default: 0)")
    add_file_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.out is None and DEFAULT_OUT.exists():
        raise ValueError(f"{DEFAULT_OUT} exists. Pass --out {DEFAULT_OUT} to replace it, or another name.")
    out = args.out or DEFAULT_OUT
    check_output(out, args.data)

    with working(f"Reading {args.data}"):
        table = read_training_table(args.data, args.target, **file_options(args))
    # In a terminal `fit` draws its own progress.
    with nullcontext() if sys.stderr.isatty() else working("Fitting"):
        # The reader has left out what it should, and the user's flags have had the last word.
        model = ILSClassifier(args.k or "auto", ignore=[], random_state=args.seed)
        model.set_params(class_weight="balanced" if args.balanced else None)
        # The reader has already told classes from amounts, with the help of --category.
        model.fit(table.features, table.target.astype("category")).missing_texts_ = args.missing or []
        model.save(out)
    show([*_columns(model, table), "", *_scores(model, table), "", f"Saved {out}. {CONTENTS}"])


def _columns(model: ILSClassifier, table: TrainingTable) -> list[str]:
    lines = [(str(name), line["kind"], _details(line)) for name, line in model.describe().iterrows()]
    lines += [(name, "left out", reason) for name, reason in table.left_out.items()]
    width = min(max(len(name) for name, *_ in lines), 40)
    return [
        f"Read {len(table.target):,} rows. Columns:",
        *(f"  {name:<{width}}  {kind:<8}  {detail}" for name, kind, detail in lines),
        "To overrule: --number, --category, --ordinal, --date or --ignore.",
    ]


def _details(line: pd.Series) -> str:
    special = line["special"] and f"special codes, which no answer moves to: {line['special']}"
    missing = {"may be left": "some missing", "a level": "missing is a level"}.get(line["missing"])
    return "; ".join(filter(None, [line["values"], special, missing]))


def _scores(model: ILSClassifier, table: TrainingTable) -> list[str]:
    shares = table.target.value_counts(normalize=True)
    majority = f"{shares.iloc[0]:.1%} for the majority class ({shares.index[0]})"
    sample = f" on {model.cv_rows_:,} of the rows" if model.cv_rows_ != len(table.target) else ""
    lines = [
        f"Target: {table.target.name}, with {len(model.classes_):,} classes",
        f"Latent dimensions: k = {model.n_components_}",
        f"Cross-validated accuracy: {model.cv_accuracy_:.1%}{sample}, against {majority}",
    ]
    if model.cv_auc_ is not None:
        mean = ", the mean of each class against the rest" if len(model.classes_) > 2 else ""
        lines.append(f"Cross-validated AUC: {model.cv_auc_:.3f}{mean}")
    return lines + _recalls(model, table)


def _recalls(model: ILSClassifier, table: TrainingTable) -> list[str]:
    counts, recalls = table.target.value_counts().to_dict(), np.array(model.cv_recalls_)
    sizes = np.array([counts[label] for label in model.classes_.tolist()])
    width = min(max(len(str(label)) for label in model.classes_), 40)
    lines = ["Cross-validated recall, the share of each class's rows that get that class:"]
    for label, recall, size in zip(model.classes_, recalls, sizes, strict=True):
        measured = "not measured" if np.isnan(recall) else f"{recall:6.1%}"
        lines.append(f"  {label!s:<{width}}  {measured}  ({size:,} of the rows)")
    is_rare = sizes < sizes.max() / 2
    if model.class_weight is None and (is_rare & (recalls < _POOR_RECALL)).any():
        lines.append(
            "A rare class is mostly missed. --balanced finds more of it, and raises more false alarms."
        )
    return lines
