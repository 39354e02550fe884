"""`make bench`: times ILS beside each reference in one run, and prints Markdown tables."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import astuple
from functools import partial
from typing import Any

from ilsbench.scripts.bench import (
    accuracy,
    explaining,
    fitting,
    floor,
    growth,
    harness,
    reading,
    recourse,
    trees,
)
from ilsbench.scripts.bench.timing import Line
from ilsbench.scripts.sweep.provenance import hardware

HEADER = Line("Work", "Ours", "Reference", "Ratio", "Note")


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("--full", action="store_true", help="every dataset at full size; about an hour")
    parser.add_argument("--set", action="append", default=[], help="a Hydra override for sweep and accuracy")
    parser.add_argument("parts", nargs="*", help="the parts to run; all by default")
    args = parser.parse_args()
    parts: dict[str, Callable[[bool], Iterator[Any]]] = {
        "solver": fitting.solver,
        "embeddings": fitting.embeddings,
        "images": fitting.images,
        "neighbours": growth.neighbours,
        "classes": growth.classes,
        "classifier": fitting.classifier,
        "accuracy": partial(accuracy.accuracy, overrides=args.set),
        "paper": explaining.paper_search,
        "recourse": recourse.recourse,
        "survival": recourse.survival,
        "trees": trees.trees,
        "floor": floor.lower_bounds,
        "sweep": partial(harness.sweep, overrides=args.set),
        "help": harness.help_text,
        "explorer": harness.explorer,
        "reading": reading.reading,
        "growth": growth.growth,
    }
    if not set(args.parts) <= set(parts):
        parser.error(f"the parts are {', '.join(parts)}")

    print(", ".join(f"{name}: {value}" for name, value in hardware().items()))
    header: Any = None
    for name in args.parts or parts:
        if header != (header := {"growth": growth.HEADER, "accuracy": accuracy.HEADER}.get(name, HEADER)):
            print("", _row(header), "|---" * len(astuple(header)) + "|", sep="\n")
        for line in parts[name](not args.full):
            print(_row(line), flush=True)


def _row(line: Any) -> str:
    return f"| {' | '.join(astuple(line))} |"


if __name__ == "__main__":
    main()
