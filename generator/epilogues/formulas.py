"""Reads an epilogue's formula, a small subset of Python, and spells it in postfix and in C++.

The C++ calls the functions of library/kernels/epilogue/functions.cuh.
"""

import ast
import difflib
import math
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import ConfigureError

ACCUMULATOR = "acc"
UNARY_FUNCTIONS = "abs exp log sqrt tanh erf sigmoid relu silu gelu gelu_tanh"
ARITIES = {"min": 2, "max": 2, "clamp": 3} | dict.fromkeys(UNARY_FUNCTIONS.split(), 1)
# The word of each in tw_epilogue::postfix, and its spelling in C++.
OPERATORS = {
    ast.Add: ("add", "add"),
    ast.Sub: ("sub", "subtract"),
    ast.Mult: ("mul", "multiply"),
    ast.Div: ("div", "divide"),
}
COMPARISONS = {
    ast.Lt: ("lt", "<"),
    ast.LtE: ("le", "<="),
    ast.Gt: ("gt", ">"),
    ast.GtE: ("ge", ">="),
    ast.Eq: ("eq", "=="),
    ast.NotEq: ("ne", "!="),
}

# A kernel holds a copy of the formula for each of a thread's elements.
MOST_CHARACTERS = 1000
MOST_WORDS = 256
MOST_DEPTH = 30
LARGEST_POWER = 8
LEAST_NORMAL = 2.0**-126


class Formula(NamedTuple):
    text: str
    postfix: str
    cpp: str


@dataclass(frozen=True)
class _Term:
    words: list[str]  # In postfix.
    cpp: str

    def __post_init__(self) -> None:
        if len(self.words) > MOST_WORDS:
            raise ConfigureError(
                f"the formula is too large: the limit is {MOST_WORDS} operands and operations, "
                "with its powers multiplied out"
            )


def variable(input_name: str) -> str:
    """The prefix keeps any name apart from keywords and macros."""
    return f"in_{input_name}"


def _to_f32(value: float) -> float:
    try:
        return float(struct.unpack("f", struct.pack("f", float(value)))[0])
    except OverflowError:
        return math.inf


def parse_formula(text: str, inputs: Sequence[str]) -> Formula:
    """What it accepts holds no quote or backslash, so it can stand in a C++ string."""
    if len(text) > MOST_CHARACTERS:
        raise ConfigureError(
            f"the formula has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}"
        )
    if odd := re.search(r"[^ -~]|#", text):
        raise ConfigureError(f"the formula holds {odd[0]!a}: it must be ASCII, without comments")
    try:
        tree = ast.parse(text, mode="eval")
    except SyntaxError as error:
        raise ConfigureError(f"the formula '{text}' is not an expression: {error.msg}") from error
    except (RecursionError, MemoryError) as error:
        raise _too_deep() from error
    term = _Reader(text, inputs).term(tree.body, depth=1)
    for place, name in enumerate(inputs):
        if f"${place}" not in term.words:
            raise ConfigureError(f"the formula does not use the input '{name}'")
    if ACCUMULATOR not in term.words:
        raise ConfigureError(f"the formula does not use '{ACCUMULATOR}', the product")
    return Formula(text, " ".join(term.words), term.cpp)


