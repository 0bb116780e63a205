"""The kernel families. Those of one algorithm run from the plainest to the fastest."""

from ..errors import ConfigureError
from ..kernel.description import Family
from ..kernel.serving import arithmetics_served
from . import wgmma
from .skinny import SKINNY_FAMILIES
from .warp_families import WARP_FAMILIES

FAMILIES = {family.name: family for family in (*WARP_FAMILIES, wgmma.SM90, *SKINNY_FAMILIES)}


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise ConfigureError(f"unknown family '{name}'; the families are {' '.join(FAMILIES)}")
    return FAMILIES[name]


def oldest_architectures() -> dict[tuple[str, str, str, str | None], int]:
    """The first that can serve a call, by the call's A, B, accumulator and arithmetic."""
    oldest: dict[tuple[str, str, str, str | None], int] = {}
    for family in sorted(FAMILIES.values(), key=lambda one: one.oldest):
        for types in family.types:
            for own in family.arithmetics_for(types):
                for served in arithmetics_served(own, types):
                    oldest.setdefault((*types.inputs, types.accumulator, served), family.oldest)
    return oldest
