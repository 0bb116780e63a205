"""Real builds of one kernel each: what they hold, how they link and what they rebuild."""

import ctypes
import re
import shutil
import sys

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
from generator.tools.toolchain import find_toolchain

INCLUDE = CHECKOUT / "library/include"
CALL_SECOND_BUILD = """
import ctypes, sys
library = ctypes.CDLL(sys.argv[1])
library.tw_last_error.restype = ctypes.c_char_p
assert library.tw_gemm(None) != 0
print(library.tw_last_error())
"""


class Kernel(ctypes.Structure):
    """The start of tw_kernel."""

    _fields_ = (("size", ctypes.c_size_t), ("name", ctypes.c_char_p))


def static_link_of(archive):
    return [archive, find_toolchain().cudart_static, "-lstdc++", "-lm", "-ldl", "-lrt", "-pthread"]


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
    library = folder / f"libtilewright.{kind}"
    inputs = [LIST_KERNELS, *(static_link_of(library) if kind == "a" else [library])]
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


@pytest.mark.parametrize("kind", ["so", "a"])
def test_a_build_calls_only_itself_beside_one_that_is_loaded_globally(libraries, tmp_path, kind):
    """Each archive goes into a shared object of its user's."""
    paths = [folder / f"libtilewright.{kind}" for folder in libraries.values()]
    if kind == "a":
        for number, archive in enumerate(paths):
            paths[number] = tmp_path / f"user{number}.so"
            inputs = [LIST_KERNELS, "-Wl,-u,tw_gemm", *static_link_of(archive)]
            output_of(run("cc", "-shared", "-fPIC", f"-I{INCLUDE}", *inputs, "-o", paths[number]))
    env = {"LD_PRELOAD": str(paths[0]), "LD_DEBUG": "bindings", "LD_BIND_NOW": "1"}
    result = run(sys.executable, "-c", CALL_SECOND_BUILD, paths[1], env=env)
    assert "args" in output_of(result)
    assert f"binding file {paths[1]}" in result.stderr
    assert f"binding file {paths[1]} [0] to {paths[0]} [0]: normal symbol `tw_" not in result.stderr


def test_a_program_at_a_fixed_address_can_point_at_a_function(libraries, tmp_path, write):
    source = write(
        "pointer.c",
        '#include "tilewright/tilewright.h"\n'
        "int main(void) { size_t (*volatile count)(void) = tw_kernel_count; return count() != 1; }",
    )
    folder, flags = libraries[SIMT], ["-fno-pic", "-no-pie", f"-I{INCLUDE}"]
    flags += [f"-L{folder}", f"-Wl,-rpath,{folder}", "-ltilewright"]
    output_of(run("cc", source, *flags, "-o", tmp_path / "pointer"))
    output_of(run(tmp_path / "pointer"))


def test_a_library_that_is_called_before_main_still_works_at_exit(libraries, tmp_path, write):
    """Its exit handlers are then older than the loader's, and run as they would under dlclose."""
    source = write(
        "early.c",
        '#include <stdio.h>\n#include "tilewright/tilewright.h"\n'
        "__attribute__((constructor, destructor)) static void f(void) { puts(tw_version()); }",
    )
    folder, early = libraries[SIMT], tmp_path / "libearly.so"
    output_of(run("cc", "-shared", "-fPIC", f"-I{INCLUDE}", source, "-o", early))
    # It does not name libtilewright as needed, so the loader may finish that one first.
    preloaded = {"LD_PRELOAD": f"{folder / 'libtilewright.so'} {early}", "MALLOC_PERTURB_": "165"}
    main = write("main.c", "int main(void) { return 0; }")
    output_of(run("cc", main, "-o", tmp_path / "main"))
    before, after = output_of(run(tmp_path / "main", env=preloaded)).split()
    assert before == after


def test_configuring_again_rebuilds_nothing(checkout):
    output_of(configure(f"--kernels={WGMMA}*", checkout=checkout))
    assert "no work to do" in output_of(ninja(checkout, "library"))


@pytest.mark.usefixtures("libraries")  # They are copied before the manifest grows.
def test_one_more_variant_compiles_one_kernel(checkout):
    add_to_manifest(checkout, f"{WGMMA}_stages3")
    log = output_of(ninja(checkout, "library"))
    assert compiled(log) == [f"emitted/kernels/sm90/{WGMMA}_stages3.cu", "emitted/registry.cpp"]
