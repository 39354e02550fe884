"""Tells identifiers, free text and measurements from the columns that hold categories."""

import re

import numpy as np
import pandas as pd

from ils._tabular.columns import factorize, parse_numbers
from ils._tabular.possible import chance_of_new_value

ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])|[a-z](ID|Id)$")
_FEW_LEVELS, _MANY_LEVELS = 12, 50
_CODE_DIGITS, _IDENTIFIER_DIGITS = 4, 7


def is_identifier(values: pd.Series) -> bool:
    """Whether a column is named like an identifier, and has too many values to be anything else."""
    if not ID_NAME.search(str(values.name)) or (values.dtype.kind == "f" and (values % 1 > 0).any()):
        return False
    return values.nunique() > min(_MANY_LEVELS, max(2, values.count() / 2))


def is_text(values: pd.Series) -> bool:
    """Whether an unordered column is an identifier or free text: many values, mostly distinct."""
    positions, _ = factorize(values, values.name)
    counts = np.bincount(positions[positions >= 0])
    if len(counts) <= _MANY_LEVELS:
        return len(counts) > max(_FEW_LEVELS, 0.9 * counts.sum())
    return len(counts) > int(counts.sum()) / 2 or chance_of_new_value(counts) > 0.5


def holds_measurements(values: pd.Series) -> bool:
    """Whether text such as "12.5" stands for quantities, and not for codes such as "3" or "00501"."""
    if isinstance(values.dtype, pd.CategoricalDtype) or values.dtype.kind != "O":
        return False
    try:
        parse_numbers(values.iloc[:100])  # spares most text columns a second pass
        distinct = pd.Series(factorize(values, values.name)[1], dtype=object)
        numbers = parse_numbers(distinct)
    except TypeError, ValueError:
        return False
    texts = distinct[~np.isnan(numbers)].astype(str).str.strip()
    if texts.empty or texts.str.match(r"0\d").any():
        return False
    if (numbers[np.isfinite(numbers)] % 1).any():
        return len(texts) > 2
    shortest, longest = texts.str.len().agg(["min", "max"])
    is_code = shortest == longest >= (_IDENTIFIER_DIGITS if is_text(values) else _CODE_DIGITS)
    return len(texts) > _FEW_LEVELS and not is_code
