"""Finds the compilers, the CUDA toolkit and the optional packages. Installs nothing."""

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from .errors import ConfigureError

OLDEST_CUDA = (12, 8)
OLDEST_TARGET_OF_CUDA_13 = 75
SYSTEM_HEADERS = Path("/usr/include")
USUAL_NVCC = Path("/usr/local/cuda/bin/nvcc")
USUAL_CHART_JS = Path("/usr/share/javascript/chart.js/chart.min.js")
WHEEL_TOOLKIT = Path(sysconfig.get_path("purelib"), "nvidia/cu13")

CXX_PACKAGE_HEADERS = {
    "gtest": ("gtest/gtest.h", "gmock/gmock.h"),
    "cli11": ("CLI/CLI.hpp",),
    "fmt": ("fmt/format.h",),
    "json": ("nlohmann/json.hpp",),
}
PACKAGES_NEEDED = {"profiler": {"cli11", "fmt", "json"}, "tests": {"gtest"}, "pytest": {"pytest"}}
TEST_MODULES = ("pytest", "hypothesis")
TITLES = {
    "gtest": "GoogleTest with GoogleMock",
    "chart_js": "Chart.js",
    "cli11": "CLI11",
    "jinja2": "Jinja2",
    "json": "nlohmann-json",
    "ninja": "Ninja",
    "pytest": "pytest with Hypothesis",
}


@dataclass(frozen=True)
class Toolchain:
    nvcc: Path
    release: tuple[int, int]  # Of CUDA.
    cxx: Path
    architectures: frozenset[int]  # What this nvcc can target.
    cuda_headers: list[Path]  # For the C++ compiler.
    cudart_static: Path
    cublaslt: Path | None  # The shared library; None if it or its header is missing.
    chart_js: Path | None  # The plotting library of the profiler's report page.
    ninja: Path
    packages: frozenset[str]  # Those present among gtest, cli11, fmt, json and pytest.

    def require_architecture(self, number: int) -> None:
        if number in self.architectures:
            return
        major, minor = self.release
        toolkit = f"{self.nvcc} is CUDA {major}.{minor}"
        if number < OLDEST_TARGET_OF_CUDA_13:
            raise ConfigureError(
                f"sm_{number} needs CUDA 12, and {toolkit}, which starts at "
                f"sm_{min(self.architectures)}. Install CUDA 12.9, and name it with --cuda DIR."
            )
        raise ConfigureError(
            f"{toolkit}, which cannot build for sm_{number}, only for "
            f"{' '.join(map(str, sorted(self.architectures)))}. Name another with --cuda DIR."
        )


def find_toolchain(cuda: Path | None = None) -> Toolchain:
    cxx = find_cxx()
    nvcc = _nvcc_in(cuda) if cuda else find_installed_nvcc() or _program(WHEEL_TOOLKIT / "bin/nvcc")
    if nvcc is None:
        raise ConfigureError(
            "found no nvcc of CUDA 12.8 or later through CUDACXX, CUDA_HOME or PATH, of which the "
            "first that is set counts. "
            "Name such a toolkit with --cuda DIR, or add --setup to install one."
        )
    ninja = find_ninja()
    if ninja is None:
        raise ConfigureError(f"found no Ninja. {cure(['ninja'])}")

    # A dry run prints where nvcc's own headers and libraries are, however it was packaged.
    dry_run = _output(nvcc, "-ccbin", cxx, "--dryrun", "-E", "-x", "cu", os.devnull)
    include_dirs = [*_directories(dry_run, "INCLUDES", "-I"), SYSTEM_HEADERS]
    include = _toolkit_file(nvcc, "cuda_runtime.h", include_dirs).parent
    # The wheels' nvcc looks in lib64, but their libraries are in lib.
    library_dirs = [*_directories(dry_run, "LIBRARIES", "-L"), include.parent / "lib"]
    cudart = _toolkit_file(nvcc, "libcudart_static.a", library_dirs)
    release = _cuda_version(nvcc)
    cublaslt = cudart.with_name(f"libcublasLt.so.{release[0]}")

    _check_host_compiler(cxx, include, dry_run)
    python_packages = {"pytest"} if all(map(importlib.util.find_spec, TEST_MODULES)) else set()
    return Toolchain(
        nvcc=nvcc,
        release=release,
        cxx=cxx,
        architectures=frozenset(map(int, re.findall(r"\d+", _output(nvcc, "--list-gpu-arch")))),
        # Naming the system's own folder again breaks the C++ library's #include_next.
        cuda_headers=[d for d in (include, include / "cccl") if d.is_dir() and d != SYSTEM_HEADERS],
        cudart_static=cudart,
        cublaslt=cublaslt if cublaslt.exists() and (include / "cublasLt.h").exists() else None,
        chart_js=find_chart_js(),
        ninja=ninja,
        packages=find_cxx_packages(cxx) | python_packages,
    )


def find_cxx() -> Path:
    if name := os.environ.get("CXX"):
        return _named_program("CXX", name)
    if cxx := _program("g++") or _program("c++") or _program("clang++"):
        return cxx
    raise ConfigureError("found no C++ compiler. Install g++, or set CXX to a C++20 compiler.")


