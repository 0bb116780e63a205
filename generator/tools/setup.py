"""--setup: installs what is missing, Python tools and CUDA into a private environment."""

import fcntl
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

from ..errors import ConfigureError
from ..layout import CHECKOUT
from . import toolchain, toolkit
from .paths import check_tool_path

PYTHON_TOOLS = {
    "jinja2": "jinja2>=3",
    "ninja": "ninja>=1.11",
    "pytest": "pytest>=7",
    "hypothesis": "hypothesis>=6",
}

# NVIDIA's wheels have nvcc from CUDA 13 on. The oldest that compiles here is best: the tiles were
# chosen with 13.0, and a driver cannot load the PTX of a release that is later than its own.
CUDA_WHEELS = "==13.0.2"
CUDA_WHEELS_FOR_NEW_GLIBC = "==13.2.2"
NEW_GLIBC = (2, 42)  # It declares rsqrt, in conflict with the headers of CUDA 13.0 and 13.1.
CUDA_WHEELS_OLDEST_DRIVER = 580

# Written first, to tell an environment of ours from the user's own.
CLAIM = "tilewright-claim"
# Written last, so that an environment whose making was cut short is never entered.
READY = "tilewright-ready"

# The arguments of each call that installs. The packages go on the last.
PACKAGE_MANAGERS = {
    "apt-get": ("update", "install -y"),
    "dnf": ("install -y",),
    "pacman": ("-S --needed --noconfirm",),
    "zypper": ("--non-interactive install",),
}
# What those call a package, in that order. A row of one is for apt alone.
SYSTEM_PACKAGES = {
    "gtest": ("libgtest-dev libgmock-dev", "gtest-devel gmock-devel", "gtest", "gtest gmock"),
    "cli11": ("libcli11-dev", "cli11-devel", "cli11", "cli11-devel"),
    "fmt": ("libfmt-dev", "fmt-devel", "fmt", "fmt-devel"),
    "json": ("nlohmann-json3-dev", "json-devel", "nlohmann-json", "nlohmann_json-devel"),
    "chart_js": ("libjs-chart.js",),
    "ensurepip": (f"python3.{sys.version_info.minor}-venv",),
}


def set_up(
    environment: Path, architectures: list[int], parts: Collection[str], *, own_cuda: bool = False
) -> None:
    """Installs what is missing for the library and for these keys of PACKAGES_NEEDED."""
    cxx = toolchain.find_cxx()
    packages = {package for part in parts for package in toolchain.PACKAGES_NEEDED[part]}
    modules = ["jinja2", *(toolchain.TEST_MODULES if "pytest" in packages else ())]

    cuda = [] if own_cuda else _cuda_to_install(environment, cxx, architectures, parts)
    tools = [module for module in modules if not importlib.util.find_spec(module)]
    tools += [] if toolchain.find_ninja() else ["ninja"]
    if cuda or tools:
        if not _is_ready(environment):  # A new environment sees none of this Python's modules.
            tools = modules + ([] if shutil.which("ninja") else ["ninja"])
        _fill_environment(environment, [*(PYTHON_TOOLS[tool] for tool in tools), *cuda])
        enter(environment)
        # It was entered already, so no new start will check that these wheels compile.
        if cuda and "--upgrade" not in cuda:
            newer = _cuda_to_install(environment, cxx, architectures, parts)
            if newer not in ([], cuda):
                _fill_environment(environment, newer)

    needed = packages & toolchain.CXX_PACKAGE_HEADERS.keys()
    missing = sorted(needed - toolchain.find_cxx_packages(cxx)) if needed else []
    # Few distributions have Chart.js, and all but the report page works without it.
    lacks_chart_js = "profiler" in parts and not toolchain.find_chart_js()
    wanted = ["chart_js"] if lacks_chart_js and _commands_to_install(["chart_js"]) else []
    try:
        if missing or wanted:
            _install_system_packages(missing + wanted)
        if missing and (too_old := needed - toolchain.find_cxx_packages(cxx)):
            raise ConfigureError(
                f"the system's packages do not provide {toolchain.titles(too_old)}. "
                "Install from another source, and name the folders in CPATH and LIBRARY_PATH."
            )
        _say("all is present")
    except ConfigureError as error:
        if missing and "pytest" in parts:  # The tests are to run, so none may be left out.
            raise
        _say(f"the library will build, but {error}")


def enter(environment: Path) -> None:
    """Starts this command again under the environment's Python, if --setup has made one."""
    if _is_ready(environment) and not environment.samefile(sys.prefix):
        python = _python(environment)
        sys.stdout.flush()
        os.execv(python, [str(python), str(CHECKOUT / "configure.py"), *sys.argv[1:]])


def _python(environment: Path) -> Path:
    return environment.absolute() / "bin/python"


def _is_ready(environment: Path) -> bool:
    return (environment / READY).exists() and _python(environment).exists()


