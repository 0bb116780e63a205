"""Which kernels the patterns, the architectures and the default set choose."""

import pytest
from commands import configure, copy_checkout, output_of

from generator.entries import read_manifest
from generator.errors import ConfigureError
from generator.filters.catalogue import Catalogue, read_catalogue
from generator.filters.patterns import Pattern, patterns_of_file, patterns_of_flag
from generator.filters.selection import select
from generator.kernel.targets import TARGETS

FAST = "sm90_wgmma_f16_f32_f16_tn_128x128x64"
EXTRA = "sm90_wgmma_f16_f32_f16_tn_64x64x64"
FALLBACK = "sm50_simt_f16_f32_f16_tn_64x64x8"
PLAIN = "sm50_simt_f32_f32_f32_nn_64x64x8"
MANIFEST = f"""kernel("{FAST}")
kernel("{EXTRA}", default=False)
kernels("sm50_simt", ["f16_f32_f16"], ["tn"], [tile(64, 64, 8)], fallback=True)
kernel("{PLAIN}")
"""


@pytest.fixture
def choose(write):
    def choose(include=None, exclude=None, arch=(90,), more=""):
        entries = read_manifest(write("mine.py", MANIFEST + more))
        return select(
            Catalogue({str(entry.name): entry for entry in entries}, frozenset(), {}),
            [TARGETS[number] for number in arch],
            patterns_of_flag("--kernels", [] if include is None else [include]),
            patterns_of_flag("--exclude", [] if exclude is None else [exclude]),
        )

    return choose


def names(selection, arch=90):
    return [str(kernel.name) for kernel, _ in selection.instances if kernel.target.number == arch]


def test_the_default_set_has_the_best_family_of_each_target(choose):
    selection = choose(arch=(61, 90))
    assert names(selection, 90) == [PLAIN, FAST]
    assert names(selection, 61) == [FALLBACK, PLAIN]


@pytest.mark.upkeep
@pytest.mark.parametrize("number", TARGETS)
def test_the_shipped_default_set_builds_whole_for_every_architecture(number):
    selection = select(read_catalogue(), [TARGETS[number]])
    assert selection.count > 0
    assert selection.notes == []


@pytest.mark.parametrize(
    ("include", "exclude", "expected"),
    [
        ("*", None, [FALLBACK, PLAIN, FAST, EXTRA]),
        ("sm90_*", None, [FAST, EXTRA]),
        ("*_nn_*, *_64x64x64", None, [PLAIN, EXTRA]),
        (f"{PLAIN},*_[n]?_*", None, [PLAIN]),
        ("SM90_*", "*_64X*", [FAST]),
        (None, "sm50_*", [FAST]),
    ],
)
def test_patterns_choose_from_the_whole_manifest(choose, include, exclude, expected):
    assert names(choose(include, exclude)) == expected


def test_a_full_name_needs_no_manifest_entry(choose):
    assert names(choose(f"{FAST}_c2x1_stages3")) == [f"{FAST}_c2x1_stages3"]


def test_matches_that_the_architecture_lacks_are_reported(choose):
    selection = choose("*", arch=(80,))
    assert names(selection, 80) == [FALLBACK, PLAIN]
    assert selection.notes == ["2 matches: sm90_wgmma does not build for sm_80"]


def test_a_kernel_that_fits_only_some_targets_is_reported(choose):
    selection = choose("sm50_simt_f32_f32_f32_nn_64x64x64", arch=(50, 90))
    assert [kernel.target.number for kernel, _ in selection.instances] == [90]
    assert "sm_50 has 49152" in selection.notes[0]


def test_a_tile_too_large_for_the_one_target_is_reported_unless_nothing_else_will_do(choose):
    large = "sm50_simt_f32_f32_f32_nn_64x64x64"
    more = f'kernel("{large}")'
    for include in (None, "sm50_*"):
        selection = choose(include, arch=(50,), more=more)
        assert names(selection, 50) == [FALLBACK, PLAIN]
        assert [note.split()[0] for note in selection.notes] == [large]
    for include in (f"{PLAIN},{large}", f"{large}*"):
        with pytest.raises(ConfigureError, match=r"is impossible: .* sm_50 has 49152"):
            choose(include, arch=(50,), more=more)


