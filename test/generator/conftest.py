import os
import re
import shutil
from pathlib import Path

import pytest

pytest.register_assert_rewrite("commands")

from commands import (  # noqa: E402
    EXAMPLES,
    HAS_GPU,
    SIMT,
    configure,
    copy_checkout,
    ninja,
    output_of,
)

from generator.tools.toolchain import find_ninja, gpus_present  # noqa: E402

# Taken out of the environment, so that the programs that tests start are not sharded again.
SHARDS = int(os.environ.pop("GTEST_TOTAL_SHARDS", 1))
SHARD = int(os.environ.pop("GTEST_SHARD_INDEX", 0))
FIXTURES_THAT_BUILD = {"build_dir", "shared_checkout"}
HOST_TOOLS = ("ar", "as", "c++", "cc", "ld", "make", "pkg-config", "ranlib", "sh", "uname")


@pytest.hookimpl(tryfirst=True)  # Before -m reads the marks.
def pytest_collection_modifyitems(config, items):
    for item in items:
        if FIXTURES_THAT_BUILD.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    keep_this_shard(config, items)


def keep_this_shard(config, items):
    """GoogleTest's variables shard these tests too, by file: a file's tests share their builds."""
    if not 0 <= SHARD < SHARDS:
        raise pytest.UsageError(f"GTEST_SHARD_INDEX is {SHARD}, but GTEST_TOTAL_SHARDS is {SHARDS}")
    files = sorted({item.path for item in items})[SHARD::SHARDS]
    config.hook.pytest_deselected(items=[item for item in items if item.path not in files])
    items[:] = [item for item in items if item.path in files]


def pytest_sessionfinish(session, exitstatus):
    if SHARDS > 1 and exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        session.exitstatus = pytest.ExitCode.OK


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a new file, and returns its path."""

    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def shared_checkout(tmp_path_factory):
    """The checkout of all tests that build in place, so that the runtime is compiled once."""
    return copy_checkout(tmp_path_factory.mktemp("library"))


@pytest.fixture(scope="session")
def launcher(tmp_path_factory):
    """ccache, or else nothing. Through it, all tests that use a build folder share objects."""
    os.environ.setdefault("CCACHE_DIR", str(tmp_path_factory.mktemp("ccache")))
    return shutil.which("ccache") or ""


@pytest.fixture(scope="session")
def build_flags(launcher):
    return [f"--launcher={launcher}", *(f"--arch={number}" for number in gpus_present())]


@pytest.fixture(scope="session")
def build_dir(build_flags, tmp_path_factory):
    """A build of SIMT and, where the examples can run, of the kernels that they name."""
    top = tmp_path_factory.mktemp("build") / "my build"
    kernels = [SIMT]
    if HAS_GPU:
        sources = "".join(path.read_text() for path in EXAMPLES.glob("*.c*"))
        kernels += re.findall(r"Kernels: (\w+)", sources)
    flags = [f"--kernels={','.join(kernels)}", f"--manifest={EXAMPLES / 'own_epilogue.py'}"]
    output_of(configure(*build_flags, *flags, f"--build-dir={top}", "--prefix=/opt/my tools"))
    return top


@pytest.fixture(scope="session")
def prefix(build_dir, tmp_path_factory):
    """That build, installed under DESTDIR, twice, and then moved."""
    stage = tmp_path_factory.mktemp("stage") / "a stage"
    for _ in range(2):
        output_of(ninja(build_dir, "install", env={"DESTDIR": str(stage)}))
    return (stage / "opt/my tools").rename(tmp_path_factory.mktemp("moved") / "a prefix")


@pytest.fixture(scope="session")
def without_cuda(tmp_path_factory):
    """The environment of a caller who has a host compiler, but no nvcc and no toolkit."""
    folder = tmp_path_factory.mktemp("bin")
    for tool in map(Path, filter(None, (*map(shutil.which, HOST_TOOLS), find_ninja()))):
        (folder / tool.name).symlink_to(tool)
    unset = ("CUDA_HOME", "CUDACXX", "CPATH", "LIBRARY_PATH", "CC", "CXX")
    return {"PATH": str(folder)} | dict.fromkeys(unset)
