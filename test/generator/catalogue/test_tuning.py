"""configure.py --tuned."""

import json
import re

import pytest
from commands import SIMT, WGMMA, configure, ninja, output_of, refusal, snapshot

from generator.errors import ConfigureError
from generator.filters.tuning import read_tuning
from generator.layout import CHECKOUT

SAMPLE = CHECKOUT / "test/compatibility/tuning_v1.json"
TEXT = SAMPLE.read_text()
KERNELS = json.loads(TEXT)["kernels"]


def listed(*arguments):
    return [line.split()[0] for line in output_of(configure("--list", *arguments)).splitlines()]


def table_of(top):
    return " ".join((top / "emitted/tuning.cpp").read_text().split())


def test_only_the_files_kernels_are_built_unless_more_are_asked_for():
    assert listed("--tuned", SAMPLE) == KERNELS
    more = f"{WGMMA}_stages2"
    assert listed("--tuned", SAMPLE, "--kernels", f"{more},{SIMT}") == sorted([*KERNELS, more])


def test_the_choices_are_compiled_in_by_size(tmp_path):
    summary = output_of(configure("--build-dir", tmp_path, "--tuned", SAMPLE, "--arch=80"))
    assert "2 of 2 choices, for NVIDIA H100 80GB HBM3" in summary
    assert "default set" not in summary
    assert (
        "{.problem = {.m = 999, .n = 100, .k = 64, .batches = 3, .reads_c = true, "
        f".unaligned_a = true, .unaligned_d = true}}, .entry = &sm90::{SIMT}_entry, "
        ".split = {TW_SPLIT_NONE, 1}, .raster = TW_RASTER_ALONG_N, .band_width = 8, "
        ".blocking = {.tile_width = 0, .cluster = {0, 0, 1}}}, "
        "{.problem = {.m = 6144, .n = 8, .k = 4096, .batches = 1}, "
        f".entry = &sm90::{WGMMA}_entry, "
        ".split = {TW_SPLIT_CLUSTER, 4}, .raster = TW_RASTER_ALONG_M, .band_width = 2, "
        ".blocking = {.tile_width = 0, .cluster = {0, 0, 1}}}, };"
    ) in table_of(tmp_path)
    assert '.gpu = "NVIDIA H100 80GB HBM3", .sm_count = 132' in table_of(tmp_path)
    assert "warning" not in output_of(ninja(tmp_path, "obj/emitted/tuning.cpp.o"))


def with_blocking(fields):
    unsplit = TEXT.replace('"cluster", "split_count": 4', '"none", "split_count": 1')
    return unsplit.replace('"band_width": 2', f'"band_width": 2, {fields}')


def test_a_choice_may_narrow_the_tile_and_name_a_cluster(tmp_path, write):
    path = write("t.json", with_blocking('"tile_width": 16, "cluster_m": 4, "cluster_n": 2'))
    output_of(configure("--build-dir", tmp_path / "b", "--tuned", path))
    assert ".blocking = {.tile_width = 16, .cluster = {4, 2, 1}}" in table_of(tmp_path / "b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_blocking('"tile_width": 12'), "takes a multiple of 8 up to 24"),
        (with_blocking('"tile_width": 32'), "6144x8x4096 has tile_width 32"),
        (with_blocking('"cluster_m": 4, "cluster_n": 4'), "has a cluster of 4x4"),
        (with_blocking('"cluster_m": 2'), "has a cluster of 2x0"),
        (TEXT.replace('"band_width": 2', '"band_width": 2, "cluster_m": 2, "cluster_n": 1'), "1x1"),
        (TEXT.replace('"band_width": 8', '"band_width": 8, "tile_width": 8'), "takes none"),
        (TEXT.replace('"layout": "tn"', '"layout": "nn"'), "has layout nn, and"),
    ],
    ids=range(7),
)
def test_a_choice_that_its_kernel_cannot_run_is_refused(tmp_path, write, text, message):
    result = configure("--build-dir", tmp_path / "b", "--tuned", write("t.json", text))
    assert message in refusal(result)


