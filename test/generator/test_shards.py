"""GoogleTest's variables divide both halves of `ninja test` without a gap or an overlap."""

import json
import os
import sys
from pathlib import Path

import pytest
from commands import NO_GPU, output_of, run

from generator.layout import CHECKOUT

PROGRAM = Path(os.environ.get("TILEWRIGHT_TESTS", CHECKOUT / "build/bin/tilewright-tests"))
FILES = [
    Path(__file__).parent / "catalogue" / name for name in ("test_names.py", "test_filters.py")
]


def shard(index, total):
    return {"GTEST_SHARD_INDEX": str(index), "GTEST_TOTAL_SHARDS": str(total)}


def collect(env):
    flags = ["-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", "--collect-only"]
    return run(sys.executable, *flags, *FILES, env=env)


@pytest.mark.skipif(not PROGRAM.exists(), reason="tilewright-tests has not been built")
def test_each_of_the_programs_tests_is_in_one_shard(tmp_path):
    def tests_run(env):
        """The generated ones are skipped, and NoGpu's starts the program anew."""
        flags = ["--gtest_filter=sm*:NoGpu.*", f"--gtest_output=json:{tmp_path}/report.json"]
        output_of(run(PROGRAM, *flags, env=env | NO_GPU | {"TILEWRIGHT_REQUIRE_GPU": None}))
        suites = json.loads((tmp_path / "report.json").read_text())["testsuites"]
        tests = (test for suite in suites for test in suite["testsuite"] if test["status"] == "RUN")
        return [f"{test['classname']}.{test['name']}" for test in tests]

    whole, parts = tests_run({}), [tests_run(shard(index, 3)) for index in range(3)]
    assert "NoGpu.ProductsFailAndKernelsAreStillListed" in whole
    assert sorted(name for part in parts for name in part) == sorted(whole)
    assert max(map(len, parts)) - min(map(len, parts)) <= 1


def test_each_of_pytests_files_is_in_one_shard_and_an_empty_shard_passes():
    def tests_of(env):
        return [line for line in output_of(collect(env)).splitlines() if "::" in line]

    parts = [tests_of(shard(index, 3)) for index in range(3)]
    assert list(map(bool, parts)) == [True, True, False]
    assert sorted(name for part in parts for name in part) == sorted(tests_of({}))


def test_a_shard_that_does_not_exist_is_refused():
    result = collect(shard(3, 3))
    assert result.returncode != 0
    assert "GTEST_SHARD_INDEX is 3, but GTEST_TOTAL_SHARDS is 3" in result.stderr
