"""The formulas and conditions of the rules. They become array operations, and never run as Python."""

import ast
import re
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ils._tabular.columns import DROPPED, Column, read_quantities
from ils._tabular.encoding import unknown_name

MAX_CHARACTERS = 2000
_MAX_DEPTH = 100
_QUOTED = re.compile(r"""("[^"]*"|'[^']*')|`([^`]*)`""")
_ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
_COMPARISONS: dict[type, np.ufunc] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}
# The kind of `left OPERATOR right`, where either is a date or a duration.
_TIME_ARITHMETIC: dict[tuple[str, type, str], str] = {
    ("date", ast.Sub, "date"): "duration",
    ("date", ast.Add, "duration"): "date",
    ("date", ast.Sub, "duration"): "date",
    ("duration", ast.Add, "date"): "date",
    ("duration", ast.Add, "duration"): "duration",
    ("duration", ast.Sub, "duration"): "duration",
    ("duration", ast.Div, "duration"): "number",
    ("duration", ast.FloorDiv, "duration"): "number",
    ("duration", ast.Div, "number"): "duration",
    ("duration", ast.Mult, "number"): "duration",
    ("number", ast.Mult, "duration"): "duration",
}

# (a column's position, whether the row's own value is meant) -> each candidate's code
type Cells = Callable[[int, bool], np.ndarray]
# a name -> the position of its column, and the column
type Lookup = Callable[[str], tuple[int, Column]]


@dataclass(frozen=True)
class Term:
    """A part of an expression. A condition evaluates to its violation: 0 if it holds, and at most 1."""

    kind: str  # number, date, duration, level, text or condition
    evaluate: Callable[[Cells], Any]
    column: Column | None = None  # if the term is nothing but a column
    constant: Any = None
    is_single: bool = False  # whether it rests on a float32


