"""What an `epilogue` entry gives: its kernels, its files, and the messages for its mistakes."""

import json
import re
from pathlib import Path

import pytest
from commands import configure, ninja, output_of, refusal, snapshot

from generator.epilogues.definition import define_epilogue
from generator.errors import ConfigureError
from generator.filters.catalogue import SHIPPED_MANIFEST, read_catalogue
from generator.filters.patterns import patterns_of_flag
from generator.filters.selection import select
from generator.kernel.targets import TARGETS
from generator.layout import CHECKOUT

SIMT = "sm50_simt_f32_f32_f32_tn_32x32x8"
WGMMA = "sm90_wgmma_bf16_f32_bf16_tn"


def entry(name="'mine'", formula="'acc * gain + shift'", **more):
    fields = {"inputs": "{'gain': 'scalar', 'shift': 'matrix'}"} | more
    return f"epilogue({name}, {formula}, {', '.join(f'{k}={v}' for k, v in fields.items())})\n"


@pytest.fixture
def choose(write):
    """The names with the epilogue, of those that a manifest of this text makes configure choose."""

    def choose(text, *patterns, arch=90):
        catalogue = read_catalogue([write("mine.py", text)])
        selection = select(catalogue, [TARGETS[arch]], patterns_of_flag("--kernels", patterns))
        return [kernel.name for kernel, _ in selection.instances if kernel.name.epilogue == "mine"]

    return choose


def test_the_entry_alone_adds_to_the_default_set_and_is_listed(write):
    listing = output_of(configure("--list", "--manifest", write("mine.py", entry())))
    assert re.findall(r"(?m)^\w+_epi_mine\b", listing) == [
        f"{WGMMA}_{tile}_epi_mine"
        for tile in ("128x128x64", "128x256x64", "64x16x256", "64x64x128")
    ]


@pytest.mark.parametrize(
    ("types", "arch", "family"),
    [
        ("bf16_f32_bf16", 61, "sm50_simt"),
        ("bf16_f32_bf16", 86, "sm80_mma"),
        ("bf16_f32_bf16", 120, "sm80_mma"),
        ("f16_f32_f16", 70, "sm70_mma"),
        ("f16_f32_f32", 75, "sm75_mma"),
        ("f16_f16_f16", 90, "sm80_mma"),
        ("f32_f32_f32", 90, "sm50_simt"),
        ("tf32_f32_f32", 90, "sm90_wgmma"),
        ("e4m3_f32_bf16", 89, "sm89_mma"),
        ("e4m3_f32_bf16", 90, "sm90_wgmma"),
        ("s8_s32_s8", 90, "sm90_wgmma"),
    ],
)
def test_each_architecture_gets_its_best_family(choose, types, arch, family):
    names = choose(entry(types=[types], layouts=["tn"]), arch=arch)
    assert {(name.family, str(name.types)) for name in names} == {(family, types)}


def test_an_entry_that_is_no_default_takes_a_filter(choose):
    text = entry(default=False, layouts=["nn", "tn"])
    assert choose(text) == []
    assert {name.layout for name in choose(text, "sm90_*_epi_mine")} == {"nn", "tn"}


def test_more_kernels_may_come_before_the_entry_and_repeat_its_own(choose):
    tiles = "[tile(128, 128, 64), tile(64, 40, 64)]"
    more = f"kernels('sm90_wgmma', ['bf16_f32_bf16'], ['tn'], {tiles}, epilogue='mine')\n"
    for text in (more + entry(default=False), entry(default=False) + more):
        names = choose(text)
        assert [str(name.tile) for name in names] == ["128x128x64", "64x40x64"]
        assert {name.epilogue_inputs for name in names} == {("scalar", "matrix")}


def test_an_unlisted_name_knows_its_epilogue(choose):
    (name,) = choose(entry(), f"{SIMT}_epi_mine")
    assert name.epilogue_inputs == ("scalar", "matrix")
    with pytest.raises(ConfigureError, match=r"unknown epilogue 'mien'; .* fused gated .*mine"):
        choose(entry(), f"{SIMT}_epi_mien")


def test_a_copy_of_the_shipped_manifest_brings_its_own_epilogues(write):
    path = write("copy.py", SHIPPED_MANIFEST.read_text() + entry())
    assert read_catalogue([path]).epilogues.keys() == read_catalogue().epilogues.keys() | {"mine"}


def test_the_example_of_the_docs_is_what_they_say(write):
    page = (CHECKOUT / "docs/manifest.md").read_text()
    example = re.search(r"(?ms)^epilogue\($.*?^\)$", page)[0]
    epilogue = read_catalogue([write("mine.py", example)]).epilogues["capped_sum"]
    assert f"`{epilogue.formula.postfix}`" in page


