"""Builds the runtime and test/sanitized under the sanitizers, and runs them on made-up GPUs."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from commands import configure, output_of, run

from generator.layout import CHECKOUT
from generator.tools.toolchain import find_toolchain

pytestmark = pytest.mark.upkeep

CORES = 2
SANITIZERS = {
    "address": (
        "-fsanitize=address,undefined,float-cast-overflow",
        "-fno-sanitize-recover=all",
        "-D_GLIBCXX_ASSERTIONS",
    ),
    "thread": ("-fsanitize=thread",),
}
# Variants that no default set has.
MORE_KERNELS = """
kernel("sm90_wgmma_bf16_f32_bf16_tn_64x24x256_epi_residual_cap")
kernel("sm80_mma_bf16_f32_bf16_tn_64x32x32_grouped_epi_gated")
"""
ENTRY = """
namespace sm{target} {{
struct {name} {{
  static constexpr tw_kernel kKernel{description};
  static constexpr {policy};
}};
extern const KernelEntry {name}_entry{{
    {name}::kKernel, {family}, &{name}::kPolicy, &{name}_entry, helpers::clear_kernel}};
}}
"""


def part_of(text, pattern):
    return re.search(pattern, text, re.DOTALL)[1]


def entry_of(instance):
    """What an instance file tells the registry. Its function is the entry itself."""
    text = instance.read_text()
    kind = part_of(text, r"using Epilogue = (.*?);")
    if formula := re.search(r"formulas::\w+", kind):
        epilogue = f"&{formula[0]}::kDescription"
    else:
        standard = {"fused": "&epilogue::kFused", "gated": "&epilogue::kGated"}
        epilogue = standard.get(instance.stem.partition("_epi_")[2], "nullptr")
    return ENTRY.format(
        target=instance.parent.name.removeprefix("sm"),
        name=instance.stem,
        description=part_of(text, r"kKernel(\{.*?\});").replace("Epilogue::kDescription", epilogue),
        policy=part_of(text, r"(\w+::Policy kPolicy\{.*?\});"),
        family=part_of(text, r"Config::kKernel, (&[\w:]+|nullptr)"),
    )


def registry_without_kernels(emitted):
    """The emitted descriptions and registry, without the device code that would need nvcc."""
    headers = ("helpers/reduce", "skinny/params", "warp/params", "wgmma/params")
    formulas = (
        part_of(path.read_text(), r"(struct .*?)static __device__")
        for path in emitted.glob("epilogues/*")
    )
    return "\n".join(
        [
            *(f'#include "kernels/{header}.hpp"' for header in headers),
            "namespace tilewright {",
            *("namespace formulas {" + description + "};}" for description in formulas),
            *map(entry_of, emitted.glob("kernels/*/*.cu")),
            "}",
            (emitted / "registry.cpp").read_text(),
        ]
    )


def sources(*patterns):
    return sorted(path for pattern in patterns for path in CHECKOUT.glob(f"{pattern}.cpp"))


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """One for each sanitizer. What is not under test is compiled once, without any."""
    top = tmp_path_factory.mktemp("sanitized")
    manifest, registry = top / "more.py", top / "registry.cpp"
    manifest.write_text(MORE_KERNELS)
    output_of(configure("--arch=75,80,90,120", f"--manifest={manifest}", f"--build-dir={top}"))
    registry.write_text(registry_without_kernels(top / "emitted"))

    toolchain = find_toolchain()
    flags = [toolchain.cxx, "-std=c++20", "-g1", "-ffunction-sections", "-DTILEWRIGHT_TEST_LEVEL=0"]
    flags += [f"-I{CHECKOUT / folder}" for folder in ("library/include", "library", "test")]
    flags.append(f"-I{top / 'emitted'}")
    flags += [f"-isystem{folder}" for folder in toolchain.cuda_headers]

    def compile_as_one(name, files, *more):
        included = [f"-include{file}" for file in files[:-1]]
        output_of(run(*flags, *more, *included, "-c", files[-1], "-o", top / f"{name}.o"))
        return top / f"{name}.o"

    under_test = sources("library/runtime/**/*", "test/sanitized/launches")
    testbed = [path for path in sources("test/testbed/**/*") if "_lists" not in path.name]
    tests = [path for path in sources("test/sanitized/*") if path not in under_test]
    with ThreadPoolExecutor(CORES) as pool:
        sanitized = {
            name: pool.submit(compile_as_one, name, under_test, *options)
            for name, options in SANITIZERS.items()
        }
        plain = [
            pool.submit(compile_as_one, "tests", testbed + tests, "-Og"),
            pool.submit(compile_as_one, "util", sources("library/util/**/*")),
            pool.submit(compile_as_one, "registry", [registry]),
        ]
    for name, options in SANITIZERS.items():
        # Of the copies of an inline function, the linker keeps the first.
        objects = [job.result() for job in (sanitized[name], *plain)]
        link = (*objects, "-Wl,--gc-sections", "-lgtest", "-o", top / name)
        output_of(run(toolchain.cxx, *options, *link))
    return top


def test_random_and_hostile_calls_under_address_and_undefined_behaviour_sanitizers(programs):
    def run_shard(index):
        shard = {"GTEST_TOTAL_SHARDS": str(CORES), "GTEST_SHARD_INDEX": str(index)}
        return output_of(run(programs / "address", "--gtest_filter=MadeUp/*", env=shard))

    with ThreadPoolExecutor(CORES) as pool:
        for output in pool.map(run_shard, range(CORES)):
            assert "[       OK ]" in output
            assert "SKIPPED" not in output


def test_threads_under_thread_sanitizer(programs, tmp_path):
    record = tmp_path / "calls.csv"
    environment = {"TILEWRIGHT_RECORD": str(record)}
    output_of(run(programs / "thread", "--gtest_filter=Threads.*", env=environment))
    rows = record.read_text().splitlines()
    assert len(set(rows)) == len(rows) > 100
    assert len({row.count(",") for row in rows}) == 1
