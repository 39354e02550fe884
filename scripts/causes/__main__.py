"""`make causes`: tests explanations of the large differences from the paper, and prints a Markdown table."""

import argparse
import warnings

from ilsbench.scripts.causes import accuracy, searches, spaces
from ilsbench.scripts.paper_setup import Setup

PARTS = {
    part.__name__: part
    for part in (
        spaces.whole_counts,
        spaces.outlier_measures,
        spaces.sigma_of_the_code,
        spaces.madelon_convergence,
        searches.failures,
        searches.rounded_categories,
        searches.nearest_answers,
        accuracy.cover_rows,
        accuracy.exchanged_columns,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="make causes ARGS=", description=__doc__)
    parser.add_argument("--set", action="append", default=[], help="a Hydra override")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    args = parser.parse_args()
    if not set(args.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    # soybean has classes with fewer rows than there are folds.
    warnings.filterwarnings("ignore", "The least populated class")
    setup = Setup(args.set)
    print("| Check | Found | Published |", "|---|---|---|", sep="\n")
    for name in args.parts or PARTS:
        for check in PARTS[name](setup):
            print(f"| {check.what} | {check.found} | {check.published} |", flush=True)


if __name__ == "__main__":
    main()
