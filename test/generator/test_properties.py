"""What holds for any name, filter, formula or tuning file. Each run tries the same ones.

TILEWRIGHT_TEST_EXAMPLES sets how many.
"""

import json
import os
import tempfile
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random

import pytest
from catalogue.test_formulas import FORMULAS, INPUTS, WORDS
from catalogue.test_tuning import TEXT as TUNING
from random_kernels import Lottery

from generator.epilogues.definition import define_epilogue
from generator.errors import ConfigureError
from generator.families import FAMILIES
from generator.filters.catalogue import Catalogue, read_catalogue
from generator.filters.patterns import Pattern, patterns_of_file
from generator.filters.selection import select
from generator.filters.tuning import read_tuning
from generator.kernel.names import LAYOUTS, KernelName, Shape
from generator.kernel.targets import TARGETS
from generator.schema.tables import ARITHMETICS

hypothesis = pytest.importorskip("hypothesis")
given, st = hypothesis.given, pytest.importorskip("hypothesis.strategies")
SCRATCH = tempfile.TemporaryDirectory()
hypothesis.configuration.set_hypothesis_home_dir(SCRATCH.name)  # Or else it writes in the checkout.
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("TILEWRIGHT_TEST_EXAMPLES", "40")),
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")

HOPPER = TARGETS[90]
SHIPPED = read_catalogue()
EPILOGUES = SHIPPED.epilogues
FEW = Catalogue(dict(list(SHIPPED.entries.items())[::40]), SHIPPED.shipped, EPILOGUES)
OFFERED = sorted(FEW.entries)

families = st.sampled_from(list(FAMILIES.values()))
counts = st.sampled_from([1, 2, 4, 8, 16, 32, 64, 128, 256]) | st.integers(1, 999_999)


@st.composite
def names(draw):
    """Any that can be spelled, whether or not its family accepts it."""
    family = draw(families)
    types = draw(st.sampled_from(family.types))
    arithmetics = [one for one, row in ARITHMETICS.items() if types.a in row.inputs]
    name = KernelName(
        family.name,
        types,
        draw(st.sampled_from(LAYOUTS)),
        draw(st.builds(Shape, counts, counts, counts)),
        cluster=draw(st.just(Shape(1, 1)) | st.builds(Shape, counts, counts, st.just(1))),
        slices=draw(st.just(1) | counts),
        arithmetic=draw(st.sampled_from([None, *arithmetics])),
        **{field: draw(st.none() | counts) for field in ("stages", "warps")},
        **{field: draw(st.booleans()) for field in ("swap", "unaligned", "grouped")},
    )
    with suppress(ConfigureError):
        name = replace(name, epilogue=draw(st.sampled_from([None, *EPILOGUES])))
    return name.resolved(EPILOGUES)


@st.composite
def kernels(draw):
    """Any that its family accepts, for any GPU."""
    family = draw(families)
    target = draw(st.sampled_from(list(filter(family.builds_for, TARGETS.values()))))
    lottery = Lottery(Random(draw(st.integers())), target, EPILOGUES, limits=0.2)
    return family.describe(lottery.kernel(family), target)


@st.composite
def damaged(draw, texts):
    """With a piece cut out, and perhaps other text or another piece in its place."""
    text = draw(texts)
    cut = draw(st.slices(len(text)))
    start = cut.indices(len(text))[0]
    other = draw(
        st.text(max_size=3) | st.text("0123456789_x*().e- ", max_size=4) | st.just(text[cut])
    )
    return text[:start] + other + text[start + draw(st.integers(0, 6)) :]


@st.composite
def globs(draw):
    """One that matches some kernel."""
    words = draw(st.sampled_from(OFFERED)).split("_")
    return "_".join(draw(st.sampled_from([word, "*", "*", "?" * len(word)])) for word in words)


def saved(content):
    path = Path(SCRATCH.name, "mine")
    path.write_bytes(content.encode())
    return path


def chosen(include, exclude=()):
    patterns = ([Pattern(text, "here") for text in texts] for texts in (include, exclude))
    return [str(kernel.name) for kernel, _ in select(FEW, [HOPPER], *patterns).instances]


@given(names())
def test_a_name_reads_back_as_its_kernel(name):
    assert KernelName.parse(str(name)) == name


@given(damaged(names().map(str)))
def test_a_kernel_has_only_one_spelling(text):
    with suppress(ConfigureError):
        assert str(KernelName.parse(text)) == text


@given(kernels(), names(), st.sampled_from(list(KernelName.__dataclass_fields__)[2:-2]))
def test_a_kernel_with_any_one_choice_changed_fits_or_is_refused(kernel, other, field):
    with suppress(ConfigureError):
        name = replace(kernel.name, **{field: getattr(other, field)})
        assert_fits(FAMILIES[name.family].describe(name, kernel.target))


