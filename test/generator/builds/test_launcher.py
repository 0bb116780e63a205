"""--launcher with compiler caches: a new folder or checkout hits, and a hit hides nothing."""

import json
import os
import re
import shutil
import socket
import subprocess
import time

import pytest
from commands import (
    SIMT,
    add_to_manifest,
    compiled,
    configure,
    copy_checkout,
    need,
    ninja,
    output_of,
    refusal,
    run,
)
from test_slow_code import SPILLING, needs_tuned_cuda

pytestmark = pytest.mark.slow

KERNEL = f"emitted/kernels/sm90/{SIMT}.cu^"
REGISTRY = "emitted/registry.cpp^"


class Ccache:
    name = "ccache"

    def __init__(self, folder):
        self.log = folder / "ccache.log"
        self.env = {"CCACHE_STATSLOG": str(self.log)}

    def hits(self):
        """Only those that spare the preprocessor too."""
        return self.log.read_text().split().count("direct_cache_hit")


class Sccache:
    name = "sccache"

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as unused:
            port = unused.getsockname()[1]
        (folder / "sccache.toml").touch()
        self.env = {
            "SCCACHE_SERVER_PORT": str(port),
            "SCCACHE_DIR": str(folder / "sccache"),
            "SCCACHE_CONF": str(folder / "sccache.toml"),
        }

    def is_listening(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", int(self.env["SCCACHE_SERVER_PORT"]))) == 0

    def ask(self, *arguments):
        return output_of(run("sccache", *arguments, env=self.env))

    def hits(self):
        """nvcc's steps are counted apart from the whole, and left out here."""
        stats = json.loads(self.ask("--show-stats", "--stats-format=json"))["stats"]
        counts = stats["cache_hits"]["counts"]
        return counts.get("C/C++", 0) + counts.get("CUDA", 0)


@pytest.fixture
def ccache(launcher, tmp_path):
    need("ccache")
    return Ccache(tmp_path)


@pytest.fixture
def sccache(tmp_path):
    """A server of its own, with a local folder."""
    need("sccache")
    cache = Sccache(tmp_path)
    # As our own child, because --start-server gives up on a server that a busy machine starts late.
    as_server = {"SCCACHE_START_SERVER": "1", "SCCACHE_NO_DAEMON": "1"}
    with subprocess.Popen(["sccache"], env=os.environ | cache.env | as_server) as server:
        try:
            while not cache.is_listening():
                assert server.poll() is None
                time.sleep(0.05)
            yield cache
        finally:
            server.terminate()


@pytest.fixture(params=["ccache", "sccache"])
def cache(request):
    return request.getfixturevalue(request.param)


def test_with_ccache_all_of_a_library_hits_in_another_folder_and_checkout(
    ccache, build_dir, build_flags, tmp_path
):
    output_of(ninja(build_dir, "library"))
    other, expected = copy_checkout(tmp_path), 0
    for top, flags, where in (
        (tmp_path / "new", [f"--build-dir={tmp_path}/new"], {}),
        (tmp_path / "a/b", [f"--build-dir={tmp_path}/a/b"], {"checkout": other}),
        (other, [], {"checkout": other}),
    ):
        output_of(configure(*build_flags, *flags, f"--kernels={SIMT}", **where))
        if top.name == "new":  # With a GPU, the first build has other kernels in its registry.
            output_of(ninja(top, REGISTRY))
        expected += len(compiled(output_of(ninja(top, "library", env=ccache.env))))
        assert ccache.hits() == expected > 0


def test_with_sccache_both_compilers_hit_in_a_fresh_folder_of_the_same_path(sccache, tmp_path):
    top = tmp_path / "build"
    for hits in (0, 2):
        output_of(configure(f"--kernels={SIMT}", "--launcher=sccache", f"--build-dir={top}"))
        output_of(ninja(top, KERNEL, REGISTRY, env=sccache.env))
        assert sccache.hits() == hits
        assert "kernels/warp/kernel.cuh" in output_of(ninja(top, "-t", "deps"))
        shutil.rmtree(top)


@needs_tuned_cuda
def test_slow_code_is_refused_on_a_hit_too(cache, tmp_path):
    checkout, top = copy_checkout(tmp_path), tmp_path / "build"
    (checkout / "templates/kernel.cu.in").write_text(SPILLING)
    add_to_manifest(checkout, SIMT)
    for _ in range(2):
        flags = [f"--kernels={SIMT}", f"--launcher={cache.name}", f"--build-dir={top}"]
        output_of(configure(*flags, checkout=checkout))
        result = ninja(top, KERNEL, env=cache.env)
        assert result.returncode != 0
        assert "error: this kernel would be slow" in result.stdout
        shutil.rmtree(top)
    assert cache.hits() >= 1


def test_a_regeneration_keeps_the_compilers_and_so_the_objects(tmp_path):
    output_of(configure(f"--kernels={SIMT}", f"--build-dir={tmp_path}"))
    before = (tmp_path / "build.ninja").read_text()
    (tmp_path / "emitted/registry.cpp").touch()
    env = {"CXX": "/absent", "CUDACXX": "/absent"}
    assert "CONFIGURE" in output_of(ninja(tmp_path, "build.ninja", env=env))
    assert (tmp_path / "build.ninja").read_text() == before


def test_a_folder_that_changes_its_checkout_compiles_again(tmp_path):
    other, top = copy_checkout(tmp_path), tmp_path / "build"  # Its files are older than the object.
    for where, again in (({}, True), ({}, False), ({"checkout": other}, True)):
        output_of(configure(f"--kernels={SIMT}", "--launcher=env", f"--build-dir={top}", **where))
        assert bool(compiled(output_of(ninja(top, REGISTRY)))) == again


@pytest.mark.parametrize("make", ["mkdir", "touch"])
def test_a_link_never_replaces_what_the_user_has(tmp_path, make):
    getattr(tmp_path / "test", make)()
    result = configure(f"--kernels={SIMT}", "--launcher=env", f"--build-dir={tmp_path}")
    assert re.search(r"the link .*/test, but that name is taken", refusal(result))
    assert [path.name for path in tmp_path.iterdir()] == ["test"]
