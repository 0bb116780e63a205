"""All that release 0.1 gave its users still works. test/compatibility holds it as it was then."""

import fnmatch
import json
import re

import pytest
from catalogue.test_tuning import listed
from commands import HAS_GPU, configure, ninja, output_of, run

from generator.cli.options import parse_options
from generator.entries import read_manifest
from generator.filters.catalogue import read_catalogue
from generator.filters.tuning import read_tuning
from generator.layout import CHECKOUT
from generator.tools.toolchain import find_toolchain

KEPT = CHECKOUT / "test/compatibility"
HEADERS = {"as an old binary": KEPT / "include", "recompiled": CHECKOUT / "library/include"}
OLD_HEADER = (KEPT / "include/tilewright/tilewright.h").read_text()
NAMES = (KEPT / "names.kernels").read_text().split()
STRICT_C = ["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]


@pytest.fixture(scope="module")
def library(prefix):
    return prefix / "lib/libtilewright.so.0"


def test_every_symbol_is_still_exported(library):
    exported = output_of(run("nm", "-D", "--defined-only", library)).split()
    assert set((KEPT / "symbols.txt").read_text().split()) - set(exported) == set()


@pytest.mark.parametrize("header", HEADERS)
def test_the_caller_still_runs(library, tmp_path, header):
    toolchain, program = find_toolchain(), tmp_path / "caller"
    folders = [f"-I{HEADERS[header]}", *(f"-isystem{one}" for one in toolchain.cuda_headers)]
    inputs = [KEPT / "caller.c", library, toolchain.cudart_static, "-ldl", "-lrt", "-pthread"]
    output_of(run(*STRICT_C, *folders, *inputs, f"-Wl,-rpath,{library.parent}", "-o", program))
    assert output_of(run(program)) == ("multiplied\n" if HAS_GPU else "no GPU\n")


def facts_of_the_old_header():
    """C expressions whose values an old binary relies on."""
    yield from re.findall(r"(TW_\w+) = \d", OLD_HEADER)
    yield from (f"sizeof({name})" for name in re.findall(r"typedef enum (\w+)", OLD_HEADER))
    for struct, body in re.findall(r"typedef struct (\w+) \{([^}]*)\}", OLD_HEADER):
        if "size_t size;" not in body:  # Only a struct that carries its size may grow.
            yield f"sizeof({struct})"
        for kind, field in re.findall(r"(\S.*) (\w+);", body):
            yield f"offsetof({struct}, {field})"
            yield f"__builtin_types_compatible_p({kind}, __typeof__((({struct}*)0)->{field}))"


def test_constants_structs_and_functions_are_as_they_were(write, tmp_path):
    lines = [
        '#include <stdio.h>\n#include "tilewright/tilewright.h"',
        *re.findall(r"(?m)^TW_API [^;]*;", OLD_HEADER),  # C refuses two that differ.
        "int main(void) {",
        *(f'printf("{one} is %ld\\n", (long){one});' for one in facts_of_the_old_header()),
        "}\n",
    ]
    source, printed = write("facts.c", "\n".join(lines)), []
    for folder in HEADERS.values():
        output_of(run(*STRICT_C, f"-I{folder}", source, "-o", tmp_path / "facts"))
        printed.append(output_of(run(tmp_path / "facts")).splitlines())
    assert "offsetof(tw_gemm_args, input_count) is 544" in printed[0]
    assert printed[1] == printed[0]


def test_every_name_is_still_accepted():
    assert listed("--kernels-file", KEPT / "names.kernels") == NAMES


def test_the_filter_still_chooses_what_it_did():
    chosen = set(listed("--kernels-file", KEPT / "filter.kernels"))
    assert chosen >= {
        *fnmatch.filter(NAMES, "sm90_wgmma_bf16_f32_bf16_tn_128x*x64"),
        "sm80_mma_f16_f32_f16_nn_128x128x32",
        "sm50_simt_f32_f32_f32_nn_64x64x16",
        "sm90_wgmma_bf16_f32_bf16_tn_64x88x64_c1x2_stages3",
    }
    assert fnmatch.filter(chosen, "*_cf64_cf64_cf64_nt_*")


def test_the_manifest_still_means_what_it_did():
    manifest = KEPT / "manifest.py"
    defaults = {str(one.name): one.default for one in read_manifest(manifest) if not one.stock}
    assert defaults == {
        "sm90_wgmma_e4m3xe5m2_f32_f16_tn_128x72x128_c2x1_fastacc_stages3_warps8": True,
        "sm90_wgmma_e4m3xe5m2_f32_f16_tn_72x128x128_swap_unaligned": False,
        "sm90_wgmma_e4m3xe5m2_f32_f16_tn_128x72x128_blockscale_grouped_epi_gated": True,
        "sm80_mma_f16_f32_f32_nn_48x32x64_slice2": True,
        "sm80_mma_f16_f32_f32_tn_48x32x64_slice2": True,
        "sm50_simt_f32_f32_f32_tn_24x20x8_grouped_epi_kept": False,
        "sm50_simt_f32_f32_f32_nn_24x20x8": False,
    }
    chosen = set(listed("--manifest", manifest, "--kernels=*"))
    assert chosen >= defaults.keys()
    assert fnmatch.filter(chosen, "sm90_wgmma_f16_f32_f16_nn_*_epi_kept")
    gelu = "acc $0 mul $1 add gelu"
    assert read_catalogue([manifest]).epilogues["kept"].formula.postfix == (
        f"$2 #0.5 gt {gelu} {gelu} mul acc neg $3 div #0.0 #6.0 clamp select"
    )


@pytest.mark.parametrize("path", sorted(KEPT.glob("tuning_*.json")), ids=lambda path: path.name)
def test_a_tuning_file_still_gives_its_kernels_and_every_field(path):
    document = json.loads(path.read_text())
    assert listed("--tuned", path) == document["kernels"]
    for written, read in zip(document["choices"], read_tuning(path).choices, strict=True):
        fields = json.loads(json.dumps(read.problem._asdict() | read.plan._asdict()))
        assert fields.items() >= (written["problem"] | written["plan"]).items()


def test_every_flag_still_shapes_the_build(tmp_path):
    flags = {
        "--arch": "80+ptx",
        "--kernels": "sm50_simt_f32_f32_f32_nn_24x20x8",
        "--kernels-file": KEPT / "filter.kernels",
        "--exclude": "sm80_*",
        "--manifest": KEPT / "manifest.py",
        "--tuned": KEPT / "tuning_v1_variants.json",
        "--test-level": 2,
        "--build-dir": tmp_path,
        "--prefix": "/opt/kept",
        "--cuda": find_toolchain().nvcc.parent.parent,
        "--launcher": "env KEPT=1",
    }
    output_of(configure(*(word for pair in flags.items() for word in pair)))
    commands = output_of(
        ninja(tmp_path, "-t", "commands", "library", "profiler", "test", "install")
    )
    for sign in (
        "code=compute_80",
        "sm50_simt_f32_f32_f32_nn_24x20x8",
        "64x88x64_c1x2_stages3",
        "128x128x128_fastacc",
        "/opt/kept",
        "env KEPT=1",
        "lib/libtilewright.a",
        "lib/libtilewright.so",
    ):
        assert sign in commands
    assert "sm80_mma_f16" not in commands


def test_the_actions_are_still_flags():
    options = parse_options(["--arch=90", "--setup", "--build", "--test", "--test-level=2"])
    assert (options.setup, options.goals, options.test_level) == (True, ["all", "test"], 2)


def test_the_profiler_still_has_every_flag(prefix):
    profiler = prefix / "bin/tilewright-profiler"
    if not profiler.exists():
        pytest.skip("there is no profiler")
    offered = re.findall(r"--[\w-]+", output_of(run(profiler, "--help")))
    assert set((KEPT / "profiler_flags.txt").read_text().split()) - set(offered) == set()
