"""What a kernel does to its sums beyond alpha and beta: the `epi_<name>` of its name."""

from dataclasses import dataclass
from typing import NamedTuple

# An epilogue is f32 arithmetic, which would lose some of these.
WIDER_THAN_F32 = ("f64", "cf32", "cf64", "s32")


class Input(NamedTuple):
    name: str
    form: str  # "scalar", "row", "column" or "matrix".


@dataclass(frozen=True)
class Epilogue:
    name: str
    inputs: tuple[Input, ...] = ()
    formula: str | None = None  # The standard ones are written in C++.

    @property
    def cpp_type(self) -> str:
        return f"epilogue::{self.name.title()}"

    @property
    def header(self) -> str:
        return "kernels/epilogue/standard.cuh"


STANDARD = {name: Epilogue(name) for name in ("fused", "gated")}
