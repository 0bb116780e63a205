"""A signature in a filter chooses the kernels that serve it."""

import itertools
import re

import pytest

from generator.errors import ConfigureError
from generator.families import FAMILIES
from generator.filters.catalogue import read_catalogue
from generator.filters.patterns import patterns_of_flag
from generator.filters.selection import select
from generator.filters.signatures import Signature
from generator.kernel.targets import TARGETS

CATALOGUE = read_catalogue()


def chosen(*include, exclude=(), arch=(90,)):
    """Names, each with its architecture."""
    selection = select(
        CATALOGUE,
        [TARGETS[number] for number in arch],
        patterns_of_flag("--kernels", include),
        patterns_of_flag("--exclude", exclude),
    )
    return {(str(kernel.name), kernel.target.number) for kernel, _ in selection.instances}


@pytest.fixture(scope="module")
def default():
    return chosen(arch=(80, 90))


def test_each_target_gets_its_own_default_kernels(default):
    serving = re.compile("_bf16_f32_bf16_nt_|_skinny[a-z]+_bf16_f32_bf16_tn_")
    expected = {(name, arch) for name, arch in default if serving.search(name)}
    assert chosen("bf16_f32_bf16_nt", arch=(80, 90)) == expected


def test_fused_kernels_serve_plain_products_but_not_the_reverse():
    plain, fused = chosen("bf16_f32_bf16_tn"), chosen("bf16_f32_bf16_tn_epi_fused")
    assert fused < plain
    assert all(name.endswith("_epi_fused") for name, _ in fused)
    assert not any("gated" in name or "grouped" in name for name, _ in plain)


def test_less_precision_comes_only_on_request():
    exact, fast = chosen("e4m3_f32_bf16_tn"), chosen("e4m3_f32_bf16_tn_fastacc")
    assert exact < fast
    assert all("_fastacc" in name for name, _ in fast - exact)
    assert not any("_fastacc" in name or "_blockscale" in name for name, _ in exact)


@pytest.mark.parametrize("arch", [61, 80])
def test_a_permission_that_the_architecture_cannot_use_gets_the_plain_kernels(arch):
    plain = chosen("f32_f32_f32_tn_epi_fused", arch=(arch,))
    assert chosen("f32_f32_f32_tn_tf32x3_epi_fused", arch=(arch,)) == plain


def test_a_kernel_for_any_layout_serves_the_others():
    assert chosen("s8_s32_s32_nn") == chosen("s8_s32_s32_tn")


@pytest.mark.upkeep
def test_a_signature_outside_the_default_set_gets_stock_tiles():
    tiles = ("128x256x64", "128x128x64", "64x64x128", "64x16x256")
    names = {(f"sm90_wgmma_bf16_f32_f16_nn_{tile}_epi_fused", 90) for tile in tiles}
    assert chosen("bf16_f32_f16_nn_epi_fused") == names


@pytest.mark.parametrize("arch", [75, 89, 90])
def test_every_signature_that_an_architecture_has_instructions_for_has_kernels(arch):
    target = TARGETS[arch]
    offered = {one for f in FAMILIES.values() if f.builds_for(target) for one in f.types}
    variants = ("", "_epi_fused", "_grouped_epi_gated")
    for types, layout, suffix in itertools.product(offered, ("tn", "nn"), variants):
        is_packed = types.a in ("s4", "u4", "b1")
        has_no_epilogue = types.output in ("s32", "f64", "cf32", "cf64")
        if not (is_packed and layout != "tn") and not (suffix and has_no_epilogue):
            assert Signature.parse(f"{types}_{layout}{suffix}", CATALOGUE.epilogues).stock(target)


def test_own_stands_for_what_a_manifest_adds_to_the_default_set(write):
    first, second = (f"sm50_simt_f32_f32_f32_{layout}_32x32x8" for layout in ("nn", "tt"))
    manifest = write("mine.py", f'kernel("{first}")\nkernel("{second}", default=False)')
    own = patterns_of_flag("--kernels", ["own"])
    selection = select(read_catalogue([manifest]), [TARGETS[90]], own)
    assert [str(kernel.name) for kernel, _ in selection.instances] == [first]
    with pytest.raises(ConfigureError, match="no manifest of yours adds one"):
        chosen("own")


@pytest.mark.parametrize(
    ("text", "signatures"),
    [
        ("f64_f64_f64_*", "f64_f64_f64_nn,f64_f64_f64_nt,f64_f64_f64_tn,f64_f64_f64_tt"),
        ("f64_f64_f64", "f64_f64_f64_nn,f64_f64_f64_nt,f64_f64_f64_tn,f64_f64_f64_tt"),
        ("bf16_f32_bf16_t?", "bf16_f32_bf16_tn,bf16_f32_bf16_tt"),
        ("s4_s32_s32*", "s4_s32_s32_tn"),
    ],
)
def test_types_without_a_layout_are_told_their_signatures(text, signatures):
    with pytest.raises(ConfigureError) as error:
        chosen(text)
    assert str(error.value).endswith(f" write {signatures}")
    assert chosen(signatures)


def test_a_signature_can_be_excluded():
    assert chosen("f64_f64_f64_nn,f32_f32_f32_tt", exclude=["f64_f64_f64_nn"]) == chosen(
        "f32_f32_f32_tt"
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("wgmma", "nor a signature, which reads <input>"),
        ("bf17_f32_bf16_tn", "unknown type 'bf17'"),
        ("bf16_f32_bf16_tx", "unknown layout 'tx'"),
        ("bf16_f32_f64_tn", "no family for sm_90a has its types"),
        ("bf16_f32_bf16_tn_epi_mine", "unknown epilogue 'mine'"),
        ("s4_s32_s32_nn", "only with k contiguous"),
    ],
)
def test_a_bad_signature_is_named_with_the_cause(text, cause):
    with pytest.raises(ConfigureError, match=f"--kernels: '{text}' matches no kernel: .*{cause}"):
        chosen(text)
