"""Which toolkit, Ninja and packages configure finds, and what it says of those that do not work."""

import os
import sys
import sysconfig
from pathlib import Path

import pytest
from commands import SIMT, configure, output_of, refusal, run

from generator.errors import ConfigureError
from generator.layout import CHECKOUT
from generator.tools import toolkit
from generator.tools.toolchain import find_cxx, find_cxx_packages, find_ninja, find_toolchain
from generator.tools.toolkit import NoToolkitError, find_toolkit

RUNTIME = ("include/cuda_runtime.h", "lib/libcudart_static.a")


def make(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def fake_toolkit(top, release="13.2", files=RUNTIME, compiling="true"):
    """A toolkit whose nvcc answers what configure asks. Returns that nvcc."""
    for file in ("include/crt/host_config.h", *files):
        make(top / file)
    script = f"""#!/bin/sh
        case "$*" in
        --version) echo 'Cuda compilation tools, release {release}, V{release}.1' ;;
        --list-gpu-arch) echo compute_90 ;;
        *--dryrun*) echo '#$ INCLUDES="-I{top}/include"' ;;
        *) {compiling} ;;
        esac
    """
    return make(top / "bin/nvcc", script)


@pytest.fixture
def bare_machine(monkeypatch, tmp_path):
    """No nvcc and no Ninja. Python's packages are in tmp_path's `user` and then in its `system`."""
    for variable in ("CUDACXX", "CUDA_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "cuda/bin"))
    monkeypatch.setattr(toolkit, "USUAL_NVCC", tmp_path / "absent")
    monkeypatch.setattr(toolkit, "SYSTEM_HEADERS", tmp_path / "absent")
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    monkeypatch.setattr(sys, "path", [str(tmp_path / "user"), str(tmp_path / "system"), *stdlib()])


def stdlib():
    return [path for path in sys.path if not path.endswith("-packages")]


@pytest.mark.usefixtures("bare_machine")
@pytest.mark.parametrize("packages", ["user", "system"])
def test_wheels_are_found_in_any_folder_of_packages(tmp_path, packages):
    top = tmp_path / packages / "nvidia/cu13"
    nvcc = fake_toolkit(top)
    found = find_toolkit(Path("g++"))
    assert (found.nvcc, found.nvcc_flags, found.cuda_headers) == (nvcc, [], [top / "include"])


@pytest.mark.usefixtures("bare_machine")
def test_the_compilers_wheels_find_the_runtime_that_pytorch_brought(tmp_path):
    user, system = (tmp_path / packages / "nvidia/cu13" for packages in ("user", "system"))
    fake_toolkit(user, files=())
    for file in (*RUNTIME, "include/cublasLt.h", "lib/libcublasLt.so.13"):
        make(system / file)
    found = find_toolkit(Path("g++"))
    assert found.nvcc_flags == [f"-I{system}/include"]
    assert found.cuda_headers == [user / "include", system / "include"]
    assert found.cudart_static.parent == found.cublaslt.parent == system / "lib"


@pytest.mark.usefixtures("bare_machine")
def test_an_installed_toolkit_never_borrows_from_wheels(tmp_path):
    fake_toolkit(tmp_path / "cuda", files=())
    for file in RUNTIME:
        make(tmp_path / "user/nvidia/cu13" / file)
    with pytest.raises(NoToolkitError, match=r"is incomplete: there is no cuda_runtime\.h"):
        find_toolkit(Path("g++"))


@pytest.mark.parametrize("place", ["user site", "PYTHONPATH"])
def test_a_new_python_finds_the_wheels_of_nvcc_and_ninja(tmp_path, place):
    python = sys._base_executable  # A virtual environment has no user site.
    packages = Path(sysconfig.get_path("purelib", "posix_user", {"userbase": tmp_path}))
    nvcc = fake_toolkit(packages / "nvidia/cu13")
    if place == "user site":
        ninja, env = make(tmp_path / "bin/ninja"), {"PYTHONUSERBASE": str(tmp_path)}
    else:  # As `pip install --target` leaves it.
        ninja, env = make(packages / "bin/ninja"), {"PYTHONPATH": str(packages)}
    make(packages / "ninja-1.13.dist-info/METADATA", "Name: ninja\n")
    make(packages / "ninja-1.13.dist-info/RECORD", "../../../bin/ninja,,\n")

    program = """if True:
        import sys
        from generator.tools import toolchain, toolkit
        sys.executable = "/absent/python"
        print(toolchain.find_ninja(), *toolkit.nvcc_candidates(), sep="\\n")
    """
    env |= {"PATH": "/absent", "PYTHONNOUSERSITE": None}
    found = output_of(run(python, "-B", "-c", program, cwd=CHECKOUT, env=env)).splitlines()
    assert found[0] == str(ninja)
    assert str(nvcc) in found


@pytest.mark.usefixtures("bare_machine")
def test_nothing_is_found_on_a_bare_machine():
    assert find_ninja() is None
    with pytest.raises(NoToolkitError, match=r"found no nvcc of CUDA 12\.8 or later"):
        find_toolkit(Path("g++"))


@pytest.mark.usefixtures("bare_machine")
@pytest.mark.parametrize(
    ("release", "compiling", "is_used"),
    [
        ("12.8", "true", True),
        ("13.9", "true", True),
        ("12.6", "true", False),
        ("13.0", "false", False),
    ],
)
def test_wheels_stand_in_for_a_toolkit_that_is_old_or_fails(tmp_path, release, compiling, is_used):
    installed = fake_toolkit(tmp_path / "cuda", release, compiling=compiling)
    of_wheels = fake_toolkit(tmp_path / "user/nvidia/cu13")
    assert find_toolkit(Path("g++")).nvcc == (installed if is_used else of_wheels)


@pytest.mark.usefixtures("bare_machine")
def test_each_toolkit_that_fails_gives_its_reason(tmp_path):
    fake_toolkit(tmp_path / "cuda", "12.9", compiling="echo 'a.h: error: gcc is too new'; false")
    fake_toolkit(tmp_path / "user/nvidia/cu13", compiling="echo 'ptxas fatal : bad PTX'; false")
    message = r"(?s)12\.9, .* g\+\+: gcc is too new\n.*13\.2, .* g\+\+: bad PTX\n.* --setup"
    with pytest.raises(NoToolkitError, match=message):
        find_toolkit(Path("g++"))


def test_a_new_glibc_compiles_or_is_named(tmp_path):
    """The real nvcc, with the two additions of glibc 2.43 that matter to it."""
    headers = tmp_path / "glibc"
    make(
        headers / "features.h",
        "#include_next <features.h>\n#undef __GLIBC_MINOR__\n#define __GLIBC_MINOR__ 43\n",
    )
    make(
        headers / "bits/mathcalls.h",
        "#include_next <bits/mathcalls.h>\n__MATHCALL (rsqrt,, (_Mdouble_ __x));\n",
    )
    cxx = make(tmp_path / "g++", f'#!/bin/sh\nexec "{find_cxx()}" -isystem "{headers}" "$@"\n')
    tools = find_toolchain()
    flags = [f"--cuda={tools.nvcc.parent.parent}", f"--build-dir={tmp_path / 'build'}"]
    result = configure(*flags, f"--kernels={SIMT}", env={"CXX": str(cxx)})
    if tools.release >= (13, 2):
        output_of(result)
    else:
        assert "rsqrt conflicts with that of glibc 2.43. Use CUDA 13.2 or later" in refusal(result)


def versioned_headers(fmt, cli11, json):
    def macros(prefix, version):
        return f"#define {prefix}_MAJOR {version[0]}\n#define {prefix}_MINOR {version[1]}\n"

    return {
        "fmt/format.h": "",
        "fmt/core.h": f"#define FMT_VERSION {fmt}\n",
        "CLI/CLI.hpp": macros("CLI11_VERSION", cli11),
        "nlohmann/json.hpp": macros("NLOHMANN_JSON_VERSION", json),
        "gtest/gtest.h": "",
        "gmock/gmock.h": "",
    }


@pytest.mark.parametrize(
    ("headers", "found"),
    [
        (versioned_headers(80100, (2, 1), (3, 10)), {"fmt", "cli11", "json", "gtest"}),
        (versioned_headers(120000, (3, 0), (4, 0)), {"fmt", "cli11", "json", "gtest"}),
        (
            versioned_headers(80001, (2, 0), (3, 9)) | {"gmock/gmock-generated-matchers.h": ""},
            set(),
        ),
    ],
)
def test_a_package_that_is_too_old_counts_as_missing(monkeypatch, tmp_path, headers, found):
    for name, text in headers.items():
        make(tmp_path / name, text)
    monkeypatch.setenv("CPATH", str(tmp_path), prepend=os.pathsep)
    assert find_cxx_packages(find_cxx()) == found


@pytest.mark.usefixtures("bare_machine")
def test_a_broken_nvcc_is_passed_over_unless_it_was_named(tmp_path, monkeypatch):
    broken = fake_toolkit(tmp_path / "cuda")
    broken.write_text("#!/bin/sh\necho 'error: broken' >&2; exit 127\n")
    of_wheels = fake_toolkit(tmp_path / "user/nvidia/cu13")
    assert find_toolkit(Path("g++")).nvcc == of_wheels
    monkeypatch.setenv("CUDA_HOME", str(tmp_path / "cuda"))
    with pytest.raises(ConfigureError, match=r"broken\n.*unset CUDACXX and CUDA_HOME"):
        find_toolkit(Path("g++"))
