"""Text, CSV, JSON and workbooks about a user's rows, to a file or to standard output."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import pandas as pd

from ils._tabular.spreadsheet import write_workbook
from ils._utils.atomic import replacing
from ils.counterfactuals.exports import json_list, plain_cells, plain_columns
from ilsbench.scripts.commands.applying import is_workbook
from ilsbench.scripts.commands.progress import working
from ilsbench.scripts.commands.terminal import printable
from ilsbench.scripts.csv_output import write_csv


def writing(out: Path | None) -> AbstractContextManager[None]:
    """A clock, unless it would run through the result."""
    return working("Writing") if out else nullcontext()


def write_sentences(sentences: Iterable[str], others: pd.DataFrame, target: Any, out: Path | None) -> None:
    """Each goes after its row's number, and its value in the first column that the model does not use."""
    name = next((name for name in others if name != str(target)), None)
    values = [None] * len(others) if name is None else plain_cells(others[name])
    lines = (
        f"Row {number}: {sentence}"
        if value is None
        else f"Row {number} ({name} {str(value)[:40]}): {sentence}"
        for number, (value, sentence) in enumerate(zip(values, sentences, strict=True), 1)
    )
    write_text("".join(f"{printable(line)}\n" for line in lines), out)


def write_table(frame: pd.DataFrame, out: Path | None) -> None:
    """CSV, or a workbook if `out` is named like one."""
    if out and is_workbook(out):
        write_workbook(frame, out, "Predictions")
    else:
        write_csv(pd.DataFrame(plain_columns(frame), dtype=object), out or sys.stdout)


def write_json(rows: Iterable[dict[str, Any]], out: Path | None) -> None:
    write_text(json_list(rows), out)


def write_text(text: str, out: Path | None) -> None:
    if out is None:
        sys.stdout.write(text)
        return
    with replacing(out) as temporary:
        temporary.write_text(text, encoding="utf-8")
