"""The Hopper kernels of tf32, fp8, 8-bit integers, bits and split f32."""

import pytest

from generator.emission.emit import render
from generator.errors import ConfigureError
from generator.families import FAMILIES
from generator.kernel.names import KernelName, Shape
from generator.kernel.targets import TARGETS


def describe(text):
    return FAMILIES["sm90_wgmma"].describe(KernelName.parse(f"sm90_wgmma_{text}"), TARGETS[90])


@pytest.mark.parametrize(
    ("text", "instruction", "last_operands"),
    [
        ("bf16_f32_f32_tn_64x16x64", "m64n16k16.f32.bf16.bf16", "accumulate, 1, 1, %11, %12;"),
        ("tf32_f32_f32_tn_64x16x32", "m64n16k8.f32.tf32.tf32", "accumulate, 1, 1;"),
        ("tf32_f32_f32_nn_64x16x32", "m64n16k8.f32.tf32.tf32", "{%8, %9, %10, %11}, %12, accum"),
        ("f32_f32_f32_tn_64x16x32_tf32x3", "m64n16k8.f32.tf32.tf32", "accumulate, 1, 1;"),
        ("e4m3xe5m2_f32_f16_tn_64x16x128", "m64n16k32.f32.e4m3.e5m2", "accumulate, 1, 1;"),
        ("e4m3xe5m2_f32_f16_tn_16x64x128_swap", "m64n16k32.f32.e5m2.e4m3", "accumulate, 1, 1;"),
        ("u8xs8_s32_s8_tn_64x16x32", "m64n16k32.s32.u8.s8", "accumulate;"),
        ("b1_s32_s32_tn_64x16x256_and", "m64n16k256.s32.b1.b1.and.popc", "accumulate;"),
    ],
)
def test_the_instruction_takes_the_types_of_its_rows_first(text, instruction, last_operands):
    (wrapper,) = describe(text).wrappers
    source = render(wrapper.template, wrapper=wrapper)
    assert f"wgmma.mma_async.sync.aligned.{instruction} " in source
    assert last_operands in source


@pytest.mark.parametrize(
    ("text", "promotes", "defers"),
    [
        ("e4m3_f32_bf16_tn_128x192x128", True, False),
        ("e4m3_f32_bf16_tn_128x192x128_fastacc", False, True),
        ("e5m2_f32_bf16_tn_128x128x128", True, True),
        ("f32_f32_f32_tn_256x128x16_tf32x3", True, False),
        ("tf32_f32_f32_tn_128x128x32", False, True),
        ("s8_s32_s8_tn_128x256x128", False, True),
    ],
)
def test_runs_take_registers_that_could_have_held_results(text, promotes, defers):
    policy = describe(text).policy
    assert (policy["promotes"], policy["defer_stores"]) == (promotes, defers)


def test_a_stage_of_tf32x3_holds_both_parts():
    split = describe("f32_f32_f32_tn_128x128x16_tf32x3")
    plain = describe("tf32_f32_f32_tn_128x128x32")
    for field in ("depth", "a_bytes", "b_bytes", "a_swizzle", "b_swizzle"):
        assert split.policy[field] == plain.policy[field]


def test_integer_tiles_narrow_in_steps_of_sixteen():
    kernel = describe("s8_s32_s8_tn_128x128x128_swap")
    assert kernel.least_tile == Shape(16, 128, 128)
    assert [wrapper.shape.n for wrapper in kernel.wrappers] == [128, 112, 96, 80]


def test_only_tn_kernels_without_a_choice_take_the_other_layouts():
    assert describe("tf32_f32_f32_tn_64x64x32").any_layout
    assert describe("s8_s32_s32_tn_64x64x64_unaligned").any_layout
    assert not describe("tf32_f32_f32_nn_64x64x32").any_layout
    assert not describe("f16_f32_f16_tn_64x64x64").any_layout


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("s8_s32_s32_nn_128x128x32", "reads s8 only along k, so the layout must be tn"),
        ("tf32_f32_f32_nn_128x128x32_swap", "nn without swap, tt with it, or tn"),
        ("tf32_f32_f32_nn_128x128x24", r"24 = 1 x 16 \+ 8"),
        ("f32_f32_f32_tn_128x128x32", "only in the variant tf32x3"),
        ("f32_f32_f32_tn_64x64x32_unaligned_tf32x3", "split copies"),
        ("f32_f32_f32_tn_64x64x24_tf32x3", r"24 = 1 x 16 \+ 8"),
        ("e4m3_f32_bf16_tn_128x128x64", r"64 = 0 x 128 \+ 64"),
        ("e4m3_f32_bf16_tn_256x192x128", "beside those of a promotion interval"),
        ("s8_s32_s32_tn_64x40x32", r"40 = 2 x 16 \+ 8"),
        ("b1_s32_s32_tn_64x64x256", "only in the variant and"),
        ("b1_s32_s32_tn_64x64x256_unaligned_and", "never unaligned"),
        ("b1_s32_s32_tn_64x64x128_and", r"128 = 0 x 256 \+ 128"),
    ],
)
def test_an_impossible_kernel_says_why(text, reason):
    with pytest.raises(ConfigureError, match=reason):
        describe(text)
