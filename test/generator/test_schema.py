"""The generator and a built library agree on types and signatures: one schema gives both."""

import sys

import pytest
from commands import configure, needs_gpu, ninja, output_of, run

from generator.errors import ConfigureError
from generator.families import FAMILIES, warp
from generator.filters.catalogue import read_catalogue
from generator.filters.signatures import Signature
from generator.kernel.names import KernelName, Shape, Types
from generator.kernel.serving import serves
from generator.kernel.targets import TARGETS
from generator.layout import CHECKOUT
from generator.schema import cpp
from generator.schema.cpp import render_schema
from generator.tools.toolchain import find_toolchain

# Types that the shipped manifest never pairs.
NEW_PAIRINGS = [
    "sm80_mma_bf16_f32_f16_tn_32x32x32",
    "sm80_mma_b1_s32_f32_tn_32x32x256_and",
    "sm50_simt_f32_f32_bf16_nt_32x32x8",
]
# With those, one on each side of every part of the serving rule.
KERNELS = [
    *NEW_PAIRINGS,
    "sm80_mma_bf16_f32_f16_tn_32x32x32_epi_fused",
    "sm80_mma_bf16_f32_f16_nn_32x32x32_grouped_epi_gated",
    "sm80_mma_bf16_f32_f16_tn_32x32x32_epi_negated",
    "sm89_mma_e4m3xe5m2_f32_bf16_tn_32x32x32",
    "sm89_mma_e4m3xe5m2_f32_bf16_tn_32x32x32_fastacc",
    "sm90_wgmma_e4m3xe5m2_f32_bf16_tn_64x8x128_blockscale",
    "sm90_wgmma_f32_f32_bf16_tn_64x8x16_tf32x3",
]


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    path = tmp_path_factory.mktemp("schema") / "mine.py"
    lines = ['epilogue("negated", "-acc", default=False)', *(f'kernel("{k}")' for k in KERNELS)]
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="module")
def top(manifest, build_flags):
    folder = manifest.with_name("build")
    flags = [f"--manifest={manifest}", "--kernels=own", f"--build-dir={folder}"]
    output_of(configure(*build_flags, *flags, "--build=library"))
    return folder


@pytest.fixture(scope="module")
def served(top):
    """Pairs of a signature and the kernels that serve it, one for each valid call."""
    program, source = top / "list_signatures", CHECKOUT / "test/generator/list_signatures.cpp"
    flags = ["-std=c++20", f"-I{CHECKOUT / 'library/include'}", f"-Wl,-rpath,{top / 'lib'}"]
    output_of(
        run(find_toolchain().cxx, *flags, source, top / "lib/libtilewright.so", "-o", program)
    )
    lines = map(str.split, set(output_of(run(program)).splitlines()))
    return [(signature, set(names)) for signature, *names in lines]


@pytest.mark.slow
def test_filters_and_the_library_agree_on_which_kernels_serve_a_signature(manifest, served):
    epilogues = read_catalogue([manifest]).epilogues
    names = (KernelName.parse(text).resolved(epilogues) for text in KERNELS)
    kernels = [FAMILIES[name.family].describe(name, TARGETS[90]) for name in names]
    for signature, serving in served:
        wanted = Signature.parse(signature, epilogues).model
        assert {str(one.name) for one in kernels if serves(one, wanted)} == serving, signature
    assert set().union(*(serving for _, serving in served)) == set(KERNELS)


@pytest.mark.slow
def test_the_library_accepts_exactly_the_types_that_a_family_has(served):
    accepted = {Types.parse("_".join(signature.split("_")[:3])) for signature, _ in served}
    assert accepted == {types for family in FAMILIES.values() for types in family.types}


@pytest.mark.slow
@pytest.mark.parametrize("text", NEW_PAIRINGS)
def test_a_new_pairing_needs_only_a_line_in_a_manifest(top, served, text):
    name = KernelName.parse(text)
    assert name.types not in {entry.name.types for entry in read_catalogue().entries.values()}
    assert any(signature.startswith(f"{name.types}_") and text in by for signature, by in served)
    assert text in (top / f"emitted/tests/{text}.cpp").read_text()


@pytest.mark.slow
@needs_gpu
def test_the_generated_tests_of_new_pairings_pass(top):
    output_of(ninja(top, "tests"))
    for name in NEW_PAIRINGS:
        log = output_of(run(top / "bin/tilewright-tests", f"--gtest_filter=*{name}.*"))
        assert "[       OK ]" in log


@pytest.mark.parametrize("inputs", [("s8", "bf16"), ("bf16", "s8")])
def test_each_operand_gets_shared_memory_for_its_own_type(inputs):
    types = Types(*inputs, "f32", "bf16")
    sizes = {"s8": 128 * 64, "bf16": 2 * 128 * 64}
    for family in (FAMILIES["sm90_wgmma"], warp.family("mma", 80, {(16, 8, 16): (types,)})):
        name = KernelName(family.name, types, "tn", Shape(128, 128, 64))
        policy = family.derive(name, TARGETS[90]).policy
        assert (policy["a_bytes"], policy["b_bytes"]) == (sizes[types.a], sizes[types.b])


def test_the_wheel_s_build_can_emit_the_tables_with_no_packages(tmp_path):
    command = [sys.executable, "-B", "-S", "-m", "generator.schema.cpp", tmp_path]
    output_of(run(*command, cwd=CHECKOUT))
    tables = render_schema()
    assert {name: (tmp_path / name).read_text() for name in tables} == tables


def test_a_public_table_that_is_behind_the_schema_is_refused(monkeypatch):
    cpp.require_current_public_table()
    monkeypatch.setitem(cpp.ELEMENTS, "s16", cpp.ELEMENTS["s32"])
    with pytest.raises(ConfigureError, match=r"python3 -m generator\.schema\.cpp"):
        cpp.require_current_public_table()
