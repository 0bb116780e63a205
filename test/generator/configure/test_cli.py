"""configure.py as its user sees it."""

import sys

import pytest
from commands import SIMT, WGMMA, configure, copy_checkout, output_of, refusal, run, snapshot

from generator.cli.options import parse_architecture
from generator.layout import CHECKOUT


def test_list_needs_only_python_and_writes_nothing(tmp_path):
    checkout = copy_checkout(tmp_path)
    before = snapshot(tmp_path)
    command = (sys.executable, "-S", "configure.py", "--list", f"--kernels={WGMMA},{SIMT}")
    result = run(*command, cwd=checkout, env={"PATH": "", "CUDA_HOME": "/absent"})
    rows = [line.split() for line in output_of(result).splitlines()]
    assert [row[0] for row in rows] == [SIMT, WGMMA]
    assert all(row[1].startswith("shared=") and row[2].startswith("stages=") for row in rows)
    assert "sm_90a (no GPU found" in result.stderr
    assert snapshot(tmp_path) == before


def test_the_architecture_defaults_to_the_gpus_present(tmp_path, write):
    write("nvidia-smi", "#!/bin/sh\necho 8.9; echo 8.0; echo 8.9\n").chmod(0o755)
    result = run(sys.executable, CHECKOUT / "configure.py", "--list", env={"PATH": str(tmp_path)})
    assert "Architecture: sm_80, sm_89 (the GPUs present)" in result.stderr


def test_the_native_architecture_is_that_of_the_gpus_present(tmp_path, write):
    flags, env = ["--list", "--arch=Native+ptx,75"], {"PATH": str(tmp_path)}
    assert "--arch native: found no GPU" in refusal(configure(*flags, env=env))
    write("nvidia-smi", "#!/bin/sh\necho 8.9; echo 8.0\n").chmod(0o755)
    assert "sm_75, sm_80+ptx, sm_89+ptx, sm_90a (from" in configure(*flags, env=env).stderr


@pytest.mark.parametrize("text", ["90", "90a", "sm_90", "SM90", "9.0", " 9.0a"])
def test_an_architecture_has_several_spellings(text):
    assert parse_architecture(text).code == "90a"


def test_an_architecture_given_with_ptx_and_without_has_it():
    result = configure("--list", f"--kernels={SIMT}", "--arch=8.9+PTX,50,89")
    assert "Architecture: sm_50, sm_89+ptx, sm_90a (from --arch)" in result.stderr


def test_the_summary_says_what_was_chosen_and_what_to_run(tmp_path):
    checkout = copy_checkout(tmp_path)
    before = snapshot(checkout)
    offered = len(output_of(configure("--list", "--kernels=*")).splitlines()) + 1
    result = configure("--build-dir=my build", "--kernels", SIMT, checkout=checkout, cwd=tmp_path)
    assert "Architecture: sm_90a (from --arch)\n" in output_of(result)
    assert f"Kernels:      1 of {offered:,}\n" in result.stdout
    assert "ninja -C 'my build'" in result.stdout
    assert snapshot(checkout) == before


def test_a_pipe_can_be_listed_from_but_not_built_from(tmp_path):
    flags = ["--kernels-file=/dev/stdin", f"--build-dir={tmp_path}"]
    assert output_of(configure("--list", *flags, input=SIMT)).startswith(SIMT)
    assert "/dev/stdin is a pipe" in refusal(configure(*flags, input=SIMT))


@pytest.fixture(scope="module")
def last_build(tmp_path_factory):
    top = tmp_path_factory.mktemp("last")
    output_of(configure("--build-dir", top, "--kernels", SIMT))
    return top


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["--kernels=sm50_*,sm90_wgma_*"], {}, "'sm90_wgma_*' matches no kernel. Nearest names:"),
        (["--kernels-file=absent.kernels"], {}, "absent.kernels: No such file"),
        (["--exclude=*"], {}, "--exclude '*' leaves none"),
        (["--manifest=impossible.py"], {}, f"impossible.py:1: {WGMMA}_stages99 is impossible"),
        (["--manifest=duplicate.py"], {}, "duplicate.py:2: duplicate kernel"),
        (["--manifest=broken.py"], {}, "broken.py:1: SyntaxError"),
        (["--manifest=absent.py"], {}, "there is no manifest file"),
        (["--arch=91"], {}, "unknown architecture '91'"),
        (["--arch=+ptx"], {}, "each alone or as in 89+ptx"),
        (["--cuda=absent"], {}, "absent is not a CUDA toolkit: it has no bin/nvcc"),
        (["--cuda="], {}, "--cuda is empty"),
        (["--test-level=3"], {}, "--test-level: invalid choice"),
        (["--launcher=absent-cache"], {}, "there is no program 'absent-cache'"),
        (["--list", "--build"], {}, "--list writes nothing"),
        (["--build", "library", "lib"], {}, "unknown target 'lib'; --build takes library, util, "),
        (["--setup", "cuda"], {}, "unknown target 'cuda'; --setup takes library, util, "),
        (["--test", "all"], {}, "unknown suite 'all'; --test takes quick, slow, upkeep"),
        (["--kernel=*"], {}, "unrecognized arguments"),
        ([], {"CUDACXX": "/absent/nvcc"}, "CUDACXX is set, but there is no program"),
        ([], {"CUDACXX": "true"}, "is not NVIDIA's nvcc"),
        ([], {"CXX": "false"}, "does not work"),
        ([], {"PATH": "/absent", "CXX": ""}, "found no C++ compiler"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_the_last_build(
    last_build, tmp_path, write, arguments, env, message
):
    write("impossible.py", f'kernel("{WGMMA}_stages99")')
    write("duplicate.py", f'kernel("{WGMMA}")\n' * 2)
    write("broken.py", "kernel(")
    before = snapshot(last_build)
    result = configure("--build-dir", last_build, *arguments, cwd=tmp_path, env=env)
    assert message in refusal(result)
    assert snapshot(last_build) == before


def test_a_compiler_that_exits_without_reading_does_not_kill_configure():
    script = (
        "import signal; from generator.tools.programs import output_of;"
        "signal.signal(signal.SIGPIPE, signal.SIG_DFL); output_of('true', stdin='x' * 2**20)"
    )
    assert run(sys.executable, "-B", "-c", script, cwd=CHECKOUT).returncode == 0
