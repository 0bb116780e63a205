"""The programs of library/examples, as Ninja builds them."""

import os
import re
import sys
from pathlib import Path

import pytest
from commands import EXAMPLES, NO_GPU, SIMT, configure, needs_gpu, ninja, output_of, run

from generator.layout import CHECKOUT
from generator.tools.toolchain import find_ninja

RIGHT = "every element is right\n"
MODEL = r"the model is right, with a library of (\d+) kernels\n"
PRINTS = {
    "batches.cpp": f"strided: {RIGHT}pointers: {RIGHT}",
    "check_and_time.cpp": rf"{RIGHT}[\d.]+ ms a call\n",
    "first_product.c": "31 302\n64 605\n",
    "int8_scales.cpp": RIGHT,
    "model.cpp": MODEL,
    "own_epilogue.cpp": RIGHT,
    "small_product.cpp": r"(?s).*is\n  0    3    6    9\n -4  -10  -16  -22\nlargest error: 0\n",
    "split_k.cpp": "".join(
        rf"{split}, [\d.]+ ms a call: {RIGHT}" for split in ("none", "serial", "parallel")
    ),
    "zgemm.c": "1536 of 1536 elements are right\n",
}


@pytest.fixture(scope="module")
def program_of(build_dir):
    output_of(ninja(build_dir, "library", "lib/libtilewright_util.a"))
    assert "warning" not in output_of(ninja(build_dir, "examples"))
    return lambda source: build_dir / "examples" / Path(source).stem


@pytest.fixture(scope="module")
def other_library(build_flags, tmp_path_factory):
    """The folder of a library that serves none of the examples."""
    top = tmp_path_factory.mktemp("other")
    output_of(configure(*build_flags, "--kernels", SIMT.replace("nn", "tt"), "--build-dir", top))
    output_of(ninja(top, "library"))
    return top / "lib"


def signature_of(source):
    return re.search(r"Kernels: (\w+)", (EXAMPLES / source).read_text())[1]


def test_every_example_is_tested():
    assert {path.name for path in EXAMPLES.glob("*.c*")} == PRINTS.keys()


def test_the_table_of_examples_gives_the_kernels_that_each_names():
    page = (CHECKOUT / "docs/linking.md").read_text()
    rows = re.findall(r"(?m)^\| \[`(\w+\.c(?:pp)?)`\].*\| `(\w+)` \|$", page)
    assert dict(rows) == {source: signature_of(source) for source in PRINTS}


def test_the_kernels_that_they_name_exist():
    signatures = ",".join(map(signature_of, PRINTS))
    flags = ["--list", "--kernels", signatures, "--manifest", EXAMPLES / "own_epilogue.py"]
    assert "_epi_leaky_residual " in output_of(configure(*flags))


@pytest.mark.parametrize("source", PRINTS)
def test_without_a_gpu_an_example_names_the_failed_call(program_of, source):
    result = run(program_of(source), env=NO_GPU)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("cudaMalloc")


@needs_gpu
@pytest.mark.parametrize("source", PRINTS)
def test_with_a_gpu_an_example_gets_the_right_result(program_of, source):
    assert re.fullmatch(PRINTS[source], output_of(run(program_of(source))))


@needs_gpu
@pytest.mark.parametrize("source", PRINTS)
def test_without_its_kernels_an_example_gives_the_librarys_message(
    program_of, other_library, source
):
    folders = filter(None, [str(other_library), os.environ.get("LD_LIBRARY_PATH")])
    result = run(program_of(source), env={"LD_LIBRARY_PATH": ":".join(folders)})
    assert (result.returncode, result.stdout) == (1, "")
    assert (
        "leaky_residual" if source == "own_epilogue.cpp" else signature_of(source)
    ) in result.stderr


def test_without_a_gpu_tuning_stops_at_its_first_step(program_of, build_dir, tmp_path):
    result = run("sh", EXAMPLES / "tune_model.sh", build_dir, tmp_path, env=NO_GPU)
    assert (result.returncode, result.stdout) == (1, "1. Record the model's products\n")


@needs_gpu
def test_tuning_gives_a_smaller_library_whose_choices_the_model_takes(
    program_of, build_dir, tmp_path
):
    output_of(ninja(build_dir, "profiler"))
    path = f"{Path(sys.executable).parent}:{find_ninja().parent}:{os.environ['PATH']}"
    env = {"PATH": path, "TILEWRIGHT_LOG": "1"}
    result = run("sh", EXAMPLES / "tune_model.sh", build_dir, tmp_path / "my model", env=env)
    before, after = map(int, re.findall(MODEL, output_of(result)))
    assert after < before
    assert result.stderr.count("the tuning file chose it") == 2
