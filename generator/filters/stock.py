"""The kernels for an epilogue or a signature whose tiles nobody has chosen."""

from dataclasses import replace

from ..epilogues.definition import Epilogue
from ..errors import ConfigureError, require
from ..families import FAMILIES
from ..kernel.description import Family
from ..kernel.names import KernelName, Shape, Types
from ..schema.elements import BITS

# From large products to a few tokens. Their k is for inputs of 16 bits.
STOCK_TILES = {
    "wgmma": (Shape(128, 256, 64), Shape(128, 128, 64), Shape(64, 64, 128), Shape(64, 16, 256)),
    "mma": (Shape(128, 128, 32), Shape(64, 64, 64), Shape(64, 32, 64)),
    "simt": (Shape(64, 64, 16),),
}


def has_stock(family: Family) -> bool:
    return family.is_tiled and family.math in STOCK_TILES


def stock_kernels(epilogue: Epilogue, types: Types, layout: str) -> list[KernelName]:
    """In each family that has the types, the stock tiles that are possible with them."""
    model = KernelName("", types, layout, Shape(0, 0), epilogue=epilogue.name, definition=epilogue)
    families = [one for one in FAMILIES.values() if has_stock(one) and one.offers(model)]
    require(bool(families), f"no family has the types {types}")
    found = []
    for family in reversed(families):
        names = in_stock_tiles(model, family)
        possible = [name for name in names if not family.fault_of(name)]
        if not possible:
            raise ConfigureError(f"{names[-1]} is impossible: {family.fault_of(names[-1])}")
        found += possible
    return found


def in_stock_tiles(model: KernelName, family: Family) -> list[KernelName]:
    """A k-tile of the tensor cores has the same bytes, whatever the type."""
    bits = BITS[model.types.wider_input]
    if family.math == "simt":
        bits = max(bits // 4, 16)  # Only cf64 needs a shorter k-tile, to fit the oldest GPUs.
    return [
        replace(model, family=family.name, tile=tile._replace(k=tile.k * 16 // bits))
        for tile in STOCK_TILES[family.math]
    ]
