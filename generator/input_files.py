"""Reads the files that users write. Each is read once and up to a limit, as it may be a pipe."""

import codecs
from pathlib import Path

from .errors import ConfigureError, require

MEGABYTE = 1_000_000


def read_bytes(path: Path, what: str, most_bytes: int, most_items: str = "") -> bytes:
    """For messages, `what` is such as "filter file", and `most_items` such as "100 patterns"."""
    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise ConfigureError(f"cannot read the {what} {path}: {error.strerror}") from error
    limits = " and ".join(filter(None, [most_items, f"{most_bytes:,} bytes"]))
    require(len(data) <= most_bytes, f"the {what} {path} is too long: the limit is {limits}")
    return data


def require_no_utf16(data: bytes, path: Path, what: str) -> None:
    """Windows PowerShell's > writes it, and a decoder's own message would not name it."""
    require(
        not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and b"\0" not in data,
        f"the {what} {path} is not UTF-8 text: it is UTF-16, or binary. Save it as UTF-8",
    )
