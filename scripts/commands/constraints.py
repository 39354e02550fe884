"""The flags that constrain an answer, and their passage to `explain`'s arguments."""

import argparse
import csv
import math
from pathlib import Path
from typing import Any

from ilsbench.scripts.commands.options import (
    add_columns_flag,
    add_setting_flag,
    positive_integer,
    probability,
    split_names,
    split_setting,
)
lazy from ils._tabular.columns import Column
lazy from ils.classifier import ILSClassifier
lazy from ilsbench.datasets.files.spelling import Lookup

_SEARCH_FLAGS = (
    *("rules", "immutable", "range", "only_increase", "only_decrease", "cost"),
    *("objective", "max_changes", "n", "search"),
)


def add_goal_flags(parser: argparse.ArgumentParser, target_help: str) -> None:
    parser.add_argument("--target", metavar="CLASS", help=target_help)
    add_threshold_flag(parser)


def add_threshold_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threshold", type=probability, metavar="P", help="the least probability of the class"
    )


def add_search_flags(parser: argparse.ArgumentParser, title: str) -> None:
    group = parser.add_argument_group(title)
    group.add_argument("--rules", type=Path, metavar="FILE", help="a YAML file; the flags below add to it")
    add_columns_flag(group, "--immutable", "these never change")
    add_setting_flag(group, "--range", "COLUMN=VALUES", "LOW:HIGH, LOW:, :HIGH, or levels as A,B")
    add_columns_flag(group, "--only-increase", "these never fall")
    add_columns_flag(group, "--only-decrease", "these never rise")
    add_setting_flag(group, "--cost", "COLUMN=WEIGHT", "how hard it is to change; others cost 1")
    group.add_argument(
        "--objective", choices=["fewest", "cost"], help="fewest columns (the default), or the least cost"
    )
    group.add_argument("--max-changes", type=int, metavar="N", help="change at most this many columns")
    group.add_argument("-n", "--n", type=positive_integer, help="answers for each row (default: 1)")
    group.add_argument("--search", choices=["sparse", "paper"], help="paper: Algorithm 4 alone")


def given_search_flags(args: argparse.Namespace) -> list[str]:
    return [f"--{name.replace('_', '-')}" for name in _SEARCH_FLAGS if getattr(args, name) is not None]


def target_class(args: argparse.Namespace, model: ILSClassifier) -> Any:
    if args.target is None:
        return None
    return Lookup(model.classes_.tolist()).require(args.target, "--target", "class")


def explain_arguments(args: argparse.Namespace, model: ILSClassifier, unused: list[str]) -> dict[str, Any]:
    """`unused` are the file's other columns, which no answer changes."""
    columns = {column.name: column for column in model.encoder_.columns_}
    names = Lookup([*columns, *unused])

    def settings(flag: str) -> dict[Any, str]:
        found: dict[Any, str] = {}
        for setting in getattr(args, flag) or ():
            text, value = split_setting(setting, f"--{flag}", map(str, columns))
            name = names.require(text, f"--{flag}")
            if name in unused:
                raise ValueError(f"--{flag}: the model does not use {name!r}, so no answer changes it.")
            if name in found:
                raise ValueError(f"--{flag} is given twice for {name!r}.")
            found[name] = value
        return found

    arguments = {name: getattr(args, name) for name in ("rules", "max_changes", "threshold")}
    arguments |= {name: getattr(args, name) for name in ("objective", "n", "search") if getattr(args, name)}
    for argument in ("immutable", "only_increase", "only_decrease"):
        parts = split_names(getattr(args, argument) or (), names)
        named = [names.require(part, f"--{argument.replace('_', '-')}") for part in parts]
        arguments[argument] = [name for name in named if name in columns]
    arguments["ranges"] = {name: _allowed(columns[name], text) for name, text in settings("range").items()}
    arguments["costs"] = {name: _number(text, f"--cost {name}") for name, text in settings("cost").items()}
    return arguments


def _allowed(column: Column, text: str) -> Any:
    flag = f"--range {column.name}"
    # A time of day has colons of its own.
    ends = [end.strip() for end in text.split(".." if ".." in text else ":")]
    if not column.has_levels:
        if len(ends) != 2 or not any(ends):
            raise ValueError(f"{flag} takes LOW:HIGH or LOW..HIGH, but got {text!r}.")
        return tuple(
            (_number(end, flag) if column.kind == "number" else end) if end else None for end in ends
        )

    levels = Lookup(column.levels)
    if levels.get(text) is not None:
        return [levels.get(text)]
    if column.kind == "ordinal" and len(ends) == 2:
        return tuple(levels.require(end, flag, "level") if end else None for end in ends)
    listed = next(csv.reader([text], skipinitialspace=True)) or [""]
    return [levels.require(level, flag, "level") for level in listed]


def _number(text: str, flag: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise ValueError(f"{flag}: {text!r} is not a number such as 1500 or 0.25.")
    return number
