"""A user's manifest for release 0.1, with every word and argument. Never edit it."""

# ruff: noqa: F821

kernels(
    family="sm90_wgmma",
    types=["e4m3xe5m2_f32_f16"],
    layouts=["tn"],
    tiles=[
        tile(128, 72, 128, cluster=(2, 1), arithmetic="fastacc", stages=3, warps=8),
        tile(72, 128, 128, swap=True, unaligned=True, default=False),
        tile(128, 72, 128, arithmetic="blockscale", grouped=True, epilogue="gated"),
    ],
)
kernels("sm80_mma", ["f16_f32_f32"], ["nn", "tn"], [tile(48, 32, 64, slices=2)], fallback=True)
kernels(
    "sm50_simt",
    ["f32_f32_f32"],
    ["tn"],
    [tile(24, 20, 8)],
    grouped=True,
    epilogue="kept",
    default=False,
)
kernel("sm50_simt_f32_f32_f32_nn_24x20x8", default=False)
epilogue(
    "kept",
    "gelu(acc * gain + shift) ** 2 if rest > 0.5 else clamp(-acc / top, 0, 6)",
    inputs={"gain": "row", "shift": "column", "rest": "matrix", "top": "scalar"},
    types=["f16_f32_f16"],
    layouts=["nn"],
    default=False,
)
