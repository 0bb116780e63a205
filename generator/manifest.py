"""The kernels that tilewright offers. This is the one file to edit; docs/manifest.md has more.

An entry stands for every combination of its types, layouts and tiles.
  types    <input>_<accumulator>_<output>
  layouts  BLAS's transa and transb; a PyTorch linear layer is "tn"
  tiles    tile(m, n, k), optionally with cluster=(2, 1), slices=2, swap=True, unaligned=True,
           arithmetic="fastacc", stages=4, warps=8 or default=False
With epilogue="fused" or "gated", or grouped=True, its kernels have that variant.
With fallback=True, it is in the default set only where no faster family has its types.
To add one kernel alone, name it: kernel("sm90_wgmma_bf16_f32_bf16_tn_128x144x64")
For an epilogue of your own, see the last entry.
"""

from .entries import epilogue, kernel, kernels, tile

EVERY_LAYOUT = ["nn", "nt", "tn", "tt"]


def every(inputs: str, accumulator: str, outputs: str) -> list[str]:
    """The types that join each of these inputs to each of these outputs."""
    return [f"{one}_{accumulator}_{d}" for one in inputs.split() for d in outputs.split()]


HALVES = ["bf16_f32_bf16", "f16_f32_f16"]
FP8 = every("e4m3 e5m2 e4m3xe5m2 e5m2xe4m3", "f32", "bf16 f16 f32")
INT8 = every("s8 u8 s8xu8 u8xs8", "s32", "s32 s8 u8")
INT4 = every("s4 u4 s4xu4 u4xs4", "s32", "s32 s8 u8")

# ---- Hopper

# A plan may narrow a Hopper tile along n (along m under swap), and chooses its cluster.
HOPPER_TILES = [
    # Large products.
    tile(128, 256, 64),
    tile(256, 128, 64, swap=True),
    # One or two waves.
    tile(128, 192, 64),
    tile(192, 128, 64, swap=True),
    tile(128, 128, 64),
    tile(128, 64, 64),
    # Small products, and a few tokens.
    tile(64, 96, 128, default=False),
    tile(64, 64, 128),
    tile(64, 64, 128, swap=True, default=False),
    tile(64, 32, 128),
    tile(32, 64, 128, swap=True),
    tile(64, 16, 256),
    # Unaligned operands that are small, are read once, or may not be repacked. Their loads pass
    # through the L1 cache, and fewer stages leave more room for it.
    tile(64, 32, 64, unaligned=True),
    tile(64, 64, 128, unaligned=True, stages=4),
    tile(128, 128, 32, unaligned=True, stages=4),
    tile(128, 128, 64, unaligned=True, stages=3, warps=4),
]

kernels(family="sm90_wgmma", types=HALVES, layouts=["nn", "nt", "tt"], tiles=HOPPER_TILES)

# A fused kernel serves plain products as fast, so the default set needs no plain twin of it.
kernels(family="sm90_wgmma", types=HALVES, layouts=["tn"], tiles=HOPPER_TILES, epilogue="fused")
kernels(family="sm90_wgmma", types=HALVES, layouts=["tn"], tiles=HOPPER_TILES, default=False)

# These deal some sizes more evenly among the SMs. The default set has each where it gains most.
for one, layouts in [
    (tile(256, 160, 64), "tt fused"),
    (tile(160, 256, 64, swap=True), "nn tt fused"),
    (tile(192, 192, 64), "nn nt tt fused"),
    (tile(192, 192, 64, swap=True), "nt fused"),
    (tile(192, 128, 64, stages=5), "nn nt fused"),
    (tile(128, 128, 64, swap=True), "tt fused"),
    (tile(128, 96, 64), "nn fused"),
    (tile(64, 128, 64), "nn nt fused"),
    (tile(192, 64, 64, swap=True), "fused"),
    (tile(128, 64, 64, swap=True), "tt fused"),
]:
    for layout in EVERY_LAYOUT:
        kernels("sm90_wgmma", HALVES, [layout], [one], default=layout in layouts)
    if "fused" in layouts:
        kernels("sm90_wgmma", HALVES, ["tn"], [one], epilogue="fused")

