"""After a kill in the middle of a step, no half-written file passes for a whole one."""

import os
import shlex
import shutil
import signal

import pytest
from commands import ninja, output_of, run

from generator.tools.toolchain import find_ninja

# Stands for a tool. It empties what the tool wrote, and then kills Ninja and its own command.
KILLER = """#!/bin/sh
{tool} "$@" || exit
written=$(find . "$DESTDIR" -type f -newer "$0" '(' -name '*{output}' -o -name '*{output}.tmp' ')')
[ -z "$written" ] || {{ : >"$written"; kill -KILL "$NINJA_PID" 0; }}
"""


@pytest.fixture
def kill_ninja(build_dir, tmp_path):
    """Runs Ninja until `tool` has written a file whose name ends in `output`."""

    def kill_ninja(target, tool, output):
        script = tmp_path / tool
        script.write_text(KILLER.format(tool=shlex.quote(shutil.which(tool)), output=output))
        script.chmod(0o755)
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "COMPILER_PATH": str(tmp_path)}
        env |= {"CCACHE_DISABLE": "1", "DESTDIR": str(tmp_path), "TMPDIR": str(tmp_path)}
        command = ("sh", "-c", 'NINJA_PID=$$ exec "$@"', "sh", find_ninja(), "-j1", target)
        result = run(*command, cwd=build_dir, env=env, start_new_session=True)
        assert result.returncode == -signal.SIGKILL

    return kill_ninja


@pytest.mark.parametrize(
    ("tool", "target"),
    [
        ("as", "obj/emitted/registry.cpp.o"),
        ("ld", "obj/runtime_protected.o"),
        ("ar", "lib/libtilewright.a"),
        ("ld", "lib/libtilewright.so"),
        ("ld", "examples/first_product"),
    ],
)
def test_a_killed_step_is_done_again(build_dir, kill_ninja, tool, target):
    output_of(ninja(build_dir, target))
    file = (build_dir / target).resolve()
    whole = file.read_bytes()
    file.unlink()  # So Ninja's log still says that the step was done.
    kill_ninja(target, tool, file.name)
    output_of(ninja(build_dir, target))
    assert file.read_bytes() == whole


def test_a_killed_install_leaves_the_last_one(build_dir, kill_ninja, tmp_path):
    output_of(ninja(build_dir, "install-shared", env={"DESTDIR": str(tmp_path)}))
    (library,) = tmp_path.rglob("libtilewright.so.*")
    whole = library.read_bytes()
    kill_ninja("install-shared", "install", library.name)
    assert library.read_bytes() == whole

    output_of(ninja(build_dir, "install-shared", env={"DESTDIR": str(tmp_path)}))
    assert list(library.parent.iterdir()) == [library]
