#!/usr/bin/env python3
"""Chooses kernels, emits their sources and writes build.ninja. Try --help."""

import sys

if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("error: configure.py needs Python 3.10 or later")
    sys.dont_write_bytecode = True  # --list and --build-dir leave the checkout as it is.

    from generator.cli.main import main

    sys.exit(main())