kernels(
    family="sm90_wgmma",
    types=["bf16_f32_f32", "f16_f32_f32"],
    layouts=EVERY_LAYOUT,
    tiles=[
        tile(128, 256, 64),
        tile(128, 128, 64),
        tile(128, 128, 64, swap=True, default=False),
        tile(64, 64, 128),
        tile(64, 32, 128),
        tile(64, 32, 64, unaligned=True),
    ],
)

# For the types below, a tn kernel serves the other layouts too.
FP8_TILES = [
    tile(256, 128, 128),
    tile(128, 256, 128, swap=True),
    tile(128, 192, 128, cluster=(2, 1)),
    tile(128, 64, 128),
    tile(64, 64, 256),
    tile(64, 16, 512),
    tile(64, 32, 128, unaligned=True),
    tile(128, 256, 128, arithmetic="fastacc"),
]

kernels("sm90_wgmma", ["e4m3_f32_bf16"], ["tn"], FP8_TILES, epilogue="fused")
kernels("sm90_wgmma", ["e4m3_f32_bf16"], ["tn"], FP8_TILES, default=False)

kernels(
    family="sm90_wgmma",
    types=["e4m3_f32_e4m3"],
    layouts=["tn"],
    tiles=[tile(128, 192, 128), tile(64, 64, 256)],
    epilogue="fused",
)

kernels(
    family="sm90_wgmma",
    types=["s8_s32_bf16"],
    layouts=["tn"],
    tiles=[tile(128, 256, 128), tile(64, 64, 256)],
    epilogue="fused",
)

kernels(
    family="sm90_wgmma",
    types=["s8_s32_s32"],
    layouts=["tn"],
    tiles=[
        tile(128, 256, 128),
        tile(64, 64, 256),
        tile(64, 32, 128, unaligned=True, default=False),
    ],
)

# One tile for every 8-bit type. The default set has each mix of inputs.
USUAL_8_BITS = [
    *every("e4m3", "f32", "f32"),
    *every("e5m2 e4m3xe5m2 e5m2xe4m3", "f32", "bf16"),
    *every("s8 u8 s8xu8 u8xs8", "s32", "s32"),
    *every("s8", "s32", "u8"),
]

kernels(
    family="sm90_wgmma",
    types=USUAL_8_BITS,
    layouts=["tn"],
    tiles=[tile(128, 128, 128)],
)

kernels(
    family="sm90_wgmma",
    types=[*every("e4m3", "f32", "bf16 f16"), *every("s8", "s32", "bf16 f16 s8")],
    layouts=["tn"],
    tiles=[tile(128, 128, 128)],
    epilogue="fused",
)

kernels(
    family="sm90_wgmma",
    types=[types for types in FP8 + INT8 if types not in USUAL_8_BITS],
    layouts=["tn"],
    tiles=[tile(128, 128, 128)],
    default=False,
)

kernels(
    family="sm90_wgmma",
    types=["tf32_f32_f32"],
    layouts=["tn"],
    tiles=[
        tile(128, 256, 32),
        tile(128, 128, 32),
        tile(64, 64, 64),
        tile(64, 32, 32, unaligned=True),
    ],
)

# Writing D takes most of its time, and only this family multiplies meanwhile.
kernel("sm90_wgmma_b1_s32_s32_tn_128x256x1024_and")

# These save the transposing of one operand.
kernel("sm90_wgmma_tf32_f32_f32_nn_128x256x32")
kernel("sm90_wgmma_tf32_f32_f32_nn_64x64x64")
kernel("sm90_wgmma_tf32_f32_f32_tt_256x128x32_swap")

