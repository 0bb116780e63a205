"""Finds and runs the programs that configure asks about this machine."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from ..errors import ConfigureError


class ProgramError(ConfigureError):
    """A program ran and failed. `reason` is the first error that it printed."""

    def __init__(self, program: str | Path, reason: str) -> None:
        super().__init__(f"{program} does not work: {reason}")
        self.reason = reason


def find_program(name: str | Path) -> Path | None:
    found = shutil.which(name)
    return Path(found).absolute() if found else None


def program_named_by(variable: str, suffix: str = "") -> Path | None:
    """The program that an environment variable names, with `suffix` added; None if it is unset."""
    if not os.environ.get(variable):
        return None
    name = os.environ[variable] + suffix
    if program := find_program(name):
        return program
    raise ConfigureError(
        f"{variable} is set, but there is no program '{name}'. Correct {variable} or unset it."
    )


def output_of(*command: str | Path, stdin: str = "") -> str:
    try:
        # Not a pipe, whose SIGPIPE would end configure if the program exited without reading.
        with tempfile.TemporaryFile() as source:
            os.pwrite(source.fileno(), stdin.encode(), 0)
            result = subprocess.run(
                command, stdin=source, capture_output=True, text=True, errors="replace", check=False
            )
    except OSError as error:
        raise ConfigureError(f"cannot run {command[0]}: {error.strerror}.") from None
    output = result.stdout + result.stderr
    if result.returncode:
        errors = re.findall(r"(?:error|fatal) *: (.*)", output)
        reason = errors[0] if errors else output.strip() or f"exit status {result.returncode}"
        raise ProgramError(command[0], reason)
    return output


def integer_macros(cxx: Path, source: str) -> dict[str, int]:
    """The macros that are defined as a decimal number at the end of this C++ source."""
    try:
        macros = output_of(cxx, "-std=c++20", "-E", "-dM", "-x", "c++", "-", stdin=source)
    except ConfigureError as error:
        raise ConfigureError(f"{error}\nSet CXX to a C++20 compiler that nvcc supports.") from None
    return {name: int(value) for name, value in re.findall(r"(?m)^#define (\w+) (\d+)$", macros)}