def with_choices(kernel, *problems):
    document = json.loads(TEXT)
    plan = document["choices"][1]["plan"] | {"kernel": kernel, "raster": "along_m"}
    shape = {"m": 8, "n": 16, "k": 32, "types": "_".join(kernel.split("_")[2:5])}
    choices = [{"problem": shape | problem, "plan": plan} for problem in problems]
    return json.dumps(document | {"kernels": [kernel], "choices": choices})


def test_choices_differ_by_arithmetic_and_batching(tmp_path, write):
    plain = {"layout": "nn"}
    text = with_choices(
        SIMT, plain, plain | {"arithmetic": "tf32x3"}, plain | {"batching": "pointers"}
    )
    output_of(configure("--build-dir", tmp_path / "b", "--tuned", write("t.json", text)))
    for fields in ("", ", .arithmetic = TW_ARITHMETIC_TF32X3", ", .pointers = true"):
        assert f".batches = 1{fields}}}, .entry" in table_of(tmp_path / "b")
    assert "warning" not in output_of(ninja(tmp_path / "b", "obj/emitted/tuning.cpp.o"))


VARIED = "sm80_mma_bf16_f32_bf16_tn_128x128x32"


def test_choices_differ_by_epilogue_and_groups(tmp_path, write):
    plain = {"layout": "tn", "groups": 8}
    problems = (plain, plain | {"groups": 128}, plain | {"epilogue": "fused"})
    text = with_choices(f"{VARIED}_grouped_epi_fused", *problems)
    output_of(configure("--build-dir", tmp_path / "b", "--tuned", write("t.json", text)))
    for fields in (".groups = 8", ".groups = 128", ".groups = 8, .has_epilogue = true"):
        assert f".batches = 1, {fields}}}, .entry" in table_of(tmp_path / "b")
    assert "warning" not in output_of(ninja(tmp_path / "b", "obj/emitted/tuning.cpp.o"))


@pytest.mark.parametrize(
    ("kernel", "fields", "message"),
    [
        (VARIED, {"groups": 8}, "groups is 8, but must be 0"),
        (VARIED, {"epilogue": "fused"}, 'epilogue is "fused", but must be one of none'),
        (f"{VARIED}_grouped", {}, "groups is 0, but must be a whole number from 1"),
        (f"{VARIED}_epi_gated", {}, 'epilogue is "none", but must be one of gated'),
        (
            "sm90_wgmma_e4m3_f32_bf16_tn_128x128x128",
            {"arithmetic": "blockscale"},
            "default, fastacc",
        ),
    ],
)
def test_a_choice_has_the_variants_of_its_kernel(write, kernel, fields, message):
    with pytest.raises(ConfigureError, match=message):
        read_tuning(write("t.json", with_choices(kernel, {"layout": "tn"} | fields)))


def test_a_grouped_choice_has_no_split_and_one_direction(write):
    text = with_choices(f"{VARIED}_grouped", {"layout": "tn", "groups": 2})
    with pytest.raises(ConfigureError, match="never splits k"):
        read_tuning(write("t.json", text.replace('"split": "none"', '"split": "serial"')))
    with pytest.raises(ConfigureError, match='raster is "along_n", but must be one of along_m'):
        read_tuning(write("t.json", text.replace("along_m", "along_n")))


SKINNY = "sm80_skinnymma_bf16_f32_bf16_tn_16x8x64_epi_fused"


def with_skinny_plan(**fields):
    document = json.loads(with_choices(SKINNY, {"layout": "nt"}))
    document["choices"][0]["plan"] = {
        "kernel": SKINNY,
        "split": "parallel",
        "split_count": 6,
    } | fields
    return json.dumps(document)


