"""What --setup decides to install. Its commands are recorded, not run."""

import fcntl
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest

from generator.errors import ConfigureError
from generator.tools import setup, toolchain, toolkit

TO_BUILD = {"profiler", "tests"}
TO_TEST = {*TO_BUILD, "pytest"}


def have_toolkit(monkeypatch, folder):
    found = SimpleNamespace(nvcc=Path(folder, "bin/nvcc"), release=(13, 2), cublaslt=None)
    monkeypatch.setattr(toolkit, "find_toolkit", lambda _: found)


def have_no_toolkit(monkeypatch, *faults, glibc=(2, 36)):
    def find_toolkit(_):
        raise toolkit.NoToolkitError(faults)

    monkeypatch.setattr(toolkit, "find_toolkit", find_toolkit)
    monkeypatch.setattr(toolkit, "glibc_release", lambda _: glibc)


def lack_packages(monkeypatch, commands, *names):
    """They are missing until a command installs something."""
    every = toolchain.CXX_PACKAGE_HEADERS.keys()

    def find_cxx_packages(_):
        return {*every} if any(" install " in line for line in commands) else every - names

    monkeypatch.setattr(toolchain, "find_cxx_packages", find_cxx_packages)


@pytest.fixture
def commands(monkeypatch):
    """A Debian machine that has everything, and the commands that --setup runs on it."""
    ran = []
    monkeypatch.setattr(setup, "_run", lambda words, **_: ran.append(shlex.join(map(str, words))))
    monkeypatch.setattr(setup.os, "geteuid", lambda: 0)
    which = setup.shutil.which
    monkeypatch.setattr(setup.shutil, "which", lambda name: name == "apt-get" or which(name))
    have_toolkit(monkeypatch, "/opt/cuda")
    monkeypatch.setattr(toolchain, "find_cxx_packages", lambda _: {*toolchain.CXX_PACKAGE_HEADERS})
    monkeypatch.setattr(toolchain, "find_chart_js", lambda: "chart.min.js")
    monkeypatch.setattr(toolchain, "driver_release", lambda: None)
    return ran


@pytest.fixture
def without_nvcc(commands, monkeypatch):
    have_no_toolkit(monkeypatch)


@pytest.fixture
def without_googletest(commands, monkeypatch):
    lack_packages(monkeypatch, commands, "gtest")


def test_nothing_runs_where_all_is_present(commands, tmp_path):
    setup.set_up(tmp_path, [90], TO_TEST)
    assert commands == []


@pytest.mark.usefixtures("without_nvcc")
@pytest.mark.parametrize("parts", [set(), {"profiler"}, {"tests"}, {"pytest"}])
def test_cuda_goes_into_the_private_environment(commands, tmp_path, parts):
    setup.set_up(tmp_path, [90], parts)
    assert commands[-1].startswith(f"{tmp_path}/bin/python -m pip install")
    assert "cuda-toolkit[nvcc" in commands[-1]
    assert ("cublas" in commands[-1]) == ("profiler" in parts)
    assert ("pytest>=" in commands[-1]) == ("hypothesis>=" in commands[-1]) == ("pytest" in parts)


def test_the_library_needs_no_system_package(commands, monkeypatch, tmp_path):
    lack_packages(monkeypatch, commands, *toolchain.CXX_PACKAGE_HEADERS)
    monkeypatch.setattr(toolchain, "find_chart_js", lambda: None)
    setup.set_up(tmp_path, [90], set())
    assert commands == []
    setup.set_up(tmp_path, [90], {"tests"})
    assert commands[-1] == "apt-get install -y libgtest-dev libgmock-dev"


@pytest.mark.usefixtures("without_nvcc")
@pytest.mark.parametrize(
    ("driver", "architecture", "message"),
    [(550, 90, "this machine has 550"), (580, 70, "cannot build for sm_70")],
)
def test_wheels_that_would_not_work_are_not_installed(
    commands, monkeypatch, tmp_path, driver, architecture, message
):
    monkeypatch.setattr(toolchain, "driver_release", lambda: driver)
    with pytest.raises(ConfigureError, match=message):
        setup.set_up(tmp_path, [architecture], TO_BUILD)
    assert commands == []


@pytest.mark.usefixtures("without_nvcc")
def test_no_toolkit_is_installed_beside_one_that_is_named(commands, tmp_path):
    setup.set_up(tmp_path, [50], TO_TEST, own_cuda=True)
    assert commands == []


@pytest.mark.usefixtures("without_googletest")
def test_root_installs_only_the_missing_package(commands, tmp_path):
    setup.set_up(tmp_path, [90], TO_TEST)
    assert commands == ["apt-get update", "apt-get install -y libgtest-dev libgmock-dev"]


