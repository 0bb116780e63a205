"""Reads a module's `forward` as an expression, in which everything from outside is only a name.

A trace runs on the real module, so it freezes whatever state it reads. Here `self` and the globals
are symbols, so the result depends on the code alone, and holds for as long as that is the same.
"""

import dis
import inspect
from types import CodeType, FunctionType
from typing import Any, NamedTuple

SELF = "<self>"
INPUT = "<input>"

# Bytecode that only loads names, calls and multiplies: no branch, test, import or assignment
# to anything but a local variable.
_PLAIN_OPERATIONS = (
    *("LOAD_", "STORE_FAST", "BINARY_OP", "BINARY_MULTIPLY", "RETURN_VALUE"),
    *("CALL", "PRECALL", "KW_NAMES", "PUSH_NULL", "RESUME", "NOP", "ROT_", "SWAP"),
)


class Name(NamedTuple):
    """`self.act` is Name(SELF, ("act",)), and `F.silu` is Name("F", ("silu",))."""

    root: str
    attributes: tuple[str, ...] = ()


class Call(NamedTuple):
    function: Name
    argument: object
    options: tuple[tuple[str, object], ...]  # Its keyword arguments.


class Product(NamedTuple):
    left: object
    right: object


def expression_of(forward: object, operations: int) -> object:
    """What `forward(self, input)` returns, if it makes exactly so many calls and products."""
    if not isinstance(forward, FunctionType) or not _is_plain(code := forward.__code__):
        return None
    done: list[object] = []
    names = {name: _Symbol(Name(name), done) for name in code.co_names}
    try:
        result = FunctionType(code, names)(_Symbol(Name(SELF), done), _Symbol(Name(INPUT), done))
    except Exception:  # It needs other arguments or a closure, or does what a symbol cannot.
        return None
    return _term_of(result) if len(done) == operations else None


def value_of(term: object, module: object, names: dict[str, Any]) -> Any:
    """What a name means now, given `self` and the globals; None if nothing. A constant stays."""
    if not isinstance(term, Name):
        return term
    value = module if term.root == SELF else names.get(term.root)
    for attribute in term.attributes:
        value = getattr(value, attribute, None)
    return value


def _is_plain(code: CodeType) -> bool:
    return not code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE) and all(
        one.opname.startswith(_PLAIN_OPERATIONS) for one in dis.get_instructions(code)
    )


def _term_of(value: object) -> object:
    return value._tilewright_term if isinstance(value, _Symbol) else value


class _Symbol:
    """Stands for a value, and adds each operation on it to `done`."""

    def __init__(self, term: object, done: list[object]) -> None:
        self._tilewright_term, self._tilewright_done = term, done

    def __getattribute__(self, attribute: str) -> Any:
        if attribute.startswith("_tilewright_"):
            return super().__getattribute__(attribute)
        root, attributes = _name_of(self)
        return _Symbol(Name(root, (*attributes, attribute)), self._tilewright_done)

    def __call__(self, argument: object, /, **options: object) -> "_Symbol":
        terms = tuple((key, _term_of(value)) for key, value in options.items())
        return _result_of(Call(_name_of(self), _term_of(argument), terms), self._tilewright_done)

    def __mul__(self, other: object) -> "_Symbol":
        return _result_of(Product(_term_of(self), _term_of(other)), self._tilewright_done)


def _name_of(symbol: _Symbol) -> Name:
    term = symbol._tilewright_term
    if not isinstance(term, Name) or term.root == INPUT:
        raise TypeError("only what comes from outside is looked into or called")
    return term


def _result_of(operation: object, done: list[object]) -> _Symbol:
    done.append(operation)
    return _Symbol(operation, done)
