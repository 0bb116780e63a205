"""The manifest of own_epilogue.cpp. It may lie anywhere: configure.py --manifest FILE."""

epilogue(  # noqa: F821
    "leaky_residual",
    "(acc if acc > 0 else slope * acc) + residual",
    inputs={"slope": "scalar", "residual": "matrix"},
    types=["bf16_f32_bf16"],
    layouts=["tn"],
)