class Expression:
    """`inputs` are the positions of the columns whose new values it reads, and `old_inputs` their own."""

    def __init__(self, text: Any, place: str, lookup: Lookup) -> None:
        self.text, self.place, self._lookup = str(text).strip(), place, lookup
        self.inputs: set[int] = set()
        self.old_inputs: set[int] = set()
        self._quoted: dict[str, str] = {}
        if not isinstance(text, str):
            raise ValueError(f"{place} must be an expression, as text, not {reprlib.repr(text)}.")
        if len(text) > MAX_CHARACTERS:
            raise ValueError(
                f"{place} is too long: {len(text):,} characters; the limit is {MAX_CHARACTERS:,}."
            )
        try:
            self._tree = ast.parse(_QUOTED.sub(self._unquote, self.text).replace("\n", " "), mode="eval").body
            self._term = self._compile(self._tree, 0)
        except SyntaxError as error:
            hint = "Write == to compare, and put backticks around a name with spaces."
            raise ValueError(f"{place}: cannot read {reprlib.repr(text)} ({error.msg}). {hint}") from None
        except RecursionError, MemoryError:
            raise ValueError(f"{place} is nested too deeply; the limit is {_MAX_DEPTH} levels.") from None
        except (ValueError, OverflowError) as error:
            raise ValueError(f"{place}: {error}") from None
        self.kind = self._term.kind

    def value(self, cells: Cells) -> np.ndarray:
        with np.errstate(all="ignore"):
            return _quantity(self._term).evaluate(cells)

    def violation(self, cells: Cells) -> np.ndarray:
        with np.errstate(all="ignore"):
            return _condition(self._term).evaluate(cells)

    def as_condition(self) -> Expression:
        try:
            _condition(self._term)
        except ValueError as error:
            raise ValueError(f"{self.place}: {error}") from None
        return self

    def thresholds(self) -> list[float] | None:
        """The constants, if all that it does is compare one number column with them."""
        nodes = list(ast.walk(self._tree))
        if (
            self.old_inputs
            or len(self.inputs) != 1
            or any(isinstance(at, ast.BinOp | ast.Call) for at in nodes)
        ):
            return None
        constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
        return [sign * float(at) for at in constants if isinstance(at, int | float) for sign in (1, -1)]

    def _unquote(self, match: re.Match[str]) -> str:
        return match[1] or self._quoted.setdefault(match[2], f"_quoted_{len(self._quoted)}_")

    def _compile(self, node: ast.expr, depth: int) -> Term:
        if depth > _MAX_DEPTH:
            raise RecursionError

        def term(child: ast.expr) -> Term:
            return self._compile(child, depth + 1)

        match node:
            case ast.Constant(str() as text):
                return Term("text", lambda _: np.nan, constant=text)
            case ast.Constant(int() | float() as number):
                return _constant("number", float(number))
            case ast.Name("true" | "false" as word):
                return _constant("number", float(word == "true"))
            case ast.Name(name):
                return self._column(name, is_old=False)
            case ast.Attribute(ast.Name("old"), name):
                return self._column(name, is_old=True)
            case ast.UnaryOp(ast.Not(), operand):
                return _negation(term(operand))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return _arithmetic(
                    _constant("number", -1 if type(sign) is ast.USub else 1), ast.Mult, term(operand)
                )
            case ast.BinOp(left, operator, right) if type(operator) in _ARITHMETIC:
                return _arithmetic(term(left), type(operator), term(right))
            case ast.BoolOp(operator, parts):
                return (_all if type(operator) is ast.And else _any)([term(part) for part in parts])
            case ast.Compare(
                left,
                [ast.In() | ast.NotIn() as test],
                [ast.List(listed) | ast.Tuple(listed) | ast.Set(listed)],
            ) if listed:
                subject = term(left)
                is_listed = _any([_comparison(subject, ast.Eq, term(item)) for item in listed])
                return is_listed if type(test) is ast.In else _negation(is_listed)
            case ast.Compare(left, operators, others) if all(type(at) in _COMPARISONS for at in operators):
                pairs = zip(operators, pairwise(map(term, [left, *others])), strict=True)
                return _all([_comparison(left, type(operator), right) for operator, (left, right) in pairs])
            case ast.Call(ast.Name("abs"), [argument], []):
                return _apply(np.abs, _quantity(term(argument)))
            case ast.Call(ast.Name("min" | "max" as name), [_, _, *_] as arguments, []):
                pick = np.minimum if name == "min" else np.maximum
                return reduce(lambda left, right: _apply(pick, *_alike(left, right)), map(term, arguments))
        raise ValueError(
            f"{reprlib.repr(ast.unparse(node))} is not allowed. An expression may use columns, old.NAME, "
            "arithmetic, comparisons, and, or, not, in [a list], abs, min and max."
        )

    def _column(self, identifier: str, is_old: bool) -> Term:
        name = next((name for name, alias in self._quoted.items() if alias == identifier), identifier)
        at, column = self._lookup(name)
        (self.old_inputs if is_old else self.inputs).add(at)
        if not column.has_levels:
            return Term(column.kind, lambda cells: cells(at, is_old), column, is_single=column.is_single)
        if name != str(column.name):  # one of a one-hot group's own columns
            member = [str(level) for level in column.levels].index(name)
            return Term("condition", lambda cells: 1.0 * (cells(at, is_old) != member))
        is_numeric = column.levels_are_numbers
        table = np.array([*(column.levels if is_numeric else range(len(column.levels))), np.nan], dtype=float)
        kind = "number" if is_numeric else "level"
        return Term(kind, lambda cells: table[np.nan_to_num(cells(at, is_old), nan=-1).astype(int)], column)


def quoted_texts(expression: Any) -> list[str]:
    found = _QUOTED.findall(expression[:MAX_CHARACTERS]) if isinstance(expression, str) else []
    return [text[1:-1] for text, _ in found if text]


def _constant(kind: str, value: float) -> Term:
    return Term(kind, lambda _: np.float64(value), constant=value)


def _apply(function: Callable[..., Any], *terms: Term, kind: str | None = None) -> Term:
    def evaluate(cells: Cells) -> Any:
        return function(*(term.evaluate(cells) for term in terms))

    return Term(kind or terms[0].kind, evaluate, is_single=any(term.is_single for term in terms))