@dataclass(frozen=True)
class _Reader:
    text: str
    inputs: Sequence[str]

    def term(self, node: ast.expr, depth: int) -> _Term:
        if depth > MOST_DEPTH:
            raise _too_deep()

        def inner(operand: ast.expr) -> _Term:
            return self.term(operand, depth + 1)

        match node:
            case ast.Name(name):
                return self._variable(name)
            case ast.Constant(int() | float() as value) if not isinstance(value, bool):
                return self._number(node, value)
            case ast.UnaryOp(ast.USub(), operand):
                x = inner(operand)
                return _Term([*x.words, "neg"], f"-({x.cpp})" if x.cpp[0] == "-" else f"-{x.cpp}")
            case ast.BinOp(base, ast.Pow(), exponent):
                return _power(inner(base), self._exponent(exponent))
            case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
                return _call(*OPERATORS[type(operator)], inner(left), inner(right))
            case ast.IfExp(ast.Compare(left, [test], [right]), yes, no) if (
                type(test) in COMPARISONS
            ):
                (word, symbol), x, y = COMPARISONS[type(test)], inner(left), inner(right)
                holds = _Term([*x.words, *y.words, word], f"{x.cpp} {symbol} {y.cpp}")
                return _call("select", "select", holds, inner(yes), inner(no))
            case ast.IfExp(condition):
                raise self._refusal(condition, "must be one comparison, by < <= > >= == or !=")
            case ast.Compare():
                raise self._refusal(node, "is not a number: write 'a if x < y else b'")
            case ast.Call(function, arguments, []):
                name = self._function(node, function, len(arguments))
                return _call(name, name, *map(inner, arguments))
        raise self._refusal(
            node,
            f"is not allowed: there are {ACCUMULATOR}, inputs, numbers, + - * / **, "
            "'a if x < y else b', and functions with their arguments in order",
        )

    def _variable(self, name: str) -> _Term:
        if name == ACCUMULATOR:
            return _Term([name], name)
        if name in self.inputs:
            return _Term([f"${self.inputs.index(name)}"], variable(name))
        if name in ARITIES:
            raise ConfigureError(f"in the formula, '{name}' is a function: write {name}(...)")
        raise _unknown("name", name, [ACCUMULATOR, *self.inputs])

    def _number(self, node: ast.expr, value: float) -> _Term:
        rounded = _to_f32(value)
        is_zero = not re.match(r"[0_.xob]*[1-9]", self._source(node)) and value == 0  # Not 1e-999.
        if not is_zero and not LEAST_NORMAL <= rounded < math.inf:
            raise self._refusal(node, "is beyond f32, whose numbers run from 1.2e-38 to 3.4e38")
        shortened = (float(f"{rounded:.{digits}g}") for digits in range(1, 10))
        shortest = next(one for one in shortened if _to_f32(one) == rounded)
        return _Term([f"#{rounded!r}"], f"{shortest!r}F")

    def _exponent(self, node: ast.expr) -> int:
        sign, number = 1, node
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            sign, number = -1, node.operand
        match number:
            case ast.Constant(int() | float() as value) if not isinstance(value, bool):
                if value in range(1, LARGEST_POWER + 1):
                    return sign * int(value)
        raise self._refusal(
            node,
            f"cannot be an exponent, which is a whole number from 1 to {LARGEST_POWER} or its "
            "negative: use sqrt, or exp and log",
        )

    def _function(self, call: ast.expr, function: ast.expr, count: int) -> str:
        name = self._source(function)
        if name not in ARITIES:
            raise _unknown("function", name, sorted(ARITIES))
        if count != ARITIES[name]:
            raise self._refusal(call, f"has {count} arguments, and {name} takes {ARITIES[name]}")
        return name

    def _source(self, node: ast.expr) -> str:
        return self.text[node.col_offset : node.end_col_offset]

    def _refusal(self, node: ast.expr, cause: str) -> ConfigureError:
        return ConfigureError(f"in the formula, '{self._source(node)}' {cause}")


def _call(word: str, function: str, *operands: _Term) -> _Term:
    words = [one for operand in operands for one in operand.words]
    return _Term([*words, word], f"{function}({', '.join(operand.cpp for operand in operands)})")


def _power(base: _Term, exponent: int) -> _Term:
    words = base.words + [*base.words, "mul"] * (abs(exponent) - 1)
    return _Term(
        words if exponent > 0 else ["#1.0", *words, "div"], f"power<{exponent}>({base.cpp})"
    )


def _unknown(kind: str, name: str, known: list[str]) -> ConfigureError:
    near = difflib.get_close_matches(name, known)
    offer = f" (did you mean {' or '.join(near)}?)" if near else ""
    return ConfigureError(
        f"unknown {kind} '{name}' in the formula{offer}; the {kind}s are {' '.join(known)}"
    )


def _too_deep() -> ConfigureError:
    return ConfigureError(f"the formula is too deep: the limit is {MOST_DEPTH} nested operations")