kernels(
    family="sm90_wgmma",
    types=["f32_f32_f32"],
    layouts=["tn"],
    tiles=[tile(256, 128, 16, arithmetic="tf32x3"), tile(128, 64, 32, arithmetic="tf32x3")],
)

# A cluster that is named is fixed.
kernel("sm90_wgmma_bf16_f32_bf16_tn_128x256x64_c2x1")

# The widest tile of 192 rows. Its B must be K-major to be loaded in whole rows of a panel.
kernel("sm90_wgmma_bf16_f32_bf16_tn_192x200x64")

kernels(
    family="sm90_mma",
    types=["f64_f64_f64"],
    layouts=EVERY_LAYOUT,
    tiles=[tile(128, 128, 16), tile(64, 32, 16)],
)

kernels(
    family="sm90_mma",
    types=["cf64_cf64_cf64"],
    layouts=EVERY_LAYOUT,
    tiles=[tile(64, 128, 8)],
)

# ---- Hopper: gates, block scales and groups. A gated tile's m counts both matrices of weights.

kernels(
    family="sm90_wgmma",
    types=HALVES,
    layouts=["tn"],
    tiles=[tile(256, 128, 64, swap=True), tile(128, 128, 64), tile(128, 32, 128)],
    epilogue="gated",
)

kernels(
    family="sm90_wgmma",
    types=["e4m3_f32_bf16"],
    layouts=["tn"],
    tiles=[tile(256, 128, 128), tile(128, 32, 256)],
    epilogue="gated",
)

kernels(
    family="sm90_wgmma",
    types=["e4m3_f32_bf16"],
    layouts=["tn"],
    tiles=[
        tile(128, 256, 128, swap=True, arithmetic="blockscale"),
        tile(128, 128, 128, swap=True, arithmetic="blockscale"),
        tile(64, 128, 256, swap=True, arithmetic="blockscale"),
        tile(64, 64, 256, arithmetic="blockscale"),
        tile(64, 16, 512, arithmetic="blockscale"),
    ],
    epilogue="fused",
)

kernels(
    family="sm90_wgmma",
    types=HALVES,
    layouts=["tn"],
    tiles=[
        tile(128, 256, 64, epilogue="fused"),
        tile(128, 64, 128, epilogue="fused"),
        tile(256, 128, 64, epilogue="gated"),
    ],
    grouped=True,
)

kernels(
    family="sm90_wgmma",
    types=["e4m3_f32_bf16"],
    layouts=["tn"],
    tiles=[
        tile(256, 128, 128, epilogue="fused"),
        tile(128, 256, 128, swap=True, arithmetic="blockscale"),
        tile(128, 64, 128, arithmetic="blockscale"),
        tile(256, 64, 128, arithmetic="blockscale", epilogue="gated"),
    ],
    grouped=True,
)

# ---- Ampere and Ada. Blackwell takes these too.

kernels(
    family="sm89_mma",
    types=FP8,
    layouts=["tn"],
    tiles=[
        tile(128, 128, 64, warps=8),
        tile(64, 32, 128),
        tile(128, 128, 64, arithmetic="fastacc"),
        tile(64, 64, 64, unaligned=True),
    ],
    fallback=True,
)

kernels(
    family="sm80_mma",
    types=HALVES,
    layouts=EVERY_LAYOUT,
    tiles=[
        tile(256, 128, 64),
        tile(128, 128, 64),
        tile(128, 128, 32),
        tile(128, 64, 32),
        tile(64, 64, 64),
        tile(64, 16, 128, slices=2),
        tile(64, 64, 32, unaligned=True),
    ],
    fallback=True,
)

kernels(
    family="sm80_mma",
    types=["bf16_f32_f32", "f16_f32_f32"],
    layouts=EVERY_LAYOUT,
    tiles=[tile(128, 128, 32), tile(64, 64, 64)],
    fallback=True,
)

