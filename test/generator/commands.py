"""Runs configure.py and Ninja the way a user does."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from generator.layout import CHECKOUT
from generator.tools.toolchain import find_ninja, gpus_present

SIMT = "sm50_simt_f32_f32_f32_nn_32x32x8"
WGMMA = "sm90_wgmma_bf16_f32_bf16_tn_64x24x64"
EXAMPLES = CHECKOUT / "library/examples"
LIST_KERNELS = CHECKOUT / "test/generator/list_kernels.c"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
HAS_GPU = bool(gpus_present()) or os.environ.get("TILEWRIGHT_REQUIRE_GPU") == "1"

needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="there is no GPU")


def need(program):
    """The program's path. Without it, the test is skipped."""
    return shutil.which(program) or pytest.skip(f"there is no {program}")


def run(*command, cwd=None, env=None, **more):
    """`env` is added to the environment. A value of None unsets its variable."""
    variables = os.environ | (env or {})
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env={name: value for name, value in variables.items() if value is not None},
        capture_output=True,
        text=True,
        errors="surrogateescape",
        check=False,
        **more,
    )


def configure(*arguments, checkout=CHECKOUT, **more):
    return run(sys.executable, checkout / "configure.py", "--arch=90", *arguments, **more)


def ninja(top, *arguments, **more):
    return run(find_ninja(), *arguments, cwd=top, **more)


def output_of(result):
    """The standard output of a command that must have succeeded."""
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def refusal(result):
    """The one message of a command that must have failed."""
    assert result.returncode == 1
    assert result.stderr.startswith("error: ")
    assert result.stderr.count("error: ") == 1
    assert "Traceback" not in result.stderr
    return result.stderr


def compiled(log):
    """The sources that Ninja says that it compiled."""
    return sorted(re.findall(r"\] (?:NVCC|CXX) (.*)", log))


def needed_by(program):
    """The shared libraries that it names, without their suffixes."""
    return set(re.findall(r"NEEDED.*\[(lib[^.]+)", output_of(run("readelf", "-d", program))))


def snapshot(folder):
    """Every file's time and content."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder): (path.stat().st_mtime_ns, path.read_bytes()) for path in files
    }


def copy_checkout(parent, name="my checkout"):
    """A checkout that a test may edit, at a path that needs quoting."""
    copy = parent / name
    for folder in ("generator", "library", "templates", "test"):
        shutil.copytree(CHECKOUT / folder, copy / folder)
    for file in ("configure.py", "build.ninja.in"):
        shutil.copy(CHECKOUT / file, copy)
    return copy


def add_to_manifest(checkout, name):
    with (checkout / "generator/manifest.py").open("a") as manifest:
        manifest.write(f'kernel("{name}")\n')
