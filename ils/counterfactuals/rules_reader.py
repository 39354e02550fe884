"""Checks the rules and their short forms. Each error names the place of the mistake."""

import os
import reprlib
from collections.abc import Hashable, Mapping, Sequence
from datetime import timedelta
from graphlib import CycleError, TopologicalSorter
from math import isnan
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.columns import DROPPED, EXACT, Column, kind_of
from ils._tabular.encoding import TableEncoder, unknown_name
from ils._tabular.inference import infer_levels
from ils.counterfactuals.expressions import Expression, quoted_texts
from ils.counterfactuals.rules import Rules
lazy from ils.counterfactuals.rules_file import Bare, read_rules_file

_SECTIONS = ("mutable", "columns", "derived", "require")
_KEYS = ("direction", "max_move", "step", "values", "within", "special", "cost")
_DIRECTIONS = {"up": 1, "down": -1}
_MOST_EXPRESSIONS = 1000


def read_rules(
    columns: list[Column],
    rows: pd.DataFrame,
    names: Sequence[Hashable],
    rules: Any = None,
    *,
    immutable: Any = None,
    ranges: Any = None,
    only_increase: Any = None,
    only_decrease: Any = None,
    costs: Any = None,
) -> Rules:
    """`names` are the training table's. Those and the columns of `rows` that `columns` lacks never change."""
    reader = _Reader(columns, rows, names)
    if isinstance(rules, str | os.PathLike):
        reader.read(read_rules_file(rules), f"{Path(rules).name}: ")
    elif rules is not None:
        reader.read(rules, "rules: ")

    for _, at in reader.find("immutable", immutable):
        reader.freeze(at, "immutable")
    for argument, listed, way in (
        ("only_increase", only_increase, "up"),
        ("only_decrease", only_decrease, "down"),
    ):
        for _, at in reader.find(argument, listed):
            if reader.rules.places.get((at, "direction"), "").startswith("only_increase") and way == "down":
                reader.freeze(at, "only_increase with only_decrease")
            else:
                reader.apply(at, "direction", way, f"{argument}[{columns[at].name!r}]")
    for name, at in reader.find("costs", list(_mapping(costs, "costs"))):
        reader.apply(at, "cost", costs[name], f"costs[{name!r}]")
    for name, given in _mapping(ranges, "ranges").items():
        place = f"ranges[{name!r}]"
        at = reader.changeable("ranges", name, place)
        is_pair = not pd.api.types.is_list_like(given) or len(given) == 2
        is_interval = is_pair and isinstance(given, tuple) and _has_order(columns[at])
        reader.apply(
            at,
            "within" if is_interval or (is_pair and not columns[at].has_levels) else "values",
            given,
            place,
        )
    return reader.checked()


