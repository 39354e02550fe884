"""Text, CSV and JSON about a user's rows, to a file or to standard output."""

import json
import math
import sys
from collections.abc import Iterable
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ils._utils.atomic import replacing
from ilsbench.scripts.commands.terminal import printable
from ilsbench.scripts.csv_output import write_csv


def free_name(name: str, taken: Iterable[Any]) -> str:
    """A name for a column of ours that hides none of the user's."""
    names = {str(other).casefold() for other in taken}
    while name.casefold() in names:
        name = f"ils_{name}"
    return name


def plain(value: Any) -> Any:
    """A cell as JSON can hold it: 36 for 36.0, a date without its midnight, None for any missing value."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return int(value) if value.is_integer() and abs(value) < 2**53 else value
    if pd.isna(value) is True:
        return None
    return str(value).removesuffix(" 00:00:00") if isinstance(value, date | timedelta) else str(value)


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    cells = _plain_cells(frame)
    return [{name: values[row] for name, values in cells.items()} for row in range(len(frame))]


def write_sentences(sentences: Iterable[str], others: pd.DataFrame, target: Any, out: Path | None) -> None:
    """Each goes after its row's number, and its value in the first column that the model does not use."""
    name = next((name for name in others if name != str(target)), None)
    values = [None] * len(others) if name is None else map(plain, others[name].tolist())
    lines = (
        f"Row {number}: {sentence}"
        if value is None
        else f"Row {number} ({name} {str(value)[:40]}): {sentence}"
        for number, (value, sentence) in enumerate(zip(values, sentences, strict=True), 1)
    )
    _write("".join(f"{printable(line)}\n" for line in lines), out)


def write_table(frame: pd.DataFrame, out: Path | None) -> None:
    write_csv(pd.DataFrame(_plain_cells(frame), dtype=object), out or sys.stdout)


def write_json(rows: Iterable[dict[str, Any]], out: Path | None) -> None:
    _write("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n", out)


def _plain_cells(frame: pd.DataFrame) -> dict[str, list[Any]]:
    return {str(name): list(map(plain, values.tolist())) for name, values in frame.items()}


def _write(text: str, out: Path | None) -> None:
    if out is None:
        sys.stdout.write(text)
        return
    with replacing(out) as temporary:
        temporary.write_text(text, encoding="utf-8")
