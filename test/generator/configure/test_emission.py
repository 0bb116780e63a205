"""What configure writes, and what it leaves alone."""

import json
import re
import resource
import shutil
from pathlib import Path

import pytest
from commands import (
    SIMT,
    WGMMA,
    configure,
    copy_checkout,
    ninja,
    output_of,
    refusal,
    snapshot,
)
from test_optional_packages import build_with

from generator.emission.outputs import write_outputs
from generator.layout import CHECKOUT
from generator.tools.toolchain import find_toolchain

pytestmark = pytest.mark.slow


def emit(top, kernels, *more):
    output_of(configure("--build-dir", top, "--kernels", kernels, *more))
    return snapshot(top)


def contents(files):
    return {path: content for path, (_, content) in files.items()}


def test_a_kernel_gets_a_source_for_each_target_and_one_test(tmp_path):
    files = emit(tmp_path, f"{SIMT},{WGMMA}", "--arch=80")
    assert {str(path) for path in files if path.suffix in (".cu", ".cuh", ".cpp")} == {
        f"emitted/kernels/sm80/{SIMT}.cu",
        f"emitted/kernels/sm90/{SIMT}.cu",
        f"emitted/kernels/sm90/{WGMMA}.cu",
        "emitted/instructions/fma_rn_f32.cuh",
        "emitted/instructions/wgmma_m64n24k16_f32_bf16.cuh",
        "emitted/registry.cpp",
        f"emitted/tests/{SIMT}.cpp",
        f"emitted/tests/{WGMMA}.cpp",
    }


def test_ptx_is_embedded_in_all_but_the_kernels_that_only_hopper_runs(tmp_path):
    result = configure("--build-dir", tmp_path, f"--kernels={SIMT},{WGMMA}", "--arch=80,90+ptx")
    assert "the PTX of 1 kernels: sm90_wgmma runs on sm_90a alone" in output_of(result)
    entries = json.loads((tmp_path / "compile_commands.json").read_text())
    codes = {Path(one["file"]): re.findall(r",code=(\w+)", one["command"]) for one in entries}
    assert codes[CHECKOUT / "library/kernels/helpers/reduce.cu"] == ["sm_80", "sm_90", "compute_90"]
    for source, expected in (
        (Path(f"emitted/kernels/sm80/{SIMT}.cu"), ["sm_80"]),
        (Path(f"emitted/kernels/sm90/{SIMT}.cu"), ["sm_90", "compute_90"]),
        (Path(f"emitted/kernels/sm90/{WGMMA}.cu"), ["sm_90a"]),
    ):
        assert codes[source] == expected
        assert (".has_ptx = 1" in (tmp_path / source).read_text()) == ("compute_90" in expected)


def test_the_toolkit_and_the_ptx_outlast_a_regeneration(tmp_path):
    toolkit = find_toolchain().nvcc.parent.parent
    before = emit(tmp_path, SIMT, "--arch=80+ptx", "--cuda", toolkit)
    (tmp_path / "emitted/registry.cpp").touch()
    assert "CONFIGURE" in output_of(ninja(tmp_path, "build.ninja", env={"CUDACXX": "/absent"}))
    assert (tmp_path / "build.ninja").read_bytes() == contents(before)[Path("build.ninja")]


def test_a_toolkit_that_is_too_old_is_refused(tmp_path, write):
    (tmp_path / "bin").mkdir()
    write("bin/nvcc", "#!/bin/sh\necho 'Cuda compilation tools, release 11.8'\n").chmod(0o755)
    result = configure("--build-dir", tmp_path, "--cuda", tmp_path)
    assert "is CUDA 11.8; 12.8 or later is needed" in refusal(result)


@pytest.mark.parametrize(
    ("release", "flag"), [((12, 9), "-Xfatbin=-compress-all"), ((13, 0), "--compress-mode=size")]
)
def test_device_code_is_compressed_as_every_driver_of_its_cuda_can_read(tmp_path, release, flag):
    build_with(tmp_path, release=release)
    commands = output_of(ninja(tmp_path, "-t", "commands"))
    assert set(re.findall(r"\s(-\S*compress\S*)", commands)) == {flag}


def test_a_second_run_writes_nothing(tmp_path):
    assert emit(tmp_path, "*") == emit(tmp_path, "*")


def test_one_more_kernel_changes_only_the_lists(tmp_path):
    before, after = emit(tmp_path, WGMMA), emit(tmp_path, f"{WGMMA},{WGMMA}_stages2")
    changed = {path.name for path in before if before[path] != after[path]}
    assert changed == {"registry.cpp", "build.ninja", "compile_commands.json", ".ledger"}


