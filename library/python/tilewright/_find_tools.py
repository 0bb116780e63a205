"""Prints, as JSON, the tools that configure would use with the sources in the given folder.

It is a program of its own, so that the name `generator` is not taken in the user's process.
"""

import json
import subprocess
import sys


def main() -> None:
    sys.dont_write_bytecode = True
    sys.path[0] = sys.argv[1]

    from generator.errors import ConfigureError
    from generator.tools.toolchain import find_toolchain

    try:
        toolchain = find_toolchain()
    except ConfigureError as error:
        sys.exit(str(error))
    # A path alone would miss an upgrade, and a version alone another vendor's build.
    compilers = [
        [str(compiler.resolve()), subprocess.check_output([compiler, "--version"], text=True)]
        for compiler in (toolchain.nvcc, toolchain.cxx)
    ]
    found = {"release": toolchain.release, "compilers": compilers, "ninja": str(toolchain.ninja)}
    json.dump(found, sys.stdout)


if __name__ == "__main__":
    main()
