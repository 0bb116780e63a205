"""Runs what the README shows, from the README's own text."""

import os
import re
import shlex
import sys

import pytest
from commands import compiled, needs_gpu, output_of, run

from generator.layout import CHECKOUT
from generator.tools.toolchain import find_toolchain, gpus_present

README = (CHECKOUT / "README.md").read_text()


def shown(language, containing=""):
    """The one code block of this language that holds this text."""
    blocks = re.findall(rf"(?ms)^```{language}\n(.*?)^```$", README)
    (block,) = (block for block in blocks if containing in block)
    return block


def starting(program):
    return f'exec {shlex.quote(str(program))} "$@"'


@pytest.fixture(scope="module")
def toolchain():
    return find_toolchain()


@pytest.fixture(scope="module")
def shell(shared_checkout, tmp_path_factory):
    """Runs a command line in the checkout. Each keyword is a script that stands for a program."""

    def shell(line, env=None, **scripts):
        folder = tmp_path_factory.mktemp("bin")
        for name, script in scripts.items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)
        path = {"PATH": f"{folder}:{os.environ['PATH']}"}
        return run("sh", "-c", line, cwd=shared_checkout, env=path | (env or {}))

    return shell


@pytest.fixture(scope="module")
def build(shell):
    """Runs the build command, and returns what it printed."""
    if gpus_present() not in ([], [90]):
        pytest.skip("the README's kernels are for Hopper, and this machine has another GPU")
    command = shown("sh", "--build")
    return lambda: output_of(shell(command, python3=starting(sys.executable)))


@pytest.fixture(scope="module")
def built(build):
    return build()


@pytest.fixture(scope="module")
def run_program(built, shared_checkout, shell, toolchain):
    """Compiles the program, and then runs it with the given environment variables."""
    (shared_checkout / re.search(r"Save this as `(.*?)`", README)[1]).write_text(shown("cpp"))
    compiling, running = shown("sh", "nvcc").split("&&")
    # The toolkit that built the library, which may be the one of --setup.
    env = {"NVCC_CCBIN": str(toolchain.cxx), "LIBRARY_PATH": str(toolchain.cudart_static.parent)}
    output_of(shell(compiling, env, nvcc=starting(toolchain.nvcc)))
    return lambda **variables: shell(running, variables)


def test_the_build_command_makes_the_library_and_installs_nothing(built, shared_checkout):
    assert re.findall(r"(?m)^setup: .*", built) == ["setup: all is present"]
    assert (shared_checkout / "build/lib/libtilewright.so").is_file()
    assert not re.search("profiler|util|test/", "\n".join(compiled(built)))


def test_without_a_gpu_the_program_says_so(run_program):
    result = run_program(CUDA_VISIBLE_DEVICES="")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("there is no GPU")


@needs_gpu
def test_with_a_gpu_the_program_prints_the_product(run_program):
    promised = re.search(r"// Prints: (.*)", shown("cpp"))[1]
    assert output_of(run_program()).splitlines()[-1] == promised


@pytest.mark.usefixtures("built")
def test_the_manifest_edit_compiles_one_kernel(build, shared_checkout):
    (line,) = shown("python").splitlines()
    with (shared_checkout / re.search(r"append a line to `(.*?)`", README)[1]).open("a") as file:
        print(line, file=file)
    name = line.split('"')[1]
    assert compiled(build()) == [f"emitted/kernels/sm90/{name}.cu", "emitted/registry.cpp"]
    assert name.encode() in (shared_checkout / "build/lib/libtilewright.so").read_bytes()


def test_the_test_command_is_the_one_that_ci_runs():
    """It runs these tests, so they cannot run it."""
    lines = (CHECKOUT / ".ci/run").read_text().splitlines()
    assert shown("sh", "--test").strip() in map(str.strip, lines)
