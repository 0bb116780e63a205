"""The skinny families: their names, their rules, and how filters choose them."""

from dataclasses import replace

import pytest

from generator.errors import ConfigureError
from generator.families import FAMILIES
from generator.filters.catalogue import read_catalogue
from generator.filters.patterns import patterns_of_flag
from generator.filters.selection import select
from generator.kernel.names import KernelName
from generator.kernel.serving import serves
from generator.kernel.targets import TARGETS

SHIPPED = read_catalogue()
SIMT = "sm50_skinnysimt_f32_f32_f32_tn_4x1x4"
MMA = "sm80_skinnymma_bf16_f32_bf16_tn_16x8x64"


def describe(text):
    name = KernelName.parse(text).resolved(SHIPPED.epilogues)
    return FAMILIES[name.family].describe(name, TARGETS[90])


def chosen(*include, exclude=(), arch=90, catalogue=SHIPPED):
    patterns = patterns_of_flag("--kernels", include), patterns_of_flag("--exclude", exclude)
    return {
        str(kernel.name) for kernel, _ in select(catalogue, [TARGETS[arch]], *patterns).instances
    }


def skinny(names):
    return {name for name in names if "_skinny" in name}


@pytest.mark.parametrize(
    "text", [SIMT, f"{SIMT}_stages2", MMA, f"{MMA}_epi_fused", f"{MMA}_epi_residual_cap"]
)
def test_a_kernel_leaves_its_layout_alignment_and_shared_memory_to_the_plan(text):
    kernel = describe(text)
    assert str(kernel.name) == text
    assert FAMILIES[kernel.name.family].algorithm == "skinny"
    assert (kernel.shared_bytes, kernel.alignment) == (0, 4 if "_f32_f32_f32_" in text else 2)
    assert all(serves(kernel, replace(kernel.name, layout=one)) for one in ("nn", "nt", "tt"))
    assert chosen(text) == {text}


def test_a_larger_tile_leaves_room_for_fewer_threads():
    small, large = (describe(SIMT.replace("4x1x4", tile)).threads for tile in ("1x1x4", "8x8x4"))
    assert 1024 >= small > large >= 32


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SIMT.replace("_tn_", "_nn_"), "no layout but tn"),
        (f"{MMA}_c2x1", "no cluster"),
        (f"{MMA}_swap", "no swap"),
        (f"{MMA}_warps4", "no warps"),
        (f"{MMA}_unaligned", "no unaligned"),
        (f"{MMA}_slice2", "slice"),
        (f"{MMA}_grouped", "no gates and no groups"),
        (f"{MMA}_epi_gated", "no gates and no groups"),
        (f"{MMA}_stages9", "stages is 9"),
        (MMA.replace("16x8x64", "8x8x64"), "multiple of the instruction's 16x8x16"),
        ("sm75_skinnymma_f16_f32_f16_tn_16x8x8", "multiple of 32 bytes"),
        (SIMT.replace("4x1x4", "4x1x64"), "it is unrolled"),
        (SIMT.replace("4x1x4", "32x32x4"), "accumulators need 1024 registers"),
    ],
)
def test_an_impossible_kernel_is_refused_with_the_cause(text, cause):
    with pytest.raises(ConfigureError, match=cause):
        chosen(text)


def test_patterns_tell_skinny_kernels_from_tiled_ones():
    default, only = chosen(), chosen("*_skinny*")
    assert only == skinny(only) >= skinny(default) != set()
    assert chosen(exclude=["*_skinny*"]) == default - only
    assert not skinny(chosen("*_simt_*", "*_mma_*"))


def test_a_signature_gets_the_same_skinny_kernels_in_every_layout():
    (found,) = {frozenset(skinny(chosen(f"f32_f32_f32_{one}"))) for one in ("nn", "nt", "tn", "tt")}
    assert found
    assert not skinny(chosen("bf16_f32_bf16_tn_epi_gated", "bf16_f32_bf16_tn_grouped"))


def test_a_signature_that_only_skinny_kernels_serve_gets_stock_tiles_too(write):
    before = chosen("bf16_f32_f32_tt_epi_fused")
    own = "sm80_skinnymma_bf16_f32_f32_tn_48x8x16_epi_fused"
    catalogue = read_catalogue([write("mine.py", f'kernel("{own}")')])
    assert before - skinny(before)
    assert chosen("bf16_f32_f32_tt_epi_fused", catalogue=catalogue) == before | {own}


def test_a_fallback_yields_only_to_a_family_of_its_own_algorithm(write):
    lines = """
kernels("sm50_skinnysimt", ["f16_f32_f32", "f32_f32_f32"], ["tn"], [tile(3, 1, 4)], fallback=True)
"""
    half, single = (f"sm50_skinnysimt_{one}_f32_f32_tn_3x1x4" for one in ("f16", "f32"))
    catalogue = read_catalogue([write("mine.py", lines)])
    assert chosen(arch=70, catalogue=catalogue) >= {half, single}
    assert chosen(arch=80, catalogue=catalogue) & {half, single} == {single}
