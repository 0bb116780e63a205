"""CMake projects outside the checkout: the installed package, and trimmed copies of their own."""

import json
import re
import shutil
import sys

import pytest
from commands import (
    EXAMPLES,
    LIST_KERNELS,
    NO_GPU,
    SIMT,
    WGMMA,
    compiled,
    copy_checkout,
    need,
    needed_by,
    needs_gpu,
    output_of,
    run,
    snapshot,
)

from generator.layout import CHECKOUT
from generator.tools.toolchain import find_ninja, find_toolchain

pytestmark = pytest.mark.slow

DEEPER = SIMT.replace("x8", "x16")
INCLUDE = f'include("{CHECKOUT}/library/cmake/tilewright-config.cmake")'


def cmake(*arguments, **more):
    return run(need("cmake"), *arguments, **more)


def generate(source, *flags, generator="Ninja", **more):
    """Configures a project. Its binary directory is `build`, beside its sources."""
    flags += (f"-DPython3_EXECUTABLE={sys.executable}", f"-DTILEWRIGHT_NINJA={find_ninja()}")
    tool = find_ninja() if generator == "Ninja" else need("make")
    flags += (f"-G{generator}", f"-DCMAKE_MAKE_PROGRAM={tool}")
    return cmake("-S", source, "-B", source.with_name("build"), *flags, **more)


@pytest.fixture
def project(tmp_path):
    """Writes a project of these lines, and returns the folder of its sources."""

    def project(*lines, languages="C"):
        source = tmp_path / "my project"
        source.mkdir(exist_ok=True)
        shutil.copy(LIST_KERNELS, source)
        head = ["cmake_minimum_required(VERSION 3.19)", f"project(consumer {languages})"]
        (source / "CMakeLists.txt").write_text("\n".join([*head, *lines, ""]))
        return source

    return project


@pytest.fixture(scope="module")
def example(prefix, launcher, tmp_path_factory):
    """The binary directory of the example, built from the installed package and its sources."""
    source = shutil.copytree(EXAMPLES, tmp_path_factory.mktemp("example") / "source")
    before = snapshot(prefix)
    flags = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={find_toolchain().cxx}"]
    flags += [f"-DCMAKE_CXX_COMPILER_LAUNCHER={launcher}", "-DTILEWRIGHT_FLAGS=--exclude=*_128x*"]
    output_of(generate(source, *flags))
    output_of(cmake("--build", source.with_name("build")))
    assert snapshot(prefix) == before
    return source.with_name("build")


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_c_project_links_the_package_without_nvcc(
    project, prefix, without_cuda, tmp_path, generator
):
    source = project(
        "find_package(tilewright REQUIRED)",
        "find_package(tilewright REQUIRED)",
        "add_compile_options(-std=c99 -pedantic -Werror)",
        "foreach(name tilewright tilewright_static)",
        "  add_executable(${name} list_kernels.c)",
        "  target_link_libraries(${name} PRIVATE tilewright::${name})",
        "endforeach()",
    )
    flag = f"-DCMAKE_PREFIX_PATH={prefix}"
    output_of(generate(source, flag, generator=generator, env=without_cuda))
    output_of(cmake("--build", tmp_path / "build", env=without_cuda))
    for name in ("tilewright", "tilewright_static"):
        assert SIMT in output_of(run(tmp_path / "build" / name)).split()
        assert ("libtilewright" in needed_by(tmp_path / "build" / name)) == (name == "tilewright")


@pytest.mark.parametrize("own_runtime", [False, True])
def test_the_static_utilities_link_with_either_runtime(
    project, prefix, without_cuda, tmp_path, own_runtime
):
    source = project(
        "find_package(tilewright REQUIRED)",
        f'add_executable(app "{EXAMPLES}/check_and_time.cpp")',
        "target_link_libraries(app PRIVATE tilewright::util_static)",
        languages="CXX",
    )
    runtimes = [prefix / "lib/tilewright/libcudart_static.a", find_toolchain().cudart_static]
    flags = [f"-DTILEWRIGHT_CUDA_RUNTIME={runtimes[1]}"] * own_runtime
    output_of(generate(source, f"-DCMAKE_PREFIX_PATH={prefix}", *flags, env=without_cuda))
    log = output_of(cmake("--build", tmp_path / "build", "--verbose", env=without_cuda))
    assert [path for path in runtimes if str(path) in log] == [runtimes[own_runtime]]
    assert run(tmp_path / "build/app", env=NO_GPU).stderr.startswith("cudaMalloc of ")


def test_a_release_serves_the_earlier_ones_of_its_major_version(project, tmp_path):
    checkout = copy_checkout(tmp_path)
    header = checkout / "library/include/tilewright/tilewright.h"
    header.write_text(re.sub(r"(#define TW_VERSION_\w+) \d+", r"\1 2", header.read_text()))
    served = ["", "2", "2.1", "2.2.2 EXACT", "1...3", "2...2.2.2"]
    refused = ["1.9", "2.2.3", "3", "2.1 EXACT", "2.3...3", "1...<2.2.2"]
    lines = [
        f'find_package(tilewright {wish} QUIET PATHS "{checkout}/library/cmake" NO_DEFAULT_PATH)\n'
        f'message(STATUS "[{wish}] ${{tilewright_FOUND}}")'
        for wish in served + refused
    ]
    log = output_of(generate(project(*lines, languages="NONE")))
    assert re.findall(r"\[(.*)\] 1", log) == served