@given(kernels())
def test_an_accepted_kernel_fits_its_gpu_and_can_be_named(kernel):
    assert_fits(kernel)
    (instance,) = select(FEW, [kernel.target], [Pattern(str(kernel.name), "here")]).instances
    assert instance.kernel == kernel


@given(kernels())
def test_the_signature_of_an_accepted_kernel_can_be_built_for_its_gpu(kernel):
    name = kernel.name
    words = [name.types, name.layout, name.arithmetic, name.grouped and "grouped"]
    signature = "_".join(map(str, filter(None, [*words, name.epilogue and f"epi_{name.epilogue}"])))
    instances = select(FEW, [kernel.target], [Pattern(signature, "here")]).instances
    assert {one.name.types for one, _ in instances} == {name.types}


def assert_fits(kernel):
    multiplying = 32 * kernel.warps.m * kernel.warps.n * kernel.warps.k
    assert multiplying <= kernel.threads <= 1024
    assert (kernel.shared_bytes > 0) == FAMILIES[kernel.name.family].is_tiled
    assert 0 <= kernel.blocks_per_sm * kernel.shared_bytes <= kernel.target.shared_bytes
    assert kernel.name.stages in (None, kernel.stages)
    assert kernel.name.warps in (None, multiplying // 32)
    for side, warps in zip(kernel.name.tile, kernel.warps, strict=True):
        assert side % warps == 0
    assert kernel.name.tile.k % kernel.instruction.k == 0


def test_random_kernels_repeat_with_their_seed():
    first, again, other = (
        list(islice(Lottery(Random(seed), HOPPER, EPILOGUES), 3)) for seed in (1, 1, 2)
    )
    assert first == again != other


@given(st.lists(globs(), min_size=1, max_size=3))
def test_patterns_choose_what_each_would_alone_and_each_kernel_once(patterns):
    assert chosen(patterns) == sorted({name for one in patterns for name in chosen([one])})


@given(globs())
def test_a_pattern_excludes_what_it_would_choose(pattern):
    hypothesis.assume(chosen([pattern]) != OFFERED)
    assert sorted(chosen([pattern]) + chosen(["*"], [pattern])) == OFFERED


@given(damaged(globs()))
def test_a_damaged_filter_chooses_kernels_or_is_refused_by_name(text):
    path, refusal = saved(text), None
    try:
        assert select(FEW, [HOPPER], patterns_of_file(path)).instances
    except ConfigureError as error:
        refusal = str(error)
    assert refusal is None or str(path) in refusal


@given(st.lists(globs(), min_size=1, max_size=4), st.data())
def test_a_filter_file_reads_alike_however_it_is_laid_out(patterns, data):
    letters = st.characters(exclude_characters="\r\n\0", codec="utf-8")  # NUL makes it binary.
    comments = st.text(letters).map("#{}\n".format)
    gaps = st.lists(st.sampled_from([*", \t\r\n\xa0\ufeff"]) | comments, min_size=1).map("".join)
    text = "".join(data.draw(gaps) + one.upper() for one in patterns)
    assert [one.text for one in patterns_of_file(saved(text))] == patterns


@pytest.mark.filterwarnings("ignore::SyntaxWarning")  # Python's own, as for "1if".
@given(damaged(st.sampled_from(FORMULAS)))
def test_a_damaged_formula_is_refused_or_becomes_known_words_and_a_cpp_string(text):
    with suppress(ConfigureError):
        formula = define_epilogue("mine", text, INPUTS).formula
        assert json.dumps(formula.text) == f'"{formula.text}"'
        assert all(
            word in WORDS or word[0] in "$#" or word == "acc" for word in formula.postfix.split()
        )


def places_in(value):
    """Each list or object of a JSON document, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places_in(value[key])


@st.composite
def tunings_with_another_value(draw):
    document = json.loads(TUNING)
    parent, key = draw(st.sampled_from(list(places_in(document))))
    known = st.sampled_from([owner[one] for owner, one in places_in(json.loads(TUNING))])
    parent[key] = draw(known | st.none() | st.integers() | st.floats() | st.text())
    return json.dumps(document)


@given(damaged(st.just(TUNING)) | tunings_with_another_value())
def test_a_damaged_tuning_file_is_refused_or_has_choices_among_its_kernels(text):
    with suppress(ConfigureError):
        tuning = read_tuning(saved(text))
        selection = select(FEW, [HOPPER], tuning=tuning)
        for (problem, plan), kernel in selection.tuned_choices:
            assert (plan.kernel, problem.types) == (str(kernel.name), str(kernel.name.types))
            assert min(problem.m, problem.n, problem.k, plan.split_count, plan.band_width) > 0
