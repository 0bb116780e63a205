"""What follows from the schema for one element type."""

from .rows import Precision
from .tables import ELEMENTS, OUTPUTS, PRECISIONS

BITS = {name: element.bits for name, element in ELEMENTS.items()}


def size_in_bytes(element: str, count: int = 1) -> int:
    return BITS[element] * count // 8


def stored_bytes(element: str) -> int:
    """Of the least that can be addressed: an element, or a byte of smaller ones."""
    return max(size_in_bytes(element), 1)


def real_part(element: str) -> str:
    return element.removeprefix("c") if ELEMENTS[element].encoding == "complex" else element


def precision_with(element: str) -> Precision | None:
    """None if A and B cannot have this type."""
    return next((row for row in PRECISIONS if element in row.inputs), None)


def scalar_type(output: str) -> str | None:
    """Of alpha, beta and the epilogue's arithmetic. None if D cannot have this type."""
    if not any(output in outputs for outputs in OUTPUTS.values()):
        return None
    return "f32" if ELEMENTS[output].fits_f32 else output
