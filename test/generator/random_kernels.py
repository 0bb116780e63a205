"""Prints a filter file of random kernels that configure accepts, to be built and tested:

PYTHONPATH=. python3 test/generator/random_kernels.py --count 200 --seed 1 > random.kernels
"""

import argparse
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from random import Random

from generator.cli.options import parse_architecture
from generator.epilogues.definition import Epilogue
from generator.errors import ConfigureError
from generator.families import FAMILIES
from generator.filters.catalogue import read_catalogue
from generator.kernel.description import Family
from generator.kernel.names import LAYOUTS, KernelName, Shape
from generator.kernel.targets import Target
from generator.schema.elements import BITS

TRIES = 300  # At sizes for one kind of kernel, so that kinds with strict rules are not rare.
COUNTS = [*range(1, 512), *range(512, 16385, 8)]  # Among which limits are sought.


@dataclass(frozen=True)
class Lottery:
    dice: Random
    target: Target
    epilogues: Mapping[str, Epilogue]
    limits: float = 0.4  # The chance that one more of a kernel's sizes is pushed to a limit.

    def __iter__(self) -> Iterator[KernelName]:
        """The warp-level families share one kernel, so together they get as many as wgmma."""
        families = [family for family in FAMILIES.values() if family.builds_for(self.target)]
        weights = [len(families) if one.math == "wgmma" else 1 for one in families]
        while True:
            yield self.kernel(self.dice.choices(families, weights)[0])

    def kernel(self, family: Family) -> KernelName:
        """The input type is drawn once, so that one with few outputs or variants is not rare."""
        element, name = self.dice.choice(sorted({types.a for types in family.types})), None
        while not name:
            with suppress(ConfigureError):
                kind = self._kind(family, element)
                name = self._first_accepted(self._sized(kind) for _ in range(TRIES))
        while self.dice.random() < self.limits:
            name = self._at_a_limit(name)
        return name

    def _kind(self, family: Family, element: str) -> KernelName:
        """All but the sizes."""
        dice = self.dice
        return KernelName(
            family.name,
            dice.choice([types for types in family.types if types.a == element]),
            dice.choice(LAYOUTS),
            Shape(1, 1),
            swap=family.math == "wgmma" and dice.random() < 0.4,
            unaligned=dice.random() < 0.25,
            arithmetic=dice.choice([None, *family.arithmetics]),
            grouped=dice.random() < 0.25,
            epilogue=dice.choice([None, None, None, *self.epilogues]),
        ).resolved(self.epilogues)

    def _sized(self, kind: KernelName) -> KernelName:
        dice = self.dice

        def side(least: int, most: int) -> int:
            """A power of two, half of the time with an odd factor."""
            odd = dice.choice([1, 1, 1, 1, 1, 1, 3, 3, 5, 7, 9, dice.randrange(11, 32, 2)])
            return dice.choice([odd << n for n in range(16) if least <= odd << n <= most])

        def sometimes(*values: int) -> int | None:
            return dice.choice(values) if dice.random() < 0.35 else None

        if not FAMILIES[kind.family].is_tiled:
            tile = Shape(side(1, 64), side(1, 64), side(1, 128))
            return replace(kind, tile=tile, stages=sometimes(2, 3, 5, 8))
        name = replace(
            kind,
            tile=Shape(side(8, 512), side(4, 512), side(1, 4096 // BITS[kind.types.a])),
            stages=sometimes(1, 2, 2, 3, 5, 7, 13),
            warps=sometimes(1, 2, 3, 4, 6, 8, 12, 16, 32),
        )
        if FAMILIES[kind.family].has_slices:
            return replace(name, slices=sometimes(2, 4) or 1)
        return replace(name, cluster=Shape(sometimes(2, 4, 8) or 1, sometimes(2, 4, 8) or 1))

    def _at_a_limit(self, name: KernelName) -> KernelName:
        """With the least or the most that is accepted of a tile's side, of stages or of warps."""
        field = self.dice.choice([*Shape._fields, "stages", "warps"])
        changed = (
            replace(name, tile=name.tile._replace(**{field: count}))
            if field in Shape._fields
            else replace(name, **{field: count})
            for count in self.dice.choice([COUNTS, COUNTS[::-1]])
        )
        return self._first_accepted(changed) or name

    def _first_accepted(self, names: Iterator[KernelName]) -> KernelName | None:
        for name in names:
            with suppress(ConfigureError):
                return FAMILIES[name.family].describe(name, self.target).name
        return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--arch", type=parse_architecture, default="90")
    parser.add_argument("--manifest", type=Path, action="append", default=[], help="for epilogues")
    parser.add_argument("--limits", type=float, default=Lottery.limits, help="under 1: how extreme")
    given = parser.parse_args()
    if not 0 <= given.limits < 1:
        parser.error("--limits is a chance, from 0 to under 1")
    epilogues = read_catalogue(given.manifest).epilogues
    lottery = Lottery(Random(given.seed), given.arch, epilogues, given.limits)
    print(*islice(lottery, given.count), sep="\n")
