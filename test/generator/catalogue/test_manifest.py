"""What a manifest may say, and what its author is told otherwise."""

import pytest
from commands import SIMT, WGMMA

from generator.entries import read_manifest
from generator.errors import ConfigureError
from generator.filters.catalogue import SHIPPED_MANIFEST, read_catalogue


def entry(**changes):
    fields = {
        "family": '"sm50_simt"',
        "types": '["f32_f32_f32"]',
        "layouts": '["nn"]',
        "tiles": "[tile(32, 32, 8)]",
    }
    return f"kernels({', '.join(f'{key}={value}' for key, value in (fields | changes).items())})\n"


def names(path):
    return [str(entry.name) for entry in read_manifest(path)]


def test_an_entry_is_every_combination(write):
    text = entry(layouts='["nn", "tn"]', tiles="[tile(32, 32, 8), tile(64, 32, 8, stages=1)]")
    assert names(write("mine.py", text)) == [
        f"sm50_simt_f32_f32_f32_{layout}_{tile}"
        for layout in ("nn", "tn")
        for tile in ("32x32x8", "64x32x8_stages1")
    ]


@pytest.mark.parametrize("variant", ["swap", "unaligned"])
def test_a_tile_may_be_swapped_or_unaligned(write, variant):
    tiles = f"[tile(64, 24, 64), tile(64, 24, 64, {variant}=True, stages=3)]"
    text = entry(family='"sm90_wgmma"', types='["bf16_f32_bf16"]', layouts='["tn"]', tiles=tiles)
    assert names(write("mine.py", text)) == [WGMMA, f"{WGMMA}_{variant}_stages3"]


def test_groups_and_an_epilogue_are_given_to_one_tile_or_to_all(write):
    tiles = "[tile(32, 32, 8), tile(32, 32, 8, stages=1, grouped=True, epilogue='fused')]"
    stem = "sm50_simt_f32_f32_f32_nn_32x32x8"
    both = f"{stem}_grouped_stages1_epi_fused"
    assert names(write("one.py", entry(tiles=tiles))) == [stem, both]
    to_all = entry(tiles=tiles, grouped=True, epilogue="'fused'")
    assert names(write("all.py", to_all)) == [f"{stem}_grouped_epi_fused", both]


def test_a_kernel_knows_the_line_of_its_tile(write):
    path = write("mine.py", entry(tiles="[\ntile(32, 32, 8),\ntile(64, 32, 8, default=False)]"))
    found = [(entry.origin, entry.default) for entry in read_manifest(path)]
    assert found == [(f"{path}:2", True), (f"{path}:3", False)]


def test_a_manifest_saved_on_windows_reads_the_same(write):
    assert names(write("mine.txt", f'\ufeff\r\n# Größe\r\nkernel("{SIMT}")  \r\n')) == [SIMT]


def test_a_manifest_of_ones_own_adds_to_the_shipped_one(write):
    catalogue = read_catalogue([write("mine.py", f'kernel("{WGMMA}")')])
    assert catalogue.entries.keys() == catalogue.shipped | {WGMMA}


def test_a_copy_of_the_shipped_manifest_takes_its_place(write):
    path = write("copy.py", SHIPPED_MANIFEST.read_text() + f'kernel("{WGMMA}")\n')
    catalogue = read_catalogue([path])
    assert catalogue.entries.keys() == catalogue.shipped | {WGMMA}
    assert all(entry.origin.startswith(str(path)) for entry in catalogue.entries.values())


def test_a_duplicate_names_both_lines(write):
    with pytest.raises(ConfigureError, match=rf"mine.py:2: duplicate kernel {SIMT}, .*mine.py:1"):
        read_catalogue([write("mine.py", entry() + f'kernel("{SIMT}")')])


def test_repeating_a_shipped_kernel_is_a_duplicate(write):
    path = write("mine.py", f'kernel("{min(read_catalogue().shipped)}")')
    with pytest.raises(ConfigureError, match=r"mine.py:1: duplicate .*generator/manifest.py:\d"):
        read_catalogue([path])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("kernels(", "SyntaxError"),
        ("kernal('x')", "NameError: name 'kernal'"),
        ("kernel('x')", "'x' is not a kernel name"),
        ("raise SystemExit(0)", "must not exit"),
        ("tile(32, 32)", "missing 1 required positional argument: 'k'"),
        ("tile(32, 32, 8, clusters=(2, 1))", "unexpected keyword argument 'clusters'"),
        ("tile(32, 32, 8, cluster=2)", "cluster must be a pair"),
        ("tile(32, 32, 0)", "k must be a whole number"),
        ("tile(64 / 2, 32, 8)", "m must be a whole number"),
        ("tile(32, 32, 8, default='no')", "default must be a bool"),
        ("tile(32, 32, 8, unaligned=1)", "unaligned must be a bool"),
        ("tile(32, 32, 8, swap='yes')", "swap must be a bool"),
        ("tile(32, 32, 8, grouped=8)", "grouped must be a bool"),
        ("tile(32, 32, 8, epilogue=True)", "epilogue must be a str"),
        (entry(epilogue="'fused'", tiles="[tile(8, 8, 8, epilogue='gated')]"), "a tile's is"),
        (entry(epilogue="'fused'", types='["f64_f64_f64"]'), "an epilogue is f32 arithmetic"),
        (entry(family='"sm50_smit"'), "unknown family 'sm50_smit'"),
        (entry(types='"f32_f32_f32"'), "types must be a list"),
        (entry(types='["f32"]'), "are not <input>_<accumulator>_<output>"),
        (entry(layouts="[]"), "layouts must be a list"),
        (entry(layouts='["nn" "tn"]'), "unknown layout 'nntn'"),
        (entry(tiles="[(32, 32, 8)]"), r"holds \(32, 32, 8\)"),
    ],
)
def test_a_mistake_is_reported_with_its_line(write, line, message):
    with pytest.raises(ConfigureError, match=f"mine.py:2: .*{message}"):
        read_manifest(write("mine.py", f"# A comment.\n{line}"))


def test_a_manifest_without_kernels_is_refused(write):
    with pytest.raises(ConfigureError, match="lists no kernels"):
        read_manifest(write("mine.py", "tile(32, 32, 8)"))


@pytest.mark.parametrize(
    "text",
    [
        entry(types='["f32_f32_f32"] * 1000', layouts='["nn"] * 1000'),
        entry(tiles="[tile(m, n, 8) for m in range(1, 1001) for n in range(1, 1001)]"),
        f'while True: kernel("{SIMT}")',
        f'kernel("{SIMT}")\n' * 100_000,
    ],
    ids=["product", "comprehension", "loop", "long file"],
)
def test_a_runaway_manifest_is_told_the_limit(write, text):
    with pytest.raises(ConfigureError, match="the limit is 20,000"):
        read_manifest(write("mine.py", text))
