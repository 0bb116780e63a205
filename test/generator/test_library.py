"""Real builds of one kernel each: what they hold, how they link and what they rebuild."""

import ctypes
import re
import shutil

import pytest
from commands import (
    LIST_KERNELS,
    SIMT,
    WGMMA,
    add_to_manifest,
    compiled,
    configure,
    needed_by,
    ninja,
    output_of,
    run,
)

from generator.layout import CHECKOUT
from generator.toolchain import find_toolchain

INCLUDE = CHECKOUT / "library/include"


class Kernel(ctypes.Structure):
    """The start of tw_kernel."""

    _fields_ = (("size", ctypes.c_size_t), ("name", ctypes.c_char_p))


@pytest.fixture(scope="module")
def checkout(shared_checkout):
    """A checkout that has built its library in place."""
    add_to_manifest(shared_checkout, WGMMA)
    output_of(configure(f"--kernels={WGMMA}*", checkout=shared_checkout))
    output_of(ninja(shared_checkout, "library"))
    return shared_checkout


@pytest.fixture(scope="module")
def libraries(checkout, tmp_path_factory):
    """The lib folder of each kernel, copied so that later builds leave it alone."""
    folder = tmp_path_factory.mktemp("libraries")
    for name, pattern in ((SIMT, SIMT), (WGMMA, f"{WGMMA}*")):
        output_of(configure("--kernels", pattern, checkout=checkout))
        output_of(ninja(checkout, "library"))
        shutil.copytree(checkout / "build/lib", folder / name, symlinks=True)
    return {name: folder / name for name in (SIMT, WGMMA)}


@pytest.mark.parametrize("name", [SIMT, WGMMA])
def test_a_library_of_one_kernel_is_small_and_holds_no_other(libraries, name):
    content = (libraries[name] / "libtilewright.so").read_bytes()
    assert len(content) <= 2_000_000
    assert set(re.findall(rb"sm\d+_[a-z]+_\w+?_\d+x\d+x\d+", content)) == {name.encode()}


def test_the_shared_library_exports_its_api_alone(libraries):
    declared = re.findall(
        r"TW_API [^(;]*\b(tw_\w+)\(", (INCLUDE / "tilewright/tilewright.h").read_text()
    )
    symbols = output_of(run("nm", "-D", "--defined-only", libraries[WGMMA] / "libtilewright.so"))
    assert {line.split()[-1] for line in symbols.splitlines()} == set(declared)


def test_the_shared_library_needs_only_the_c_and_cxx_runtimes(libraries):
    needed = needed_by(libraries[WGMMA] / "libtilewright.so")
    assert "libc" in needed
    assert needed <= {"libc", "libm", "libdl", "librt", "libpthread", "libgcc_s", "libstdc++"}


@pytest.mark.parametrize("kind", ["a", "so"])
def test_a_plain_c_link_finds_the_kernel(libraries, tmp_path, kind):
    folder, program = libraries[WGMMA], tmp_path / "client"
    flags = ["-std=c99", "-pedantic", "-Wall", "-Werror", f"-I{INCLUDE}", f"-Wl,-rpath,{folder}"]
    inputs = [LIST_KERNELS, folder / f"libtilewright.{kind}"]
    if kind == "a":
        inputs += [find_toolchain().cudart_static, "-lstdc++", "-lm", "-ldl", "-lrt", "-pthread"]
    output_of(run("cc", *flags, *inputs, "-o", program))
    assert output_of(run(program)).split() == [WGMMA]


def test_two_trimmed_libraries_share_a_process(libraries):
    opened = {
        name: ctypes.CDLL(str(folder / "libtilewright.so"), ctypes.RTLD_LOCAL)
        for name, folder in libraries.items()
    }
    for name, library in opened.items():
        library.tw_kernel_at.restype = ctypes.POINTER(Kernel)
        assert library.tw_kernel_count() == 1
        assert library.tw_kernel_at(ctypes.c_size_t(0)).contents.name.decode() == name


def test_configuring_again_rebuilds_nothing(checkout):
    output_of(configure(f"--kernels={WGMMA}*", checkout=checkout))
    assert "no work to do" in output_of(ninja(checkout, "library"))


@pytest.mark.usefixtures("libraries")  # They are copied before the manifest grows.
def test_one_more_variant_compiles_one_kernel(checkout):
    add_to_manifest(checkout, f"{WGMMA}_stages3")
    log = output_of(ninja(checkout, "library"))
    assert compiled(log) == [f"emitted/kernels/sm90/{WGMMA}_stages3.cu", "emitted/registry.cpp"]