class _Reader:
    def __init__(self, columns: list[Column], rows: pd.DataFrame, names: Sequence[Hashable]) -> None:
        self.rules, self._columns, self._rows = Rules(columns), columns, rows
        self._texts: list[str] = []
        # None marks a column that the model leaves out.
        self._positions: dict[Hashable, int | None] = dict.fromkeys([*names, *rows.columns.tolist()])
        self._positions |= {
            name: at for at, column in enumerate(columns) for name in (column.name, *column.sources)
        }

    def read(self, rules: Any, source: str) -> None:
        self.rules.source = source
        if not isinstance(rules, Mapping):
            raise ValueError(
                f"{source}the rules must be a dict or the path of a YAML file, with {', '.join(_SECTIONS)}."
            )
        for key in rules:
            if key not in _SECTIONS:
                raise unknown_name(source.removesuffix(": "), key, _SECTIONS, "key")
        if rules.get("mutable") is not None:
            mutable = {at for _, at in self.find(f"{source}mutable", rules["mutable"])}
            for at in set(range(len(self._columns))) - mutable:
                self.freeze(at, "mutable")
        for name, entry in _mapping(rules.get("columns"), f"{source}columns").items():
            found = self.find(f"{source}columns", [name])
            for key, value in _mapping(entry, f"{source}columns.{name}").items():
                place = f"{source}columns.{name}.{key}"
                if key not in _KEYS:
                    raise unknown_name(f"{source}columns.{name}", key, _KEYS, "key")
                if found or key in ("within", "values"):
                    self.apply(self.changeable(place, name, place), key, value, place)

        derived, require = _mapping(rules.get("derived"), f"{source}derived"), rules.get("require") or []
        require = [require] if isinstance(require, str) else _list(require, f"{source}require", "conditions")
        if len(derived) + len(require) > _MOST_EXPRESSIONS:
            raise ValueError(f"{source}there are too many expressions; the limit is {_MOST_EXPRESSIONS:,}.")
        self._texts = [text for rule in (*derived.values(), *require) for text in quoted_texts(rule)]
        self._derive(derived, f"{source}derived")
        for at, text in enumerate(require):
            condition = Expression(text, f"{source}require[{at}]", self._lookup).as_condition()
            if not (condition.inputs or condition.old_inputs):
                raise ValueError(f"{condition.place}: {condition.text!r} names no column.")
            self.rules.require.append(condition)

    def find(self, place: str, names: Any) -> list[tuple[Hashable, int]]:
        """Those of one or several names that the model uses, with their positions."""
        is_one = not pd.api.types.is_list_like(names) or (
            isinstance(names, tuple) and names in [*self._positions]
        )
        listed = [] if names is None else [names] if is_one else list(names)
        positions = [self._positions[self._spelt(place, name)] for name in listed]
        return [(name, at) for name, at in zip(listed, positions, strict=True) if at is not None]

    def changeable(self, argument: str, name: Hashable, place: str) -> int:
        name = self._spelt(argument, name)
        if (at := self._positions[name]) is None:
            raise ValueError(f"{place}: the model leaves that column out, so no answer can change it.")
        if name != self._columns[at].name:
            raise ValueError(
                f"{place}: list the allowed columns under its group, {self._columns[at].name!r}."
            )
        return at

    def freeze(self, at: int, place: str) -> None:
        if at in self.rules.derived:
            raise ValueError(f"{place} contradicts {self.rules.derived[at].place}: it is derived.")
        self.rules.frozen[at], self.rules.places[at, "frozen"] = True, place

    def apply(self, at: int, key: str, value: Any, place: str) -> None:
        """Add one rule to those that the column has."""
        rules, column = self.rules, self._columns[at]
        if key in ("direction", "within") and not _has_order(column):
            raise ValueError(f"{place}: column {column.name!r} is a category without an order.")
        if key in ("max_move", "step") and column.kind == "category":
            raise ValueError(f"{place}: column {column.name!r} is a category. List its `values`.")
        if key not in ("direction", "cost"):
            self._refuse_huge(at, place)
        match key:
            case "direction":
                if not isinstance(value, str) or value not in _DIRECTIONS:
                    raise ValueError(f"{place} must be up or down, not {reprlib.repr(value)}.")
                if rules.direction[at] == -_DIRECTIONS[value]:
                    raise ValueError(f"{place} contradicts {rules.places[at, key]}.")
                rules.direction[at] = _DIRECTIONS[value]
            case "cost":
                rules.cost[at] = _amount(value, place)
            case "max_move" if isinstance(value, str) and value.endswith("%"):
                if column.kind not in ("number", "duration"):
                    raise ValueError(f"{place}: a share of the {column.kind} {column.name!r} has no meaning.")
                rules.max_share[at] = _amount(Bare(value[:-1]), place) / 100
            case "max_move":
                rules.max_move[at] = _length(column, value, place)
            case "step":
                rules.step[at] = step = _length(column, value, place)
                if not step or (column.has_levels and step % 1):
                    raise ValueError(f"{place} must be above zero, and whole if it counts levels.")
            case "special":
                rules.special[at] = _codes(column, _list(value, place, "codes"), place, must_be_known=False)
            case "values":
                if not len(listed := _list(value, place, "the allowed values")):
                    raise ValueError(f"{place} must list the allowed values, and lists none.")
                self._narrow(at, _codes(column, listed, place))
            case "within" if column.has_levels:
                self._narrow(at, _levels_within(column, value, place))
            case "within":
                low, high = _interval(column, value, place)
                rules.low[at], rules.high[at] = max(low, rules.low[at]), min(high, rules.high[at])
        rules.ranged[at] |= key in ("values", "within")
        earlier = rules.places.get((at, key)) if key in ("values", "within") else None
        rules.places[at, key] = f"{earlier} with {place}" if earlier else place

    def checked(self) -> Rules:
        """The rules, unless they leave some column no value at all."""
        rules = self.rules
        simple = [(min(rule.inputs), rule) for rule in rules.require if rule.thresholds() is not None]
        for at in {
            *np.flatnonzero(rules.ranged).tolist(),
            *(at for at, _ in simple if at < len(self._columns)),
        }:
            column, conditions = self._columns[at], [rule for own, rule in simple if own == at]
            conditions = conditions if column.has_levels or column.kind == "number" else []
            ends = np.array(
                [
                    0,
                    rules.low[at],
                    rules.high[at],
                    *(end for rule in conditions for end in rule.thresholds() or ()),
                ]
            )
            ends = np.unique(ends[np.isfinite(ends)])
            nearby = np.concatenate([ends, ends[1:] / 2 + ends[:-1] / 2, [-1e300, 1e300]])
            every = np.arange(-1.0, len(column.levels)) if column.has_levels else nearby[np.isfinite(nearby)]
            tried = rules.values.get(at, every)
            holds = ~(
                (tried < rules.low[at]) | (tried > rules.high[at]) | np.isin(tried, rules.special.get(at, ()))
            )
            for rule in conditions:
                holds &= rule.violation(lambda *_, tried=tried: tried) == 0
            if not holds.any():
                places = [
                    rules.places[at, key]
                    for key in ("values", "within", "special")
                    if (at, key) in rules.places
                ]
                places += [f"{rule.place} ({rule.text})" for rule in conditions]
                raise ValueError(f"A contradiction leaves {column.name!r} no value: {'; '.join(places)}.")
        return rules

    def _derive(self, formulas: Mapping[Hashable, Any], section: str) -> None:
        derived = {}
        for name, text in formulas.items():
            at = self.changeable(section, name, place := f"{section}.{name}")
            derived[at], column = Expression(text, place, self._lookup), self._columns[at]
            kind = "number" if column.has_levels and column.levels_are_numbers else column.kind
            if derived[at].kind.replace("condition", "number") != kind:
                raise ValueError(
                    f"{place}: the formula gives a {derived[at].kind}, but the column is a {column.kind}."
                )
            self._refuse_huge(at, place)
            self.rules.frozen[at] = False
            self.rules.places.pop((at, "frozen"), None)
        try:
            order = list(TopologicalSorter({at: rule.inputs for at, rule in derived.items()}).static_order())
        except CycleError as error:
            cycle = " → ".join(str(self._columns[at].name) for at in error.args[1])
            raise ValueError(
                f"{section}: the formulas form a cycle, {cycle}. A row's own value is old.NAME."
            ) from None
        self.rules.derived = {at: derived[at] for at in order if at in derived}

    def _lookup(self, text: str) -> tuple[int, Column]:
        name = self._spelt("in the expression", text)
        if (at := self._positions[name]) is not None:
            self._refuse_huge(at, "an expression")
            if any(
                isinstance(level, Integral) and abs(int(level)) >= EXACT for level in self._columns[at].levels
            ):
                raise ValueError(
                    f"column {name!r} holds integers beyond 2**53. Use `values` or `within` for it."
                )
            return at, self._columns[at]
        if name not in self._rows:
            raise ValueError(f"the rows lack the column {name!r}.")
        known = [column.name for column in self.rules.context]
        if name not in known:
            self.rules.context.append(_context_column(self._rows[name], self._texts))
        place = [*known, name].index(name)
        return len(self._columns) + place, self.rules.context[place]

    def _spelt(self, place: str, name: Any) -> Hashable:
        """A file has only text for a name, such as "3" for the fourth column of an array."""
        if isinstance(name, Hashable) and name in self._positions:
            return name
        for known in self._positions:
            if isinstance(name, str) and str(known) == name:
                return known
        raise unknown_name(place, name if isinstance(name, Hashable) else reprlib.repr(name), self._positions)

    def _narrow(self, at: int, codes: np.ndarray) -> None:
        earlier = self.rules.values.get(at, codes)
        self.rules.values[at] = codes[np.isin(codes, earlier) | (np.isnan(codes) & np.isnan(earlier).any())]

    def _refuse_huge(self, at: int, place: str) -> None:
        column = self._columns[at]
        is_huge = column.kind == "number" and max(-column.low, column.high) >= EXACT
        if is_huge and pd.api.types.infer_dtype(self._rows[column.name]) == "integer":
            raise ValueError(
                f"{place}: column {column.name!r} holds integers beyond 2**53, on which a rule cannot hold "
                "exactly. Subtract a constant from it, or make it immutable."
            )


