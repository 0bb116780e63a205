"""Which sources go into which product."""

from collections.abc import Collection, Iterable
from pathlib import Path

from ..families import FAMILIES
from ..kernel.description import Family
from ..layout import CHECKOUT

# Every .c, .cpp and .cu file in and below these folders is compiled, so a new one needs no list.
FOLDERS = {
    "runtime": ("library/runtime",),
    "util": ("library/util",),
    "examples": ("library/examples",),
    "profiler": ("library/profiler",),
    "testbed": ("test/testbed",),
    "tests": ("test/host", "test/device"),
    "profiler_tests": ("test/profiler",),
}
# The files in these are installed, documented or embedded.
ASSET_FOLDERS = {
    "headers": ("library/include/tilewright",),
    "util_headers": ("library/include/tilewright/util",),
    "page": ("library/profiler/page",),
    "pkgconfig": ("library/pkgconfig",),
    "cmake_package": ("library/cmake/installed",),
}
ASSET_SUFFIXES = (".h", ".hpp", ".html", ".css", ".js", ".in", ".cmake")
RULES = {".c": "c", ".cpp": "cxx", ".cu": "cuda"}  # Those of build.ninja.
HELPER_KERNELS = ("library/kernels/helpers/reduce.cu", "library/kernels/helpers/f64_epilogue.cu")


def written_sources(used: Iterable[Family]) -> dict[str, list[Path]]:
    """The sources that people wrote, by their part in the build, as paths from the checkout."""
    names = {part: _glob(_with_subfolders(folders), RULES) for part, folders in FOLDERS.items()}
    names |= {part: _glob(folders, ASSET_SUFFIXES) for part, folders in ASSET_FOLDERS.items()}
    linked = _of_families(used)
    names["unused_families"] = _of_families(FAMILIES.values()) - linked
    names["runtime"] = (names["runtime"] - names["unused_families"]) | {*HELPER_KERNELS, *linked}
    return {part: list(map(Path, sorted(found))) for part, found in names.items()}


def globbed_folders() -> list[Path]:
    groups = [*map(_with_subfolders, FOLDERS.values()), *ASSET_FOLDERS.values()]
    paths = (CHECKOUT / folder for folders in groups for folder in folders)
    return [path for path in paths if path.is_dir()]


def _with_subfolders(folders: Iterable[str]) -> list[str]:
    found = (path for folder in folders for path in sorted((CHECKOUT / folder).glob("**")))
    return [str(path.relative_to(CHECKOUT)) for path in found if path.is_dir()]


def _glob(folders: Iterable[str], suffixes: Collection[str]) -> set[str]:
    return {
        f"{folder}/{path.name}"
        for folder in folders
        for path in (CHECKOUT / folder).glob("[!.]*")
        if path.suffix in suffixes
    }


def _of_families(families: Iterable[Family]) -> set[str]:
    return {f"library/{name}" for family in families for name in family.sources}
