"""Which calls a kernel serves. Filters need the rule before anything is compiled.

The runtime's copy is behind tw_kernel_serves(), and test/generator/test_schema.py compares the two.
"""

from ..schema.tables import ARITHMETICS
from .description import Description
from .names import KernelName, Types


def serves(kernel: Description, wanted: KernelName) -> bool:
    """Of `wanted`, only the parts of a signature count."""
    name = kernel.name
    return (
        (name.types, name.grouped) == (wanted.types, wanted.grouped)
        and (kernel.any_layout or name.layout == wanted.layout)
        and wanted.arithmetic in arithmetics_served(name.arithmetic, name.types)
        and wanted.epilogue in epilogues_served(name.epilogue)
    )


def arithmetics_served(own: str | None, types: Types) -> list[str | None]:
    """A call that only permits a faster arithmetic may run on a kernel without it."""
    if own:
        return [own]
    suited = (name for name, row in ARITHMETICS.items() if {*types.inputs} <= {*row.inputs})
    return [None, *(name for name in suited if ARITHMETICS[name].is_permission)]


def epilogues_served(own: str | None) -> list[str | None]:
    """Every step of the fused epilogue is optional."""
    return [None, own] if own == "fused" else [own]
