"""The libraries of this process, and which of them runs a product."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from . import _native
from ._cache import library_for, say
from ._errors import BuildError, Error
from ._frameworks.base import Framework

File = str | os.PathLike[str]


class Library(_native.Library):
    """A build of the library that this process has opened. `kernels` lists their full names."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            super().__init__(str(path))
        except RuntimeError as error:
            raise Error(f"cannot load a tilewright library: {error}") from None

    def __repr__(self) -> str:
        return f"<tilewright.Library of {len(self.kernels)} kernels at {self.path}>"


router = _native.Router()
_chosen: list[Library] = []  # By build() and load(), the latest first.
_automatic: dict[tuple[str, int], Library | None] = {}  # By signature and architecture.
_may_always_build = ContextVar("may_always_build", default=False)


def load(path: File) -> Library:
    """Opens a library for matmul() to use: a libtilewright.so, or a build folder or a prefix.

    The one that was loaded last is asked first. A product that none serves is then an error.
    """
    file = Path(path).expanduser().absolute()
    if file.is_dir():
        file /= "lib/libtilewright.so"
    library = Library(file)
    _chosen[:] = [library, *(other for other in _chosen if other.path != file)]
    router.forget()
    return library


def build(
    kernels: str | Iterable[str] | None = None,
    *,
    manifest: File | None = None,
    tuned: File | None = None,
    exclude: str | Iterable[str] | None = None,
    arch: int | str | None = None,
) -> Library:
    """Builds a library, unless the cache has it, and loads it. The arguments are configure's flags.

    With only a manifest, it holds that manifest's kernels. With nothing, it holds the whole default
    set, which takes minutes.
    """
    for file in filter(None, (manifest, tuned)):
        path = Path(file).expanduser()
        if path.exists() and not path.is_file():  # A pipe would be empty when it is read again.
            raise BuildError(f"{path} is not a regular file")
    if manifest and kernels is None and tuned is None:
        kernels = "own"
    values = {"kernels": _commas(kernels), "exclude": _commas(exclude), "arch": arch}
    given = values | {"manifest": manifest, "tuned": tuned}
    flags = [f"--{flag}={value}" for flag, value in given.items() if value is not None]
    return load(library_for(flags, Path(tuned).expanduser() if tuned else None))


@contextmanager
def building_what_is_missing() -> Iterator[None]:
    """Within it, a product gets its default kernels even where the user has chosen libraries."""
    token = _may_always_build.set(True)
    try:
        yield
    finally:
        _may_always_build.reset(token)


def candidates(signature: str, framework: Framework, device: int) -> Iterator[Library]:
    """For a product that the router has no library for. Only one of tf32 may have none."""
    chosen = _chosen.copy()  # Another thread may load one meanwhile.
    yield from chosen
    architecture = framework.architecture(device)
    if (signature, architecture) not in _automatic and (not chosen or _may_always_build.get()):
        _automatic[signature, architecture] = _default_library(signature, architecture)
    if library := _automatic.get((signature, architecture)):
        yield library


def opened() -> list[Library]:
    return [library for library in (*_chosen, *_automatic.values()) if library]


def _default_library(signature: str, architecture: int) -> Library | None:
    """None for a signature of tf32 that cannot be built: tf32 is only ever a permission."""
    flags = [f"--kernels={signature}", f"--arch={architecture}"]
    reason = f" for the first product of the signature {signature}"
    try:
        return Library(library_for(flags, reason=reason))
    except BuildError as error:
        if not signature.startswith("tf32_"):
            raise
        cause = str(error).partition("\n")[0].removesuffix(" Nearest names:")
        say(f"using plain f32 in place of {signature}: {cause}")
        return None


def _commas(patterns: str | Iterable[str] | None) -> str | None:
    return patterns if patterns is None or isinstance(patterns, str) else ",".join(patterns)
