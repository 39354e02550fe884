"""`ils predict`: the class of each row of a file."""

import argparse
from contextlib import nullcontext
from typing import Any

from ilsbench.scripts.commands import applying
from ilsbench.scripts.commands.terminal import show

EXAMPLES = """\
examples:
  ils predict model.ils applicants.csv
  ils predict model.ils applicants.xlsx --out predictions.csv
  ils predict model.ils applicants.csv --format json
"""
BATCH_ROWS = 20_000


def add_parser(subparsers: Any) -> None:
    summary = "give each row of a file its class and probabilities"
    parser = subparsers.add_parser("predict", help=summary, description=summary, epilog=EXAMPLES)
    applying.add_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    output_format = applying.output_format(args)
    model, rows = applying.read_inputs(args)

    from ilsbench.scripts.commands import output, predictions
    from ilsbench.scripts.commands.progress import batches, working

    with batches("Predicting", len(rows.features), BATCH_ROWS) as slices:
        predicted = predictions.Predictions.of(model, (rows.features[part] for part in slices))
    with working("Writing") if args.out else nullcontext():
        if output_format == "text":
            output.write_sentences(predicted.sentences(), rows.others, model.target_name_, args.out)
        elif output_format == "json":
            output.write_json(predicted.objects(rows.others), args.out)
        else:
            output.write_table(predicted.table(rows.others), args.out)
    if args.out:
        show([f"Wrote {args.out}: {len(rows.features):,} rows."])
