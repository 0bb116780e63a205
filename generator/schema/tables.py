"""The schema: every element type, which of them go together, and the arithmetics.

The generator reads these tables, and cpp.py emits them for the runtime, the utilities and the
Python module. docs/manifest.md has the steps for adding a row.
"""

from .rows import Arithmetic, Element, Precision

# In the order of tw_type.
ELEMENTS = {
    "f64": Element(64, "float", 11, 52),
    "f32": Element(32, "float", 8, 23),
    "tf32": Element(32, "float", 8, 10),
    "f16": Element(16, "float", 5, 10),
    "bf16": Element(16, "float", 8, 7, dtype=("bfloat16", 4)),
    "e4m3": Element(8, "float", 4, 3, has_infinity=False, dtype=("float8_e4m3fn", 10)),
    "e5m2": Element(8, "float", 5, 2, dtype=("float8_e5m2", 12)),
    "s32": Element(32, "signed"),
    "s8": Element(8, "signed"),
    "u8": Element(8, "unsigned"),
    "s4": Element(4, "signed"),
    "u4": Element(4, "unsigned"),
    "b1": Element(1, "unsigned"),
    "cf32": Element(64, "complex", 8, 23),
    "cf64": Element(128, "complex", 11, 52),
}

FP8 = ("e4m3", "e5m2")
INT8 = ("s8", "u8")
INT4 = ("s4", "u4")

PRECISIONS = (
    Precision(("f64",), accumulators=("f64",), default_output="f64"),
    Precision(("f32",), accumulators=("f32",), default_output="f32"),
    Precision(("tf32",), accumulators=("f32",), default_output="f32"),
    Precision(("f16",), accumulators=("f32", "f16"), default_output="f16"),
    Precision(("bf16",), accumulators=("f32",), default_output="bf16"),
    Precision(FP8, accumulators=("f32",), default_output="bf16"),
    Precision(INT8, accumulators=("s32",), default_output="s32"),
    Precision(INT4, accumulators=("s32",), default_output="s32"),
    Precision(("b1",), accumulators=("s32",), default_output="s32"),
    Precision(("cf32",), accumulators=("cf32",), default_output="cf32"),
    Precision(("cf64",), accumulators=("cf64",), default_output="cf64"),
)

# What the epilogue can convert each accumulator to, whatever the inputs.
FLOATS = ("f32", "f16", "bf16")
OUTPUTS = {
    "f64": ("f64",),
    "f32": (*FLOATS, *FP8),
    "f16": (*FLOATS, *FP8),
    "s32": ("s32", *INT8, *FLOATS),
    "cf32": ("cf32",),
    "cf64": ("cf64",),
}

# In the order of tw_arithmetic, after its default.
ARITHMETICS = {
    "fastacc": Arithmetic(FP8, is_permission=True),
    "tf32x3": Arithmetic(("f32",), is_permission=True, terms=2, term_type="tf32", products=3),
    "and": Arithmetic(("b1",)),
    "blockscale": Arithmetic(FP8, has_block_scales=True),
}
DEFAULT_ARITHMETIC = Arithmetic(tuple(ELEMENTS))
