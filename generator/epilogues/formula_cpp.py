"""Spells a formula as C++, with the functions of library/kernels/epilogue/functions.cuh."""

from collections.abc import Sequence

from .formulas import ACCUMULATOR, Term, to_f32

COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
RENAMED = {"sub": "subtract", "mul": "multiply", "div": "divide"}


def variable(input_name: str) -> str:
    """The prefix keeps any name apart from keywords and macros."""
    return f"in_{input_name}"


def expression(term: Term, inputs: Sequence[str]) -> str:
    operands = [expression(operand, inputs) for operand in term.operands]
    if term.word == ACCUMULATOR:
        return ACCUMULATOR
    if term.word == "input":
        return variable(inputs[int(term.value)])
    if term.word == "number":
        return _literal(term.value)
    if term.word == "neg":
        return f"-({operands[0]})" if operands[0].startswith("-") else f"-{operands[0]}"
    if term.word == "power":
        return f"power<{term.value}>({operands[0]})"
    if term.word in COMPARISONS:
        return f" {COMPARISONS[term.word]} ".join(operands)
    return f"{RENAMED.get(term.word, term.word)}({', '.join(operands)})"


def _literal(value: float) -> str:
    """With the fewest digits that give this f32."""
    shortened = (float(f"{value:.{digits}g}") for digits in range(1, 10))
    return f"{next(one for one in shortened if to_f32(one) == value)!r}F"