def test_the_output_does_not_depend_on_earlier_runs(tmp_path):
    first = emit(tmp_path, SIMT)
    emit(tmp_path, "*")
    assert contents(emit(tmp_path, SIMT)) == contents(first)


def test_only_emitted_files_are_ever_removed(tmp_path):
    write_outputs(tmp_path, {"emitted/old.cu": ""})
    (tmp_path / "emitted/README.md").touch()
    write_outputs(tmp_path, {"emitted/new.cu": ""})
    assert {path.name for path in tmp_path.glob("emitted/[!.]*")} == {"README.md", "new.cu"}


def test_compile_commands_name_real_files_and_the_compiler_itself(tmp_path):
    emit(tmp_path, "sm90_*_tn_*", "--launcher=env")
    entries = json.loads((tmp_path / "compile_commands.json").read_text())
    assert {Path(entry["file"]).suffix for entry in entries} == {".cpp", ".cu"}
    for entry in entries:
        assert Path(entry["directory"], entry["file"]).is_file()
        assert Path(entry["command"].split()[0]).name not in ("env", "sh")


def test_the_launcher_and_the_test_level_reach_the_compiler(tmp_path):
    emit(tmp_path, SIMT, "--launcher=env A=b", "--test-level=2")
    commands = output_of(ninja(tmp_path, "-t", "commands", "bin/tilewright-tests")).splitlines()
    compiles = [line for line in commands if " -c " in line and "page.S" not in line]
    assert all(line.startswith(f"{shutil.which('env')} A=b ") for line in compiles)
    assert sum("-DTILEWRIGHT_TEST_LEVEL=2" in line for line in compiles) == 1


def test_a_full_disk_leaves_the_last_build(tmp_path, write, monkeypatch):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, resource.RLIM_INFINITY))

    # Configure tries nvcc, whose temporary files stand for those on another disk.
    nvcc = write("nvcc", f'#!/bin/sh\nulimit -f unlimited\nexec "{find_toolchain().nvcc}" "$@"\n')
    nvcc.chmod(0o755)
    monkeypatch.setenv("CUDACXX", str(nvcc))
    before = contents(emit(tmp_path, SIMT))
    result = configure("--build-dir", tmp_path, "--kernels=*", preexec_fn=limit_file_size)
    assert "File too large" in refusal(result)
    assert contents(snapshot(tmp_path)) == before


def test_ninja_repairs_a_run_that_was_killed_before_its_last_file(tmp_path):
    before = emit(tmp_path, SIMT)
    build_file = shutil.copy2(tmp_path / "build.ninja", tmp_path / "emitted/kept")
    emit(tmp_path, WGMMA)
    Path(build_file).replace(tmp_path / "build.ninja")
    output_of(ninja(tmp_path, "build.ninja"))
    after = {path: file for path, file in snapshot(tmp_path).items() if ".ninja_" not in path.name}
    assert contents(after) == contents(before)


@pytest.mark.parametrize(
    "edited",
    ["templates/kernel.cu.in", "build.ninja.in", "generator/families/warp.py", "mine.kernels"],
)
def test_the_build_file_regenerates_itself(tmp_path, edited):
    checkout = copy_checkout(tmp_path)
    (checkout / "mine.kernels").write_text(SIMT)
    output_of(configure("--kernels-file=mine.kernels", checkout=checkout, cwd=checkout))
    assert "CONFIGURE" not in output_of(ninja(checkout, "build.ninja"))
    with (checkout / edited).open("a") as file:
        file.write("\n")
    assert "Kernels:      1 of" in output_of(ninja(checkout, "build.ninja"))
    assert "CONFIGURE" not in output_of(ninja(checkout, "build.ninja"))


def test_a_new_source_file_joins_the_build(tmp_path):
    checkout = copy_checkout(tmp_path)
    output_of(configure("--kernels", SIMT, checkout=checkout))
    (checkout / "library/runtime/novel.cpp").touch()
    output_of(ninja(checkout, "build.ninja"))
    assert "novel.cpp" in output_of(ninja(checkout, "-t", "commands", "library"))


def test_a_mistake_in_a_template_names_its_line(tmp_path):
    checkout = copy_checkout(tmp_path)
    (checkout / "templates/kernel.cu.in").write_text("\n{{ kernel.stagse }}")
    message = refusal(configure("--kernels", SIMT, checkout=checkout))
    assert "kernel.cu.in:2: UndefinedError" in message