@pytest.mark.parametrize("name", ["batches", "own_epilogue"])
def test_without_a_gpu_the_example_names_the_failed_call(example, name):
    assert run(example / name, env=NO_GPU).stderr.startswith("cudaMalloc of ")


@needs_gpu
@pytest.mark.parametrize("name", ["batches", "own_epilogue"])
def test_with_a_gpu_the_example_is_right(example, name):
    assert output_of(run(example / name)).endswith("every element is right\n")


@pytest.mark.parametrize(
    ("generator", "way_in", "arguments"),
    [
        ("Unix Makefiles", 'include("%s/library/cmake/tilewright-config.cmake")', ""),
        (
            "Ninja",
            "include(FetchContent)\n"
            'FetchContent_Declare(tilewright SOURCE_DIR "%s" SOURCE_SUBDIR library/cmake)\n'
            "FetchContent_MakeAvailable(tilewright)",
            f"SHARED KERNELS {SIMT[:-1]}*",
        ),
    ],
    ids=["make-static-manifest", "ninja-shared-filter"],
)
def test_a_trimmed_copy_follows_its_manifest(
    project, launcher, tmp_path, generator, way_in, arguments
):
    checkout, binary = copy_checkout(tmp_path), tmp_path / "build"
    source = project(
        way_in % checkout,
        f"tilewright_add_library(mine {arguments} MANIFEST mine.py ARCH 90)",
        "add_executable(app list_kernels.c)",
        "target_link_libraries(app PRIVATE mine)",
    )
    (source / "mine.py").write_text(f'kernel("{SIMT}")\n')
    before = snapshot(checkout), snapshot(source)
    output_of(generate(source, f"-DCMAKE_CXX_COMPILER_LAUNCHER={launcher}", generator=generator))
    output_of(cmake("--build", binary))
    assert output_of(run(binary / "app")).split() == [SIMT]
    assert ("libtilewright" in needed_by(binary / "app")) == ("SHARED" in arguments)
    assert (snapshot(checkout), snapshot(source)) == before

    linked = (binary / "app").stat().st_mtime_ns
    output_of(cmake(binary))
    assert "no work to do" in output_of(cmake("--build", binary))
    assert (binary / "app").stat().st_mtime_ns == linked

    (source / "mine.py").write_text(f'kernel("{SIMT}")\nkernel("{DEEPER}")\n')
    log = output_of(cmake("--build", binary))
    assert compiled(log) == [f"emitted/kernels/sm90/{DEEPER}.cu", "emitted/registry.cpp"]
    assert output_of(run(binary / "app")).split() == [DEEPER, SIMT]


def test_each_keyword_reaches_configure(project, tmp_path):
    source = project(
        INCLUDE,
        f"tilewright_add_library(one KERNELS {SIMT} {DEEPER} EXCLUDE *x16 ARCH 80 90)",
        "tilewright_add_library(two KERNELS_FILE mine.kernels TUNED mine.json ARCH 90)",
        languages="NONE",
    )
    gpu = {"name": "NVIDIA H100", "architecture": 90, "sm_count": 132}
    tuning = {"format": "tilewright-tuning", "version": 1, "gpu": gpu, "kernels": [WGMMA]}
    (source / "mine.json").write_text(json.dumps(tuning | {"choices": []}))
    (source / "mine.kernels").write_text(DEEPER)
    output_of(generate(source))
    emitted = tmp_path.glob("build/tilewright-*/emitted/kernels/*/*.cu")
    assert {(path.parts[-5], path.parts[-2], path.stem) for path in emitted} == {
        ("tilewright-one", "sm80", SIMT),
        ("tilewright-one", "sm90", SIMT),
        ("tilewright-two", "sm90", DEEPER),
        ("tilewright-two", "sm90", WGMMA),
    }


def test_setup_is_asked_only_for_what_the_library_needs(project, tmp_path):
    checkout = copy_checkout(tmp_path)
    (checkout / "configure.py").write_text("import sys\nsys.exit(str(sys.argv))\n")
    lines = INCLUDE.replace(str(CHECKOUT), str(checkout)), "tilewright_add_library(mine)"
    result = generate(project(*lines, languages="NONE"), "-DTILEWRIGHT_FLAGS=--setup")
    assert "'--setup=library'" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("KERNELS absent*", "'absent*' matches no kernel"),
        ("MANIFEST absent.py", "absent.py"),
        ("MANIFEST optional.py", "no manifest of yours"),
        ("FILTER x", "unknown argument 'FILTER;x'"),
        ("KERNELS ${unset}", "KERNELS has no value"),
        ('TUNED ""', "TUNED has no value"),
        ("STATIC SHARED", "cannot be both"),
    ],
)
def test_a_bad_call_stops_cmake_with_the_cause(project, arguments, message):
    source = project(INCLUDE, f"tilewright_add_library(mine {arguments})", languages="NONE")
    (source / "optional.py").write_text(f'kernel("{SIMT}", default=False)\n')
    result = generate(source)
    assert result.returncode != 0
    assert message in " ".join(result.stderr.split())
