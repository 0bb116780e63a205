"""Builds libraries with configure.py and Ninja, and keeps them."""

import fcntl
import functools
import hashlib
import json
import os
import platform
import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import _native
from ._errors import BuildError

SOURCE = Path(_native.__file__).with_name("_source")
CONFIGURE = SOURCE / "configure.py"
FIND_TOOLS = Path(__file__).with_name("_find_tools.py")
SOURCES_OF_A_LIBRARY = (
    "build.ninja.in",
    "generator/**/*",
    "templates/*",
    "library/*.map",
    "library/include/**/*",
    "library/kernels/**/*",
    "library/runtime/**/*",
)


def library_for(flags: Sequence[str], tuned: Path | None = None, reason: str = "") -> Path:
    """The library of these flags, one of which names `tuned`. It needs nvcc only if it is new.

    It lies in <cache>/<sources>/<host>/<compilers>, because many machines may share a home.
    """
    listing = _run(CONFIGURE, "--list", *flags)
    architectures = (flag for flag in flags if flag.startswith("--arch"))  # The list hides +ptx.
    toolkit = [os.environ.get(variable, "") for variable in ("CUDACXX", "CUDA_HOME")]
    choices = tuned.read_bytes() if tuned else b""
    key = _digest([*map(os.fsencode, (listing, *architectures, *toolkit)), choices])
    name = f"libtilewright-{key}.so"
    of_host = _cache() / _digest_of_sources() / _name_of_host()
    try:
        tools = _find_tools(frozenset(os.environ.items()))
    except BuildError:
        # Only the toolkit's name is known then. The oldest CUDA runs on the most drivers.
        if built := sorted(of_host.glob(f"cuda*/{name}")):
            return built[0]
        raise
    folder = of_host / _name_of_compilers(tools)
    library = folder / name
    if library.exists():
        return library

    # All builds with these compilers share one folder, so that the runtime is compiled once.
    work = folder / "work"
    with _locked(work) as lock:
        if not library.exists():
            _run(CONFIGURE, f"--build-dir={work}", *flags)
            count = len(listing.splitlines())
            say(f"building {count} kernel{'s' * (count > 1)}{reason}, into {library}")
            _run_ninja(tools["ninja"], work, lock)
            (work / "lib/libtilewright.so").resolve().replace(library)  # Whole, or not at all.
    return library


@functools.lru_cache(maxsize=1)
def _find_tools(_environment: object) -> Any:
    """It compiles a source, so it is repeated only if the environment has changed."""
    return json.loads(_run(FIND_TOOLS, SOURCE))


def _name_of_host() -> str:
    """Such as x86_64-glibc2.36."""
    return f"{platform.machine()}-{''.join(platform.libc_ver())}"


def _name_of_compilers(tools: dict[str, Any]) -> str:
    major, minor = tools["release"]
    return f"cuda{major}.{minor}-{_digest([json.dumps(tools['compilers']).encode()])}"


def _cache() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "tilewright")
    return Path(os.environ.get("TILEWRIGHT_CACHE") or usual).expanduser().absolute()


def _digest(parts: Iterable[bytes]) -> str:
    joined = b"".join(hashlib.sha256(part).digest() for part in parts)
    return hashlib.sha256(joined).hexdigest()[:16]


@functools.cache
def _digest_of_sources() -> str:
    paths = sorted(path for pattern in SOURCES_OF_A_LIBRARY for path in SOURCE.glob(pattern))
    return _digest(path.read_bytes() for path in paths if path.is_file() and path.suffix != ".pyc")


@contextmanager
def _locked(folder: Path) -> Iterator[int]:
    """Excludes other threads too. The system unlocks it once all that hold the file have ended."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as file:
        try:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                say(f"waiting for another build in {folder}")
                fcntl.flock(file, fcntl.LOCK_EX)
            yield file.fileno()
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # A child that was forked meanwhile holds it too.


def _run(script: Path, *arguments: str | Path) -> str:
    command = [sys.executable, script, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise BuildError(result.stderr.removeprefix("error: ").strip())
    return result.stdout


def _run_ninja(program: str, work: Path, lock: int) -> None:
    """Ninja inherits the lock, so that no build starts beside one whose Python was killed."""
    with subprocess.Popen(
        [program, "lib/libtilewright.so"],
        cwd=work,
        env=os.environ | {"NINJA_STATUS": "[%f/%t] "},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        pass_fds=[lock],
    ) as ninja:
        assert ninja.stdout
        messages = []
        try:
            for line in ninja.stdout:  # Through Python, so that a notebook shows it.
                if line.startswith("["):
                    say(line.rstrip())
                else:
                    messages.append(line)
        except BaseException:
            ninja.terminate()
            ninja.wait()
            raise
    if ninja.returncode:
        raise BuildError(f"the build in {work} failed:\n{''.join(messages)}")


def say(message: str) -> None:
    print(f"tilewright: {message}", file=sys.stderr, flush=True)
