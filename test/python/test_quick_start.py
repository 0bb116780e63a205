"""Follows docs/quick_start.md in an empty directory, from the page's own text."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from arrays import HAS_GPU
from conftest import CHECKOUT

PAGE = (CHECKOUT / "docs/quick_start.md").read_text()


def shown(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", PAGE)


@pytest.mark.usefixtures("gpu")
def test_from_python(capsys):
    (program,) = shown("python")
    exec(program, {})
    assert capsys.readouterr().out.split() == re.findall(r"# Prints: (.*)", program)


def test_from_c(tmp_path):
    installing, *steps = shown("sh")
    assert installing.startswith("pip install")
    env = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "CUDA_HOME": str(Path(shutil.which("nvcc")).resolve().parents[1]),
    }
    command = ["sh", "-ec", "".join(steps)]
    result = subprocess.run(
        command, cwd=tmp_path, env=os.environ | env, capture_output=True, text=True, check=False
    )
    if HAS_GPU:
        assert result.stdout.endswith("31 302\n64 605\n"), result.stderr
    else:
        assert result.stderr.startswith("cudaMalloc"), result.stdout + result.stderr
