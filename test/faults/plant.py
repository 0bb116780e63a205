"""Plants faults in a copy of the library, one at a time, and prints the test that catches each.

`build` needs no GPU. `run` needs a Hopper GPU and cuobjdump, and of FOLDER only `planted/`.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from catalogue import FAULTS, KERNELS
from fences import kernels_in, missing_fences

CHECKOUT = Path(__file__).resolve().parents[2]
SOURCES = ("generator", "library", "templates", "test")
UNPLANTED = "unplanted"
QUICK_TESTS = "sm*.L0_*:sm*.L1_*"
# The other files of test/device test the utilities and the testbed, which hold no planted fault.
LINKED = re.compile(
    r"/(emitted/tests|test/testbed|test/device)/"
    r"(?!(activation|compare|fill|matrix|planted_variants|reference|testbed)_test|every_operand).*\.o$"
)
# One program serves every fault, because it takes the library from LD_LIBRARY_PATH.
BUILD_FILE = """include build.ninja
build build/tests: link {objects} $lib/libtilewright_util.a $lib/libtilewright.so
  flags = -s
  libs = -lgmock -lgtest
"""


def build(folder: Path, names: list[str], launcher: str, jobs: int) -> None:
    copy = folder / "checkout"
    for name in SOURCES:  # With new times, so that no object of an earlier fault passes for fresh.
        shutil.rmtree(copy / name, ignore_errors=True)
        shutil.copytree(CHECKOUT / name, copy / name, copy_function=shutil.copy)
    for name in ("configure.py", "build.ninja.in"):
        shutil.copy(CHECKOUT / name, copy)
    options = ["--arch=90", "--test-level=2", f"--launcher={launcher}"]
    options.append("--kernels=" + ",".join(KERNELS))
    subprocess.run([sys.executable, "configure.py", *options], cwd=copy, check=True)

    ninja = ["ninja", "--quiet", f"-j{jobs}"]
    inputs = subprocess.check_output(
        [*ninja, "-t", "inputs", "build/bin/tilewright-tests"], cwd=copy, text=True
    )
    objects = " ".join(filter(LINKED.search, inputs.splitlines()))
    (copy / "faults.ninja").write_text(BUILD_FILE.format(objects=objects))

    def make(target: str, into: Path) -> None:
        subprocess.run([*ninja, "-f", "faults.ninja", target], cwd=copy, check=True)
        into.mkdir(parents=True, exist_ok=True)
        for product in copy.glob(f"{target}*"):  # A library has three names.
            shutil.copy(product, into, follow_symlinks=False)

    planted = folder / "planted"
    shutil.rmtree(planted, ignore_errors=True)
    make("build/tests", planted)
    make("build/lib/libtilewright.so", planted / UNPLANTED)
    for name in names:
        print(f"building {name}", flush=True)
        source = copy / "library" / FAULTS[name].file
        right = source.read_text()
        source.write_text(FAULTS[name].planted_in(right))
        make("build/lib/libtilewright.so", planted / name)
        source.write_text(right)


def failing_test(library: Path, tests: str) -> str | None:
    """The first that fails, crashes or hangs. All output is added to a log beside the library."""
    settings = {"TILEWRIGHT_REQUIRE_GPU": "1", "TILEWRIGHT_TEST_TIMEOUT": "30"}
    result = subprocess.run(
        [library.parent / "tests", f"--gtest_filter={tests}", "--gtest_fail_fast"],
        env=settings | os.environ | {"LD_LIBRARY_PATH": library_path(library)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    with library.with_suffix(".log").open("a") as log:
        log.write(result.stdout)
    started: list[str] = re.findall(r"^\[ RUN +\] (\S+)", result.stdout, re.MULTILINE)
    failed: list[str] = re.findall(r"^\[ +FAILED +\] (\S+\.\S+)", result.stdout, re.MULTILINE)
    if not started:
        sys.exit(f"error: no test ran with {library}:\n{result.stdout}")
    return (failed or started[-1:])[0] if result.returncode else None


def library_path(first: Path) -> str:
    return os.pathsep.join(filter(None, (str(first), os.environ.get("LD_LIBRARY_PATH"))))


def failing_fence(library: Path) -> str | None:
    missing = missing_fences(kernels_in(library / "libtilewright.so"))
    return f"test_fences: {missing[0]}" if missing else None


def run(folder: Path, names: list[str], filters: list[str]) -> None:
    planted = folder / "planted"
    if absent := [name for name in (UNPLANTED, *names) if not (planted / name).is_dir()]:
        sys.exit(f"error: {absent[0]} has not been built in {folder}")
    rounds: dict[str, Callable[[Path], str | None]] = {
        tests: partial(failing_test, tests=tests) for tests in filters
    }
    rounds["test_fences"] = failing_fence
    for tests, first_failure in rounds.items():
        if test := first_failure(planted / UNPLANTED):
            sys.exit(f"error: {test} fails with no fault planted")
        print(f"{UNPLANTED:45} passes {tests}", flush=True)
        for name in names.copy():
            if test := first_failure(planted / name):
                print(f"{name:45} caught by {test}", flush=True)
                names.remove(name)
    if names:
        sys.exit("survived: " + " ".join(names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("build", "run"))
    parser.add_argument("folder", metavar="FOLDER", type=lambda text: Path(text).resolve())
    parser.add_argument(
        "--fault", action="append", choices=FAULTS, metavar="NAME", help="only this"
    )
    parser.add_argument("--launcher", default="", help="build: run compilers through it: ccache")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="build: as Ninja's -j")
    parser.add_argument(
        "--tests",
        action="append",
        metavar="FILTER",
        help="run: a round of tests for the faults that are left; default: the kernels' own L0 and "
        "L1, then the rest",
    )
    given = parser.parse_args()
    names = list(dict.fromkeys(given.fault or FAULTS))
    if given.action == "build":
        build(given.folder, names, given.launcher, given.jobs)
    else:
        run(given.folder, names, given.tests or [QUICK_TESTS, f"-{QUICK_TESTS}"])


if __name__ == "__main__":
    main()