def test_a_skinny_choice_is_a_kernel_and_a_split_in_any_layout(tmp_path, write):
    output_of(
        configure("--build-dir", tmp_path / "b", "--tuned", write("t.json", with_skinny_plan()))
    )
    assert (
        f".transposed_a = false, .transposed_b = true}}, .entry = &sm90::{SKINNY}_entry, "
        ".split = {TW_SPLIT_PARALLEL, 6}, .raster = TW_RASTER_AUTO, .band_width = 0,"
    ) in table_of(tmp_path / "b")
    assert "warning" not in output_of(ninja(tmp_path / "b", "obj/emitted/tuning.cpp.o"))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"split": "serial"}, "must be one of none, parallel, cluster"),
        ({"split": "stream"}, "must be one of none, parallel, cluster"),
        ({"split": "cluster", "split_count": 9}, "from 2 to 8"),
        (
            {"raster": "along_m"},
            'unknown field "raster"; its fields are kernel, split, split_count',
        ),
        ({"tile_width": 8}, 'unknown field "tile_width"'),
    ],
)
def test_a_skinny_choice_has_nothing_of_a_tiled_one(write, fields, message):
    with pytest.raises(ConfigureError, match=message):
        read_tuning(write("t.json", with_skinny_plan(**fields)))


def test_a_formula_needs_its_manifest(write):
    kernel = f"{VARIED}_epi_negated"
    path = write("t.json", with_choices(kernel, {"layout": "tn", "epilogue": "negated"}))
    message = refusal(configure("--list", "--tuned", path))
    assert "kernels[0]" in message
    assert "unknown epilogue 'negated'" in message
    manifest = write("mine.py", 'epilogue("negated", "-acc")')
    assert listed("--tuned", path, "--manifest", manifest) == [kernel]


def test_a_kernel_that_repacks_has_a_choice_for_each_layout(tmp_path, write):
    kernel = "sm90_wgmma_tf32_f32_f32_tn_128x128x32"
    text = with_choices(kernel, {"layout": "tn"}, {"layout": "nt"})
    output_of(configure("--build-dir", tmp_path / "b", "--tuned", write("t.json", text)))
    assert ".transposed_a = true, .transposed_b = false}" in table_of(tmp_path / "b")
    assert ".transposed_a = false, .transposed_b = true}" in table_of(tmp_path / "b")
    assert "warning" not in output_of(ninja(tmp_path / "b", "obj/emitted/tuning.cpp.o"))


def test_a_choice_never_lowers_the_precision_of_a_call(write):
    text = with_choices("sm90_wgmma_f32_f32_f32_tn_128x128x32_tf32x3", {"layout": "tn"})
    with pytest.raises(ConfigureError, match='arithmetic is "default", but must be one of tf32x3'):
        read_tuning(write("t.json", text))


def test_a_library_links_the_table_or_its_stand_in(tmp_path):
    for flag, source in ((f"--tuned={SAMPLE}", "tuning"), (f"--kernels={SIMT}", "untuned")):
        output_of(configure("--build-dir", tmp_path, flag))
        commands = output_of(ninja(tmp_path, "-t", "commands", "library"))
        assert set(re.findall(r"/(tuning|untuned)\.cpp", commands)) == {source}
    assert not (tmp_path / "emitted/tuning.cpp").exists()


def test_choices_whose_kernel_is_not_built_are_reported(tmp_path, write):
    summary = output_of(configure("--build-dir", tmp_path, "--tuned", SAMPLE, "--exclude", SIMT))
    assert "1 of 2 choices" in summary
    assert SIMT not in table_of(tmp_path)

    other = write("other.json", TEXT.replace('"architecture": 90', '"architecture": 80'))
    summary = output_of(configure("--build-dir", tmp_path, "--tuned", other))
    assert "0 of 2 choices" in summary
    assert "--arch 80" in summary