def test_the_most_inputs_are_those_that_kernels_have_room_for():
    header = (CHECKOUT / "library/kernels/epilogue/arguments.hpp").read_text()
    room = int(re.search(r"kMostInputs = (\d+)", header)[1])

    def summing(count):
        names = [f"x{i}" for i in range(count)]
        return define_epilogue("mine", "+".join(["acc", *names]), dict.fromkeys(names, "row"))

    assert summing(room).formula.postfix.endswith(f"${room - 1} add")
    with pytest.raises(ConfigureError, match=f"the limit is {room}"):
        summing(room + 1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (entry(formula="'acc * gian + shift'"), "did you mean gain"),
        (entry(formula="'acc * (gain + shift'"), "is not an expression"),
        (entry(formula="lambda acc: acc"), "the formula must be a str"),
        (entry(inputs=["gain", "shift"]), "inputs must be a dict"),
        (entry(inputs={"gain": "vector"}), "unknown form 'vector' .* scalar row column matrix"),
        (entry(inputs={"gain": ["row"]}), "unknown form"),
        *(
            (entry(inputs={name: "row"}), "an input cannot be named")
            for name in ("acc", "relu", "lambda", "Gain", "größe", "a b", "_a", 1)
        ),
        *(
            (entry(name=repr(name)), "an epilogue cannot be named")
            for name in ("fused", "gated", "none", "", "Mine", "é", "a/b", "a__b", "2a", "a" * 41)
        ),
        (entry(types=["f64_f64_f64"]), "an epilogue is f32 arithmetic"),
        (entry(types=["bf16_f32_u8"]), "no family has the types bf16_f32_u8"),
        (entry(types="'bf16_f32_bf16'"), "types must be a list"),
        (entry(types=["e4m3_f32_bf16"], layouts=["nn"]), "the layout must be tn"),
        (entry(layouts=["row"]), "unknown layout 'row'"),
        (entry(types="['f16_f32_f16'] * 1000", layouts="['tn'] * 1000"), "the limit is 20,000"),
        (entry(name="'first'"), r"duplicate epilogue 'first', first defined at .*mine.py:1"),
        (f"kernel('{SIMT}_epi_frist')", "unknown epilogue 'frist'; .* first"),
    ],
)
def test_a_mistake_is_reported_with_its_line(write, line, message):
    with pytest.raises(ConfigureError, match=f"mine.py:2: .*{message}"):
        read_catalogue([write("mine.py", f"epilogue('first', 'acc')\n{line}")])


def test_a_mistake_leaves_the_last_build(tmp_path, write):
    top, manifest = tmp_path / "build", write("mine.py", entry())
    flags = ["--build-dir", top, "--manifest", manifest, "--kernels=*_epi_mine"]
    output_of(configure(*flags))
    before = snapshot(top)
    write("mine.py", entry(formula="'acc * gain'"))
    assert "mine.py:1: the formula does not use the input 'shift'" in refusal(configure(*flags))
    assert snapshot(top) == before


def test_kernels_share_a_header_and_reducers_which_go_with_the_last_of_them(tmp_path, write):
    top, manifest = tmp_path / "build", write("mine.py", entry() + entry("'unused'"))

    def emit(kernels):
        flags = ["--build-dir", top, "--manifest", manifest, "--arch=80", "--kernels", kernels]
        output_of(configure(*flags))
        files = (*top.glob("emitted/epilogues/*"), *top.glob("emitted/reducers/*/*"))
        return {str(path.relative_to(top / "emitted")) for path in files}

    assert emit(f"*_epi_mine,{WGMMA}_128x128x64_epi_fused") == {
        "epilogues/mine.cuh",
        "reducers/sm80/reduce_f32_bf16_epi_mine.cu",
        "reducers/sm90/reduce_f32_bf16_epi_mine.cu",
        "reducers/sm90/reduce_f32_bf16_epi_fused.cu",
    }
    assert emit(SIMT) == set()


def test_a_reducer_has_ptx_if_one_of_its_kernels_does(tmp_path):
    kernels = f"{SIMT}_epi_fused,sm90_wgmma_bf16_f32_f32_tn_64x64x64_epi_fused"
    kernels += f",{WGMMA}_64x64x64_epi_fused"
    output_of(configure("--build-dir", tmp_path, "--arch=90+ptx", "--kernels", kernels))
    entries = json.loads((tmp_path / "compile_commands.json").read_text())
    codes = {Path(one["file"]).stem: re.findall(r",code=(\w+)", one["command"]) for one in entries}
    assert codes["reduce_f32_f32_epi_fused"] == ["sm_90", "compute_90"]
    assert codes["reduce_f32_bf16_epi_fused"] == ["sm_90a"]


@pytest.mark.slow
def test_editing_a_formula_compiles_only_what_has_it(tmp_path, write):
    """The name is a keyword of C++."""
    top, manifest = tmp_path / "build", write("mine.py", entry("'int'"))
    kernels = f"--kernels={SIMT},{SIMT}_epi_int"
    output_of(configure("--build-dir", top, "--manifest", manifest, kernels))
    having = [
        f"emitted/kernels/sm90/{SIMT}_epi_int.cu",
        "emitted/reducers/sm90/reduce_f32_f32_epi_int.cu",
    ]
    sources = [*having, f"emitted/kernels/sm90/{SIMT}.cu", "emitted/registry.cpp"]

    def compiled():
        log = output_of(ninja(top, *(f"obj/{source}.o" for source in sources)))
        return sorted(re.findall(r"\] (?:NVCC|CXX) (.*)", log))

    assert compiled() == sorted(sources)
    write("mine.py", entry("'int'", "'acc * gain - shift'"))
    assert compiled() == having
    assert compiled() == []
