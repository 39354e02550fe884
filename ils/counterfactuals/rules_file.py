"""Reads a YAML file of rules. It builds lists, dicts and text, and runs no code."""

import os
from pathlib import Path
from typing import Any, ClassVar

import yaml

MAX_BYTES = 1_000_000


class Bare(str):
    """A value without quotes. Its column says what it means, so that `no`, `010` and `1e3` stay as meant."""


class _Loader(yaml.BaseLoader):
    _NULL: ClassVar = ("", "~", "null", "Null", "NULL")

    def construct_scalar(self, node: Any) -> Any:
        text = super().construct_scalar(node)
        return text if node.style else None if text in self._NULL else Bare(text)

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping, seen = super().construct_mapping(node, deep), set()
        for key, _ in node.value:
            if key.value in seen:  # YAML would keep the last in silence
                raise yaml.MarkedYAMLError(
                    problem=f"{key.value!r} is given twice", problem_mark=key.start_mark
                )
            seen.add(key.value)
        return mapping


def read_rules_file(path: str | os.PathLike[str]) -> Any:
    if (size := Path(path).stat().st_size) > MAX_BYTES:
        raise ValueError(f"{path} is too large for a rules file: {size:,} bytes; the limit is {MAX_BYTES:,}.")
    with Path(path).open("rb") as file:
        try:
            return yaml.load(file, _Loader) or {}
        except yaml.YAMLError as error:
            raise ValueError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
        except RecursionError:
            raise ValueError(f"{path} is nested too deeply for a rules file.") from None
