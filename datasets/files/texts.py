"""A column of text. Finding its distinct values is the costly step, so that is done at most once."""

from functools import cached_property
from math import isqrt

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ilsbench.datasets.files.buffers import blank, byte_at
from ilsbench.datasets.files.spelling import tidy

# These mean "no value" among numbers, dates and booleans. Among other text they are levels.
MISSING_MARKERS = (
    *("na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "\\n"),
    *("?", "-", "--", "–", "—", "."),
)
SAMPLE = 1_000
_LONG = 20_000


def without_markers(cells: pa.Array) -> pa.Array:
    suspects = byte_at(cells, -1) - ord("0") > 9  # no marker ends in a digit
    if not suspects.any():
        return cells
    found = pc.is_in(pc.ascii_lower(cells.filter(suspects)), pa.array(MISSING_MARKERS, cells.type))
    suspects[suspects] = found.to_numpy(zero_copy_only=False)
    return blank(cells, pa.array(suspects))


def spread(cells: pa.Array, count: int = SAMPLE) -> pa.Array:
    """Up to this many cells from all over the column, the same ones each time."""
    present = len(cells) - cells.null_count
    if present <= count:
        return cells.drop_null()
    rows = np.random.default_rng(0).choice(len(cells), count * len(cells) // present, replace=False)
    return cells.take(np.sort(rows)).drop_null()


class Texts:
    """Trimmed cells, with null for an empty one."""

    def __init__(self, cells: pa.Array) -> None:
        self.cells = cells

    @cached_property
    def sample(self) -> Texts:
        return Texts(spread(self.cells))

    @cached_property
    def encoded(self) -> pa.DictionaryArray:
        return self.cells.dictionary_encode()

    @cached_property
    def levels(self) -> pa.DictionaryArray:
        """The cells without the differences that cannot be seen."""
        texts = self.encoded.dictionary
        if not pc.match_substring_regex(texts, r"[^ -~]|  ").true_count:
            return self.encoded
        tidied = pa.array([tidy(text) or None for text in texts.to_pylist()], texts.type)
        if tidied.equals(texts):
            return self.encoded
        merged = tidied.dictionary_encode()
        return pa.DictionaryArray.from_arrays(merged.indices.take(self.encoded.indices), merged.dictionary)

    def to_pandas(self) -> pd.Series:
        """The level of each cell, as text."""
        levels = self.levels
        return (self.cells if levels is self.encoded else levels.dictionary_decode()).to_pandas()

    def counts(self) -> pd.Series:
        """The number of cells of each level."""
        counts = np.bincount(
            self.levels.indices.drop_null().to_numpy(), minlength=len(self.levels.dictionary)
        )
        return pd.Series(counts, self.levels.dictionary.to_pandas())

    def booleans(self) -> pa.Array | None:
        """The column as booleans, if every level is true or false."""
        if len(self.sample.encoded.dictionary) > 64 or len(self.levels.dictionary) > 64:
            return None
        lower = pc.ascii_lower(without_markers(self.levels.dictionary))
        if set(lower.drop_null().to_pylist()) not in ({"true"}, {"false"}, {"true", "false"}):
            return None
        return pc.equal(lower, "true").take(self.levels.indices)

    def is_long_and_varied(self) -> bool:
        return len(self.cells) > _LONG and len(self.sample.encoded.dictionary) > SAMPLE / 4

    def is_plainly_distinct(self) -> bool:
        """Whether a sample shows that most cells differ, which saves counting them."""
        if not self.is_long_and_varied() or (present := len(self.cells) - self.cells.null_count) < _LONG:
            return False
        sample = spread(self.cells, 20 * isqrt(present))
        # If at most half of the cells differed, about 200 or more would repeat in a sample of this size.
        return len(sample) - len(sample.unique()) < 50
