"""One kernel of each family and precision, compiled for its own target, holds its instruction.

CUDA12_HOME names a toolkit of CUDA 12.9 with cuobjdump and nvdisasm; .ci/run installs one.
"""

import os
import re
from pathlib import Path

import pytest
from commands import configure, ninja, output_of, run

from generator.catalogue import read_catalogue
from generator.families import FAMILIES
from generator.overview import precision_of

CUDA_12 = os.environ.get("CUDA12_HOME")

pytestmark = pytest.mark.upkeep
needs_cuda_12 = pytest.mark.skipif(not CUDA_12, reason="CUDA12_HOME is not set")

# How the disassembler spells each product. {a} and {b} stand for the inputs' types.
INSTRUCTIONS = {
    "sm50_simt": {"f32_f32 cf32_cf32 f16_f32 bf16_f32": "FFMA", "f64_f64 cf64_cf64": "DFMA"},
    "sm90_wgmma": {
        "f16_f32": r"HGMMA\.64x\d+x16\.F32",
        "bf16_f32": r"HGMMA\.64x\d+x16\.F32\.BF16",
    },
}


def first_of_each_row():
    rows = {}
    for entry in read_catalogue().entries.values():
        rows.setdefault((entry.name.family, precision_of(entry.name)), entry.name)
    return list(rows.values())


KERNELS = first_of_each_row()


def object_of(name):
    return f"obj/emitted/kernels/sm{FAMILIES[name.family].oldest}/{name}.cu.o"


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    top = tmp_path_factory.mktemp("rows")
    flags = [f"--arch={family.oldest}" for family in FAMILIES.values()]
    flags += [f"--kernels={name}" for name in KERNELS]
    output_of(configure("--build-dir", top, "--cuda", CUDA_12, *flags))
    output_of(ninja(top, "-k0", *map(object_of, KERNELS)))
    return top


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
@pytest.mark.parametrize("name", KERNELS, ids=str)
def test_a_kernel_multiplies_with_its_instruction(build, name):
    (spelling,) = (
        spelling
        for precisions, spelling in INSTRUCTIONS[name.family].items()
        if precision_of(name).replace(" ", "_") in precisions.split()
    )
    wanted = spelling.format(a=name.types.a.upper(), b=name.types.b.upper())
    found = instructions_in(build / object_of(name))
    assert [one for one in found if re.fullmatch(wanted, one)]
    assert {one for one in found if "MMA" in one and not re.fullmatch(wanted, one)} == set()
