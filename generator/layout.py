"""Where things are read from and written to."""

from dataclasses import dataclass
from pathlib import Path

from .errors import ConfigureError

CHECKOUT = Path(__file__).resolve().parent.parent
COMPILED_FOLDERS = ("library", "test")


@dataclass(frozen=True)
class Layout:
    build_dir: Path | None = None  # Absolute; None builds in the checkout.

    @property
    def top(self) -> Path:
        """The folder of build.ninja, where Ninja runs."""
        return self.build_dir or CHECKOUT

    @property
    def products(self) -> Path:
        return self.build_dir or CHECKOUT / "build"

    @property
    def environment(self) -> Path:
        """The private environment of --setup. All builds share the checkout's, if it has one."""
        shared = CHECKOUT / ".venv"
        return shared if shared.exists() else self.top / ".venv"

    def from_top(self, path: Path) -> str:
        """A path as build.ninja spells it: relative where possible, so that the folder can move."""
        return str(path.relative_to(self.top) if path.is_relative_to(self.top) else path)

    def link_sources(self) -> None:
        """Makes the checkout's sources appear beside build.ninja, as they do in the checkout."""
        links = [self.top / name for name in COMPILED_FOLDERS]
        wrong = [link for link in links if link.resolve() != (CHECKOUT / link.name).resolve()]
        for link in wrong:
            is_ours = link.is_symlink() and link.readlink().match(f"*/{link.name}")
            if not is_ours and (link.is_symlink() or link.exists()):
                raise ConfigureError(
                    f"this build needs to make the link {link}, but that name is taken. "
                    "Choose another --build-dir."
                )
        for link in wrong:
            if link.is_symlink():
                # Ninja could not tell another checkout's objects by their commands or their times.
                (self.products / ".ninja_log").unlink(missing_ok=True)
                link.unlink()
            self.top.mkdir(parents=True, exist_ok=True)
            link.symlink_to(CHECKOUT / link.name)
