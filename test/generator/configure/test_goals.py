"""--build runs the targets that it is given, and --setup installs only what those need."""

import dataclasses
import sys

import pytest
from commands import SIMT, configure, ninja, output_of

from generator.cli import main as cli
from generator.cli.goals import GOALS
from generator.cli.options import parse_options
from generator.errors import ConfigureError
from generator.tools.toolchain import find_toolchain


@pytest.fixture
def run_configure(tmp_path, monkeypatch):
    """Configures in this process, with no optional package and a Ninja that builds nothing."""
    toolchain = dataclasses.replace(find_toolchain(), packages=frozenset())
    monkeypatch.setattr(cli, "find_toolchain", lambda *_: toolchain)
    monkeypatch.setattr(cli.setup, "enter", lambda _: None)
    monkeypatch.setattr(cli.subprocess, "call", lambda *_, **__: 0)

    def run_configure(*flags):
        flags += ("--arch=90", f"--kernels={SIMT}", f"--build-dir={tmp_path}")
        cli._configure(parse_options(flags))

    return run_configure


@pytest.mark.parametrize(
    ("flags", "goals"),
    [
        ([], []),
        (["--build"], ["all"]),
        (["--build", "library", "util", "--build=library", "--build"], ["library", "util", "all"]),
        (["--test", "--build", "docs"], ["docs", "test"]),
        (["--test", "slow", "quick", "--test"], ["test-slow", "test"]),
    ],
)
def test_the_flags_name_the_goals(flags, goals):
    assert parse_options([*flags, "--arch=90"]).goals == goals


def test_ninja_knows_every_goal(tmp_path):
    output_of(configure(f"--kernels={SIMT}", f"--build-dir={tmp_path}"))
    output_of(ninja(tmp_path, "-t", "query", *GOALS))


@pytest.mark.parametrize(
    ("flags", "parts"),
    [
        (["--build", "library", "examples", "install-library"], set()),
        (["--build", "library", "profiler"], {"profiler"}),
        (["--build"], {"profiler", "tests"}),
        ([], {"profiler", "tests"}),
        (["library"], set()),
        (["profiler", "--build", "library"], {"profiler"}),
        (["--build", "library", "--test"], {"profiler", "tests", "pytest"}),
    ],
)
def test_setup_is_asked_for_the_parts_of_the_goals(run_configure, monkeypatch, flags, parts):
    monkeypatch.setattr(cli.setup, "set_up", lambda _, __, parts, **___: sys.exit(parts))
    with pytest.raises(SystemExit) as stopped:
        run_configure("--setup", *flags)
    assert stopped.value.code == parts


@pytest.mark.parametrize(("goal", "package"), [("profiler", "CLI11"), ("tests", "GoogleTest")])
def test_a_goal_that_lacks_its_packages_is_refused(run_configure, goal, package):
    with pytest.raises(ConfigureError, match=f"found no {package}"):
        run_configure("--build", goal)


@pytest.mark.parametrize(("goal", "notes"), [("library", 0), ("install", 1), ("all", 2)])
def test_only_what_was_asked_for_is_reported_as_left_out(run_configure, capsys, goal, notes):
    run_configure("--build", goal)
    assert capsys.readouterr().out.count("Left out:") == notes
