"""`ils fit`: a saved model from a file."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ilsbench.scripts.commands.options import add_file_options, check_output, file_options, positive_integer
from ilsbench.scripts.commands.terminal import show

if TYPE_CHECKING:
    from ils._tabular.columns import Column
    from ils.classifier import ILSClassifier
    from ilsbench.datasets.files import TrainingTable

EXAMPLES = """\
examples:
  ils fit loans.csv --target approved --out model.ils
  ils fit loans.xlsx --target approved --category branch --ignore phone notes
  ils fit loans.csv --target approved --ordinal grade=low,medium,high --date-order dmy
"""
DEFAULT_OUT = Path("model.ils")
_LEVELS_SHOWN = 4


def add_parser(subparsers: Any) -> None:
    summary = "fit a classifier on a file and save it"
    parser = subparsers.add_parser("fit", help=summary, description=summary, epilog=EXAMPLES)
    parser.add_argument("data", type=Path, metavar="FILE", help="a CSV, TSV, Parquet or xlsx file")
    parser.add_argument("--target", required=True, metavar="COLUMN", help="the column that holds the class")
    parser.add_argument("--out", type=Path, metavar="FILE", help="the model (default: model.ils)")
    parser.add_argument(
        "-k", "--k", type=positive_integer, help="latent dimensions (default: chosen by cross-validation)"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the folds and the solver (default: 0)")
    add_file_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.out is None and DEFAULT_OUT.exists():
        raise ValueError(f"{DEFAULT_OUT} exists. Pass --out {DEFAULT_OUT} to replace it, or another name.")
    out = args.out or DEFAULT_OUT
    check_output(out, args.data)

    from ilsbench.datasets.files import read_training_table
    from ilsbench.scripts.commands.progress import working

    with working(f"Reading {args.data}"):
        table = read_training_table(args.data, args.target, **file_options(args))
    with working("Fitting"):
        from ils.classifier import ILSClassifier
        from ils.storage import CONTENTS

        # The reader has left out what it should, and the user's flags have had the last word.
        model = ILSClassifier(n_components=args.k or "auto", ignore=[], random_state=args.seed)
        model.fit(table.features, table.target).missing_texts_ = args.missing or []
        model.save(out)
    show([*_columns(model, table), "", *_scores(model, table), "", f"Saved {out}. {CONTENTS}"])


def _columns(model: ILSClassifier, table: TrainingTable) -> list[str]:
    lines = [(str(column.name), str(column.kind), _extent(column)) for column in model.encoder_.columns_]
    lines += [(name, "left out", reason) for name, reason in table.left_out.items()]
    width = min(max(len(name) for name, *_ in lines), 40)
    return [
        f"Read {len(table.target):,} rows. Columns:",
        *(f"  {name:<{width}}  {kind:<8}  {detail}" for name, kind, detail in lines),
        "To overrule: --number, --category, --ordinal, --date or --ignore.",
    ]


def _extent(column: Column) -> str:
    import numpy as np

    if column.has_levels:
        text = (" < " if column.kind == "ordinal" else ", ").join(map(str, column.levels[:_LEVELS_SHOWN]))
        if len(column.levels) > _LEVELS_SHOWN:
            text += f", ... ({len(column.levels):,} levels)"
    else:
        ends = column.values(np.array([column.low, column.high]))
        spelt = (f"{end:.10g}" if column.kind == "number" else str(end) for end in ends)
        text = " to ".join(end.removesuffix(" 00:00:00") for end in spelt)
    return f"{text}; some missing" if column.has_missing else text


def _scores(model: ILSClassifier, table: TrainingTable) -> list[str]:
    shares = table.target.value_counts(normalize=True)
    majority = f"{shares.iloc[0]:.1%} for the majority class ({shares.index[0]})"
    if model.cv_accuracy_ is None or model.cv_rows_ is None:
        accuracy = f"not measured, as the rows are too few; {majority}"
    else:
        sample = f" on {model.cv_rows_:,} of the rows" if model.cv_rows_ < len(table.target) else ""
        accuracy = f"{model.cv_accuracy_:.1%}{sample}, against {majority}"
    return [
        f"Target: {table.target.name}, with {len(shares):,} classes",
        f"Latent dimensions: k = {model.n_components_}",
        f"Cross-validated accuracy: {accuracy}",
    ]
