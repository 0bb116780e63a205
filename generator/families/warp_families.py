"""The simt, wmma and mma families. Each is a table of types and the shape of their instruction."""

import itertools

from .instruction import VOLTA
from .warp import family


def mixes(*inputs: str) -> list[str]:
    return [a if a == b else f"{a}x{b}" for a, b in itertools.product(inputs, repeat=2)]


def summed(inputs: list[str], accumulator: str, *outputs: str) -> list[str]:
    return [f"{one}_{accumulator}_{output}" for one in inputs for output in outputs]


F32 = ["f32_f32_f32", "cf32_cf32_cf32"]
F64 = ["f64_f64_f64", "cf64_cf64_cf64"]
F16 = summed(["f16"], "f32", "f16", "f32", "e4m3", "e5m2")
F16_SUMS = ["f16_f16_f16"]
BF16 = summed(["bf16"], "f32", "bf16", "f32", "e4m3", "e5m2")
FP8 = summed(mixes("e4m3", "e5m2"), "f32", "bf16", "f16", "f32", "e4m3", "e5m2")
S8, INT8, S4, INT4 = (
    summed(inputs, "s32", "s32", "s8", "u8", "bf16", "f16", "f32")
    for inputs in (["s8"], mixes("s8", "u8"), ["s4"], mixes("s4", "u4"))
)
B1 = ["b1_s32_s32"]

# From the plainest to the fastest.
WARP_FAMILIES = (
    family("simt", 50, {(1, 1, 1): F64 + F32 + BF16 + F16}),
    family("simt", 60, {(1, 1, 2): F16_SUMS}),
    family("simt", 61, {(1, 1, 4): S8}),
    family("wmma", 70, {(16, 16, 16): F16 + F16_SUMS}),
    family("wmma", 75, {(16, 16, 16): S8, (8, 8, 32): S4, (8, 8, 128): B1}),
    family("mma", 70, {VOLTA: F16 + F16_SUMS}),
    family(
        "mma", 75, {(16, 8, 8): F16 + F16_SUMS, (8, 8, 16): INT8, (8, 8, 32): INT4, (8, 8, 128): B1}
    ),
    family(
        "mma",
        80,
        {
            (8, 8, 4): F64,
            (16, 8, 8): ["tf32_f32_f32"],
            (16, 8, 16): F16 + F16_SUMS + BF16,
            (16, 8, 32): INT8,
            (16, 8, 64): INT4,
            (16, 8, 256): B1,
        },
        "and",
    ),
    family("mma", 89, {(16, 8, 32): FP8}, "fastacc"),
    family("mma", 90, {(16, 8, 4): F64}),
)
