"""Finds, to the last bit, the codes at which a column's features cross the trees' thresholds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ils._trees.ensemble import Unreadable, before_rounding
from ils._trees.probing import NO_COLUMN, Probe
from ils._trees.splits import Splits, spans

_MOST_ROUNDS = 80
_MOST_CROSSINGS = 64  # for each threshold: beyond that a feature is no simple function of its column
_POINTS_A_ROUND = 512


@dataclass(frozen=True)
class Brackets:
    """Pairs of codes between which a feature crosses a threshold. The 2-D arrays hold both ends."""

    feature: np.ndarray
    codes: np.ndarray
    values: np.ndarray
    ranks: np.ndarray

    def __getitem__(self, which: Any) -> Brackets:
        return Brackets(self.feature[which], self.codes[which], self.values[which], self.ranks[which])


def find_cuts(probe: Probe, splits: Splits, owner: np.ndarray, on_grids: np.ndarray) -> list[np.ndarray]:
    """For each column, the greatest code of every bin but its last. No tree tells a bin's codes apart."""
    owned = np.flatnonzero(owner != NO_COLUMN)
    grids = [probe.grids[at] for at in owner[owned].tolist()]
    line, row = spans(np.zeros(len(grids), dtype=int), np.array([len(grid) for grid in grids], dtype=int))
    feature = owned[line]
    brackets = _crossings(splits, line, feature, np.concatenate([[], *grids]), on_grids[row, feature])
    limit, found = _MOST_CROSSINGS * sum(map(len, splits.thresholds)) + len(line), []
    for _ in range(_MOST_ROUNDS):
        column, (low, high) = owner[brackets.feature], brackets.codes.T
        is_tight = probe.next_to(column, low, 1) >= high
        found.append((column[is_tight], low[is_tight]))
        if is_tight.all():
            column, cut = map(np.concatenate, zip(*found, strict=True))
            cut = np.where(probe.is_single[column], before_rounding(cut), cut)
            order = np.argsort(column)
            ends = column[order].searchsorted(np.arange(1, len(probe.grids)))
            return [np.unique(cuts) for cuts in np.split(cut[order], ends)]
        if len(column) > limit:
            break
        brackets = _narrowed(probe, splits, brackets[~is_tight], column[~is_tight])
    raise Unreadable("A feature crosses its thresholds too often.")


def _narrowed(probe: Probe, splits: Splits, brackets: Brackets, column: np.ndarray) -> Brackets:
    low, high = brackets.codes.T
    points = _guesses(splits, brackets), _sections(probe, column, low, high)
    pair, code = map(np.concatenate, zip(*points, strict=True))
    inner = probe.next_to(column, low, 1)[pair], probe.next_to(column, high, -1)[pair]
    code = np.fmin(np.fmax(probe.snapped(column[pair], code), inner[0]), inner[1])
    order = np.lexsort((code, pair))
    order = order[(np.diff(pair[order], prepend=-1) != 0) | (np.diff(code[order], prepend=np.nan) != 0)]
    pair, code = pair[order], code[order]
    values = probe.values(column[pair], code, brackets.feature[pair])

    every = np.arange(len(column))
    pair = np.concatenate([every, pair, every])
    order = np.argsort(pair, kind="stable")
    code = np.concatenate([low, code, high])[order]
    values = np.concatenate([brackets.values[:, 0], values, brackets.values[:, 1]])[order]
    return _crossings(splits, pair[order], brackets.feature[pair[order]], code, values)


def _guesses(splits: Splits, brackets: Brackets) -> tuple[np.ndarray, np.ndarray]:
    """Where each threshold would be crossed if the feature were linear, and either side of that."""
    offsets = np.cumsum([0, *map(len, splits.thresholds)])[brackets.feature]
    ranks = brackets.ranks.clip(0)
    pair, crossed = spans(ranks.min(axis=1), ranks.max(axis=1))
    threshold = np.concatenate(splits.thresholds)[offsets[pair] + crossed]
    (low, high), (start, end) = brackets.codes[pair].T, brackets.values[pair].T
    slope = (high - low) / (end - start)
    guess = low + (threshold - start) * slope
    noise = 2 * np.spacing(np.abs(guess) + np.abs(threshold * slope))
    around = [guess - noise, guess, np.nextafter(guess, np.inf), guess + noise]
    return np.tile(pair, len(around) + 2), np.concatenate([*around, np.floor(guess), np.ceil(guess)])


def _sections(
    probe: Probe, column: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Points that cut each bracket into equal counts of possible codes, which pins any function down."""
    count = np.clip(_POINTS_A_ROUND // np.bincount(column)[column], 1, 255)
    pair, place = spans(np.zeros_like(count), count)
    share, low, high = (place + 1) / (count[pair] + 1), low[pair], high[pair]
    first, last = (_ordinal(end.view(np.int64)) for end in (low, high))
    half = np.where(last > first + 2**52, (last // 2 - first // 2) * share, 0).astype(np.int64)
    offset = np.where(half > 0, 0, (last - first) * share).astype(np.int64)
    floats = _ordinal(first + half + half + offset).view(float)
    return pair, np.where(probe.is_whole[column[pair]], low + (high - low) * share, floats)


def _ordinal(bits: np.ndarray) -> np.ndarray:
    """Turns the bits of floats into integers that sort as the floats do, and back."""
    return np.where(bits < 0, np.iinfo(np.int64).min - bits, bits)


def _crossings(
    splits: Splits, line: np.ndarray, feature: np.ndarray, code: np.ndarray, values: np.ndarray
) -> Brackets:
    """The neighbours of different rank within each line of probed codes. `feature` is sorted."""
    ranks, (present, starts) = np.empty(len(code), dtype=int), np.unique(feature, return_index=True)
    for at, start, stop in zip(present.tolist(), starts, [*starts[1:], len(code)], strict=False):
        ranks[start:stop] = splits.rank(at, values[start:stop])
    first = np.flatnonzero((np.diff(line) == 0) & (np.diff(ranks) != 0))
    both = np.column_stack([first, first + 1])
    return Brackets(feature[first], code[both], values[both], ranks[both])
