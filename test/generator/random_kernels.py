"""Prints a filter file of random kernels that configure accepts, to be built and tested:

PYTHONPATH=. python3 test/generator/random_kernels.py --count 200 --seed 1 > random.kernels
"""

import argparse
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from random import Random

from generator.catalogue import read_catalogue
from generator.description import Family
from generator.elements import BITS
from generator.errors import ConfigureError
from generator.families import FAMILIES
from generator.names import LAYOUTS, KernelName, Shape
from generator.options import parse_architecture
from generator.targets import Target

EPILOGUES = read_catalogue().epilogues
TRIES = 300  # At sizes for one kind of kernel, so that kinds with strict rules are not rare.
LONGEST_SIDE = 2048


def draw_kind(dice: Random, family: Family, element: str) -> KernelName:
    """All but the sizes."""
    is_hopper = family.math == "wgmma"
    return KernelName(
        family.name,
        dice.choice([types for types in family.types if types.a == element]),
        dice.choice(LAYOUTS),
        Shape(1, 1),
        swap=is_hopper and dice.random() < 0.4,
        unaligned=dice.random() < 0.25,
        arithmetic=dice.choice([None, *family.arithmetics]),
        grouped=dice.random() < 0.25,
        epilogue=dice.choice([None, None, None, *EPILOGUES]),
    ).resolved(EPILOGUES)


def draw_sizes(dice: Random, kind: KernelName) -> KernelName:
    def side(least: int, most: int) -> int:
        """A power of two, half of the time with an odd factor."""
        odd = dice.choice([1, 1, 1, 1, 1, 1, 3, 3, 5, 7, 9, dice.randrange(11, 32, 2)])
        return dice.choice([odd << n for n in range(16) if least <= odd << n <= most] or [least])

    def sometimes(*values: int) -> int | None:
        return dice.choice(values) if dice.random() < 0.35 else None

    is_hopper = kind.family == "sm90_wgmma"
    return replace(
        kind,
        tile=Shape(side(8, 512), side(4, 512), side(1, 4096 // BITS[kind.types.a])),
        cluster=Shape(sometimes(2, 4, 8) or 1, sometimes(2, 4, 8) or 1) if is_hopper else kind.cluster,
        slices=1 if is_hopper else sometimes(2, 4) or 1,
        stages=sometimes(1, 2, 2, 3, 5, 7, 13),
        warps=sometimes(1, 2, 3, 4, 6, 8, 12, 16, 32),
    )


def is_accepted(name: KernelName, target: Target) -> bool:
    try:
        FAMILIES[name.family].describe(name, target)
    except ConfigureError:
        return False
    return True


def at_a_limit(dice: Random, name: KernelName, target: Target) -> KernelName:
    """With the least or the most that is accepted of a tile's side, or of stages."""
    field, values = dice.choice(["m", "n", "k", "stages"]), range(1, LONGEST_SIDE + 1)
    changed = (
        replace(name, stages=value)
        if field == "stages"
        else replace(name, tile=name.tile._replace(**{field: value}))
        for value in dice.choice([values, values[::-1]])
    )
    return next((one for one in changed if is_accepted(one, target)), name)


def draw_kernel(dice: Random, family: Family, target: Target) -> KernelName:
    """The input type is drawn once, so that one with few outputs or variants is not rare."""
    element = dice.choice(sorted({types.a for types in family.types}))
    while True:
        with suppress(ConfigureError, StopIteration):
            kind = draw_kind(dice, family, element)
            sized = (draw_sizes(dice, kind) for _ in range(TRIES))
            name = next(one for one in sized if is_accepted(one, target))
            return at_a_limit(dice, name, target) if dice.random() < 0.3 else name


def random_kernels(seed: int, target: Target) -> Iterator[KernelName]:
    """The warp-level families share one kernel, so together they get as many as wgmma."""
    dice = Random(seed)
    families = [family for family in FAMILIES.values() if family.builds_for(target)]
    weights = [len(families) if one.math == "wgmma" else 1 for one in families]
    while True:
        yield draw_kernel(dice, dice.choices(families, weights)[0], target)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--arch", type=parse_architecture, default="90")
    given = parser.parse_args()
    print(*islice(random_kernels(given.seed, given.arch), given.count), sep="\n")
