"""How kernels are spelled."""

from dataclasses import replace

import pytest

from generator.errors import ConfigureError
from generator.filters.catalogue import read_catalogue
from generator.kernel.names import KernelName, Shape, Types

STEM = "sm90_wgmma_bf16_f32_bf16_tn_128x256x64"


def test_a_name_gives_every_choice():
    assert KernelName.parse(f"{STEM}_c2x1_stages3_warps8") == KernelName(
        family="sm90_wgmma",
        types=Types("bf16", "bf16", "f32", "bf16"),
        layout="tn",
        tile=Shape(128, 256, 64),
        cluster=Shape(2, 1),
        stages=3,
        warps=8,
    )


def test_unaligned_comes_before_the_overrides():
    name = KernelName.parse(f"{STEM}_unaligned_stages3")
    assert (name.unaligned, name.stages) == (True, 3)
    assert str(name) == f"{STEM}_unaligned_stages3"
    assert not KernelName.parse(STEM).unaligned


def test_swap_comes_between_the_cluster_and_unaligned():
    name = KernelName.parse(f"{STEM}_c2x1_swap_unaligned")
    assert (name.cluster, name.swap, name.unaligned) == (Shape(2, 1), True, True)
    assert str(name) == f"{STEM}_c2x1_swap_unaligned"
    assert not KernelName.parse(f"{STEM}_unaligned").swap
    assert not KernelName.parse(f"{STEM}_swap").unaligned


def test_slices_follow_the_cluster_and_the_arithmetic_precedes_the_overrides():
    text = "sm80_mma_b1_s32_s32_tn_64x64x512_c2x1_slice2_swap_unaligned_and_stages3"
    name = KernelName.parse(text)
    assert (name.slices, name.arithmetic, name.stages) == (2, "and", 3)
    assert str(name) == text


def test_groups_follow_the_arithmetic_and_the_epilogue_comes_last():
    text = "sm90_wgmma_e4m3_f32_bf16_tn_64x64x128_swap_blockscale_grouped_stages3_warps8_epi_gated"
    name = KernelName.parse(text)
    assert (name.arithmetic, name.grouped, name.epilogue) == ("blockscale", True, "gated")
    assert name.gated
    assert str(name) == text
    assert not KernelName.parse(f"{STEM}_epi_fused").gated


@pytest.mark.parametrize("epilogue", ["grouped", "a_stages3", "epi_epi", "a_tn_8x8x8"])
def test_all_after_epi_is_the_epilogues_name(epilogue):
    name = KernelName.parse(f"{STEM}_epi_{epilogue}")
    assert name == replace(KernelName.parse(STEM), epilogue=epilogue)


def test_unlike_inputs_are_joined_by_x():
    types = Types.parse("e4m3xe5m2_f32_bf16")
    assert (types.a, types.b) == ("e4m3", "e5m2")
    assert str(types) == "e4m3xe5m2_f32_bf16"


def test_every_shipped_name_reads_back_as_its_kernel():
    for text, entry in read_catalogue().entries.items():
        assert KernelName.parse(text) == entry.name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a kernel name"),
        ("sm90_wgmma_bf16_f32_bf16_tn_128x256", "is not a kernel name"),
        ("sm90_wgmma_bf16_f32_bf16_tn_0x256x64", "is not a kernel name"),
        ("sm90_wgmma_bf16_f32_bf16_tn_064x256x64", "is not a kernel name"),
        ("sm90_wgmma_bf16_f32_tn_128x256x64", "are not <input>_<accumulator>_<output>"),
        ("sm90_wgmma_bf17_f32_bf16_tn_128x256x64", "unknown type 'bf17'"),
        ("sm90_wgmma_bf16_f32_bf16_tx_128x256x64", "unknown layout 'tx'"),
        (f"{STEM}_turbo", "unknown variants 'turbo'"),
        (f"{STEM}_stages3_c2x1", "in order"),
        (f"{STEM}_stages3_unaligned", "in order"),
        (f"{STEM}_unaligned_unaligned", "in order"),
        (f"{STEM}_swap_c2x1", "in order"),
        (f"{STEM}_unaligned_swap", "in order"),
        (f"{STEM}_swap_slice2", "in order"),
        (f"{STEM}_fastacc_tf32x3", "in order"),
        (f"{STEM}_fastacc", "fastacc is for e4m3 and e5m2 inputs, not for bf16_f32_bf16"),
        (f"{STEM}_blockscale", "blockscale is for e4m3 and e5m2 inputs"),
        (f"{STEM}_stages3_grouped", "in order"),
        (f"{STEM}_epi_", "unknown variants 'epi_'"),
        ("sm50_simt_f64_f64_f64_tn_32x32x8_epi_fused", "cannot have the f64 output"),
        ("sm50_simt_cf32_cf32_cf32_tn_32x32x8_epi_fused", "cannot have the cf32 output"),
        ("sm50_simt_cf64_cf64_cf64_tn_32x32x8_epi_gated", "cannot have the cf64 output"),
        ("sm80_mma_s8_s32_s32_tn_64x64x64_epi_fused", "cannot have the s32 output"),
        (f"{STEM}_slice1", f"its name is '{STEM}'"),
        (f"{STEM}_c1x1", f"its name is '{STEM}'"),
        ("sm90_wgmma_bf16xbf16_f32_bf16_tn_128x256x64", f"its name is '{STEM}'"),
    ],
)
def test_a_wrong_name_says_what_is_wrong(text, message):
    with pytest.raises(ConfigureError, match=message):
        KernelName.parse(text)
