"""The command tilewright-configure: configure.py, from the package's copy of the sources."""

import sys

from ._cache import SOURCE


def main() -> int:
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(SOURCE))
    sys.argv.insert(1, "--build-dir=build")  # One that the user gives comes later, and counts.

    from generator.cli.main import main

    return main()