kernels(
    family="sm80_mma",
    types=["f16_f16_f16"],
    layouts=EVERY_LAYOUT,
    tiles=[tile(128, 128, 64)],
)

kernels(
    family="sm80_mma",
    types=["tf32_f32_f32"],
    layouts=["nn", "tn"],
    tiles=[tile(128, 128, 16), tile(64, 64, 32)],
    fallback=True,
)

# With B across k, four warps would run out of registers.
kernels(
    family="sm80_mma",
    types=["tf32_f32_f32"],
    layouts=["nt", "tt"],
    tiles=[tile(128, 128, 16, warps=8), tile(64, 64, 32)],
    fallback=True,
)

kernels(
    family="sm80_mma",
    types=["f64_f64_f64"],
    layouts=EVERY_LAYOUT,
    tiles=[tile(128, 128, 16), tile(32, 32, 16)],
    fallback=True,
)

kernels(
    family="sm80_mma",
    types=["cf64_cf64_cf64"],
    layouts=EVERY_LAYOUT,
    tiles=[tile(64, 64, 8)],
    fallback=True,
)

kernels(
    family="sm80_mma",
    types=INT8,
    layouts=["tn"],
    tiles=[tile(128, 128, 128), tile(64, 32, 128), tile(64, 64, 64, unaligned=True)],
    fallback=True,
)

kernels(
    family="sm80_mma",
    types=["s4_s32_s32", "u4_s32_s32"],
    layouts=["tn"],
    tiles=[tile(128, 128, 128)],
)

kernels(
    family="sm80_mma",
    types=INT4,
    layouts=["tn"],
    tiles=[tile(64, 64, 256)],
    default=False,
)

kernels(
    family="sm80_mma",
    types=["b1_s32_s32"],
    layouts=["tn"],
    tiles=[tile(128, 128, 512), tile(128, 128, 1024, arithmetic="and")],
)

kernels(
    family="sm80_mma",
    types=HALVES,
    layouts=["tn"],
    tiles=[
        tile(256, 128, 64, epilogue="fused"),
        tile(128, 128, 32, epilogue="fused"),
        tile(64, 64, 64, epilogue="fused"),
        tile(64, 16, 128, slices=2, epilogue="fused"),
        tile(128, 128, 32, epilogue="gated"),
        tile(128, 32, 64, epilogue="gated"),
        tile(128, 128, 32, grouped=True),
        tile(64, 32, 128, grouped=True),
    ],
    fallback=True,
)

kernels(
    family="sm80_mma",
    types=every("s8", "s32", "bf16 f16 s8"),
    layouts=["tn"],
    tiles=[tile(128, 128, 128), tile(64, 32, 128)],
    epilogue="fused",
    fallback=True,
)

kernels(
    family="sm89_mma",
    types=["e4m3_f32_bf16"],
    layouts=["tn"],
    tiles=[
        tile(128, 128, 64, warps=8),
        tile(64, 32, 128),
        tile(64, 32, 128, grouped=True),
    ],
    epilogue="fused",
    fallback=True,
)

kernels(
    family="sm89_mma",
    types=["e4m3_f32_e4m3"],
    layouts=["tn"],
    tiles=[tile(128, 128, 64, warps=8)],
    epilogue="fused",
    fallback=True,
)

# ---- Turing and Volta

kernels(
    family="sm75_mma",
    types=["f16_f32_f16"],
    layouts=["tn"],
    tiles=[tile(128, 128, 32), tile(64, 64, 32)],
    epilogue="fused",
    fallback=True,
)

kernels(
    family="sm75_mma",
    types=every("s8", "s32", "f16 s8"),
    layouts=["tn"],
    tiles=[tile(128, 128, 64)],
    epilogue="fused",
    fallback=True,
)