def find_ninja() -> Path | None:
    return _program("ninja") or _program(Path(sys.executable).with_name("ninja"))


def find_chart_js() -> Path | None:
    if name := os.environ.get("CHART_JS"):
        if not Path(name).is_file():
            raise ConfigureError(
                f"CHART_JS is set, but there is no file '{name}'. Correct CHART_JS or unset it."
            )
        return Path(name).absolute()
    return USUAL_CHART_JS if USUAL_CHART_JS.is_file() else None


def find_installed_nvcc() -> Path | None:
    """A recent nvcc that this machine has of its own, leaving aside the one of --setup."""
    if name := os.environ.get("CUDACXX"):
        found = [_named_program("CUDACXX", name)]
    elif home := os.environ.get("CUDA_HOME"):
        found = [_named_program("CUDA_HOME", Path(home, "bin/nvcc"))]
    else:
        found = list(filter(None, (_program("nvcc"), _program(USUAL_NVCC))))
    return next((_unlinked(nvcc) for nvcc in found if _cuda_version(nvcc) >= OLDEST_CUDA), None)


def find_cxx_packages(cxx: Path) -> frozenset[str]:
    source = "".join(
        f"#if {' && '.join(f'__has_include(<{header}>)' for header in headers)}\n{name}\n#endif\n"
        for name, headers in CXX_PACKAGE_HEADERS.items()
    )
    return frozenset(_preprocess(cxx, source).split()).intersection(CXX_PACKAGE_HEADERS)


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
        answer = _output("nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader")
    except ConfigureError:
        return []
    return [(int(major), int(minor)) for major, minor in re.findall(r"(?m)^(\d+)\.(\d+)", answer)]


def _nvcc_in(toolkit: Path) -> Path:
    nvcc = _program(toolkit / "bin/nvcc")
    if nvcc is None:
        raise ConfigureError(f"--cuda: {toolkit} is not a CUDA toolkit: it has no bin/nvcc")
    major, minor = _cuda_version(nvcc)
    if (major, minor) < OLDEST_CUDA:
        raise ConfigureError(f"--cuda: {toolkit} is CUDA {major}.{minor}; 12.8 or later is needed")
    return _unlinked(nvcc)


def _unlinked(nvcc: Path) -> Path:
    """Run through a link, nvcc misses its toolkit. A link to ccache must stay a link."""
    return nvcc.resolve() if nvcc.resolve().name == "nvcc" else nvcc


def _cuda_version(nvcc: Path) -> tuple[int, int]:
    found = re.search(r"release (\d+)\.(\d+)", _output(nvcc, "--version"))
    if not found:
        raise ConfigureError(f"{nvcc} is not NVIDIA's nvcc. Set CUDACXX to one that is.")
    return int(found[1]), int(found[2])


def _directories(dry_run: str, variable: str, flag: str) -> list[Path]:
    words = shlex.split(" ".join(re.findall(rf"(?m)^#\$ {variable}=(.*)$", dry_run)))
    return [Path(word.removeprefix(flag)).resolve() for word in words if word.startswith(flag)]


def _toolkit_file(nvcc: Path, name: str, directories: list[Path]) -> Path:
    for directory in directories:
        if (directory / name).exists():
            return directory / name
    raise ConfigureError(
        f"the CUDA toolkit of {nvcc} is incomplete: "
        f"there is no {name} in {' or '.join(map(str, directories))}."
    )


def _check_host_compiler(cxx: Path, cuda_include: Path, dry_run: str) -> None:
    """Has the toolkit's own header refuse a compiler now, and not in the middle of the build."""
    waiver = re.findall(r"-D__NV_NO_HOST_COMPILER_CHECK\S*", dry_run)
    source = f'#include "{cuda_include}/crt/host_config.h"\n'
    _preprocess(cxx, source, "-D__CUDACC__", *waiver)


def _preprocess(cxx: Path, source: str, *flags: str) -> str:
    try:
        return _output(cxx, "-std=c++20", *flags, "-E", "-P", "-x", "c++", "-", stdin=source)
    except ConfigureError as error:
        raise ConfigureError(f"{error}\nSet CXX to a C++20 compiler that nvcc supports.") from None


def _program(name: str | Path) -> Path | None:
    found = shutil.which(name)
    return Path(found).absolute() if found else None


def _named_program(variable: str, name: str | Path) -> Path:
    if program := _program(name):
        return program
    raise ConfigureError(
        f"{variable} is set, but there is no program '{name}'. Correct {variable} or unset it."
    )


def _output(*command: str | Path, stdin: str = "") -> str:
    try:
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    except OSError as error:
        raise ConfigureError(f"cannot run {command[0]}: {error.strerror}.") from None
    output = result.stdout + result.stderr
    if result.returncode:
        errors = re.findall(r"(?:error|fatal) *: (.*)", output)
        reason = errors[0] if errors else output.strip() or f"exit status {result.returncode}"
        raise ConfigureError(f"{command[0]} does not work: {reason}")
    return output
