"""Writes generated files so that a failure or a kill never leaves half of one."""

import shutil
from collections.abc import Iterable
from pathlib import Path

# What configure wrote under emitted/. Only files that it lists are ever removed.
LEDGER = "emitted/.ledger"
STAGING = "emitted/.staging"


def write_outputs(top: Path, files: dict[str, str]) -> None:
    """Writes the files whose text changed, in their order, and removes the stale emitted ones."""
    ledger = top / LEDGER
    known = set(ledger.read_text(encoding="utf-8").splitlines()) if ledger.exists() else set()
    current = {name for name in files if name.startswith("emitted/")}
    # The ledger grows first and shrinks last, so an interrupted run orphans nothing.
    write_changed(top, {LEDGER: _lines(known | current), **files})
    for name in known - current:
        (top / name).unlink(missing_ok=True)
    for folder in {(top / name).parent for name in known - current}:
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
    write_changed(top, {LEDGER: _lines(current)})


def write_changed(top: Path, files: dict[str, str]) -> None:
    """All are staged before any is renamed into place, so a full disk changes nothing."""
    contents = {top / name: text.encode(errors="surrogateescape") for name, text in files.items()}
    changed = [
        path for path, data in contents.items() if not path.exists() or path.read_bytes() != data
    ]
    staging = top / STAGING
    try:
        for folder in {staging, *(path.parent for path in changed)}:
            folder.mkdir(parents=True, exist_ok=True)
        for number, path in enumerate(changed):
            (staging / str(number)).write_bytes(contents[path])
        for number, path in enumerate(changed):
            (staging / str(number)).replace(path)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _lines(names: Iterable[str]) -> str:
    return "".join(f"{name}\n" for name in sorted(names))