kernels(
    family="sm75_mma",
    types=["f16_f32_f16", "f16_f32_f32", "f16_f16_f16"],
    layouts=EVERY_LAYOUT,
    tiles=[
        tile(128, 256, 32),
        tile(128, 128, 32),
        tile(64, 64, 32),
        tile(64, 64, 32, unaligned=True),
    ],
    fallback=True,
)

kernels(
    family="sm75_mma",
    types=INT8,
    layouts=["tn"],
    tiles=[tile(128, 128, 64), tile(64, 32, 128), tile(64, 64, 64, unaligned=True)],
    fallback=True,
)

kernels(
    family="sm75_mma",
    types=INT4,
    layouts=["tn"],
    tiles=[tile(128, 128, 128)],
    fallback=True,
)

kernels(
    family="sm75_mma",
    types=["b1_s32_s32"],
    layouts=["tn"],
    tiles=[tile(128, 128, 512)],
    fallback=True,
)

kernels(
    family="sm70_mma",
    types=["f16_f32_f16", "f16_f32_f32", "f16_f16_f16"],
    layouts=EVERY_LAYOUT,
    tiles=[tile(128, 128, 32), tile(64, 64, 32), tile(64, 64, 32, unaligned=True)],
    fallback=True,
)

# ---- wmma, on request only: the mma families have all of its types.

kernels(
    family="sm75_wmma",
    types=["s8_s32_s32"],
    layouts=EVERY_LAYOUT,
    tiles=[tile(128, 128, 64)],
    default=False,
)

kernels(
    family="sm75_wmma",
    types=["s4_s32_s32"],
    layouts=["tn"],
    tiles=[tile(128, 128, 128)],
    default=False,
)

kernels(
    family="sm75_wmma",
    types=["b1_s32_s32"],
    layouts=["tn"],
    tiles=[tile(128, 128, 512)],
    default=False,
)

kernels(
    family="sm70_wmma",
    types=["f16_f32_f16", "f16_f32_f32", "f16_f16_f16"],
    layouts=EVERY_LAYOUT,
    tiles=[tile(128, 128, 32)],
    default=False,
)

# ---- Without tensor cores

kernels(
    family="sm50_simt",
    types=["f32_f32_f32"],
    layouts=EVERY_LAYOUT,
    tiles=[tile(128, 128, 8), tile(64, 64, 16)],
)

kernels(
    family="sm50_simt",
    types=["cf32_cf32_cf32"],
    layouts=EVERY_LAYOUT,
    tiles=[tile(64, 64, 8)],
)

kernels(
    family="sm50_simt",
    types=["f64_f64_f64"],
    layouts=EVERY_LAYOUT,
    tiles=[tile(128, 128, 8), tile(32, 32, 16)],
    fallback=True,
)

kernels(
    family="sm50_simt",
    types=["cf64_cf64_cf64"],
    layouts=EVERY_LAYOUT,
    tiles=[tile(64, 64, 8)],
    fallback=True,
)

kernels(
    family="sm50_simt",
    types=["bf16_f32_bf16", "bf16_f32_f32", "f16_f32_f16", "f16_f32_f32"],
    layouts=EVERY_LAYOUT,
    tiles=[tile(128, 128, 8)],
    fallback=True,
)

kernels(
    family="sm60_simt",
    types=["f16_f16_f16"],
    layouts=EVERY_LAYOUT,
    tiles=[tile(128, 128, 16)],
    fallback=True,
)

kernels(
    family="sm61_simt",
    types=every("s8", "s32", "s32 s8 u8"),
    layouts=EVERY_LAYOUT,
    tiles=[tile(128, 128, 32)],
    fallback=True,
)

kernel("sm50_simt_f32_f32_f32_tn_128x128x8_epi_fused", default=False)

# ---- An epilogue of one's own. It brings a few kernels for every architecture.

epilogue(
    "residual_cap",
    "cap * tanh((acc + residual) / cap)",
    inputs={"residual": "matrix", "cap": "scalar"},
    default=False,
)
