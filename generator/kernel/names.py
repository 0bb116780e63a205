"""Kernel names: what a manifest chose, and how that is spelled."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..epilogues.definition import STANDARD, Epilogue
from ..errors import ConfigureError
from ..schema.elements import BITS
from ..schema.rows import Arithmetic
from ..schema.tables import ARITHMETICS, DEFAULT_ARITHMETIC, ELEMENTS

LAYOUTS = ("nn", "nt", "tn", "tt")
GRAMMAR = "sm<arch>_<math>_<input>_<accumulator>_<output>_<layout>_<M>x<N>x<K>[_<variant>...]"
VARIANTS = (
    f"c<M>x<N>, slice<count>, swap, unaligned, {' or '.join(ARITHMETICS)}, "
    "grouped, stages<count>, warps<count>, epi_<name>"
)

_COUNT = r"([1-9][0-9]{0,5})"
_STEM = re.compile(rf"(sm[0-9]+_[a-z]+)_(\w+?)_([a-z]{{2}})_{_COUNT}x{_COUNT}x{_COUNT}(_\w+)?")
_VARIANTS = re.compile(
    rf"(?:_c{_COUNT}x{_COUNT})?(?:_slice{_COUNT})?(_swap)?(_unaligned)?"
    rf"(?:_({'|'.join(ARITHMETICS)}))?(_grouped)?(?:_stages{_COUNT})?(?:_warps{_COUNT})?"
    r"(?:_epi_(\w+))?"
)


class Shape(NamedTuple):
    m: int
    n: int
    k: int = 1

    def __str__(self) -> str:
        return f"{self.m}x{self.n}x{self.k}"

    def swapped(self, swap: bool) -> "Shape":
        return Shape(self.n, self.m, self.k) if swap else self


class Types(NamedTuple):
    a: str
    b: str
    accumulator: str
    output: str

    @property
    def inputs(self) -> tuple[str, str]:
        return self.a, self.b

    @property
    def narrower_input(self) -> str:
        return min(self.inputs, key=BITS.__getitem__)

    @property
    def wider_input(self) -> str:
        return max(self.inputs, key=BITS.__getitem__)

    @property
    def precision(self) -> str:
        """What is multiplied and how it is accumulated, whatever the output."""
        inputs = self.a if self.a == self.b else f"{self.a}x{self.b}"
        return f"{inputs}_{self.accumulator}"

    def __str__(self) -> str:
        return f"{self.precision}_{self.output}"

    @classmethod
    def parse(cls, text: str) -> "Types":
        parts = text.split("_")
        if len(parts) != 3:
            raise ConfigureError(
                f"types '{text}' are not <input>_<accumulator>_<output>, such as bf16_f32_bf16"
            )
        a, joined, b = parts[0].partition("x")
        types = cls(a, b if joined else a, parts[1], parts[2])
        for element in types:
            if element not in ELEMENTS:
                known = " ".join(ELEMENTS)
                raise ConfigureError(f"unknown type '{element}'; the types are {known}")
        return types


@dataclass(frozen=True)
class KernelName:
    """All that a manifest chooses about a kernel. Its family derives the rest."""

    family: str
    types: Types
    layout: str
    tile: Shape
    cluster: Shape = Shape(1, 1)
    stages: int | None = None
    warps: int | None = None
    unaligned: bool = False
    swap: bool = False
    slices: int = 1  # Groups of warps that divide a k-tile.
    arithmetic: str | None = None
    grouped: bool = False
    epilogue: str | None = None
    # What `epilogue` stands for. That of a manifest's own is known only after resolved().
    definition: Epilogue | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.layout not in LAYOUTS:
            raise ConfigureError(
                f"unknown layout '{self.layout}'; the layouts are {' '.join(LAYOUTS)}"
            )
        if self.epilogue is not None and not ELEMENTS[self.types.output].fits_f32:
            raise ConfigureError(
                f"an epilogue is f32 arithmetic, so epi_{self.epilogue} cannot have "
                f"the {self.types.output} output of {self.types}"
            )
        if self.arithmetic is None:
            return
        if self.arithmetic not in ARITHMETICS:
            raise ConfigureError(
                f"unknown arithmetic '{self.arithmetic}'; it is one of {' '.join(ARITHMETICS)}"
            )
        inputs = self.method.inputs
        if self.types.a not in inputs or self.types.b not in inputs:
            raise ConfigureError(
                f"{self.arithmetic} is for {' and '.join(inputs)} inputs, not for {self.types}"
            )

    @property
    def method(self) -> Arithmetic:
        """The schema's row for its arithmetic."""
        return ARITHMETICS[self.arithmetic] if self.arithmetic else DEFAULT_ARITHMETIC

    @property
    def gated(self) -> bool:
        """If so, the tile's m counts the rows of both matrices of weights: twice those of D."""
        return self.epilogue == "gated"

    @property
    def without_epilogue(self) -> "KernelName":
        return replace(self, epilogue=None, definition=None)

    @property
    def epilogue_inputs(self) -> tuple[str, ...]:
        """The form of each input of a manifest's own epilogue."""
        if self.epilogue is None or self.epilogue in STANDARD:
            return ()
        assert self.definition, f"{self} has not been resolved"
        return tuple(one.form for one in self.definition.inputs)

    def resolved(self, epilogues: Mapping[str, Epilogue]) -> "KernelName":
        """The same name, with the definition of its epilogue."""
        if self.epilogue is None:
            return self
        if self.epilogue not in epilogues:
            raise ConfigureError(
                f"unknown epilogue '{self.epilogue}'; the epilogues are {' '.join(epilogues)}. "
                "For one of your own, give the --manifest that defines it"
            )
        return replace(self, definition=epilogues[self.epilogue])

    def __str__(self) -> str:
        text = f"{self.family}_{self.types}_{self.layout}_{self.tile}"
        if self.cluster != Shape(1, 1):
            text += f"_c{self.cluster.m}x{self.cluster.n}"
        if self.slices != 1:
            text += f"_slice{self.slices}"
        if self.swap:
            text += "_swap"
        if self.unaligned:
            text += "_unaligned"
        if self.arithmetic:
            text += f"_{self.arithmetic}"
        if self.grouped:
            text += "_grouped"
        if self.stages is not None:
            text += f"_stages{self.stages}"
        if self.warps is not None:
            text += f"_warps{self.warps}"
        if self.epilogue is not None:
            text += f"_epi_{self.epilogue}"
        return text

    @classmethod
    def parse(cls, text: str) -> "KernelName":
        stem = _STEM.fullmatch(text)
        if not stem:
            raise ConfigureError(f"'{text}' is not a kernel name, which reads {GRAMMAR}")
        family, types, layout, m, n, k, suffix = stem.groups("")
        variants = _VARIANTS.fullmatch(suffix)
        if not variants:
            raise ConfigureError(
                f"'{text}' has unknown variants '{suffix[1:]}'; they are, in order: {VARIANTS}"
            )
        cluster_m, cluster_n, slices, swap, unaligned, *later = variants.groups()
        arithmetic, grouped, stages, warps, epilogue = later
        name = cls(
            family,
            Types.parse(types),
            layout,
            tile=Shape(int(m), int(n), int(k)),
            cluster=Shape(int(cluster_m or 1), int(cluster_n or 1)),
            stages=int(stages) if stages else None,
            warps=int(warps) if warps else None,
            unaligned=bool(unaligned),
            swap=bool(swap),
            slices=int(slices or 1),
            arithmetic=arithmetic,
            grouped=bool(grouped),
            epilogue=epilogue,
        )
        if str(name) != text:
            raise ConfigureError(f"'{text}' spells out a default; its name is '{name}'")
        return name
