"""`ils predict`: the class of each row of a file."""

import argparse
import warnings
from contextlib import nullcontext
from typing import Any

from ilsbench.scripts.commands import applying
from ilsbench.scripts.commands.constraints import (
    add_goal_flags,
    add_search_flags,
    given_search_flags,
    target_class,
)
from ilsbench.scripts.commands.terminal import show
lazy from ilsbench.scripts.commands import output, predictions
lazy from ilsbench.scripts.commands.progress import batches, working

EXAMPLES = """\
examples:
  ils predict model.ils applicants.csv
  ils predict model.ils applicants.xlsx --out predictions.csv
  ils predict model.ils applicants.csv --target yes --threshold 0.8 --format json
"""
BATCH_ROWS = 20_000


def add_parser(subparsers: Any) -> None:
    summary = "give each row of a file its class and probabilities"
    parser = subparsers.add_parser("predict", help=summary, description=summary, epilog=EXAMPLES)
    add_goal_flags(parser, "predict this class just where its probability reaches --threshold")
    applying.add_arguments(parser)
    add_search_flags(parser, "for `ils explain`; accepted here, but they change no prediction")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.threshold is not None and args.target is None:
        raise ValueError("--threshold is the least probability of one class. Name it with --target CLASS.")
    output_format = applying.output_format(args)
    model, rows = applying.read_inputs(args)
    target = target_class(args, model)
    if args.threshold is not None and not hasattr(model, "predict_proba"):
        raise ValueError("--threshold needs probabilities, and the model's classifier gives none.")
    idle = ["--target"] if target is not None and args.threshold is None else []
    if idle := idle + given_search_flags(args):
        warnings.warn(
            f"No prediction depends on {', '.join(idle)}. To find what would change one, run `ils explain`.",
            stacklevel=2,
        )

    with batches("Predicting", len(rows.features), BATCH_ROWS) as slices:
        predicted = predictions.Predictions.of(model, (rows.features[part] for part in slices))
    if args.threshold is not None:
        predicted = predicted.at_threshold(target, args.threshold)
    with working("Writing") if args.out else nullcontext():
        if output_format == "text":
            output.write_sentences(predicted.sentences(), rows.others, model.target_name_, args.out)
        elif output_format == "json":
            output.write_json(predicted.objects(rows.others), args.out)
        else:
            output.write_table(predicted.table(rows.others), args.out)
    if args.out:
        show([f"Wrote {args.out}: {len(rows.features):,} rows."])
