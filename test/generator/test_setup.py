"""What --setup decides to install. Its commands are recorded, not run."""

import shlex

import pytest

from generator import setup, toolchain
from generator.errors import ConfigureError

TO_BUILD = {"profiler", "tests"}
TO_TEST = {*TO_BUILD, "pytest"}


@pytest.fixture
def commands(monkeypatch):
    """A Debian machine that has everything, and the commands that --setup runs on it."""
    ran = []
    monkeypatch.setattr(setup, "_run", lambda words, **_: ran.append(shlex.join(map(str, words))))
    monkeypatch.setattr(setup.os, "geteuid", lambda: 0)
    monkeypatch.setattr(setup, "PACKAGE_MANAGERS", setup.PACKAGE_MANAGERS[:1])
    which = setup.shutil.which
    monkeypatch.setattr(setup.shutil, "which", lambda name: name == "apt-get" or which(name))
    monkeypatch.setattr(toolchain, "find_installed_nvcc", lambda: "nvcc")
    monkeypatch.setattr(toolchain, "find_cxx_packages", lambda _: {*toolchain.CXX_PACKAGE_HEADERS})
    monkeypatch.setattr(toolchain, "find_chart_js", lambda: "chart.min.js")
    monkeypatch.setattr(toolchain, "driver_release", lambda: None)
    return ran


@pytest.fixture
def without_nvcc(commands, monkeypatch, tmp_path):
    monkeypatch.setattr(toolchain, "find_installed_nvcc", lambda: None)
    monkeypatch.setattr(toolchain, "WHEEL_TOOLKIT", tmp_path)


@pytest.fixture
def without_googletest(commands, monkeypatch):
    others = toolchain.CXX_PACKAGE_HEADERS.keys() - {"gtest"}
    monkeypatch.setattr(toolchain, "find_cxx_packages", lambda _: others)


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
    monkeypatch.setattr(toolchain, "find_cxx_packages", lambda _: set())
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
    monkeypatch.delitem(setup.PACKAGE_MANAGERS[0].packages, "chart_js")
    setup.set_up(tmp_path, [90], TO_TEST)
    assert commands[-1] == "apt-get install -y libgtest-dev libgmock-dev"


def test_an_old_nvcc_counts_as_none(monkeypatch, write):
    nvcc = write("nvcc", "#!/bin/sh\necho 'Cuda compilation tools, release 12.0, V12.0.140'\n")
    nvcc.chmod(0o755)
    monkeypatch.setenv("CUDACXX", str(nvcc))
    assert toolchain.find_installed_nvcc() is None
