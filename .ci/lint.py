"""Runs ruff, clang-format, mypy and clang-tidy on the whole checkout, or on the paths given."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nanobind

CHECKOUT = Path(__file__).resolve().parent.parent
CODE = (".ci", "configure.py", "generator", "library", "test")
SOURCES = (".c", ".cpp", ".cu")
HEADERS = (".h", ".hpp", ".cuh")
DEVICE_FLAGS = (
    *("-x", "cuda", "--cuda-gpu-arch=sm_90a", "--cuda-device-only", "-nocudalib"),
    *("-Wno-unknown-cuda-version", "-Xclang", "-target-sdk-version=13.0"),
    *("-include", str(CHECKOUT / ".ci/clang_lacks.cuh")),
)

Command = list[str | Path]


def main() -> int:
    parser = argparse.ArgumentParser(prog=".ci/lint", description=__doc__)
    parser.add_argument("--fix", action="store_true", help="reformat, and apply ruff's fixes")
    parser.add_argument("paths", nargs="*", type=lambda text: Path(text).resolve())
    arguments = parser.parse_args()
    if absent := [path for path in arguments.paths if not path.exists()]:
        parser.error(f"there is no {absent[0]}")
    roots = arguments.paths or [CHECKOUT / name for name in CODE]
    files = sorted({file for root in roots for file in (root, *root.rglob("*"))})
    python = [file for file in files if file.suffix in (".py", ".pyi")]
    cxx = [file for file in files if file.suffix in SOURCES + HEADERS]

    results = [run(command) for command in quick_checks(python, cxx, fix=arguments.fix)]
    if cxx:
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
            results += pool.map(run, tidy_checks(cxx, Path(folder), whole=not arguments.paths))
    print(f"lint: {results.count(False)} of {len(results)} checks failed")
    return 0 if all(results) else 1


def quick_checks(python: list[Path], cxx: list[Path], *, fix: bool) -> Iterator[Command]:
    if python:
        yield ["ruff", "check", "--quiet", *["--fix"] * fix, *python]
        yield ["ruff", "format", "--quiet", *["--diff"] * (not fix), *python]
        yield ["mypy", "--no-error-summary"]
    if cxx:
        yield ["clang-format", *(["-i"] if fix else ["--dry-run", "--Werror"]), *cxx]


def tidy_checks(files: list[Path], build: Path, *, whole: bool) -> Iterator[Command]:
    """In a whole run, headers are checked through the sources, the emitted ones among them."""
    flags, toolkit = configure(build)
    if whole:
        files = [file for file in (*build.glob("emitted/**/*"), *files) if file.suffix in SOURCES]
    for file in files:
        language = ["-x", "c++", "-std=c++20"]
        if file.suffix == ".c":
            language = ["-std=c99"]
        elif file.suffix in (".cu", ".cuh"):
            language = [*DEVICE_FLAGS, f"--cuda-path={toolkit}", "-std=c++20"]
        if file.suffix in HEADERS:
            language += ["-Wno-pragma-once-outside-header", "-Wno-unused"]
        tidy: Command = ["clang-tidy", "--quiet", "--config-file=.clang-tidy", file]
        yield [*tidy, "--", "-Wall", "-Wextra", *language, *flags]


def configure(build: Path) -> tuple[list[str], Path]:
    """Emits the smoke kernels. Returns every include path and macro in use, and CUDA's folder."""
    command: Command = [sys.executable, "configure.py", "--arch=90", f"--build-dir={build}"]
    command.append("--kernels-file=test/smoke.kernels")
    if subprocess.call(command, cwd=CHECKOUT, stdout=subprocess.DEVNULL):
        sys.exit(1)
    entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    commands = [entry["command"].replace("-isystem ", "-isystem") for entry in entries]
    words = dict.fromkeys(word for command in commands for word in shlex.split(command))
    flags = [word for word in words if word.startswith(("-I", "-isystem", "-DTILE", "-DFMT"))]
    nvcc = next(Path(word) for word in words if word.endswith("/nvcc"))
    flags += [
        f"-isystem{folder}" for folder in (nanobind.include_dir(), sysconfig.get_path("include"))
    ]
    flags.append(f"-I{build / 'emitted'}")
    return flags, nvcc.parent.parent


def run(command: Command) -> bool:
    tool = Path(sys.executable).with_name(str(command[0]))
    result = subprocess.run(
        [tool, *command[1:]], cwd=CHECKOUT, capture_output=True, text=True, check=False
    )
    if result.returncode:
        print(f"---- {tool.name}\n{result.stdout}{result.stderr}", flush=True)
    return result.returncode == 0


if __name__ == "__main__":
    sys.exit(main())
