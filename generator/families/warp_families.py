"""The simt, wmma and mma families. Each is a table of types and the shape of their instruction."""

from ..kernel.description import types_of
from ..schema import tables
from .instruction import VOLTA
from .warp import family

F32 = types_of("f32") + types_of("cf32")
F64 = types_of("f64") + types_of("cf64")
TF32, BF16, F16 = types_of("tf32"), types_of("bf16"), types_of("f16")
F16_IN_F16 = types_of("f16", accumulator="f16")
FP8, INT8, INT4 = types_of(*tables.FP8), types_of(*tables.INT8), types_of(*tables.INT4)
S8, S4, B1 = types_of("s8"), types_of("s4"), types_of("b1")

# From the plainest to the fastest.
WARP_FAMILIES = (
    family("simt", 50, {(1, 1, 1): F64 + F32 + BF16 + F16}),
    family("simt", 60, {(1, 1, 2): F16_IN_F16}),
    family("simt", 61, {(1, 1, 4): S8}),
    family("wmma", 70, {(16, 16, 16): F16 + F16_IN_F16}),
    family("wmma", 75, {(16, 16, 16): S8, (8, 8, 32): S4, (8, 8, 128): B1}),
    family("mma", 70, {VOLTA: F16 + F16_IN_F16}),
    family(
        "mma",
        75,
        {(16, 8, 8): F16 + F16_IN_F16, (8, 8, 16): INT8, (8, 8, 32): INT4, (8, 8, 128): B1},
    ),
    family(
        "mma",
        80,
        {
            (8, 8, 4): F64,
            (16, 8, 8): TF32,
            (16, 8, 16): F16 + F16_IN_F16 + BF16,
            (16, 8, 32): INT8,
            (16, 8, 64): INT4,
            (16, 8, 256): B1,
        },
        "and",
    ),
    family("mma", 89, {(16, 8, 32): FP8}, "fastacc"),
    family("mma", 90, {(16, 8, 4): F64}),
)
