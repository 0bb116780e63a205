"""Finds the C++ compiler, Ninja and the optional packages, beside the toolkit. Installs nothing."""

import importlib.metadata
import importlib.util
import os
import re
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from ..errors import ConfigureError
from .programs import find_program, integer_macros, output_of, program_named_by
from .toolkit import Toolkit, find_toolkit

USUAL_CHART_JS = Path("/usr/share/javascript/chart.js/chart.min.js")

CXX_PACKAGE_HEADERS = {
    "gtest": ("gtest/gtest.h", "gmock/gmock.h"),
    "cli11": ("CLI/CLI.hpp",),
    "fmt": ("fmt/format.h",),
    "json": ("nlohmann/json.hpp",),
}
# For each, a header that states its version, and a condition that holds from the version in TITLES.
VERSION_CHECKS = {
    # GoogleTest states no version, but 1.11 dropped this header.
    "gtest": (None, "!__has_include(<gmock/gmock-generated-matchers.h>)"),
    "cli11": ("CLI/CLI.hpp", "CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 201"),
    "fmt": ("fmt/core.h", "FMT_VERSION >= 80100"),
    "json": (
        "nlohmann/json.hpp",
        "NLOHMANN_JSON_VERSION_MAJOR * 100 + NLOHMANN_JSON_VERSION_MINOR >= 310",
    ),
}
PACKAGES_NEEDED = {"profiler": {"cli11", "fmt", "json"}, "tests": {"gtest"}, "pytest": {"pytest"}}
TEST_MODULES = ("pytest", "hypothesis")
TITLES = {
    "gtest": "GoogleTest 1.11 or later with GoogleMock",
    "chart_js": "Chart.js",
    "cli11": "CLI11 2.1 or later",
    "fmt": "fmt 8.1 or later",
    "jinja2": "Jinja2",
    "json": "nlohmann-json 3.10 or later",
    "ninja": "Ninja",
    "pytest": "pytest with Hypothesis",
}


@dataclass(frozen=True)
class Toolchain(Toolkit):
    cxx: Path
    chart_js: Path | None  # The plotting library of the profiler's report page.
    ninja: Path
    packages: frozenset[str]  # Those present among gtest, cli11, fmt, json and pytest.


def find_toolchain(cuda: Path | None = None) -> Toolchain:
    cxx = find_cxx()
    packages = find_cxx_packages(cxx)  # First, so that a broken compiler is not blamed on nvcc.
    if all(map(importlib.util.find_spec, TEST_MODULES)):
        packages |= {"pytest"}
    toolkit = find_toolkit(cxx, cuda)
    ninja = find_ninja()
    if ninja is None:
        raise ConfigureError(f"found no Ninja. {cure(['ninja'])}")
    return Toolchain(
        **vars(toolkit), cxx=cxx, chart_js=find_chart_js(), ninja=ninja, packages=packages
    )


def find_cxx() -> Path:
    usual = map(find_program, ("g++", "c++", "clang++"))
    if cxx := program_named_by("CXX") or next(filter(None, usual), None):
        return cxx
    raise ConfigureError("found no C++ compiler. Install g++, or set CXX to a C++20 compiler.")


def find_ninja() -> Path | None:
    """The one on PATH or beside Python, or else that of a wheel, wherever pip has put it."""
    if ninja := find_program("ninja") or find_program(Path(sys.executable).with_name("ninja")):
        return ninja
    for wheel in importlib.metadata.distributions(name="ninja"):
        listed = [str(file) for file in wheel.files or () if file.name == "ninja"]
        for file in ("bin/ninja", *listed):  # The list is wrong after `pip install --target`.
            if ninja := find_program(str(wheel.locate_file(file))):
                return ninja.resolve()
    return None


def find_chart_js() -> Path | None:
    if name := os.environ.get("CHART_JS"):
        if not Path(name).is_file():
            raise ConfigureError(
                f"CHART_JS is set, but there is no file '{name}'. Correct CHART_JS or unset it."
            )
        return Path(name).absolute()
    return USUAL_CHART_JS if USUAL_CHART_JS.is_file() else None


def find_cxx_packages(cxx: Path) -> frozenset[str]:
    """Those that are present and recent enough."""
    lines = []
    for name, headers in CXX_PACKAGE_HEADERS.items():
        version_header, is_recent = VERSION_CHECKS[name]
        lines += [
            "#if " + " && ".join(f"__has_include(<{header}>)" for header in headers),
            f"#include <{version_header}>" if version_header else "",
            f"#if {is_recent}",
            f"#define FOUND_{name} 1",
            "#endif",
            "#endif",
        ]
    macros = integer_macros(cxx, "\n".join(lines) + "\n")
    return frozenset(name for name in CXX_PACKAGE_HEADERS if f"FOUND_{name}" in macros)


def gpus_present() -> list[int]:
    """The compute capabilities of this machine's GPUs, each once: [90] for eight H100s."""
    return sorted({major * 10 + minor for major, minor in _ask_driver("compute_cap")})


def driver_release() -> int | None:
    """The NVIDIA driver's major version, such as 580."""
    return min((major for major, _ in _ask_driver("driver_version")), default=None)


def titles(names: Iterable[str]) -> str:
    return ", ".join(TITLES.get(name, name) for name in sorted(names))


def cure(missing: Collection[str]) -> str:
    """The sentence that tells how to get these packages and tools."""
    flags = "--setup --test" if "pytest" in missing else "--setup"
    return f"Run configure.py with {flags} to install {'it' if len(missing) == 1 else 'them'}."


def _ask_driver(field: str) -> list[tuple[int, int]]:
    """A major.minor number for each GPU; none where the driver is absent or does not answer."""
    try:
        answer = output_of("nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader")
    except ConfigureError:
        return []
    return [(int(major), int(minor)) for major, minor in re.findall(r"(?m)^(\d+)\.(\d+)", answer)]
