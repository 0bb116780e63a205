"""Runs each kernel's L0 cases under compute-sanitizer's racecheck, memcheck and synccheck."""

import argparse
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import product

TOOLS = ("racecheck", "memcheck", "synccheck")
OPTIONS = (
    "--kernel-name=regex=tilewright.(sm[0-9]|helpers)",  # The tests' own would take most time.
    "--error-exitcode=1",
    "--demangle=no",
    "--show-backtrace=device",
    "--max-connections=256",
    "--racecheck-num-workers=1",
)

# Before 2026.1, racecheck reports races between cp.async and this kind of access in these variants.
# misread.cu shows why.
MISREAD = {"_blockscale": "Read", "_slice": "Write"}
ACCESS = r"(Read|Write) access at (\w+)\+0x(\w+).*"


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@cache
def copies_in(tests: str, function: str) -> set[int]:
    """The offsets of its cp.async instructions."""
    listing = output_of("cuobjdump", "-sass", "-fun", function, tests)
    return {int(offset, 16) for offset in re.findall(r"/\*(\w+)\*/.* LDGSTS", listing)}


def is_misread(tests: str, one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return any(
        variant in function and kind == misread and int(at, 16) in copies_in(tests, function)
        for (_, function, at), (kind, _, _) in ((one, other), (other, one))
        for variant, misread in MISREAD.items()
    )


def has_only_misread_races(tests: str, log: str) -> bool:
    reports = [re.findall(ACCESS, text) for text in log.split("Error: Race reported")[1:]]
    summary = f"SUMMARY: {len(reports)} hazards? displayed .{len(reports)} errors?, 0 warnings"
    return (
        bool(reports and re.search(summary, log))
        and "[  PASSED  ]" in log
        and "[  FAILED  ]" not in log
        and all(is_misread(tests, first, other) for first, *others in reports for other in others)
    )


def check(tests: str, kernel: str, tool: str, forgives: bool) -> bool:
    cases = (f"--gtest_filter={kernel}.L0_*", "--gtest_brief=1")
    run = subprocess.run(
        ("compute-sanitizer", f"--tool={tool}", *OPTIONS, tests, *cases),
        env=os.environ | {"TILEWRIGHT_REQUIRE_GPU": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if run.returncode == 0:
        print(f"clean    {tool} {kernel}", flush=True)
    elif forgives and has_only_misread_races(tests, run.stdout):
        print(f"misread  {tool} {kernel}", flush=True)
    else:
        print(f"FAILED   {tool} {kernel}\n{run.stdout}", flush=True)
        return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="?", default="build/bin/tilewright-tests")
    parser.add_argument("--kernels", default="sm*", help="a pattern of their names")
    arguments = parser.parse_args()
    tests = arguments.tests
    listing = output_of(tests, "--gtest_list_tests", f"--gtest_filter={arguments.kernels}.L0_*")
    kernels = re.findall(r"(?m)^(sm\w+)\.", listing)
    if not kernels:
        sys.exit(f"{tests} has no kernel that matches {arguments.kernels}")
    (year,) = re.findall(r"Version (\d+)", output_of("compute-sanitizer", "--version"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [
            pool.submit(check, tests, kernel, tool, int(year) < 2026)
            for tool, kernel in product(TOOLS, kernels)
        ]
    sys.exit(not all(job.result() for job in jobs))


if __name__ == "__main__":
    main()
