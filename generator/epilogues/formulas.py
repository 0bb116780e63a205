"""Reads an epilogue's formula, a small subset of Python, into a tree of f32 operations."""

import ast
import difflib
import math
import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..errors import ConfigureError

ACCUMULATOR = "acc"
UNARY_FUNCTIONS = "abs exp log sqrt tanh erf sigmoid relu silu gelu gelu_tanh"
ARITIES = {"min": 2, "max": 2, "clamp": 3} | dict.fromkeys(UNARY_FUNCTIONS.split(), 1)
OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div"}
COMPARISONS = {
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.Eq: "eq",
    ast.NotEq: "ne",
}

# A kernel holds a copy of the formula for each of a thread's elements.
MOST_CHARACTERS = 1000
MOST_WORDS = 256
MOST_DEPTH = 30
LARGEST_POWER = 8
LEAST_NORMAL = 2.0**-126


@dataclass(frozen=True)
class Term:
    """An operation by its word in tw_epilogue::postfix; or else "input", "number" or "power"."""

    word: str
    operands: tuple["Term", ...] = ()
    value: float = 0  # An input's place, a number, or an exponent.

    def walk(self) -> Iterator["Term"]:
        yield self
        for operand in self.operands:
            yield from operand.walk()

    def postfix(self) -> list[str]:
        words = [word for operand in self.operands for word in operand.postfix()]
        if self.word == "input":
            words = [f"${self.value}"]
        elif self.word == "number":
            words = [f"#{self.value!r}"]
        elif self.word == "power":
            words += [*words, "mul"] * (abs(int(self.value)) - 1)
            words = words if self.value > 0 else ["#1.0", *words, "div"]
        else:
            words.append(self.word)
        if len(words) > MOST_WORDS:
            raise ConfigureError(
                f"the formula is too large: the limit is {MOST_WORDS} operands and operations, "
                "with its powers multiplied out"
            )
        return words


def to_f32(value: float) -> float:
    try:
        return float(struct.unpack("f", struct.pack("f", float(value)))[0])
    except OverflowError:
        return math.inf


def parse_formula(text: str, inputs: Sequence[str]) -> Term:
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
    term.postfix()  # Which refuses a runaway.
    parts = set(term.walk())
    for place, name in enumerate(inputs):
        if Term("input", value=place) not in parts:
            raise ConfigureError(f"the formula does not use the input '{name}'")
    if Term(ACCUMULATOR) not in parts:
        raise ConfigureError(f"the formula does not use '{ACCUMULATOR}', the product")
    return term


@dataclass(frozen=True)
class _Reader:
    text: str
    inputs: Sequence[str]

    def term(self, node: ast.expr, depth: int) -> Term:
        if depth > MOST_DEPTH:
            raise _too_deep()

        def terms(*nodes: ast.expr) -> tuple[Term, ...]:
            return tuple(self.term(one, depth + 1) for one in nodes)

        match node:
            case ast.Name(name):
                return self._variable(name)
            case ast.Constant(int() | float() as value) if not isinstance(value, bool):
                return self._number(node, value)
            case ast.UnaryOp(ast.USub(), operand):
                return Term("neg", terms(operand))
            case ast.BinOp(base, ast.Pow(), exponent):
                return Term("power", terms(base), self._exponent(exponent))
            case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
                return Term(OPERATORS[type(operator)], terms(left, right))
            case ast.IfExp(ast.Compare(left, [test], [right]), yes, no) if (
                type(test) in COMPARISONS
            ):
                condition = Term(COMPARISONS[type(test)], terms(left, right))
                return Term("select", (condition, *terms(yes, no)))
            case ast.IfExp(condition):
                raise self._refusal(condition, "must be one comparison, by < <= > >= == or !=")
            case ast.Compare():
                raise self._refusal(node, "is not a number: write 'a if x < y else b'")
            case ast.Call(function, arguments, []):
                return Term(self._function(node, function, len(arguments)), terms(*arguments))
        raise self._refusal(
            node,
            f"is not allowed: there are {ACCUMULATOR}, inputs, numbers, + - * / **, "
            "'a if x < y else b', and functions with their arguments in order",
        )

    def _variable(self, name: str) -> Term:
        if name == ACCUMULATOR:
            return Term(ACCUMULATOR)
        if name in self.inputs:
            return Term("input", value=self.inputs.index(name))
        if name in ARITIES:
            raise ConfigureError(f"in the formula, '{name}' is a function: write {name}(...)")
        raise _unknown("name", name, [ACCUMULATOR, *self.inputs])

    def _number(self, node: ast.expr, value: float) -> Term:
        rounded = to_f32(value)
        is_zero = not re.match(r"[0_.xob]*[1-9]", self._source(node)) and value == 0  # Not 1e-999.
        if not is_zero and not LEAST_NORMAL <= rounded < math.inf:
            raise self._refusal(node, "is beyond f32, whose numbers run from 1.2e-38 to 3.4e38")
        return Term("number", value=rounded)

    def _exponent(self, node: ast.expr) -> int:
        match node:
            case ast.Constant(int() | float() as value) if _is_small_power(value):
                return int(value)
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)) if _is_small_power(
                value
            ):
                return -int(value)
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


def _is_small_power(value: float) -> bool:
    return not isinstance(value, bool) and value in range(1, LARGEST_POWER + 1)


def _unknown(kind: str, name: str, known: list[str]) -> ConfigureError:
    near = difflib.get_close_matches(name, known)
    offer = f" (did you mean {' or '.join(near)}?)" if near else ""
    return ConfigureError(
        f"unknown {kind} '{name}' in the formula{offer}; the {kind}s are {' '.join(known)}"
    )


def _too_deep() -> ConfigureError:
    return ConfigureError(f"the formula is too deep: the limit is {MOST_DEPTH} nested operations")
