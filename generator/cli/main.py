"""configure.py from top to bottom: read, choose, emit, and build if asked."""

import importlib.util
import signal
import subprocess
import sys

from ..emission.build_folder import claim
from ..emission.outputs import write_outputs
from ..errors import ConfigureError, require
from ..filters.catalogue import read_catalogue
from ..filters.patterns import patterns_of_file, patterns_of_flag
from ..filters.selection import Selection, select
from ..filters.tuning import read_tuning
from ..tools import setup
from ..tools.toolchain import cure, find_toolchain
from . import report
from .options import Options, parse_options


def main() -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `--list | head` ends quietly.
    try:
        options = parse_options()
        if options.list_only:
            _list(options)
        else:
            _configure(options)
    except (ConfigureError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


def _choose(options: Options) -> Selection:
    include = patterns_of_flag("--kernels", options.kernels)
    for path in options.kernels_files:
        include += patterns_of_file(path)
    exclude = patterns_of_flag("--exclude", options.exclude)
    tuning = read_tuning(options.tuned) if options.tuned else None
    return select(read_catalogue(options.manifests), options.targets, include, exclude, tuning)


def _list(options: Options) -> None:
    selection = _choose(options)
    print(*report.listing(selection), sep="\n", flush=True)
    print(*report.summary(options, selection), sep="\n", file=sys.stderr)


def _configure(options: Options) -> None:
    setup.enter(options.layout.environment)
    selection = _choose(options)
    options.check_paths()
    # Ninja runs under the lock too, since another configure would change its sources.
    with claim(options.layout) as ninja_env:
        _generate_and_build(options, selection, ninja_env)


def _generate_and_build(options: Options, selection: Selection, ninja_env: dict[str, str]) -> None:
    layout = options.layout
    if options.setup:
        numbers = [target.number for target in options.targets]
        setup.set_up(layout.environment, numbers, options.parts, own_cuda=bool(options.cuda))

    # Jinja2 is imported only here, because --list and --setup run without it.
    if not importlib.util.find_spec("jinja2"):
        raise ConfigureError(f"Jinja2 is missing. {cure(['jinja2'])}")
    from ..emission.build import Build
    from ..emission.emit import render_sources

    toolchain = find_toolchain(options.cuda)
    build = Build(options, selection, toolchain)
    build.check()
    write_outputs(layout.top, render_sources(selection) | build.render())

    if goals := options.goals:
        status = subprocess.call([toolchain.ninja, *goals], cwd=layout.top, env=ninja_env)
        require(status == 0, f"'ninja {' '.join(goals)}' failed; the cause is above")
    print(*report.summary(options, selection, build.left_out()), sep="\n")
    print(*report.next_step(options, toolchain.ninja), sep="\n")
