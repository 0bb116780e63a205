"""Whatever characters a path has, the build works, or configure names the character."""

import os
import string

import pytest
from commands import SIMT, configure, copy_checkout, ninja, output_of, refusal

from generator.tools.toolchain import find_toolchain

pytestmark = pytest.mark.slow

REFUSED = '"`'
AWKWARD = (
    "o'brien é"
    + os.fsdecode(b"\xff")
    + string.punctuation.translate(dict.fromkeys(map(ord, REFUSED + "/")))
)
# One for nvcc and one for the C++ compiler, each of which includes headers of the checkout.
SOURCES = (f"emitted/kernels/sm90/{SIMT}.cu^", "emitted/registry.cpp^")


@pytest.mark.parametrize("where", ["in the checkout", "in a build folder"])
def test_awkward_paths_build_once(tmp_path, write, where):
    checkout = copy_checkout(tmp_path, AWKWARD)
    manifest = write(f"{AWKWARD}.py", f'kernel("{SIMT}")\n')
    flags = ["--kernels=own", f"--manifest={manifest}", f"--prefix={tmp_path}/prefix {AWKWARD}"]
    top, install = checkout, "build/install-headers"
    if where == "in a build folder":
        top, install = tmp_path / f"build {AWKWARD}", "install-headers"
        flags.append(f"--build-dir={top}")
    output_of(configure(*flags, checkout=checkout))
    output_of(ninja(top, *SOURCES))
    assert "no work to do" in output_of(ninja(top, *SOURCES))

    manifest.touch()
    assert "CONFIGURE" in output_of(ninja(top, install))
    assert (tmp_path / f"prefix {AWKWARD}/include/tilewright/tilewright.h").is_file()


@pytest.mark.parametrize("text", [*REFUSED, "$(", "\n"])
def test_a_checkout_or_build_folder_that_cannot_work_is_refused(tmp_path, text):
    name = f"a{text}b"
    message = refusal(configure(f"--kernels={SIMT}", f"--build-dir={tmp_path / name}"))
    assert f"the path of --build-dir has {text!r} in it" in message
    assert not (tmp_path / name).exists()

    message = refusal(configure(f"--kernels={SIMT}", checkout=copy_checkout(tmp_path, name)))
    assert f"the path of the checkout has {text!r} in it" in message


@pytest.mark.parametrize("flag", ["--prefix", "--manifest", "--kernels-file"])
def test_a_line_break_is_refused_in_any_path(tmp_path, write, flag):
    path = write("a\nb", SIMT if flag == "--kernels-file" else f'kernel("{SIMT}")')
    result = configure(f"--kernels={SIMT}", f"--build-dir={tmp_path}", f"{flag}={path}")
    assert r"has '\n' in it" in refusal(result)


@pytest.mark.parametrize("character", "',#$&|:")
def test_a_toolkit_that_cannot_work_is_refused(tmp_path, character):
    result = configure(f"--build-dir={tmp_path}", f"--cuda={tmp_path}/a{character}b")
    assert f"the path of --cuda has {character!r} in it" in refusal(result)


def test_compilers_from_the_environment_are_checked_too(tmp_path, write):
    toolchain = find_toolchain()
    for variable, program, what in (
        ("CUDACXX", toolchain.nvcc, "the CUDA toolkit"),
        ("CXX", toolchain.cxx, "the C++ compiler"),
    ):
        wrapper = write(f"my,{program.name}", f'#!/bin/sh\nexec "{program}" "$@"\n')
        wrapper.chmod(0o755)
        flags = (f"--kernels={SIMT}", f"--build-dir={tmp_path}")
        result = configure(*flags, env={variable: str(wrapper)})
        assert f"the path of {what} has ',' in it" in refusal(result)