@pytest.mark.usefixtures("without_googletest")
def test_others_are_given_the_command_and_can_still_build(commands, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(setup.os, "geteuid", lambda: 1000)
    monkeypatch.setattr(setup, "_sudo_needs_no_password", lambda: False)
    command = "sudo apt-get update && sudo apt-get install -y libgtest-dev libgmock-dev"
    setup.set_up(tmp_path, [90], TO_BUILD)
    assert command in capsys.readouterr().out
    with pytest.raises(ConfigureError, match=command):
        setup.set_up(tmp_path, [90], TO_TEST)
    assert commands == []


def test_chart_js_is_installed_but_never_required(commands, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(toolchain, "find_chart_js", lambda: None)
    setup.set_up(tmp_path, [90], TO_BUILD)
    assert commands == ["apt-get update", "apt-get install -y libjs-chart.js"]

    monkeypatch.setattr(setup.os, "geteuid", lambda: 1000)
    monkeypatch.setattr(setup, "_sudo_needs_no_password", lambda: False)
    setup.set_up(tmp_path, [90], TO_TEST)
    assert "sudo apt-get install -y libjs-chart.js" in capsys.readouterr().out


@pytest.mark.usefixtures("without_googletest")
def test_a_distribution_without_chart_js_installs_the_rest(commands, monkeypatch, tmp_path):
    monkeypatch.setattr(toolchain, "find_chart_js", lambda: None)
    which = setup.shutil.which
    monkeypatch.setattr(
        setup.shutil, "which", lambda name: name == "dnf" or (name != "apt-get" and which(name))
    )
    setup.set_up(tmp_path, [90], TO_TEST)
    assert commands == ["dnf install -y gtest-devel gmock-devel"]


def test_a_distribution_whose_package_is_too_old_is_named(commands, monkeypatch, tmp_path):
    others = toolchain.CXX_PACKAGE_HEADERS.keys() - {"fmt"}
    monkeypatch.setattr(toolchain, "find_cxx_packages", lambda _: others)
    with pytest.raises(ConfigureError, match=r"do not provide fmt 8\.1 or later\. .* CPATH"):
        setup.set_up(tmp_path, [90], TO_TEST)


@pytest.mark.parametrize(("glibc", "release"), [((2, 41), "13.0.2"), ((2, 42), "13.2.2")])
def test_the_wheels_are_the_oldest_that_suit_glibc(commands, monkeypatch, tmp_path, glibc, release):
    have_no_toolkit(monkeypatch, glibc=glibc)
    setup.set_up(tmp_path, [90], set())
    assert commands[-1].endswith(f"]=={release}'")


def test_wheels_that_do_not_compile_are_upgraded(commands, monkeypatch, tmp_path, capsys):
    (tmp_path / "lib/python3.11/site-packages/nvidia/cu13/bin/nvcc").mkdir(parents=True)
    (tmp_path / setup.READY).touch()
    have_no_toolkit(monkeypatch, "gcc is too new")
    setup.set_up(tmp_path, [90], set())
    assert commands[-1].endswith("--upgrade 'cuda-toolkit[nvcc,crt,nvvm,cudart,cccl]>=13.2,<14'")
    assert "setup: gcc is too new" in capsys.readouterr().out


def test_cublas_is_added_to_wheels_at_their_release(commands, monkeypatch, tmp_path):
    (tmp_path / "nvidia/cu13").mkdir(parents=True)
    (tmp_path / setup.READY).touch()
    monkeypatch.syspath_prepend(tmp_path)
    have_toolkit(monkeypatch, tmp_path / "nvidia/cu13")
    setup.set_up(tmp_path, [90], set())
    assert commands == []
    setup.set_up(tmp_path, [90], {"profiler"})
    assert commands[-1].endswith(",cublas]==13.2.*'")


def test_only_the_missing_tool_joins_an_environment(commands, monkeypatch, tmp_path):
    monkeypatch.setattr(setup, "_is_ready", lambda _: True)
    monkeypatch.setattr(setup, "enter", lambda _: None)
    monkeypatch.setattr(toolchain, "find_ninja", lambda: None)
    setup.set_up(tmp_path, [90], TO_TEST)
    assert [shlex.split(line)[6:] for line in commands] == [["ninja>=1.11"]]


@pytest.mark.usefixtures("without_nvcc")
def test_the_users_own_environment_is_left_alone(commands, tmp_path, write):
    write("pyvenv.cfg", "home = /usr/bin\n")
    with pytest.raises(
        ConfigureError, match=r"(?s)not made by --setup.*pip install .*cuda-toolkit"
    ):
        setup.set_up(tmp_path, [90], set())
    assert commands == []
    assert [path.name for path in tmp_path.iterdir()] == ["pyvenv.cfg"]


@pytest.mark.usefixtures("without_nvcc")
def test_a_run_that_was_cut_short_is_finished_by_the_next(commands, monkeypatch, tmp_path, write):
    def cut_short(_):
        write("pyvenv.cfg", "")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(setup, "_run", cut_short)
        with pytest.raises(KeyboardInterrupt):
            setup.set_up(tmp_path, [90], set())
    assert not (tmp_path / setup.READY).exists()
    setup.set_up(tmp_path, [90], set())
    assert [shlex.split(line)[2] for line in commands] == ["venv", "ensurepip", "pip"]
    assert (tmp_path / setup.READY).exists()


@pytest.mark.usefixtures("without_nvcc")
def test_another_run_is_locked_out_during_each_step(monkeypatch, tmp_path):
    steps = []

    def try_to_lock(command, **_):
        steps.append(command)
        with (tmp_path / setup.CLAIM).open() as claim, pytest.raises(BlockingIOError):
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)

    monkeypatch.setattr(setup, "_run", try_to_lock)
    setup.set_up(tmp_path, [90], set())
    assert len(steps) == 3


@pytest.mark.usefixtures("without_nvcc")
def test_wheels_are_not_downloaded_to_a_path_where_nvcc_fails(commands, tmp_path):
    with pytest.raises(ConfigureError, match="o'brien"):
        setup.set_up(tmp_path / "o'brien/.venv", [90], set())
    assert commands == []
