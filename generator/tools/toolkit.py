"""Finds a CUDA toolkit that compiles on this machine. Installs nothing."""

import os
import re
import shlex
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import ConfigureError
from .programs import ProgramError, find_program, integer_macros, output_of, program_named_by

OLDEST_CUDA = (12, 8)
OLDEST_TARGET_OF_CUDA_13 = 75
SYSTEM_HEADERS = Path("/usr/include")
USUAL_NVCC = Path("/usr/local/cuda/bin/nvcc")

# Where NVIDIA's wheels put a toolkit, in a folder of Python packages.
WHEEL_FOLDER = "nvidia/cu13"
NEWEST_WHEELS = ">=13.2,<14"


@dataclass(frozen=True)
class Toolkit:
    nvcc: Path
    nvcc_flags: list[str]  # What this nvcc needs to find its own headers; usually nothing.
    release: tuple[int, int]  # Of CUDA.
    architectures: frozenset[int]  # What this nvcc can target.
    cuda_headers: list[Path]  # For the C++ compiler.
    cudart_static: Path
    cublaslt: Path | None  # The shared library; None if it or its header is missing.

    def require_architecture(self, number: int) -> None:
        if number in self.architectures:
            return
        toolkit = _describe(self.nvcc, self.release)
        if number < OLDEST_TARGET_OF_CUDA_13:
            raise ConfigureError(
                f"sm_{number} needs CUDA 12, and {toolkit}, which starts at "
                f"sm_{min(self.architectures)}. Install CUDA 12.9, and name it with --cuda DIR."
            )
        raise ConfigureError(
            f"{toolkit}, which cannot build for sm_{number}, only for "
            f"{' '.join(map(str, sorted(self.architectures)))}. Name another with --cuda DIR."
        )


class NoToolkitError(ConfigureError):
    """The search found no toolkit that works. `faults` has a line for each recent one it tried."""

    def __init__(self, faults: Sequence[str]) -> None:
        self.faults = faults
        none_found = (
            "found no nvcc of CUDA 12.8 or later through CUDACXX, CUDA_HOME or PATH, of which the "
            "first that is set counts, or among Python's packages."
        )
        cure = (
            "Name a toolkit with --cuda DIR, or add --setup to install one. Or run\n"
            f"    pip install --target DIR '{wheels_requirement(NEWEST_WHEELS)}'\n"
            f"and set CUDA_HOME to DIR/{WHEEL_FOLDER}."
        )
        super().__init__("\n".join([*(faults or [none_found]), cure]))


def find_toolkit(cxx: Path, named: Path | None = None) -> Toolkit:
    """The toolkit in the folder `named`, or else the first candidate that compiles with `cxx`."""
    if named:
        return _inspect(*_nvcc_in(named), cxx)
    faults = []
    for nvcc in nvcc_candidates():
        try:
            if (release := _release_of(nvcc)) >= OLDEST_CUDA:
                return _inspect(nvcc, release, cxx)
        except ConfigureError as error:
            if nvcc == _named_nvcc():  # Another release might not run on the user's driver.
                raise ConfigureError(
                    f"{error}\nTo let configure choose a toolkit, unset CUDACXX and CUDA_HOME."
                ) from None
            faults.append(str(error))
    raise NoToolkitError(faults)


def nvcc_candidates() -> list[Path]:
    """Each nvcc that configure would try, in order. This starts no process."""
    named = _named_nvcc()
    installed = [named] if named else [find_program("nvcc"), find_program(USUAL_NVCC)]
    of_wheels = [find_program(folder / "bin/nvcc") for folder in _wheel_folders()]
    return list(dict.fromkeys(_unlinked(nvcc) for nvcc in installed + of_wheels if nvcc))


def is_from_wheels(nvcc: Path) -> bool:
    """Whether this nvcc is among the packages that this Python can import."""
    return nvcc.parent.parent in _wheel_folders()


def wheels_requirement(versions: str, *, cublas: bool = False) -> str:
    """The pip requirement for a toolkit. Its meta-package holds every part to one release."""
    return f"cuda-toolkit[nvcc,crt,nvvm,cudart,cccl{',cublas' * cublas}]{versions}"


def glibc_release(cxx: Path) -> tuple[int, int]:
    """That of the compiler's headers, which need not be the system's. (0, 0) for another libc."""
    macros = integer_macros(cxx, "#include <features.h>\n")
    return macros.get("__GLIBC__", 0), macros.get("__GLIBC_MINOR__", 0)


def _named_nvcc() -> Path | None:
    named = program_named_by("CUDACXX") or program_named_by("CUDA_HOME", "/bin/nvcc")
    return _unlinked(named) if named else None


def _wheel_folders() -> list[Path]:
    folders = (Path(packages, WHEEL_FOLDER) for packages in sys.path)
    return [folder.resolve() for folder in folders if os.access(folder, os.X_OK)]


