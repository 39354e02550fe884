"""`ils explain`: the fewest changes that would give each row of a file another class."""

import argparse
from typing import Any

from ilsbench.scripts.commands import applying
from ilsbench.scripts.commands.constraints import add_goal_flags, add_search_flags, explain_arguments
from ilsbench.scripts.commands.terminal import show

EXAMPLES = """\
examples:
  ils explain model.ils applicants.csv
  ils explain model.ils applicants.csv --target yes --immutable age sex --out answers.csv
  ils explain model.ils applicants.csv --range term=6:36 --range housing=own,rent --only-increase income
  ils explain model.ils applicants.csv -n 3 --max-changes 2 --cost income=5 --format json
"""
BATCH_ROWS = 500


def add_parser(subparsers: Any) -> None:
    summary = "find the fewest changes that would give each row another class"
    parser = subparsers.add_parser("explain", help=summary, description=summary, epilog=EXAMPLES)
    add_goal_flags(parser, "the class to reach (default: any other)")
    add_search_flags(parser, "what an answer must be")
    applying.add_arguments(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    output_format = applying.output_format(args)
    model, rows = applying.read_inputs(args)
    arguments = explain_arguments(args, model, list(rows.others))

    from ilsbench.scripts.commands import answers, output
    from ilsbench.scripts.commands.progress import batches

    with batches("Explaining", len(rows.features), BATCH_ROWS) as slices:
        parts = [model.explain(rows.features[part], **arguments) for part in slices]
    if output_format == "text":
        sentences = (sentence for part in parts for sentence in part.sentences())
        output.write_sentences(sentences, rows.others, model.target_name_, args.out)
    elif output_format == "json":
        output.write_json((row for part in parts for row in answers.objects(part, rows.others)), args.out)
    else:
        output.write_table(answers.table(parts, rows.others), args.out)
    if args.out:
        found = sum(int(part.found.sum()) for part in parts)
        show([f"Wrote {args.out}: {found:,} of {len(rows.features):,} rows have an answer."])
