"""What the default set serves on each architecture."""

from dataclasses import replace

import pytest

from generator.families import FAMILIES
from generator.filters.catalogue import read_catalogue
from generator.filters.selection import select
from generator.kernel.names import LAYOUTS
from generator.kernel.serving import serves
from generator.kernel.targets import TARGETS

CATALOGUE = read_catalogue()

# Real floats, but for f64, whose bias is a pass over D after a plain kernel.
INPUTS = {"f32", "tf32", "bf16", "f16", "e4m3", "e5m2"}


@pytest.mark.parametrize("number", TARGETS)
def test_every_floating_product_may_have_a_bias_in_every_layout(number):
    target = TARGETS[number]
    default = select(CATALOGUE, [target]).instances
    floating = [(kernel, family) for kernel, family in default if kernel.name.types.a in INPUTS]
    offered = {one.a for f in FAMILIES.values() if f.builds_for(target) for one in f.types}
    assert {kernel.name.types.a for kernel, _ in floating} == offered & INPUTS

    tiled = [kernel for kernel, family in floating if family.is_tiled]
    wanted = [
        replace(name, layout=layout, arithmetic=None, grouped=False, epilogue="fused")
        for name in {kernel.name.types: kernel.name for kernel, _ in floating}.values()
        for layout in LAYOUTS
    ]
    unserved = [name for name in wanted if not any(serves(kernel, name) for kernel in tiled)]
    assert [f"{name.types}_{name.layout}" for name in unserved] == []
