"""The one way that the commands and the report write CSV."""

import os
from typing import TextIO

import pandas as pd

from ils._tabular.spreadsheet import csv_text
from ils._utils.atomic import replacing


def write_csv(frame: pd.DataFrame, path_or_buffer: str | os.PathLike[str] | TextIO) -> None:
    """Write the frame without its index, as UTF-8. A file appears whole or not at all."""
    text = csv_text(frame)
    if isinstance(path_or_buffer, str | os.PathLike):
        with replacing(path_or_buffer) as temporary:
            temporary.write_text(text, encoding="utf-8", newline="")
    else:
        path_or_buffer.write(text)
