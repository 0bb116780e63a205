"""What test/faults can show without a GPU."""

import os
import runpy

import pytest
from commands import configure, ninja, output_of

from generator.layout import CHECKOUT

CATALOGUE = runpy.run_path(str(CHECKOUT / "test/faults/catalogue.py"))
FENCES = runpy.run_path(str(CHECKOUT / "test/faults/fences.py"))
CUDA_12 = os.environ.get("CUDA12_HOME")

pytestmark = pytest.mark.upkeep


@pytest.mark.parametrize("name", CATALOGUE["FAULTS"])
def test_a_fault_has_one_place(name):
    fault = CATALOGUE["FAULTS"][name]
    text = (CHECKOUT / "library" / fault.file).read_text()
    assert fault.planted_in(text) != text


def test_the_kernels_exist():
    kernels = CATALOGUE["KERNELS"]
    listed = output_of(configure("--list", "--kernels", ",".join(kernels)))
    assert set(kernels) <= set(listed.split())


@pytest.mark.skipif(not CUDA_12, reason="CUDA12_HOME, which has the disassembler, is not set")
def test_fences(tmp_path, monkeypatch):
    kernel = CATALOGUE["KERNELS"][0]
    target = f"obj/emitted/kernels/sm90/{kernel}.cu.o"
    output_of(configure("--build-dir", tmp_path, "--kernels", kernel))
    output_of(ninja(tmp_path, target))
    monkeypatch.setenv("PATH", f"{CUDA_12}/bin", prepend=os.pathsep)
    (letters,) = FENCES["kernels_in"](tmp_path / target)
    assert set(letters) == set(FENCES["LETTERS"])
    assert FENCES["missing_fences"]([letters]) == []
    without = letters.replace("G", "").replace("P", "")
    assert FENCES["missing_fences"]([without]) == list(FENCES["MISSING"])
