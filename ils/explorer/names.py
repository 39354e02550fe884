"""What the page calls things: long names in little room, and rows by their identifiers."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

_WORD = re.compile(r"[\W_]*(?:[A-Z]?[a-z]{1,12}|[^\W_]{1,8})|[\W_]+")
_MATCHES = 6


def abbreviate(names: Sequence[str], width: int) -> list[str]:
    """Cut each name to about `width` characters, but never a word that tells it from another."""
    if all(len(name) <= width for name in names):
        return list(names)
    split = [tuple(_WORD.findall(name)) for name in names]
    starts = Counter(words[:end] for words in split for end in range(len(words) + 1))
    short = []
    for name, words in zip(names, split, strict=True):
        is_kept = [starts[words[: at + 1]] < starts[words[:at]] for at in range(len(words))]
        room = width - sum(len(word) for word, kept in zip(words, is_kept, strict=True) if kept)
        for at, word in enumerate(words):
            room -= 0 if is_kept[at] else len(word)
            is_kept[at] |= room > 1
        parts = [word if kept else "…" for word, kept in zip(words, is_kept, strict=True)]
        short.append(name if len(name) <= width else re.sub("…+", "…", "".join(parts)))
    counts = Counter(short)
    return [cut if counts[cut] == 1 else name for name, cut in zip(names, short, strict=True)]


class Identifiers:
    """The table's index, and its columns that name rows."""

    def __init__(self, columns: pd.DataFrame) -> None:
        index = columns.index
        levels = [pd.Series(index.get_level_values(at), name=name) for at, name in enumerate(index.names)]
        if index.dtype.kind in "iu":
            is_row_number = np.array_equal(index, np.arange(1, len(index) + 1))
            levels = [] if is_row_number else [levels[0].rename(index.name or "index")]
        self.columns = levels + [values.reset_index(drop=True) for _, values in columns.items()]

    def labels(self, positions: np.ndarray | list[int]) -> list[str]:
        parts: list[list[str]] = [[] for _ in positions]
        for values in self.columns:
            start = "" if values.name is None else f"{values.name}: "
            cells = values.iloc[positions].reset_index(drop=True).dropna()
            for at, cell in zip(cells.index.tolist(), cells.astype(str).tolist(), strict=True):
                parts[at].append(start + cell)
        return [" · ".join(own) for own in parts]

    def find(self, text: str) -> list[int]:
        """The positions of the first rows with this identifier, then of those in which it occurs."""
        text = text.strip().lower()
        equal = [np.flatnonzero(values == text) for values in self._lowered]
        similar = [np.flatnonzero(values.str.contains(text, regex=False)) for values in self._lowered]
        return list(dict.fromkeys(at for rows in equal + similar for at in rows[:_MATCHES].tolist()))[
            :_MATCHES
        ]

    @cached_property
    def _lowered(self) -> list[pd.Series]:
        return [values.astype(str).str.strip().str.lower() for values in self.columns]
