"""What a kernel does to its accumulators beyond alpha and beta: the `epi_<name>` of its name."""

import keyword
import re
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import ConfigureError
from .formulas import ACCUMULATOR, ARITIES, Formula, parse_formula, variable

# Each form of an input, and its tw_span.
SPANS = {
    "scalar": "TW_PER_TENSOR",
    "row": "TW_PER_ROW",
    "column": "TW_PER_COLUMN",
    "matrix": "TW_PER_ELEMENT",
}
MOST_INPUTS = 8  # As in library/kernels/epilogue/arguments.hpp.
LONGEST_NAME = 40  # It becomes a part of files' names.
# Patterns match in any letter case, and C++ reserves double underscores.
_NAME = re.compile(r"[a-z](_?[a-z0-9])*")


class Input(NamedTuple):
    name: str
    form: str

    @property
    def span(self) -> str:
        return SPANS[self.form]

    @property
    def variable(self) -> str:
        return variable(self.name)


@dataclass(frozen=True)
class Epilogue:
    name: str
    inputs: tuple[Input, ...] = ()
    formula: Formula | None = None  # The standard ones are written in C++.

    @property
    def struct(self) -> str:
        """The prefix keeps any name apart from keywords and macros."""
        return f"epi_{self.name}"

    @property
    def cpp_type(self) -> str:
        if self.formula:
            return f"epilogue::Formula<formulas::{self.struct}>"
        return f"epilogue::{self.name.title()}"

    @property
    def header(self) -> str:
        return f"epilogues/{self.name}.cuh" if self.formula else "kernels/epilogue/standard.cuh"


STANDARD = {name: Epilogue(name) for name in ("fused", "gated")}


def define_epilogue(name: str, formula: str, inputs: dict[object, object]) -> Epilogue:
    """One of a manifest's own, from what the manifest says."""
    _check_name("an epilogue", name)
    if name in (*STANDARD, "none"):
        raise ConfigureError(f"an epilogue cannot be named '{name}': that is a standard one")
    if len(inputs) > MOST_INPUTS:
        raise ConfigureError(f"there are {len(inputs):,} inputs, and the limit is {MOST_INPUTS}")
    declared = tuple(_input(*pair) for pair in inputs.items())
    names = [one.name for one in declared]
    return Epilogue(name, declared, parse_formula(" ".join(formula.split()), names))


def _input(label: object, form: object) -> Input:
    name = _check_name("an input", label)
    if name == ACCUMULATOR or name in ARITIES or keyword.iskeyword(name):
        raise ConfigureError(f"an input cannot be named '{name}': a formula has a meaning for that")
    if not isinstance(form, str) or form not in SPANS:
        raise ConfigureError(
            f"unknown form {form!r} of the input '{name}'; the forms are {' '.join(SPANS)}"
        )
    return Input(name, form)


def _check_name(whose: str, name: object) -> str:
    if isinstance(name, str) and len(name) <= LONGEST_NAME and _NAME.fullmatch(name):
        return name
    raise ConfigureError(
        f"{whose} cannot be named {name!r}: a name is up to {LONGEST_NAME} of a to z, digits and "
        "single underscores between them, and starts with a letter"
    )
