"""Filters: shell-style patterns from the command line or a file."""

import difflib
import fnmatch
import io
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..entries import MOST_KERNELS
from ..errors import ConfigureError, require
from ..input_files import MEGABYTE, read_bytes, require_no_utf16

MOST_PATTERNS = MOST_KERNELS  # Enough to name every kernel.
MOST_PATTERN_CHARACTERS = 1000
MOST_FILTER_BYTES = 8 * MEGABYTE

# A comment, or the columns after a name in `--list` or in the profiler's `--mode=enumerate`.
_REST_OF_LINE = re.compile(r"#|\sshared=\d|\ssm_\d+\s+--")
# Joining files leaves byte-order marks at the start of any line.
_WORD = re.compile(r"[^\s,\ufeff]+")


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

    def widened(self, names: Collection[str]) -> str | None:
        """The narrowest glob that finds this pattern within some of the names."""
        if self.text == "all":  # CUTLASS's word for it.
            return "*"
        # The underscore keeps f16 from finding bf16.
        globs = (re.sub(r"\*+", "*", f"{start}{self.text}*") for start in ("", "*_", "*"))
        return next((glob for glob in globs if fnmatch.filter(names, glob)), None)

    def no_match(
        self, names: Collection[str], cause: str = "", signatures: Collection[str] = ()
    ) -> ConfigureError:
        """The error to raise. It offers a glob and `signatures`, or else the nearest of `names`."""
        lines = []
        if glob := self.widened(names):
            lines.append(f"A pattern matches whole names, so write '{glob}' for all that have it.")
        if signatures:
            lines.append(f"For the usual kernels of those types, write {','.join(signatures)}")
        head = f"{self.origin}: '{self.text}' {cause or 'matches no kernel'}."
        if not lines:
            head += " Nearest names:"
            lines = difflib.get_close_matches(self.text, list(names), cutoff=0)
        return ConfigureError("\n  ".join([head, *lines]))


def patterns_of_flag(flag: str, values: Iterable[str]) -> list[Pattern]:
    return [pattern for value in values for pattern in _within_limits(_split(value, flag), flag)]


def patterns_of_file(path: Path) -> list[Pattern]:
    data = read_bytes(path, "filter file", MOST_FILTER_BYTES, f"{MOST_PATTERNS:,} patterns")
    require_no_utf16(data, path, "filter file")
    try:
        lines = io.StringIO(data.decode(), newline=None)
    except UnicodeDecodeError as error:
        raise ConfigureError(f"the filter file {path} is not UTF-8 text: {error}") from error
    patterns = (
        pattern
        for number, line in enumerate(lines, start=1)
        if not line.isspace()
        for pattern in _split(_REST_OF_LINE.split(line, maxsplit=1)[0], f"{path}:{number}")
    )
    return _within_limits(patterns, f"the filter file {path}")


def _split(text: str, origin: str) -> Iterator[Pattern]:
    return (Pattern(word[0], origin) for word in _WORD.finditer(text.lower()))


def _within_limits(patterns: Iterable[Pattern], source: str) -> list[Pattern]:
    found = list(islice(patterns, MOST_PATTERNS + 1))
    require(bool(found), f"{source} holds no pattern")
    require(
        len(found) <= MOST_PATTERNS,
        f"{source} holds too many patterns: the limit is {MOST_PATTERNS:,}",
    )
    text, origin = max(found, key=lambda pattern: len(pattern.text))
    require(
        len(text) <= MOST_PATTERN_CHARACTERS,
        f"{origin}: the pattern '{text[:40]}...' has {len(text):,} characters, "
        f"and the limit is {MOST_PATTERN_CHARACTERS:,}",
    )
    return found
