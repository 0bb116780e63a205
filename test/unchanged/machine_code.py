"""Compares the SASS of the kernel objects that two builds share, and names those that differ.

An object is `identical` if all its instructions have the same bits. It is `renumbered` if only
register numbers and constant-bank offsets differ, and it needs no more registers or local memory.
Any other is `different`, and makes the exit status 1. cuobjdump and nvdisasm must be on the path.
"""

import argparse
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

OBJECTS = ("obj/emitted/**/*.cu.o", "obj/library/**/*.cu.o")
VERDICTS = ("identical", "renumbered", "different")
INSTRUCTION = re.compile(r"/\*[0-9a-f]{4,}\*/\s+(.*?)\s*;")
ENCODING = re.compile(r"/\* (0x[0-9a-f]{16}) \*/")
NUMBERING = re.compile(r"\b(U?[RP]|B)\d+\b(?:\.reuse)?|(c\[0x0\])\[[^]]*\]|\.reuse")
RESOURCES = re.compile(r"Function (\S+):\s+REG:(\d+) STACK:(\d+) SHARED:\d+ LOCAL:(\d+)")
# The mangled name of an anonymous namespace depends on the source's path.
ANONYMOUS = re.compile(r"\d+_GLOBAL__N__\w+?_cu_[0-9a-f]{8}(_\d+(?=\d\d[a-z]))?")


class Function(NamedTuple):
    encodings: list[str]
    unnumbered: list[str]
    resources: tuple[int, ...]  # Registers, then bytes of stack and of local memory.


def functions_in(path: Path) -> dict[str, Function]:
    command = ["cuobjdump", "-sass", "-res-usage", str(path)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    listing = ANONYMOUS.sub("", result.stdout)
    if result.returncode or "Function : " not in listing:
        sys.exit(f"error: cuobjdump finds no machine code in {path}\n{result.stderr}")
    functions = {}
    for image in listing.split("Fatbin elf code")[1:]:
        architecture = re.findall(r"arch = (\w+)", image)[0]
        resources = {name: tuple(map(int, used)) for name, *used in RESOURCES.findall(image)}
        for code in image.split("Function : ")[1:]:
            name = code.split()[0]
            unnumbered = [NUMBERING.sub(r"\1\2", line) for line in INSTRUCTION.findall(code)]
            function = Function(ENCODING.findall(code), unnumbered, resources[name])
            functions[f"{architecture} {name}"] = function
    return functions


def compare(old: dict[str, Function], new: dict[str, Function]) -> tuple[str, str]:
    """Returns a verdict, and the reason if it is `different`."""
    if old == new:
        return "identical", ""
    if unmatched := sorted(old.keys() ^ new.keys()):
        return "different", f"only one build has {unmatched[0]}"
    for name, before in old.items():
        after = new[name]
        if any(now > then for then, now in zip(before.resources, after.resources, strict=True)):
            return "different", f"registers, stack, local: {before.resources} -> {after.resources}"
        if before.unnumbered != after.unnumbered:
            return "different", f"{len(before.unnumbered)} -> {len(after.unnumbered)} instructions"
    return "renumbered", ""


def objects_in(build: Path) -> set[Path]:
    return {path.relative_to(build) for pattern in OBJECTS for path in build.glob(pattern)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", metavar="OLD_BUILD", type=Path)
    parser.add_argument("new", metavar="NEW_BUILD", type=Path)
    builds = parser.parse_args()
    shared = sorted(objects_in(builds.old) & objects_in(builds.new))
    if not shared:
        parser.error("the builds have no kernel object in common")
    counts: Counter[str] = Counter()
    for path in shared:
        verdict, reason = compare(functions_in(builds.old / path), functions_in(builds.new / path))
        counts[verdict] += 1
        if verdict != "identical":
            print(f"{verdict:10} {path.name.removesuffix('.cu.o')} {reason}".rstrip(), flush=True)
    print(", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS))
    return 1 if counts["different"] else 0


if __name__ == "__main__":
    sys.exit(main())
