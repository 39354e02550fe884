"""Flags that several commands share."""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

lazy from ilsbench.datasets.files.spelling import Lookup

_FILE_OPTIONS = (
    *("number", "category", "date", "ignore"),
    *("missing", "decimal", "date_order", "encoding", "sheet"),
)


def add_columns_flag(group: Any, flag: str, description: str) -> None:
    group.add_argument(flag, nargs="+", action="extend", metavar="COLUMN", help=description)


def add_setting_flag(group: Any, flag: str, metavar: str, description: str) -> None:
    group.add_argument(flag, action="append", metavar=metavar, help=f"{description} (may be repeated)")


def add_file_options(parser: argparse.ArgumentParser) -> None:
    """Add the flags of a command that reads a training table."""
    group = parser.add_argument_group("overruling a column's kind")
    add_columns_flag(group, "--number", "read these as numbers")
    add_columns_flag(group, "--category", "read these as categories")
    add_columns_flag(group, "--date", "read these as dates")
    add_setting_flag(group, "--ordinal", "COLUMN=LOW,...,HIGH", "a category with its levels in order")
    add_columns_flag(group, "--ignore", "leave these out")
    add_spelling_options(parser)


def add_spelling_options(parser: argparse.ArgumentParser) -> None:
    """Add the flags that settle an ambiguous file."""
    group = parser.add_argument_group("settling an ambiguous file")
    group.add_argument("--decimal", choices=["point", "comma"], help="the decimal mark")
    group.add_argument("--date-order", choices=["dmy", "mdy", "ymd"], help="how to read 01/02/03")
    add_setting_flag(group, "--missing", "TEXT", "a cell that means 'no value', in any column")
    group.add_argument("--encoding", metavar="NAME", help="such as cp1251 or utf-16-le")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")


def file_options(args: argparse.Namespace) -> dict[str, Any]:
    """The given flags, as keyword arguments of the reader."""
    options = {name: getattr(args, name) for name in _FILE_OPTIONS if getattr(args, name, None)}
    if getattr(args, "ordinal", None):
        options["ordinal"] = dict(split_setting(setting, "--ordinal") for setting in args.ordinal)
    return options


def split_setting(setting: str, flag: str, columns: Any = ()) -> tuple[str, str]:
    """Split COLUMN=VALUE. Either side may hold an `=` of its own, if `columns` has the name."""
    for name in sorted(columns, key=len, reverse=True):
        if setting.startswith(f"{name}="):
            return name, setting[len(name) + 1 :].strip()
    name, equals, value = setting.partition("=")
    if not equals:
        raise ValueError(f"{flag} takes COLUMN=VALUE, but got {setting!r}.")
    return name.strip(), value.strip()


def split_names(texts: Iterable[str], known: Lookup) -> list[str]:
    """A comma separates names, unless it is part of one."""
    return [part for text in texts for part in (text.split(",") if known.get(text) is None else [text])]


def check_output(out: Path, *inputs: Path) -> None:
    """Refuse, before any work, a destination that cannot be written or that is one of the inputs."""
    if not out.resolve().parent.is_dir():
        raise FileNotFoundError(f"Cannot write {out}: the folder {out.parent} does not exist.")
    if not out.exists():
        return
    for source in inputs:
        if source.exists() and out.samefile(source):
            raise ValueError(f"--out {out} would overwrite the input {source}. Choose another name.")
    if not out.is_file():
        raise ValueError(f"--out needs a file, but {out} is a folder or a device.")


def probability(text: str) -> float:
    if not 0 < float(text) <= 1:
        raise argparse.ArgumentTypeError(f"expected a probability above 0 and at most 1, but got {text!r}")
    return float(text)


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, but got {text!r}")
    return int(text)
