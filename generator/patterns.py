"""Filters: shell-style patterns from the command line or a file."""

import difflib
import fnmatch
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from .description import require
from .errors import ConfigureError


class Pattern(NamedTuple):
    text: str
    origin: str  # Where it was given, for messages: a flag, or "file:line".

    @property
    def is_glob(self) -> bool:
        return any(wildcard in self.text for wildcard in "*?[")

    def matches(self, names: Collection[str]) -> list[str]:
        if self.is_glob:
            return fnmatch.filter(names, self.text)
        return [self.text] if self.text in names else []

    def no_match(self, names: Iterable[str], cause: str = "") -> ConfigureError:
        """The error to raise, with the nearest of `names`."""
        near = difflib.get_close_matches(self.text, list(names), cutoff=0)
        lines = [f"{self.origin}: '{self.text}' {cause or 'matches no kernel'}. Nearest names:"]
        return ConfigureError("\n  ".join(lines + near))


def patterns_of_flag(flag: str, values: Iterable[str]) -> list[Pattern]:
    patterns = []
    for value in values:
        found = _split(value, flag)
        require(bool(found), f"{flag} holds no pattern")
        patterns += found
    return patterns


def patterns_of_file(path: Path) -> list[Pattern]:
    try:
        lines = path.read_text(encoding="utf-8").split("\n")
    except OSError as error:
        raise ConfigureError(f"cannot read the filter file {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ConfigureError(f"the filter file {path} is not UTF-8 text: {error}") from error
    patterns = [
        pattern
        for number, line in enumerate(lines, start=1)
        for pattern in _split(line.partition("#")[0], f"{path}:{number}")
    ]
    require(bool(patterns), f"the filter file {path} holds no pattern")
    return patterns


def _split(text: str, origin: str) -> list[Pattern]:
    """Joining files leaves byte-order marks at the start of any line."""
    return [Pattern(word, origin) for word in re.findall(r"[^\s,\ufeff]+", text.lower())]
