"""All the kernels on offer: the shipped manifest and the user's own, by name."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..entries import Entry, read_manifest, require_within_limit
from ..epilogues.definition import STANDARD, Epilogue
from ..errors import ConfigureError

SHIPPED_MANIFEST = Path(__file__).parents[1] / "manifest.py"
ADVICE = "your own manifest is added to the shipped one."


@dataclass(frozen=True)
class Catalogue:
    entries: dict[str, Entry]
    shipped: frozenset[str]  # The names in generator/manifest.py.
    epilogues: dict[str, Epilogue]


def read_catalogue(manifests: Iterable[Path] = ()) -> Catalogue:
    base, added = read_manifest(SHIPPED_MANIFEST), []
    shipped = frozenset(str(entry.name) for entry in base)
    listed = {entry.name for entry in base if not entry.stock}
    for path in manifests:
        own = read_manifest(path)
        if listed <= {entry.name for entry in own}:  # A whole copy takes the shipped one's place.
            base = []
        added += own
        require_within_limit(len(base) + len(added))
    entries = base + added
    epilogues = STANDARD | _own_epilogues(entries)
    return Catalogue(_by_name(entry.resolved(epilogues) for entry in entries), shipped, epilogues)


def _own_epilogues(entries: Iterable[Entry]) -> dict[str, Epilogue]:
    found: dict[str, tuple[Epilogue, str]] = {}
    for entry in entries:
        if entry.stock and (epilogue := entry.name.definition):
            first, origin = found.setdefault(epilogue.name, (epilogue, entry.origin))
            if first is not epilogue:
                raise ConfigureError(
                    f"{entry.origin}: duplicate epilogue '{epilogue.name}', first defined at "
                    f"{origin}. Rename one; {ADVICE}"
                )
    return {name: epilogue for name, (epilogue, _) in found.items()}


def _by_name(entries: Iterable[Entry]) -> dict[str, Entry]:
    """A kernel that is listed takes the place of a stock one."""
    found: dict[str, Entry] = {}
    for entry in entries:
        name = str(entry.name)
        first = found.get(name)
        if not first or first.stock:
            found[name] = entry
        elif not entry.stock:
            raise ConfigureError(
                f"{entry.origin}: duplicate kernel {name}, first listed at {first.origin}. "
                f"Remove one; {ADVICE}"
            )
    return found
