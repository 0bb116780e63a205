"""The kernels that an epilogue's entry gives by itself."""

from collections.abc import Iterator

from .description import Family, require
from .elements import BITS
from .epilogues import Epilogue
from .errors import ConfigureError
from .families import FAMILIES
from .names import KernelName, Shape, Types

# From large products to a few tokens. Their k is for inputs of 16 bits.
STOCK_TILES = {
    "wgmma": (Shape(128, 256, 64), Shape(128, 128, 64), Shape(64, 64, 128), Shape(64, 16, 256)),
    "mma": (Shape(128, 128, 32), Shape(64, 64, 64), Shape(64, 32, 64)),
    "simt": (Shape(64, 64, 16),),
}


def stock_kernels(epilogue: Epilogue, types: Types, layout: str) -> list[KernelName]:
    """In each family that has the types, the stock tiles that are possible with them."""
    families = [
        family
        for family in FAMILIES.values()
        if family.math in STOCK_TILES
        and types in family.types
        and not (family.math == "wgmma" and types.a == "f32")  # It has those only as tf32x3.
    ]
    require(bool(families), f"no family has the types {types}")
    found = []
    for family in reversed(families):
        names = [
            KernelName(
                family.name, types, layout, tile, epilogue=epilogue.name, definition=epilogue
            )
            for tile in _tiles(family, types)
        ]
        possible = [name for name in names if not family.fault_of(name)]
        if not possible:
            raise ConfigureError(f"{names[-1]} is impossible: {family.fault_of(names[-1])}")
        found += possible
    return found


def _tiles(family: Family, types: Types) -> Iterator[Shape]:
    """A step of the tensor cores takes the same bytes, whatever the type."""
    for tile in STOCK_TILES[family.math]:
        yield tile if family.math == "simt" else tile._replace(k=tile.k * 16 // BITS[types.a])