def test_the_build_follows_the_file(tmp_path, write):
    top, path = tmp_path / "build", write("my tuning.json", TEXT)
    output_of(configure("--build-dir", top, "--tuned", path))
    assert "CONFIGURE" not in output_of(ninja(top, "build.ninja"))
    path.write_text(TEXT.replace('"band_width": 8', '"band_width": 5'))
    output_of(ninja(top, "build.ninja"))
    assert ".band_width = 5" in table_of(top)


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + TEXT.replace("\n", "\r\n\r\n"),
        TEXT.encode("utf-16"),
        json.dumps(json.loads(TEXT), sort_keys=True),
        TEXT.replace(WGMMA, f" {WGMMA.upper()}").replace("cluster", "Cluster"),
        TEXT.replace('"batches": 1, "reads_c": false, "unaligned": [], ', ""),
        TEXT.replace('["a", "d"]', '["D", "A"]').replace('"label"', '"anything"'),
    ],
    ids=["windows", "utf-16", "reordered", "letter case", "defaults", "notes"],
)
def test_ordinary_files_read_alike(write, content):
    expected = read_tuning(write("mine.json", TEXT))
    assert read_tuning(write("mine.json", content)) == expected


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1,', '"version": 1', "mine.json:4:3: the tuning file is not JSON"),
        (TEXT, "", "mine.json:1:1: the tuning file is not JSON"),
        (TEXT, "[" * 100_000, "not JSON"),
        (TEXT, "[]", "not a tuning file"),
        ('"version": 1', '"version": 2, "groups": []', "version 2, and this release reads up to 1"),
        ('"version": 1', '"version": "1"', 'version is "1", but must be a whole number'),
        (', "sm_count": 132', "", "gpu.sm_count is missing"),
        ("80GB", '\\"', "gpu.name is"),
        ("64x64x64_unaligned", "*", "kernels[2]: 'sm90_wgmma_bf16_f32_bf16_tn_*' is not a kernel"),
        (f'"kernel": "{SIMT}"', '"kernel": "x"', 'choices[1].plan.kernel is "x", but must be one'),
        ('"m": 999', '"m": true', "choices[1].problem.m is true"),
        ('"m": 999', '"m": 1, "m": 2', 'the field "m" appears twice'),
        ('"k": 64', '"k": 64, "bias": true', 'choices[1].problem has the unknown field "bias"'),
        ('"reads_c": true', '"reads_c": 1', "must be true or false"),
        ('["a", "d"]', '["c"]', 'unaligned[0] is "c", but must be one of a, b, d'),
        ('["a", "d"]', "null", "unaligned is null, but must be a list"),
        ('"layout": "tn"', '"layout": "cn"', "must be one of nn, nt, tn, tt"),
        ('"k": 64', '"k": 64, "arithmetic": "and"', "must be one of default, tf32x3"),
        ('"k": 64', '"k": 64, "batching": "grouped"', "must be one of strided, pointers"),
        ('"split_count": 4', '"split_count": 9', "must be a whole number from 2 to 8"),
        ('"split": "none"', '"split": "auto"', "must be one of none, serial"),
        ('"band_width": 8', '"band_width": 0', "choices[1].plan.band_width is 0"),
    ],
    ids=lambda text: text[:24],
)
def test_a_bad_file_is_named_with_the_place_and_the_cause(write, old, new, cause):
    with pytest.raises(ConfigureError, match=re.escape(cause)) as error:
        read_tuning(write("mine.json", TEXT.replace(old, new)))
    assert "mine.json" in str(error.value)


def test_a_problem_has_one_choice(write):
    document = json.loads(TEXT)
    document["choices"].append(document["choices"][0])
    with pytest.raises(ConfigureError, match=r"choices\[2\] has the same problem as choices\[0\]"):
        read_tuning(write("mine.json", json.dumps(document)))


def test_a_bad_file_leaves_the_last_build(tmp_path, write):
    top = tmp_path / "build"
    output_of(configure("--build-dir", top, "--tuned", SAMPLE))
    before = snapshot(top)
    for path, cause in (
        (tmp_path / "absent.json", "cannot read the tuning file"),
        (write("cut.json", TEXT[:300]), "not JSON"),
        (write("binary.json", b"{\xff\xfe\xfd"), "not JSON"),
        (write("family.json", TEXT.replace("sm90_wgmma", "sm100_umma")), "kernels[1]: 'sm100_umma"),
        (write("tile.json", TEXT.replace("64x24x64", "64x25x64")), "is impossible"),
    ):
        message = refusal(configure("--build-dir", top, "--tuned", path))
        assert path.name in message
        assert cause in message
    assert snapshot(top) == before


def test_two_files_are_refused():
    assert "one file" in refusal(configure("--list", "--tuned", SAMPLE, "--tuned", SAMPLE))
