"""The rules file of `ils explain`, and the columns that its rules read although the model does not."""

import argparse
import re
from pathlib import Path
from typing import Any

lazy import pandas as pd

from ilsbench.scripts.commands.applying import spelling
lazy from ils.classifier import ILSClassifier
lazy from ils.counterfactuals.rules_file import read_rules_file
lazy from ilsbench.datasets.files import Rows
lazy from ilsbench.datasets.files.cells import naming, read_cells
lazy from ilsbench.datasets.files.spelling import Spelling
lazy from ilsbench.datasets.files.texts import Texts
lazy from ilsbench.datasets.files.values import Converter


def formulas(path: Path | None) -> list[str]:
    """The file's expressions. A file that is not YAML is refused here, before the model is loaded."""
    if path is None:
        return []
    # `explain` reads it again, and would find a pipe empty.
    if path.exists() and not path.is_file():
        raise ValueError(f"--rules needs a file, but {path} is a folder, a pipe or a device.")
    rules = read_rules_file(path)
    if not isinstance(rules, dict):
        return []
    return [text for section in ("derived", "require") for text in _texts(rules.get(section))]


def with_other_columns(
    args: argparse.Namespace, model: ILSClassifier, rows: Rows, formulas: list[str]
) -> pd.DataFrame:
    """The file's rows. Of the other columns, those in `formulas` are read as `ils fit` would read them."""
    others = rows.others.copy(deep=False)
    if named := [name for name in others if _is_named(name, formulas)]:
        settings = Spelling(**spelling(args, model))
        with naming(args.rows):
            cells = read_cells(args.rows, [str(name) for name in rows.features], settings)
            # The model's columns show the file's decimal mark and the order of its dates.
            kinds: dict[str, str | None] = {
                str(column.name): column.kind
                for column in model.encoder_.columns_
                if column.kind in ("number", "date") and str(column.name) in cells.columns
            }
            read = Converter(cells, settings).convert(kinds | dict.fromkeys(named))
        for name in named:
            others[name] = read[name].to_pandas() if isinstance(read[name], Texts) else read[name]
    return pd.concat([others, rows.features], axis=1)


def _is_named(name: str, formulas: list[str]) -> bool:
    pattern = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    return any(map(pattern.search, formulas))


def _texts(section: Any) -> list[str]:
    """Whatever else a section holds is a mistake, which `explain` names."""
    entries = list(section.values()) if isinstance(section, dict) else section
    return [text for text in (entries if isinstance(entries, list) else [entries]) if isinstance(text, str)]
