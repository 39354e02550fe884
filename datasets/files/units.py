"""How a column of numbers was written, so that a page can show its values in the same way."""

import re
from statistics import mode

lazy import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa

from ils._tabular.units import Unit

_PARTS = re.compile(r"(?P<prefix>\D*?)(?P<number>(?:(?<![^\W\d])[.,])?\d(?:.*\d)?)(?P<suffix>\D*)")
_SIGNS = dict.fromkeys(map(ord, "+-−–()"))
_SAMPLE = 32
_BLOCK = 16_384
_MOST_DECIMALS = 15


def unit_of(texts: pa.Array, values: pd.Series) -> Unit | None:
    """The unit of the cells that were read as these numbers, or None if they were written plainly."""
    numbers = values.to_numpy()
    rows = _telling_rows(numbers)
    units = list(map(_as_written, texts.take(rows).to_pylist(), np.abs(numbers[rows]).tolist(), strict=True))
    if not (written := [unit for unit in units if unit]):
        return None
    prefix, suffix = mode([(u.prefix, u.suffix) for u in written if u.prefix or u.suffix] or [("", "")])
    scale, thousands = max(unit.scale for unit in written), any(unit.thousands for unit in written)
    decimals = max(unit.decimals for unit in written)
    is_plain = not (prefix or suffix or thousands)
    if is_plain and (not decimals or any(not unit or unit.decimals != decimals for unit in units)):
        return None
    # A cell outside the sample may have more digits.
    while decimals < _MOST_DECIMALS and _are_cut(numbers, float(scale), decimals):
        if is_plain:
            return None
        decimals += 1
    return Unit(prefix, suffix, decimals, thousands, scale)


def _telling_rows(numbers: np.ndarray) -> np.ndarray:
    """Rows from all over the column, and that of the largest value, which shows separators if any does."""
    # Zero is often a dash, or lacks the sign of the others.
    rows = np.arange(0, len(numbers), len(numbers) // _SAMPLE + 1)
    rows = rows[np.abs(numbers[rows]) > 0]
    if len(rows) < _SAMPLE / 2:
        rows = np.flatnonzero((numbers > 0) | (numbers < 0))
        rows = rows[:: len(rows) // _SAMPLE + 1]
    if not len(rows):
        return rows
    largest = max(np.fmax.reduce(numbers), np.fmin.reduce(numbers), key=abs)
    return np.append(rows, (numbers == largest).argmax())


def _as_written(text: str, number: float) -> Unit | None:
    parts = _PARTS.fullmatch(text)
    if not parts or "e" in parts["number"].lower():
        return None
    scale = 100.0 if text.rstrip(")-").endswith(("%", "％")) else 1.0
    groups = re.split(r"\D", parts["number"])
    # The value tells a last group of digits from a fraction, whichever mark the file uses.
    has_fraction = len(groups) > 1 and float("".join(groups)) > 2 * number * scale
    prefix, suffix = (re.sub(r"\s+", " ", parts[side].translate(_SIGNS)) for side in ("prefix", "suffix"))
    decimals = len(groups[-1]) if has_fraction else 0
    return Unit(prefix.lstrip(), suffix.rstrip(". "), decimals, len(groups) - has_fraction > 1, scale)


def _are_cut(numbers: np.ndarray, scale: float, decimals: int) -> bool:
    """Whether showing this many decimals would round a number."""
    blocks = (numbers[start : start + _BLOCK] * scale for start in range(0, len(numbers), _BLOCK))
    return any((np.abs(block.round(decimals) - block) > 1e-14 * np.abs(block)).any() for block in blocks)
