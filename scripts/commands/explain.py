"""`ils explain`: the fewest changes that would give each row of a file another class."""

import argparse
from functools import partial
from typing import Any

from ilsbench.scripts.commands import applying, rules, targets
from ilsbench.scripts.commands.constraints import add_search_flags, add_threshold_flag, explain_arguments
from ilsbench.scripts.commands.terminal import show
lazy from ils.counterfactuals import exports, wording
lazy from ilsbench.scripts.commands import output
lazy from ilsbench.scripts.commands.progress import working

EXAMPLES = """\
examples:
  ils explain model.ils applicants.csv --target yes
  ils explain model.ils applicants.csv --target yes --rules rules.yaml --out answers.xlsx
  ils explain model.ils applicants.csv --target yes --range term=6:36 --immutable age sex
  ils explain model.ils applicants.csv --target yes --objective cost --cost income=5 --format json
  ils explain grades.ils applicants.csv --target A B -n 3 --max-changes 2
"""


def add_parser(subparsers: Any) -> None:
    summary = "find the fewest changes that would give each row another class"
    parser = subparsers.add_parser("explain", help=summary, description=summary, epilog=EXAMPLES)
    targets.add_flag(parser)
    add_threshold_flag(parser)
    add_search_flags(parser, "what an answer must be")
    applying.add_arguments(parser, action=targets.Input)
    parser.set_defaults(run=partial(run, parser))


def run(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    targets.set_inputs_apart(parser, args)
    output_format = applying.output_format(args)
    formulas = rules.formulas(args.rules)
    model, rows = applying.read_inputs(args)
    arguments = explain_arguments(args, model, list(rows.others))
    target = targets.classes(args.target, model.classes_.tolist())
    frame = rules.with_other_columns(args, model, rows, formulas)

    with working("Explaining", draws_itself=True):
        answers = model.explain(frame, target, **arguments)
    # The rows' other columns go out as the file has them, also those that a rule read as numbers.
    with output.writing(args.out):
        if output_format == "text":
            output.write_sentences(answers.sentences(), rows.others, model.target_name_, args.out)
        elif output_format == "json":
            output.write_text(exports.json_text(answers, rows.others), args.out)
        elif output_format == "csv":
            output.write_table(exports.table(answers, rows.others), args.out)
        else:
            exports.write_excel(answers, args.out, rows.others)
    if args.out:
        show([f"Wrote {args.out}: {wording.tally(answers)}."])