TWO_GENERATIONS = """
kernel("sm90_wgmma_f16_f32_f16_tt_64x64x64")
kernel("sm75_mma_f16_f32_f16_tt_64x64x64")
"""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"include": "sm50_*,sm90_wgma_*_128x128x64"}, rf"'sm90_wgma_.* matches no .*\n  {FAST}"),
        ({"include": "wgmma"}, "'wgmma' matches no kernel"),
        ({"include": FAST.replace("wgmma", "wgma")}, rf"unknown family .*\n  {FAST}"),
        ({"include": " , "}, "--kernels holds no pattern"),
        ({"exclude": "*_xx_*"}, r"--exclude: '\*_xx_\*' matches no kernel"),
        ({"include": "sm90_*", "exclude": "*_tn_*"}, r"'\*_tn_\*' leaves none of the 2"),
        ({"include": "sm90_*", "arch": (80,)}, "needs --arch 90"),
        (
            {"include": "*_tt_*", "arch": (50,), "more": TWO_GENERATIONS},
            "sm75_mma needs --arch 75",
        ),
        ({"include": f"{FAST}_stages99"}, "--kernels: .* is impossible: 99 stages"),
        ({"include": PLAIN, "more": f'kernel("{FAST}_stages99")'}, "mine.py:5: .* is impossible"),
    ],
)
def test_a_bad_choice_is_named(choose, arguments, message):
    with pytest.raises(ConfigureError, match=message):
        choose(**arguments)


def test_a_user_may_add_any_number_of_kernels_to_the_default_set(tmp_path):
    def count():
        return len(output_of(configure("--list", checkout=checkout)).splitlines())

    checkout = copy_checkout(tmp_path)
    before = count()
    tiles = "[tile(m, 36, k, warps=1) for m in (8, 16) for k in range(1, 41)]"
    with (checkout / "generator/manifest.py").open("a") as manifest:
        manifest.write(f'kernels("sm50_simt", ["f32_f32_f32"], EVERY_LAYOUT, {tiles})\n')
    assert count() == before + 320


@pytest.mark.parametrize(
    ("typed", "offered", "expected"),
    [
        ("f16_f32_f16_*", "*_f16_f32_f16_*", [FALLBACK, FAST, EXTRA]),
        ("f16_f32_f16", "*_f16_f32_f16*", [FALLBACK, FAST, EXTRA]),
        ("f16*", "*_f16*", [FALLBACK, FAST, EXTRA]),
        ("wgmma", "*_wgmma*", [FAST, EXTRA]),
        ("sm90_wgmma", "sm90_wgmma*", [FAST, EXTRA]),
        ("*_nn", "*_nn*", [PLAIN]),
        ("x128", "*x128*", [FAST]),
    ],
)
def test_a_part_of_a_name_is_told_the_glob_that_finds_it(choose, typed, offered, expected):
    more = 'kernel("sm80_mma_bf16_f32_bf16_tt_64x64x64")'
    with pytest.raises(ConfigureError) as error:
        choose(typed, more=more)
    assert f"write '{offered}'" in str(error.value)
    assert names(choose(offered, more=more)) == expected


def test_the_output_of_list_is_a_filter_file(write):
    flags = ["--list", "--arch=80"]
    listing = output_of(configure(*flags, "--kernels=*"))
    assert "formula=" in listing
    assert output_of(configure(*flags, "--kernels-file", write("all.txt", listing))) == listing


def test_the_profilers_list_is_a_filter_file(write):
    path = write("mine.kernels", f"{FAST}  sm_90  --op_class=tensorop --cluster_m=1,2,4\n")
    assert patterns_of_file(path) == [Pattern(FAST, f"{path}:1")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("*_tn_*\n" * 200_000, "too many patterns: the limit is 20,000"),
        ("a," * 20_001, "too many patterns: the limit is 20,000"),
        ("*a" * 50_000, r"\.\.\.' has 100,000 characters, and the limit is 1,000"),
    ],
    ids=["lines", "one line", "one pattern"],
)
def test_a_runaway_filter_is_told_the_limit(write, text, message):
    with pytest.raises(ConfigureError, match=message):
        patterns_of_file(write("mine.kernels", text))
    with pytest.raises(ConfigureError, match=message):
        patterns_of_flag("--kernels", [text])


def test_a_filter_may_reach_the_limit(choose):
    assert names(choose("sm90_*," * 20_000)) == [FAST, EXTRA]


def test_a_filter_file_may_be_untidy(write):
    path = write("mine.kernels", "\ufeff# Mine\r\n\r\n  SM90_*  # Hopper\r\ufeff\ta, b,\r\n")
    assert patterns_of_file(path) == [
        Pattern("sm90_*", f"{path}:3"),
        Pattern("a", f"{path}:4"),
        Pattern("b", f"{path}:4"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# Nothing\n", "holds no pattern"),
        ("sm90_*".encode("utf-16"), "is not UTF-8 text: it is UTF-16"),
        ("sm90_*".encode("utf-16-be"), "is not UTF-8 text: it is UTF-16"),
        ("sm90_* # Größe".encode("latin-1"), "is not UTF-8"),
    ],
)
def test_an_unusable_filter_file_is_refused(write, content, message):
    with pytest.raises(ConfigureError, match=message):
        patterns_of_file(write("mine.kernels", content))
