"""What `ninja install` leaves is whole and can be moved, and pkg-config links it without nvcc."""

import re
import shlex
import shutil

import pytest
from commands import (
    EXAMPLES,
    LIST_KERNELS,
    NO_GPU,
    SIMT,
    configure,
    need,
    needed_by,
    needs_gpu,
    ninja,
    output_of,
    refusal,
    run,
)

from generator.layout import CHECKOUT
from generator.tools.toolchain import find_toolchain

STRICT = ("-pedantic", "-Wall", "-Wextra", "-Werror")
LINKS = ("shared", "static")


@pytest.fixture(scope="module")
def pkg_config(prefix, tmp_path_factory):
    program, folder = need("pkg-config"), prefix
    if output_of(run(program, "--version")).startswith("0."):  # Only pkgconf escapes a space.
        folder = tmp_path_factory.mktemp("link") / "prefix"
        folder.symlink_to(prefix)
    env = {"PKG_CONFIG_PATH": str(folder / "lib/pkgconfig")}
    return lambda *arguments: shlex.split(output_of(run(program, *arguments, env=env)))


@pytest.fixture(scope="module")
def link(pkg_config, prefix, without_cuda, tmp_path_factory):
    """Builds a program with the host's compiler and the flags of a package."""

    def link(source, package, how, *more):
        program = tmp_path_factory.mktemp(how) / source.stem
        compiler = ["cc", "-std=c99"] if source.suffix == ".c" else ["c++", "-std=c++20"]
        flags = pkg_config("--cflags", "--libs", package, *["--static"] * (how == "static"))
        flags += [f"-Wl,-rpath,{prefix}/lib"] * (how == "shared")
        output_of(run(*compiler, *STRICT, source, *flags, *more, "-o", program, env=without_cuda))
        assert ("libtilewright" in needed_by(program)) == (how == "shared")
        return program

    return link


@pytest.fixture(scope="module", params=LINKS)
def zgemm(request, link):
    """It allocates memory, so it needs CUDA's headers and, beside the shared library, a runtime."""
    toolchain = find_toolchain()
    flags = [f"-isystem{folder}" for folder in toolchain.cuda_headers]
    if request.param == "shared":
        flags += [toolchain.cudart_static, "-ldl", "-lrt", "-pthread"]
    return link(EXAMPLES / "zgemm.c", "tilewright", request.param, *flags)


@pytest.fixture(scope="module", params=LINKS)
def user_of_utilities(request, link):
    return link(EXAMPLES / "small_product.cpp", "tilewright-util", request.param)


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*")}


def test_every_header_is_installed(prefix):
    headers = files_under(CHECKOUT / "library/include")
    assert files_under(prefix / "include") == headers


def test_the_installed_headers_need_nothing_from_the_checkout(prefix):
    toolchain = find_toolchain()
    folders = [f"-I{folder}" for folder in (prefix / "include", *toolchain.cuda_headers)]
    headers = sorted(prefix.glob("include/**/*.h*"))
    included = output_of(run(toolchain.cxx, "-std=c++20", *folders, "-M", "-x", "c++", *headers))
    assert str(CHECKOUT / "library") not in included


def test_no_link_and_no_package_leads_out_of_the_prefix(prefix, build_dir):
    for path in prefix.rglob("*"):
        assert path.resolve(strict=True).is_relative_to(prefix)
    places = (CHECKOUT, build_dir, "/opt/my tools", find_toolchain().cudart_static.parent)
    for path in (*prefix.glob("lib/pkgconfig/*"), *prefix.glob("lib/cmake/*/*")):
        assert not [place for place in places if str(place) in path.read_text()]


def test_the_shared_library_and_the_package_have_the_headers_version(prefix, pkg_config):
    header = (prefix / "include/tilewright/tilewright.h").read_text()
    numbers = re.findall(r"#define TW_VERSION_\w+ (\d+)", header)
    version = ".".join(numbers)
    assert pkg_config("--modversion", "tilewright") == [version]
    for link in ("libtilewright.so", f"libtilewright.so.{numbers[0]}"):
        assert (prefix / "lib" / link).resolve().name == f"libtilewright.so.{version}"


@pytest.mark.skipif(
    not find_toolchain().packages >= {"cli11", "fmt", "json"}, reason="there is no profiler"
)
def test_the_profiler_runs_with_the_library_beside_it(prefix):
    profiler, env = prefix / "bin/tilewright-profiler", {"LD_LIBRARY_PATH": None}
    assert f"=> {prefix}/bin/../lib/libtilewright.so" in output_of(run("ldd", profiler, env=env))
    assert SIMT in output_of(run(profiler, "--mode=enumerate", env=env))


@pytest.mark.parametrize("how", LINKS)
def test_pkg_config_is_all_that_a_c99_caller_needs(link, how):
    assert SIMT in output_of(run(link(LIST_KERNELS, "tilewright", how))).split()


def test_without_a_gpu_zgemm_names_the_failed_call(zgemm):
    assert run(zgemm, env=NO_GPU).stderr.startswith("cudaMallocManaged: ")


@needs_gpu
def test_with_a_gpu_zgemm_is_right(zgemm):
    assert output_of(run(zgemm)) == "1536 of 1536 elements are right\n"


def test_without_a_gpu_the_utilities_name_the_failed_call(user_of_utilities):
    assert run(user_of_utilities, env=NO_GPU).stderr.startswith("cudaMalloc of ")


@needs_gpu
def test_with_a_gpu_the_utilities_work(user_of_utilities):
    assert output_of(run(user_of_utilities)).endswith("largest error: 0\n")


def test_installing_removes_the_sources_of_an_older_release(build_dir, tmp_path):
    stale = tmp_path / "opt/my tools/share/tilewright/source/library/runtime/api/gone.cpp"
    stale.parent.mkdir(parents=True)
    stale.touch()
    output_of(ninja(build_dir, "install-sources", env={"DESTDIR": str(tmp_path)}))
    assert not stale.exists()
    assert stale.with_name("gemm.cpp").exists()


def test_installed_sources_survive_being_installed_over_themselves(prefix, tmp_path):
    sources = tmp_path / "share/tilewright/source"
    shutil.copytree(prefix / "share", tmp_path / "share")
    before = files_under(sources)
    flags = [f"--kernels={SIMT}", f"--build-dir={tmp_path}/build", f"--prefix={tmp_path}"]
    assert "not among the installed sources" in output_of(configure(*flags, checkout=sources))
    output_of(ninja(tmp_path / "build", "install-sources"))
    assert files_under(sources) == before


def test_an_empty_prefix_is_refused(tmp_path):
    assert "--prefix is empty" in refusal(configure("--prefix=", f"--build-dir={tmp_path}"))
