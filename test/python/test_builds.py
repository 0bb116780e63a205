"""build(), load(), the first call's own build, and their cache."""

import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from arrays import HAS_GPU, assert_exact, ends_of, whole, wide
from conftest import TorchOnTheHost

import tilewright
from tilewright import _cache, _frameworks, _libraries

FIRST, SECOND = "sm50_simt_f32_f32_f32_nn_32x32x8", "sm50_simt_f64_f64_f64_nn_32x32x8"
BUILD = f"import tilewright; print(tilewright.build('{FIRST}').path)"

pytestmark = pytest.mark.usefixtures("no_library")


def start(program):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", program], **pipes)


def compiled(progress):
    return sorted(Path(path).name for path in re.findall(r"\] (?:NVCC|CXX) (.*)", progress))


@pytest.fixture(scope="module", autouse=True)
def race(tmp_path_factory):
    """What three processes print that start one build at once, after a first has been killed."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILEWRIGHT_CACHE", str(tmp_path_factory.mktemp("home") / "my cache"))
        with start(BUILD) as killed:
            assert "building 1 kernel" in killed.stderr.readline()
            assert "[1/" in killed.stderr.readline()
            killed.kill()
        processes = [start(BUILD) for _ in range(3)]
        yield [process.communicate() for process in processes]


@pytest.fixture
def multiply(monkeypatch):
    """Checks a product. Without a GPU, it checks that the library gets as far as asking for one."""

    if not HAS_GPU:
        monkeypatch.setitem(_frameworks.FRAMEWORK_OF, torch.Tensor, TorchOnTheHost())

    def multiply(a, b):
        if HAS_GPU:
            return assert_exact(tilewright.matmul(a, b), wide(a) @ wide(b))
        with pytest.raises(tilewright.Error, match="there is no GPU") as failure:
            tilewright.matmul(a, b)
        assert failure.value.status == "TW_NO_DEVICE"
        return None

    return multiply


def test_of_processes_that_start_at_once_one_builds_and_all_get_the_library(race):
    (path,) = {output for output, _ in race}
    assert tilewright.load(path.strip()).kernels == [FIRST]
    assert sorted("building 1 kernel" in progress for _, progress in race) == [False, False, True]
    assert any("waiting for another build" in progress for _, progress in race)


def test_what_is_cached_needs_no_compiler_and_prints_nothing(monkeypatch, capfd, multiply):
    monkeypatch.setenv("CXX", "absent")
    assert tilewright.build([FIRST.upper(), SECOND], exclude="*f64*").kernels == [FIRST]
    multiply(whole(5, 7), whole(7, 6))
    assert capfd.readouterr() == ("", "")
    with pytest.raises(tilewright.BuildError, match="CXX is set, but there is no program"):
        tilewright.build("sm50_simt_f32_f32_f32_tt_32x32x8")


@pytest.fixture
def folder_of_next_build(monkeypatch):
    """Gives the work folder in which FIRST would be built now; None if the cache has it."""

    def stop(_, work, __):
        raise InterruptedError(work)

    def folder_of_next_build():
        try:
            tilewright.build(FIRST)
        except InterruptedError as stopped:
            return stopped.args[0]
        return None

    monkeypatch.setattr(_cache, "_run_ninja", stop)
    return folder_of_next_build


def wrap(program, folder, version=""):
    """The same program at another path. It adds `version` to what --version prints."""
    folder.mkdir(exist_ok=True)
    wrapper = folder / Path(program).name
    adds = f'[ "$1" != --version ] || echo {version}'
    wrapper.write_text(f'#!/bin/sh\n{adds}\nexec {shutil.which(program)} "$@"\n')
    wrapper.chmod(0o755)


def test_each_host_has_its_own_libraries_and_work_folder(folder_of_next_build, monkeypatch):
    folders = [folder_of_next_build()]
    for name, other in (("machine", "riscv64"), ("libc_ver", ("glibc", "2.17"))):
        with monkeypatch.context() as patch:
            patch.setattr(platform, name, lambda other=other: other)
            folders.append(folder_of_next_build())
            patch.setenv("CXX", "absent")
            with pytest.raises(tilewright.BuildError, match="CXX is set"):
                tilewright.build(FIRST)
    assert folders[0] is None
    assert len(set(folders)) == 3


@pytest.mark.parametrize("program", ["nvcc", "g++"])
def test_each_compiler_on_the_path_has_its_own(
    folder_of_next_build, monkeypatch, tmp_path, program
):
    for variable in ("CUDACXX", "CUDA_HOME", "CXX"):
        monkeypatch.delenv(variable, raising=False)
    folders = {None}
    for folder, version in (("one", "1"), ("other", "1"), ("one", "2")):
        wrap(program, tmp_path / folder, version)
        with monkeypatch.context() as patch:
            patch.setenv("PATH", str(tmp_path / folder), prepend=os.pathsep)
            folders.add(folder_of_next_build())
    assert len(folders) == 4


def test_without_compilers_the_library_of_the_oldest_cuda_is_taken(race, monkeypatch, tmp_path):
    built = Path(race[0][0].strip())
    of_host = tmp_path / built.parents[1].relative_to(os.environ["TILEWRIGHT_CACHE"])
    for folder in ("cuda13.0-0", "cuda12.9-1", "cuda13.2-2"):
        (of_host / folder).mkdir(parents=True)
        shutil.copy(built, of_host / folder)
    monkeypatch.setenv("TILEWRIGHT_CACHE", str(tmp_path))
    monkeypatch.setenv("CXX", "absent")
    assert tilewright.build(FIRST).path == of_host / "cuda12.9-1" / built.name

    monkeypatch.setenv("CUDACXX", "another")  # What another toolkit built will not do for this one.
    with pytest.raises(tilewright.BuildError, match="is set, but"):
        tilewright.build(FIRST)


def test_a_manifest_counts_by_what_it_defines(tmp_path, capsys, monkeypatch):
    manifest, name = tmp_path / "mine.py", "sm50_simt_f32_f32_f32_nn_64x64x16_epi_mine"
    entry = 'epilogue("mine", os.environ["FORMULA"], types=["f32_f32_f32"], layouts=["nn"])'
    manifest.write_text(f"import os\n{entry}")
    libraries = []
    for formula in ("acc + 1", "acc + 2", "acc + 1"):
        monkeypatch.setenv("FORMULA", formula)
        libraries.append(tilewright.build(manifest=manifest))
        assert "untuned.cpp" not in compiled(capsys.readouterr().err)  # The runtime is kept.
        if HAS_GPU:
            a, b = whole(5, 7), whole(7, 6)
            assert_exact(
                tilewright.matmul(a, b, epilogue="mine"), wide(a) @ wide(b) + int(formula[-1])
            )
    assert libraries[0].path == libraries[2].path != libraries[1].path
    assert libraries[1].kernels == [name]


def test_the_first_call_builds_the_kernels_of_its_signature_and_says_so(capsys, multiply):
    a, b = whole(5, 7, dtype=torch.complex64), whole(6, 7, dtype=torch.complex64).T
    multiply(a, b)
    progress = capsys.readouterr().err
    registry, *kernels = compiled(progress)
    signature = "cf32_cf32_cf32_tn"
    assert f"{len(kernels)} kernels for the first product of the signature {signature}" in progress
    assert registry == "registry.cpp"
    assert {name.partition("_tn_")[0] + "_tn" for name in kernels} == {
        f"sm50_simt_{signature}",
        f"sm50_skinnysimt_{signature}",
    }
    multiply(a, b)
    assert capsys.readouterr().err == ""


@pytest.mark.skipif(HAS_GPU, reason="test_memory.py checks the results")
@pytest.mark.usefixtures("multiply")
@pytest.mark.parametrize(("ends", "k"), [((), 32), ((16, 48), 0)])
def test_the_library_takes_a_grouped_product_that_only_clears(ends, k):
    tilewright.build(FIRST)
    with pytest.raises(tilewright.Error, match="there is no GPU"):
        tilewright.matmul(whole(64, k), whole(len(ends), k, 24), group_ends=ends_of(*ends))


@pytest.mark.usefixtures("multiply")
def test_a_product_that_no_kernel_could_serve_builds_nothing(capsys):
    with pytest.raises(tilewright.BuildError, match=r"f16xf32_f32_f32_nn.* has its types"):
        tilewright.matmul(whole(5, 7), whole(7, 6, dtype=torch.float16))
    assert capsys.readouterr().err == ""


@pytest.mark.skipif(not HAS_GPU, reason="there is no GPU")
def test_a_chosen_library_is_never_added_to_in_secret(multiply):
    tilewright.build(FIRST)
    a, b = whole(5, 7, dtype=torch.float64), whole(7, 6, dtype=torch.float64)
    with pytest.raises(tilewright.Error, match="--kernels f64_f64_f64_nn"):
        tilewright.matmul(a, b)
    tilewright.build(SECOND)
    multiply(a, b)
    multiply(a.float(), b.float())


def test_a_library_that_is_loaded_during_a_first_product_does_not_starve_it(
    host_library, monkeypatch
):
    class Interrupted(TorchOnTheHost):
        def architecture(self, device):
            tilewright.load(host_library)
            return 90

    monkeypatch.setattr(_libraries, "library_for", lambda *_, **__: host_library)
    assert len(list(_libraries.candidates("f32_f32_f32_nn", Interrupted(), 0))) == 1


def test_a_prefix_or_a_build_folder_loads_without_any_tool(race, tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    shutil.copy(race[0][0].strip(), tmp_path / "lib/libtilewright.so")
    monkeypatch.setenv("PATH", os.devnull)
    assert tilewright.load(tmp_path).kernels == [FIRST]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("absent.so", "No such file"),
        (__file__, "invalid ELF header"),
        (tilewright._native.__file__, "tw_gemm"),
    ],
)
def test_what_is_not_a_library_is_refused(path, cause):
    with pytest.raises(tilewright.Error, match=f"cannot load a tilewright library: .*{cause}"):
        tilewright.load(path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kernels": "sm90_wgmma_bf16_f32_bf16_tx_*"}, "matches no kernel. Nearest names"),
        ({"kernels": []}, "--kernels holds no pattern"),
        ({"manifest": "absent.py"}, "there is no manifest file"),
        ({"tuned": "absent.json"}, "absent.json"),
        ({"tuned": "/dev/zero"}, "/dev/zero is not a regular file"),
        ({"manifest": "/dev/null"}, "/dev/null is not a regular file"),
        ({"arch": 91}, "unknown architecture '91'"),
    ],
)
def test_a_bad_request_gets_configure_s_message(arguments, message):
    with pytest.raises(tilewright.BuildError, match=message):
        tilewright.build(**arguments)
