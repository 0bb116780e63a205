"""One kernel of each family and precision, compiled for its own target, holds its instruction.

CUDA12_HOME names a toolkit of CUDA 12.9 with cuobjdump and nvdisasm; .ci/run installs one.
"""

import os
import re
from pathlib import Path

import pytest
from commands import configure, ninja, output_of, run

from generator.families import FAMILIES
from generator.filters.catalogue import read_catalogue
from generator.overview import precision_of

CUDA_12 = os.environ.get("CUDA12_HOME")

pytestmark = pytest.mark.upkeep
needs_cuda_12 = pytest.mark.skipif(not CUDA_12, reason="CUDA12_HOME is not set")

# How the disassembler spells each family's products, by their inputs. The fields are {sums}, the
# accumulator's type; {a} and {b}, the inputs' types; and {bits}, the product of two bits.
INT8, INT4, FP8 = "s8 u8", "s4 u4", "e4m3 e5m2"
VOLTA = {"f16": r"HMMA\.884\.{sums}\.{sums}\.STEP\d"}
TURING = {
    INT8: r"IMMA\.8816\.{a}\.{b}",
    INT4: r"IMMA\.8832\.{a}\.{b}",
    "b1": r"BMMA\.88128\.{bits}",
}
INSTRUCTIONS = {
    "sm50_simt": {"f32 cf32 f16 bf16": "FFMA", "f64 cf64": "DFMA"},
    "sm60_simt": {"f16": "HFMA2"},
    "sm61_simt": {"s8": r"IDP\.4A\.S8\.S8"},
    "sm70_wmma": VOLTA,
    "sm75_wmma": TURING,
    "sm70_mma": VOLTA,
    "sm75_mma": {"f16": r"HMMA\.1688\.{sums}", **TURING},
    "sm80_mma": {
        "f16": r"HMMA\.16816\.{sums}",
        "bf16": r"HMMA\.16816\.F32\.BF16",
        "tf32": r"HMMA\.1688\.F32\.TF32",
        "f64 cf64": r"DMMA\.884",
        INT8: r"IMMA\.16832\.{a}\.{b}",
        INT4: r"IMMA\.16864\.{a}\.{b}",
        "b1": r"BMMA\.168256\.{bits}",
    },
    "sm89_mma": {FP8: r"QMMA\.16832\.F32\.{a}\.{b}"},
    "sm90_mma": {"f64 cf64": r"DMMA\.16x8x\d+"},
    "sm50_skinnysimt": {"f32 cf32 f16 bf16": "FFMA", "f64 cf64": "DFMA"},
    "sm61_skinnysimt": {"s8": r"XMAD.*"},  # Pascal has no 32-bit multiply-add.
    "sm80_skinnysimt": {"tf32": "FFMA"},
    "sm89_skinnysimt": {FP8: "FFMA"},
    "sm90_wgmma": {
        "f16": r"HGMMA\.64x\d+x16\.F32",
        "bf16": r"HGMMA\.64x\d+x16\.F32\.BF16",
        "tf32 f32": r"HGMMA\.64x\d+x8\.F32\.TF32",
        FP8: r"QGMMA\.64x\d+x32\.F32\.{a}\.{b}",
        INT8: r"IGMMA\.64x\d+x32\.{a}\.{b}",
        "b1": r"BGMMA\.64x\d+x256\.{bits}",
    },
}
INSTRUCTIONS |= {f"sm{one}_skinnymma": INSTRUCTIONS[f"sm{one}_mma"] for one in (75, 80, 89, 90)}


def first_of_each_row():
    rows = {}
    for entry in read_catalogue().entries.values():
        rows.setdefault((entry.name.family, precision_of(entry.name)), entry.name)
    return list(rows.values())


KERNELS = first_of_each_row()


def object_of(name):
    return f"obj/emitted/kernels/sm{FAMILIES[name.family].oldest}/{name}.cu.o"


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    return tmp_path_factory.mktemp("rows")


@pytest.fixture(scope="module")
def build_log(top):
    flags = [f"--arch={family.oldest}" for family in FAMILIES.values()]
    flags += [f"--kernels={name}" for name in KERNELS]
    output_of(configure("--build-dir", top, "--cuda", CUDA_12, *flags))
    return output_of(ninja(top, "-k0", *map(object_of, KERNELS)))


def instructions_in(path):
    tools = Path(CUDA_12, "bin")
    env = {"PATH": f"{tools}:{os.environ['PATH']}"}
    listing = output_of(run(tools / "cuobjdump", "-sass", path, env=env))
    return re.findall(r"(?m)^\s+/\*[0-9a-f]+\*/[\s{]+(?:@!?U?P\d\s+)?([A-Z][\w.]*)", listing)


def test_the_manifest_has_every_precision_of_every_family():
    offered = {
        (family.name, str(types).rpartition("_")[0])
        for family in FAMILIES.values()
        for types in family.types
    }
    assert {(name.family, str(name.types).rpartition("_")[0]) for name in KERNELS} == offered


@needs_cuda_12
def test_no_kernel_is_slow_or_draws_a_warning(build_log):
    assert re.findall(r".*(?:warning|Performance Loss).*", build_log) == []


@needs_cuda_12
@pytest.mark.usefixtures("build_log")
def test_no_kernel_is_compressed_with_zstandard_which_driver_535_cannot_read(top):
    frame = bytes.fromhex("28b52ffd")
    assert [name for name in KERNELS if frame in (top / object_of(name)).read_bytes()] == []


@needs_cuda_12
@pytest.mark.usefixtures("build_log")
@pytest.mark.parametrize("name", KERNELS, ids=str)
def test_a_kernel_multiplies_and_loads_as_its_family_should(top, name):
    a, b, sums, _ = map(str.upper, name.types)
    if name.swap:
        a, b = b, a
    (spelling,) = (
        spelling
        for inputs, spelling in INSTRUCTIONS[name.family].items()
        if name.types.a in inputs.split()
    )
    bits = r"AND\.POPC" if name.arithmetic == "and" else r"XOR\.POPC"
    wanted = spelling.format(a=a, b=b, sums=sums, bits=bits)
    found = instructions_in(top / object_of(name))
    products = {one for one in found if re.fullmatch(wanted, one)}
    assert products
    assert {one for one in found if "MMA" in one} <= products

    family = FAMILIES[name.family]
    copies = {one.partition(".")[0] for one in found} & {"UTMALDG", "LDGSTS"}
    if family.math == "wgmma":
        of_scales = {"LDGSTS"} if name.arithmetic == "blockscale" else set()
        assert copies == {"UTMALDG"} | of_scales
    else:
        assert copies == ({"LDGSTS"} if family.oldest >= 80 else set())
