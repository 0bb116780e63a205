"""Every file that users write may be a pipe, and none may be endless."""

import os
from pathlib import Path

import pytest
from commands import SIMT

from generator.entries import read_manifest
from generator.errors import ConfigureError
from generator.filters.patterns import patterns_of_file
from generator.filters.tuning import read_tuning

TUNING = f"""{{"format": "tilewright-tuning", "version": 1, "kernels": ["{SIMT}"], "choices": [],
"gpu": {{"name": "H100", "architecture": 90, "sm_count": 132}}}}"""


@pytest.fixture
def piped():
    """Makes a path such as a shell's <(...) gives."""
    reader, writer = os.pipe()

    def piped(text):
        with os.fdopen(writer, "w") as stream:
            stream.write(text)
        return Path(f"/dev/fd/{reader}")

    yield piped
    os.close(reader)


def test_a_filter_file_may_be_a_pipe(piped):
    assert [one.text for one in patterns_of_file(piped(SIMT))] == [SIMT]


def test_a_manifest_may_be_a_pipe(piped):
    assert [str(one.name) for one in read_manifest(piped(f'kernel("{SIMT}")'))] == [SIMT]


def test_a_tuning_file_may_be_a_pipe(piped):
    assert [one.text for one in read_tuning(piped(TUNING)).kernels] == [SIMT]


@pytest.mark.parametrize("read", [patterns_of_file, read_manifest, read_tuning])
def test_an_endless_file_is_told_the_limit(read):
    with pytest.raises(ConfigureError, match=r"/dev/zero is too long: the limit is .*000 bytes"):
        read(Path("/dev/zero"))


@pytest.mark.parametrize("read", [patterns_of_file, read_manifest, read_tuning])
def test_a_folder_is_named_as_one(read, tmp_path):
    with pytest.raises(ConfigureError, match=r"cannot read .*: Is a directory"):
        read(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("read", [patterns_of_file, read_manifest])
def test_utf16_is_named(read, encoding, write):
    with pytest.raises(ConfigureError, match="mine is not UTF-8 text: it is UTF-16"):
        read(write("mine", f'kernel("{SIMT}")'.encode(encoding)))