def _context_column(values: pd.Series, texts: list[str]) -> Column:
    """A column that only expressions read. Its levels include their `texts`, which these rows may lack."""
    if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered:
        values = pd.Series(values.cat.categories, dtype=values.dtype, name=values.name)
    elif values.isna().all() and values.dtype.kind != "O":
        values = values.reset_index(drop=True).reindex([0])
    elif kind_of(values) == "category" and (values.isna().all() or not all(map(_is_real, values.dropna()))):
        return infer_levels(pd.Series([*values, *texts], dtype=object, name=values.name), "category")
    return TableEncoder(ignore=[]).fit(values.to_frame()).columns_[0]


def _is_real(value: Any) -> bool:
    return isinstance(value, Real | np.bool_)


def _mapping(given: Any, place: str) -> Mapping[Any, Any]:
    if not isinstance(given, Mapping | None):
        raise ValueError(f"{place} must be a dict, not {reprlib.repr(given)}.")
    return given or {}


def _list(given: Any, place: str, what: str) -> list[Any]:
    if not pd.api.types.is_list_like(given) or isinstance(given, Mapping):
        raise ValueError(f"{place} must list {what}, not {reprlib.repr(given)}.")
    return list(given)


def _has_order(column: Column) -> bool:
    return column.kind != "category" or column.levels_are_numbers


