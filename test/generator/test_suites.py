"""The suites of --test leave no test out, and CI runs every one of them."""

import re
import sys

import pytest
from commands import SIMT, configure, ninja, output_of, refusal, run

from generator.cli.goals import DEFAULT_SUITE, SUITES
from generator.families import FAMILIES
from generator.layout import CHECKOUT

CI = CHECKOUT / ".ci/run"


def collect(*flags):
    pytest_flags = ["-q", "-p", "no:cacheprovider", "--collect-only", *flags]
    listing = output_of(run(sys.executable, "-B", "-m", "pytest", *pytest_flags, cwd=CHECKOUT))
    return [line for line in listing.splitlines() if "::" in line]


@pytest.mark.slow
def test_each_test_is_in_one_suite(tmp_path):
    output_of(configure(f"--kernels={SIMT}", f"--build-dir={tmp_path}"))
    tests = []
    for goal in SUITES.values():
        command = output_of(ninja(tmp_path, "-t", "commands", goal)).splitlines()[-1]
        found = collect("-m", re.search(r"no:cacheprovider -m ('.*'|\w+) ", command)[1].strip("'"))
        assert found
        tests += found
    assert sorted(tests) == sorted(collect())


def test_the_smoke_kernels_have_one_of_each_family():
    listing = output_of(configure("--list", "--kernels-file", CHECKOUT / "test/smoke.kernels"))
    listed = [FAMILIES[name] for name in re.findall(r"(?m)^sm\d+_[a-z]+", listing)]

    def kinds(families):
        """The skinny families of one math share their code."""
        return {one.name if one.is_tiled else (one.algorithm, one.math) for one in families}

    assert kinds(listed) == kinds(FAMILIES.values())


def test_ci_has_a_stage_for_each_suite():
    stages = refusal(run("sh", CI, "absent")).partition("the stages are: ")[2].split()
    assert set(stages) >= SUITES.keys()
    for suite in SUITES.keys() - {DEFAULT_SUITE}:  # That one is the README's command.
        assert f" --test {suite}\n" in CI.read_text()
    assert re.findall(r"(?m)^  ([a-z-]+)\)", CI.read_text()) == stages
