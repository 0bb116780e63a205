"""The kernels that tilewright offers. This is the one file to edit; docs/manifest.md has more.

An entry stands for every combination of its types, layouts and tiles.
  types    <input>_<accumulator>_<output>
  layouts  BLAS's transa and transb; a PyTorch linear layer is "tn"
  tiles    tile(m, n, k), optionally with cluster=(2, 1), swap=True, unaligned=True, stages=4,
           warps=8 or default=False
To add one kernel alone, name it: kernel("sm90_wgmma_bf16_f32_bf16_tn_128x144x64")
"""

from .entries import kernel, kernels, tile

# A plan may narrow a Hopper tile along n (along m under swap), and chooses its cluster.
kernels(
    family="sm90_wgmma",
    types=["bf16_f32_bf16", "f16_f32_f16"],
    layouts=["nn", "nt", "tn", "tt"],
    tiles=[
        # Large products.
        tile(128, 256, 64),
        tile(256, 128, 64, swap=True),
        # Those that these fit into one wave fewer.
        tile(256, 160, 64),
        tile(160, 256, 64, swap=True),
        tile(192, 192, 64),
        tile(192, 192, 64, swap=True),
        # One or two waves.
        tile(128, 192, 64),
        tile(192, 128, 64, swap=True),
        tile(192, 128, 64, stages=5),
        tile(128, 128, 64),
        tile(128, 128, 64, swap=True),
        tile(128, 96, 64),
        tile(128, 64, 64),
        tile(64, 128, 64),
        tile(128, 64, 64, swap=True),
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
        tile(64, 128, 64, unaligned=True, stages=4),
        tile(128, 128, 32, unaligned=True, stages=4),
        tile(128, 128, 64, unaligned=True, stages=3, warps=4),
    ],
)

kernels(
    family="sm90_wgmma",
    types=["bf16_f32_f32", "f16_f32_f32"],
    layouts=["nn", "nt", "tn", "tt"],
    tiles=[
        tile(128, 256, 64),
        tile(128, 128, 64),
        tile(128, 128, 64, swap=True, default=False),
        tile(64, 64, 128),
        tile(64, 32, 128),
        tile(64, 32, 64, unaligned=True),
    ],
)

kernels(
    family="sm50_simt",
    types=["f32_f32_f32"],
    layouts=["nn", "nt", "tn", "tt"],
    tiles=[
        tile(128, 128, 8),
        tile(64, 64, 16),
    ],
)

kernels(
    family="sm50_simt",
    types=["f64_f64_f64"],
    layouts=["nn", "nt", "tn", "tt"],
    tiles=[
        tile(128, 128, 8),
        tile(32, 32, 16),
    ],
)

kernels(
    family="sm50_simt",
    types=["bf16_f32_bf16", "bf16_f32_f32", "f16_f32_f16", "f16_f32_f32"],
    layouts=["nn", "nt", "tn", "tt"],
    tiles=[
        tile(128, 128, 8),
    ],
    fallback=True,  # In the default set only where no faster family has these types.
)

# A cluster that is named is fixed.
kernel("sm90_wgmma_bf16_f32_bf16_tn_128x256x64_c2x1")

# The widest tile of 192 rows. Its B must be K-major to be loaded in whole rows of a panel.
kernel("sm90_wgmma_bf16_f32_bf16_tn_192x200x64")