def _number(given: Any) -> Any:
    """`given` as a number that is not NaN, or None. An integer stays exact."""
    if isinstance(given, str) and isinstance(given, Bare):
        for kind in (int, float):
            try:
                return _number(kind(given))
            except ValueError:
                continue
    try:
        return given if isinstance(given, Real) and not isnan(given) else None
    except OverflowError:
        return None


def _amount(given: Any, place: str) -> float:
    number = _number(given) if pd.api.types.is_scalar(given) else None
    if number is None or not 0 <= number < np.inf:
        raise ValueError(f"{place} must be a finite number, zero or more, not {reprlib.repr(given)}.")
    return float(number)


def _length(column: Column, given: Any, place: str) -> float:
    if column.kind not in ("date", "duration"):
        return _amount(given, place)
    try:
        if isinstance(given, timedelta | np.timedelta64) or (
            isinstance(given, str) and any(map(str.isalpha, given))
        ):
            return _amount(
                pd.Timedelta(str(given) if isinstance(given, str) else given).total_seconds(), place
            )
    except ValueError:
        pass
    raise ValueError(f"{place} must be a duration such as '30 days', not {reprlib.repr(given)}.")


def _code(column: Column, given: Any, place: str) -> float:
    """NaN for a missing value."""
    if not pd.api.types.is_scalar(given) and not (column.is_group and isinstance(given, tuple)):
        raise ValueError(f"{place} must hold single values, not {reprlib.repr(given)}.")
    if pd.isna(given) or (column.is_group and given == DROPPED):
        return np.nan
    if column.kind == "number":
        if (number := _number(given)) is None:
            raise ValueError(f"{place} must hold numbers, not {reprlib.repr(given)}.")
        if isinstance(number, Integral) and column.step >= 1 and float(number) != number:
            raise ValueError(f"{place}: {number} is beyond 2**53, so the rule cannot hold exactly.")
        return float(number)
    if isinstance(given, str):
        is_flag = all(isinstance(level, bool) for level in column.levels) and column.has_levels
        given = given.capitalize() if is_flag else str(given)
    try:
        return float(column.read(pd.Series([given], dtype=object))[0])
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def _codes(column: Column, listed: list[Any], place: str, must_be_known: bool = True) -> np.ndarray:
    codes = np.array([_code(column, value, place) for value in listed], dtype=float)
    if np.isinf(codes).any():
        raise ValueError(f"{place} holds infinity.")
    if column.has_levels and must_be_known and (codes < 0).any():
        raise unknown_name(place, listed[int((codes < 0).argmax())], column.levels, "level")
    return np.unique(codes)


def _interval(column: Column, given: Any, place: str, read: Any = _code) -> tuple[Any, Any]:
    if not isinstance(given, tuple | list | np.ndarray) or len(given) != 2:
        raise ValueError(
            f"{place} must be a pair (low, high), with None for no limit, not {reprlib.repr(given)}."
        )
    low, high = (
        limit if end is None else read(column, end, place)
        for end, limit in zip(given, (-np.inf, np.inf), strict=True)
    )
    if pd.isna([low, high]).any():
        raise ValueError(f"{place} holds NaN. Use None for no limit.")
    if low > high:
        raise ValueError(f"{place} is upside down: {given[0]!r} is above {given[1]!r}.")
    return low, high


def _levels_within(column: Column, given: Any, place: str) -> np.ndarray:
    """Levels that are numbers compare as such, and others by their order."""
    by_number = column.levels_are_numbers and list(column.levels) == sorted(column.levels)

    def read(column: Column, end: Any, place: str) -> Any:
        number = _number(end) if by_number and pd.api.types.is_scalar(end) else None
        return _codes(column, [end], place)[0] if number is None else number

    low, high = _interval(column, given, place, read)
    keys = column.levels if by_number else range(len(column.levels))
    return np.flatnonzero([low <= key <= high for key in keys]).astype(float)
