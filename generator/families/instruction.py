"""The instruction of a warp-level kernel, and how PTX spells it."""

from typing import NamedTuple

from ..kernel.names import Shape
from ..kernel.targets import Target
from ..schema.elements import BITS
from ..schema.tables import FP8

LANES = 32
VOLTA = Shape(16, 16, 4)  # What m8n8k4 does in a whole warp: each 8 lanes have their own product.


class Register(NamedTuple):
    type: str
    constraint: str  # For inline PTX.
    bits: int


PACKED = Register("uint32_t", "r", 32)
REGISTERS = {
    "f64": Register("double", "d", 64),
    "f32": Register("float", "f", 32),
    "s32": Register("int32_t", "r", 32),
}


class Instruction(NamedTuple):
    """Its types are real: a complex product is four of these."""

    math: str
    shape: Shape  # Of a thread's product in simt, and otherwise of a warp's.
    a: str
    b: str
    accumulator: str
    layout: str = "tn"
    bit_product: str = "xor"
    template: str = "instruction.cuh.in"

    @property
    def name(self) -> str:
        return self.opcode.replace(".sync.aligned", "").replace(".", "_")

    @property
    def word(self) -> Register:
        return REGISTERS.get(self.a, PACKED)

    @property
    def sum(self) -> Register:
        return REGISTERS.get(self.accumulator, PACKED)

    @property
    def words_of_a(self) -> int:
        return self._words(self.a, self.shape.m)

    @property
    def words_of_b(self) -> int:
        return self._words(self.b, self.shape.n)

    @property
    def accumulators(self) -> int:
        m, n, _ = self.shape
        return (
            1 if self.math == "simt" else m * n * BITS[self.accumulator] // LANES // self.sum.bits
        )

    @property
    def majors(self) -> tuple[str, str]:
        """Of A and B. Most of mma takes only "tn": ldmatrix transposes the fragments."""
        layout = self.layout if self.math == "wmma" or self.shape == VOLTA else "tn"
        a, b = ("row" if letter == "t" else "col" for letter in layout)
        return a, b

    @property
    def spelled_shape(self) -> str:
        m, n, k = Shape(8, 8, 4) if self.shape == VOLTA else self.shape
        return f"m{m}n{n}k{k}"

    @property
    def opcode(self) -> str:
        if self.math == "simt":
            return {"s8": "dp4a.s32.s32", "f16": "fma.rn.f16x2"}.get(self.a, f"fma.rn.{self.a}")
        shape, majors = self.spelled_shape, ".".join(self.majors)
        inputs = "" if (self.math, self.a) == ("wmma", "f16") else f"{self.a}.{self.b}."
        types = f"{self.accumulator}.{inputs}{self.accumulator}"
        count = f".{self.bit_product}.popc" if self.a == "b1" else ""
        if self.math == "wmma":
            return f"wmma.mma{count}.sync.aligned.{majors}.{shape}.{types}"
        return f"mma.sync.aligned.{shape}.{majors}.{types}{count}"

    def is_emulated_on(self, target: Target) -> bool:
        """Later GPUs keep every instruction, but ptxas builds some of them from others."""
        if self.shape == VOLTA:
            return target.number >= 80
        if self.a == "b1":
            return target.number >= (100 if self.bit_product == "and" else 90)
        if self.a in FP8:
            return 90 <= target.number < 120
        return BITS[self.a] == 4 and target.number >= 90

    def _words(self, element: str, side: int) -> int:
        if self.math == "simt":
            return 1
        # Volta holds each element in two lanes, and so wmma's f16 fragments have room for that.
        copies = 2 if self.shape == VOLTA or (self.math, element) == ("wmma", "f16") else 1
        register = REGISTERS.get(element, PACKED)
        return copies * side * self.shape.k * BITS[element] // LANES // register.bits