def _inspect(nvcc: Path, release: tuple[int, int], cxx: Path) -> Toolkit:
    # A dry run prints where nvcc's own headers and libraries are, however it was packaged.
    dry_run = output_of(nvcc, "-ccbin", cxx, "--dryrun", "-E", "-x", "cu", os.devnull)
    own_includes = _directories(dry_run, "INCLUDES", "-I")
    # pip does not install a wheel that another folder has already. So with PyTorch in the system's
    # packages and nvcc in the user's, the runtime and the compiler are in different folders.
    wheels = _wheel_folders() if is_from_wheels(nvcc) else []
    searched = [*own_includes, *(folder / "include" for folder in wheels), SYSTEM_HEADERS]
    include = _folder_with("cuda_runtime.h", searched, nvcc)
    includes = dict.fromkeys([_folder_with("crt/host_config.h", searched, nvcc), include])
    # Naming the system's own folder again breaks the C++ library's #include_next.
    includes.pop(SYSTEM_HEADERS, None)

    # The nvcc of some wheels looks in lib64, but their libraries are in lib.
    searched = [*_directories(dry_run, "LIBRARIES", "-L"), include.parent / "lib"]
    libraries = _folder_with("libcudart_static.a", searched, nvcc)
    cublaslt = libraries / f"libcublasLt.so.{release[0]}"
    cccl = [folder / "cccl" for folder in dict.fromkeys([*includes, include])]

    toolkit = Toolkit(
        nvcc=nvcc,
        nvcc_flags=[f"-I{folder}" for folder in includes if folder not in own_includes],
        release=release,
        architectures=frozenset(map(int, re.findall(r"\d+", output_of(nvcc, "--list-gpu-arch")))),
        cuda_headers=[*includes, *filter(Path.is_dir, cccl)],
        cudart_static=libraries / "libcudart_static.a",
        cublaslt=cublaslt if cublaslt.exists() and (include / "cublasLt.h").exists() else None,
    )
    _check_compiles(toolkit, cxx)
    return toolkit


def _check_compiles(toolkit: Toolkit, cxx: Path) -> None:
    """Compiles an empty source, which reads CUDA's and the host's headers as every kernel does."""
    command = [toolkit.nvcc, "-ccbin", cxx, *toolkit.nvcc_flags, "-std=c++20", "--cubin"]
    with tempfile.TemporaryDirectory() as folder:
        try:
            output_of(*map(str, command), "-x", "cu", os.devnull, "-o", f"{folder}/empty.cubin")
        except ProgramError as error:
            raise ConfigureError(_explain_failure(toolkit, cxx, error.reason)) from None


def _explain_failure(toolkit: Toolkit, cxx: Path, reason: str) -> str:
    subject = _describe(toolkit.nvcc, toolkit.release)
    if clash := re.match(r'exception specification is incompatible .*?"(\w+)"', reason):
        major, minor = glibc_release(cxx)
        return (
            f"{subject}, whose declaration of {clash[1]} conflicts with that of glibc "
            f"{major}.{minor}. Use CUDA 13.2 or later, or set CXX to a compiler that brings an "
            "older glibc, as conda-forge's does."
        )
    return (
        f"{subject}, which failed to compile an empty source with {cxx}: {reason}\n"
        "If it does not support that compiler, set CXX to another, or use another CUDA release."
    )


def _describe(nvcc: Path, release: tuple[int, int]) -> str:
    return f"{nvcc} is CUDA {release[0]}.{release[1]}"


def _nvcc_in(toolkit: Path) -> tuple[Path, tuple[int, int]]:
    nvcc = find_program(toolkit / "bin/nvcc")
    if nvcc is None:
        raise ConfigureError(f"--cuda: {toolkit} is not a CUDA toolkit: it has no bin/nvcc")
    release = _release_of(nvcc)
    if release < OLDEST_CUDA:
        raise ConfigureError(f"--cuda: {_describe(toolkit, release)}; 12.8 or later is needed")
    return _unlinked(nvcc), release


def _unlinked(nvcc: Path) -> Path:
    """Run through a link, nvcc misses its toolkit. A link to ccache must stay a link."""
    return nvcc.resolve() if nvcc.resolve().name == "nvcc" else nvcc


def _release_of(nvcc: Path) -> tuple[int, int]:
    found = re.search(r"release (\d+)\.(\d+)", output_of(nvcc, "--version"))
    if not found:
        raise ConfigureError(f"{nvcc} is not NVIDIA's nvcc. Set CUDACXX to one that is.")
    return int(found[1]), int(found[2])


def _directories(dry_run: str, variable: str, flag: str) -> list[Path]:
    words = shlex.split(" ".join(re.findall(rf"(?m)^#\$ {variable}=(.*)$", dry_run)))
    return [Path(word.removeprefix(flag)).resolve() for word in words if word.startswith(flag)]


def _folder_with(name: str, folders: list[Path], nvcc: Path) -> Path:
    for folder in folders:
        if (folder / name).exists():
            return folder
    raise ConfigureError(
        f"the CUDA toolkit of {nvcc} is incomplete: "
        f"there is no {name} in {' or '.join(map(str, dict.fromkeys(folders)))}."
    )
