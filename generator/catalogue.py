"""All the kernels on offer: the shipped manifest and the user's own, by name."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .entries import Entry, read_manifest, require_within_limit
from .epilogues import STANDARD, Epilogue
from .errors import ConfigureError

SHIPPED_MANIFEST = Path(__file__).with_name("manifest.py")


@dataclass(frozen=True)
class Catalogue:
    entries: dict[str, Entry]
    shipped: frozenset[str]  # The names in generator/manifest.py.
    epilogues: dict[str, Epilogue]


def read_catalogue(manifests: Iterable[Path] = ()) -> Catalogue:
    entries = _add({}, read_manifest(SHIPPED_MANIFEST))
    shipped = frozenset(entries)
    for path in manifests:
        own = _add({}, read_manifest(path))
        if shipped <= own.keys():  # A whole copy of the shipped manifest takes its place.
            entries = {name: entry for name, entry in entries.items() if name not in shipped}
        _add(entries, own.values())
        require_within_limit(len(entries))
    resolved = {name: entry.resolved(STANDARD) for name, entry in entries.items()}
    return Catalogue(resolved, shipped, STANDARD)


def _add(entries: dict[str, Entry], more: Iterable[Entry]) -> dict[str, Entry]:
    for entry in more:
        first = entries.setdefault(str(entry.name), entry)
        if first is not entry:
            raise ConfigureError(
                f"{entry.origin}: duplicate kernel {entry.name}, first listed at {first.origin}. "
                "Remove one; your own manifest is added to the shipped one."
            )
    return entries