def _cuda_to_install(
    environment: Path, cxx: Path, architectures: list[int], parts: Collection[str]
) -> list[str]:
    """Arguments for pip; none if a toolkit that compiles here is present."""
    # cuBLAS is several times the size of the rest, and only the profiler uses it.
    cublas = "profiler" in parts
    try:
        found = toolkit.find_toolkit(cxx)
    except toolkit.NoToolkitError as error:
        glibc = toolkit.glibc_release(cxx)  # This also refuses a compiler that is itself broken.
        for fault in error.faults:
            _say(fault)
        _require_wheels_would_work(environment, architectures)
        if any(environment.glob(f"lib/*/site-packages/{toolkit.WHEEL_FOLDER}/bin/nvcc")):
            # The wheels that were installed before do not compile, as with a newer C++ compiler.
            return ["--upgrade", toolkit.wheels_requirement(toolkit.NEWEST_WHEELS, cublas=cublas)]
        versions = CUDA_WHEELS_FOR_NEW_GLIBC if glibc >= NEW_GLIBC else CUDA_WHEELS
        return [toolkit.wheels_requirement(versions, cublas=cublas)]
    may_install = (environment / READY).exists() or not environment.exists()  # It is only optional.
    if cublas and may_install and not found.cublaslt and toolkit.is_from_wheels(found.nvcc):
        major, minor = found.release
        return [toolkit.wheels_requirement(f"=={major}.{minor}.*", cublas=True)]
    return []


def _require_wheels_would_work(environment: Path, architectures: list[int]) -> None:
    check_tool_path("the folder for CUDA's wheels", environment)
    problem = "found no recent nvcc that works here, and NVIDIA's wheels of it"
    cure = "Install CUDA 12.8 or 12.9, from NVIDIA or conda-forge, and name it with --cuda DIR."
    driver = toolchain.driver_release()
    if driver and driver < CUDA_WHEELS_OLDEST_DRIVER:
        raise ConfigureError(
            f"{problem} need driver {CUDA_WHEELS_OLDEST_DRIVER} or later, "
            f"but this machine has {driver}. {cure}"
        )
    oldest = min(architectures)
    if oldest < toolkit.OLDEST_TARGET_OF_CUDA_13:
        raise ConfigureError(f"{problem} cannot build for sm_{oldest}. {cure}")


def _fill_environment(environment: Path, requirements: list[str]) -> None:
    """Every step can be repeated, so a run that was cut short is finished by the next."""
    environment.mkdir(parents=True, exist_ok=True)
    names = {path.name for path in environment.iterdir()}
    if names and not names & {CLAIM, READY}:
        raise ConfigureError(
            f"{environment} was not made by --setup, which therefore leaves it alone. Move it "
            "away, or run configure.py with its Python after\n"
            f"    pip install {shlex.join(requirements)}"
        )
    with (environment / CLAIM).open("a") as claim:
        fcntl.flock(claim, fcntl.LOCK_EX)  # Build folders share the checkout's environment.
        if not _is_ready(environment):
            _make_environment(environment)
        install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        _run([_python(environment), *install, *requirements])
        (environment / READY).touch()


def _make_environment(environment: Path) -> None:
    if not importlib.util.find_spec("ensurepip"):  # Debian ships it apart from Python.
        _install_system_packages(["ensurepip"])
    _say(f"making a private Python environment in {environment}")
    if not _python(environment).exists():  # It is new, or the Python that made it has gone.
        (environment / READY).unlink(missing_ok=True)
        for folder in ("bin", "lib"):
            shutil.rmtree(environment / folder, ignore_errors=True)
        _run([sys.executable, "-m", "venv", "--without-pip", environment])
    _run([_python(environment), "-m", "ensurepip"], quiet=True)


def _commands_to_install(names: list[str]) -> list[list[str]]:
    """There are none unless this system's package manager offers all of these."""
    for column, (program, steps) in enumerate(PACKAGE_MANAGERS.items()):
        rows = [SYSTEM_PACKAGES[name] for name in names]
        if shutil.which(program) and all(column < len(row) for row in rows):
            commands = [[program, *step.split()] for step in steps]
            commands[-1] += " ".join(row[column] for row in rows).split()
            return commands
    return []


def _install_system_packages(names: list[str]) -> None:
    titles, commands = toolchain.titles(names), _commands_to_install(names)
    if not commands:
        raise ConfigureError(f"{titles} must be installed with the system's package manager.")
    if os.geteuid() != 0:
        commands = [["sudo", *command] for command in commands]
        if not _sudo_needs_no_password():
            by_hand = " && ".join(map(shlex.join, commands))
            raise ConfigureError(f"installing {titles} needs root. Run:\n    {by_hand}")
    for command in commands:
        _run(command)


def _sudo_needs_no_password() -> bool:
    if not shutil.which("sudo"):
        return False
    return subprocess.run(["sudo", "-n", "true"], capture_output=True, check=False).returncode == 0


def _run(command: Sequence[str | Path], *, quiet: bool = False) -> None:
    line = shlex.join(map(str, command))
    _say(line)
    stdout = subprocess.DEVNULL if quiet else None
    if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=stdout, check=False).returncode:
        raise ConfigureError(f"this step of --setup failed, for the reason above:\n    {line}")


def _say(message: str) -> None:
    print(f"setup: {message}", flush=True)
