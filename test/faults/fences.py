"""Looks for fences in Hopper's machine code, because a GPU seldom shows that one is missing."""

import re
import subprocess
from pathlib import Path

# The instructions that matter, each with a letter.
LETTERS = {
    "B": r"BAR\b",
    "G": r"MEMBAR\.\w+\.GPU",
    "A": r"ATOMG\.E\.ADD",
    "P": r"FENCE\.VIEW\.ASYNC",
    "T": r"UTMASTG",
}
INSTRUCTION = re.compile("|".join(rf"\b(?P<{letter}>{text})" for letter, text in LETTERS.items()))
# What each fault looks like, in the letters of one kernel.
MISSING = {
    "the fence before a slice counts itself in": r"^(?!.*BGA).*A",
    "the fence after the last slice's count": r"A(?!G)",
    "the proxy fence before a TMA store": r"(?<!PB)(?<!T)T",
}


def kernels_in(binary: Path) -> list[str]:
    """The letters of each kernel, in the order of its listing. cuobjdump must be on the path."""
    command = ["cuobjdump", "-sass", str(binary)]
    listing = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
    return [
        "".join(str(match.lastgroup) for match in INSTRUCTION.finditer(kernel))
        for kernel in listing.split("Function :")[1:]
    ]


def missing_fences(kernels: list[str]) -> list[str]:
    return [name for name, look in MISSING.items() if any(re.search(look, one) for one in kernels)]
