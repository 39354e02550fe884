"""Checks a user's rules, and turns them into arrays over the columns."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.columns import Column
from ils._tabular.encoding import unknown_name


@dataclass(frozen=True)
class Rules:
    frozen: np.ndarray
    direction: np.ndarray  # 1 may only rise, -1 may only fall
    cost: np.ndarray
    low: np.ndarray  # the user's limits as codes, infinite where there is none
    high: np.ndarray
    levels: dict[int, np.ndarray]  # the allowed codes of each column with levels that has a range
    ranged: np.ndarray


def read_rules(
    columns: list[Column],
    present: Iterable[Hashable],
    immutable: Any = None,
    ranges: Mapping[Hashable, Any] | None = None,
    only_increase: Any = None,
    only_decrease: Any = None,
    costs: Mapping[Hashable, float] | None = None,
) -> Rules:
    """`present` are the names in the user's rows. Those outside `columns` never change anyway."""
    places = {name: at for at, column in enumerate(columns) for name in (column.name, *column.sources)}
    unused = set(present) - set(places)

    def find(argument: str, names: Any) -> list[tuple[Hashable, int]]:
        is_one = not pd.api.types.is_list_like(names) or (
            isinstance(names, tuple) and names in [*places, *unused]
        )
        listed = [] if names is None else [names] if is_one else list(names)
        for name in listed:
            if name not in places and name not in unused:
                raise unknown_name(argument, name, [column.name for column in columns])
        return [(name, places[name]) for name in listed if name in places]

    for argument, mapping in (("ranges", ranges), ("costs", costs)):
        if mapping is not None and not isinstance(mapping, Mapping):
            raise ValueError(f"{argument} must be a dict with columns as keys, not {mapping!r}.")
    count = len(columns)
    frozen, ranged = np.zeros(count, dtype=bool), np.zeros(count, dtype=bool)
    direction, cost = np.zeros(count), np.ones(count)
    low, high, levels = np.full(count, -np.inf), np.full(count, np.inf), {}

    for _, at in find("immutable", immutable):
        frozen[at] = True
    for argument, names, sign in (("only_increase", only_increase, 1), ("only_decrease", only_decrease, -1)):
        for name, at in find(argument, names):
            if not _has_order(columns[at]):
                raise ValueError(f"{argument}: column {name!r} is a category without an order.")
            frozen[at] |= direction[at] == -sign
            direction[at] = sign
    for name, at in find("costs", costs):
        given = (costs or {})[name]
        if not (isinstance(given, Real) and 0 <= float(given) < np.inf):
            raise ValueError(f"costs[{name!r}] must be a finite number, zero or more, not {given!r}.")
        cost[at] = given
    for name in unused.intersection(ranges or ()):
        raise ValueError(f"ranges[{name!r}]: the model leaves that column out, so no answer can change it.")
    for name, at in find("ranges", ranges):
        column, given = columns[at], (ranges or {})[name]
        if name != column.name:
            raise ValueError(f"ranges[{name!r}]: list the allowed columns under its group, {column.name!r}.")
        ranged[at] = True
        if column.has_levels:
            levels[at] = _read_levels(column, given)
        else:
            low[at], high[at] = _read_interval(column, given)
    return Rules(frozen, direction, cost, low, high, levels, ranged)


def _has_order(column: Column) -> bool:
    if column.kind != "category":
        return True
    return not column.is_group and all(isinstance(level, Real) for level in column.levels)


def _read_levels(column: Column, given: Any) -> np.ndarray:
    argument = f"ranges[{column.name!r}]"
    if not pd.api.types.is_list_like(given) or not len(given):
        raise ValueError(f"{argument} must list the allowed levels, such as {list(column.levels[:2])}.")
    is_interval = column.kind == "ordinal" and isinstance(given, tuple) and len(given) == 2
    named = [level for level in given if level is not None or not is_interval]
    codes = column.read(pd.Series(named, dtype=object))
    for level, code in zip(named, codes, strict=True):
        if not code >= 0:
            raise unknown_name(argument, level, column.levels, "level")
    if is_interval:
        low, high = _read_interval(column, given)
        return np.arange(max(low, 0), min(high, column.high) + 1)
    return np.unique(codes)


def _read_interval(column: Column, given: Any) -> tuple[float, float]:
    argument = f"ranges[{column.name!r}]"
    if not isinstance(given, tuple | list | np.ndarray) or len(given) != 2:
        raise ValueError(f"{argument} must be a pair (low, high), with None for no limit, not {given!r}.")
    ends = []
    for end, default in zip(given, (-np.inf, np.inf), strict=True):
        if column.kind == "number" and not (end is None or isinstance(end, Real)):
            raise ValueError(f"{argument} must hold numbers, not {end!r}.")
        try:
            ends.append(default if end is None else float(column.read(pd.Series([end]))[0]))
        except ValueError as error:
            raise ValueError(f"{argument}: {error}") from None
    if np.isnan(ends).any():
        raise ValueError(f"{argument} holds NaN. Use None for no limit.")
    if ends[0] > ends[1]:
        raise ValueError(f"{argument} is upside down: {given[0]!r} is above {given[1]!r}.")
    return ends[0], ends[1]