def _quantity(term: Term) -> Term:
    return (
        _apply(lambda violation: 1.0 * (violation == 0), term, kind="number")
        if term.kind == "condition"
        else term
    )


def _condition(term: Term) -> Term:
    if term.kind == "condition":
        return term
    if term.kind == "number" and term.column and term.column.low >= 0 and term.column.high <= 1:
        return _comparison(term, ast.NotEq, _constant("number", 0))
    raise ValueError(f"{_name(term)} is no condition. Compare it with something.")


def _negation(term: Term) -> Term:
    return _apply(lambda violation: 1.0 * (violation == 0), _condition(term))


def _all(terms: list[Term]) -> Term:
    return _apply(lambda *violations: sum(violations) / len(terms), *map(_condition, terms))


def _any(terms: list[Term]) -> Term:
    return _apply(lambda *violations: reduce(np.minimum, violations), *map(_condition, terms))


def _comparison(left: Term, operator: type, right: Term) -> Term:
    left, right = _alike(left, right)
    is_single = left.is_single or right.is_single
    if left.kind == "level" and operator not in (ast.Eq, ast.NotEq) and (left.column or right.column):
        column = left.column or right.column
        if column and column.kind != "ordinal":
            raise ValueError(f"{column.name!r} is a category without an order. Use ==, != or in.")

    def violation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        # The gap tells a search which way a broken condition lies.
        gap = np.abs(first - second) / (np.abs(first) + np.abs(second))
        # 1.15 * 100 is not quite 115, and a cell that stays missing is equal to itself.
        is_equal = (gap < 1e-7) if is_single else (gap < 1e-9) & (np.abs(first - second) < 1e-6)
        if operator in (ast.Eq, ast.NotEq):
            is_equal = is_equal | (np.isnan(first) & np.isnan(second))
        holds = np.where(is_equal, _COMPARISONS[operator](0, 0), _COMPARISONS[operator](first, second))
        return np.where(holds, 0.0, 0.5 + np.nan_to_num(gap, nan=1.0) / 2)

    return _apply(violation, left, right, kind="condition")


def _arithmetic(left: Term, operator: type, right: Term) -> Term:
    left, right = _quantity(left), _quantity(right)
    if right.kind == "text" and left.kind in ("date", "duration"):
        is_date = left.kind == "date" and re.match(r"\d{4}-", right.constant)
        right = _read(right, left if is_date else _constant("duration", 0))
    kind = (
        "number"
        if left.kind == right.kind == "number"
        else _TIME_ARITHMETIC.get((left.kind, operator, right.kind))
    )
    if kind is None:
        raise ValueError(f"cannot compute with {_name(left)} and {_name(right)}.")
    return _apply(_ARITHMETIC[operator], left, right, kind=kind)


def _alike(left: Term, right: Term) -> tuple[Term, Term]:
    """The two sides of a comparison, with a text read as a value of the other side."""
    left, right = _quantity(left), _quantity(right)
    left, right = _read(left, right), _read(right, left)
    levels = {term.column.levels for term in (left, right) if term.kind == "level" and term.column}
    if left.kind != right.kind or left.kind == "text" or len(levels) > 1:
        raise ValueError(f"cannot compare {_name(left)} with {_name(right)}.")
    return left, right


def _read(term: Term, like: Term) -> Term:
    cell = pd.Series([term.constant], dtype=object)
    if like.kind == "level" and like.column and term.constant is not None:
        if like.column.is_group and term.constant == DROPPED:
            return _constant("level", np.nan)
        if not (code := like.column.read(cell)[0]) >= 0:
            raise unknown_name(str(like.column.name), term.constant, like.column.levels, "level")
        return _constant("level", code)
    if term.kind == "text" and like.kind in ("date", "duration"):
        zone = like.column.timezone if like.column else None
        kind: Any = like.kind
        return _constant(
            kind, read_quantities(cell, kind, like.column.name if like.column else kind, zone)[0]
        )
    return term


def _name(term: Term) -> str:
    if term.column:
        return f"the {'category' if term.kind == 'level' else term.kind} {term.column.name!r}"
    return f"a {term.kind}" if term.constant is None else f"the {term.kind} {term.constant!r}"
