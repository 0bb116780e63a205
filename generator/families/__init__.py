"""The kernel families, from the plainest to the fastest."""

from ..errors import ConfigureError
from ..kernel.description import Family
from . import wgmma
from .warp_families import WARP_FAMILIES

FAMILIES = {family.name: family for family in (*WARP_FAMILIES, wgmma.SM90)}


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise ConfigureError(f"unknown family '{name}'; the families are {' '.join(FAMILIES)}")
    return FAMILIES[name]
