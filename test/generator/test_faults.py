"""What test/faults/plant.py needs is still there. Running it takes a GPU."""

import runpy

import pytest
from commands import configure, output_of

from generator.layout import CHECKOUT

CATALOGUE = runpy.run_path(str(CHECKOUT / "test/faults/catalogue.py"))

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
