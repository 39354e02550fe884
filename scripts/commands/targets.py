"""`--target` of `ils explain`. It takes several classes, and yet MODEL and FILE may follow it."""

import argparse
import os
from pathlib import Path
from typing import Any, NamedTuple

from ilsbench.scripts.commands.options import split_names
lazy from ilsbench.datasets.files.spelling import Lookup


class _Word(NamedTuple):
    text: str
    may_be_class: bool
    may_be_input: bool


class _Classes(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        namespace.words = [*namespace.words, *(_Word(text, True, at > 0) for at, text in enumerate(values))]


class Input(argparse.Action):
    """MODEL or FILE. argparse must not miss it, since it may have given it to `--target`."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.required = False

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        namespace.words = [*namespace.words, _Word(str(values), False, True)]


def add_flag(parser: argparse.ArgumentParser) -> None:
    description = "the class to reach, or several of which any will do (default: any but the row's own)"
    parser.add_argument("--target", nargs="+", action=_Classes, metavar="CLASS", help=description)
    parser.set_defaults(words=[])


def set_inputs_apart(parser: argparse.ArgumentParser, args: argparse.Namespace) -> None:
    """Set `model`, `rows` and `target`. An input that is lacking is the last file among the classes."""
    words = args.words
    candidates = [at for at, word in enumerate(words) if word.may_be_input]
    if len(candidates) < 2:
        parser.error(f"the following arguments are required: {'FILE' if candidates else 'MODEL, FILE'}")
    candidates.sort(key=lambda at: (not words[at].may_be_class, os.path.lexists(words[at].text)))
    inputs = sorted(candidates[-2:])
    args.model, args.rows = (Path(words[at].text) for at in inputs)
    args.target = [word.text for at, word in enumerate(words) if at not in inputs]


def classes(texts: list[str], known: list[Any]) -> set[Any] | None:
    lookup = Lookup(known)
    return {lookup.require(text, "--target", "class") for text in split_names(texts, lookup)} or None
