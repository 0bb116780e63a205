"""What the families derive from a name, held against the hardware's rules."""

import contextlib
import itertools

import pytest

from generator.errors import ConfigureError
from generator.families import FAMILIES
from generator.kernel.names import LAYOUTS, KernelName, Shape
from generator.kernel.targets import TARGETS
from generator.schema.elements import size_in_bytes

WGMMA = "sm90_wgmma_bf16_f32_bf16_tn"
SIMT = "sm50_simt_f32_f32_f32_nn"


def describe(text, architecture=90):
    name = KernelName.parse(text)
    return FAMILIES[name.family].describe(name, TARGETS[architecture])


def accepted(family_name, ms, ns, ks, clusters, **variants):
    """Every kernel of this grid that the family does not refuse."""
    family, found = FAMILIES[family_name], []
    grid = itertools.product(family.types, LAYOUTS, itertools.product(ms, ns, ks), clusters)
    for types, layout, tile, cluster in grid:
        name = KernelName(family_name, types, layout, Shape(*tile), Shape(*cluster), **variants)
        with contextlib.suppress(ConfigureError):
            found.append(family.describe(name, TARGETS[90]))
    assert len(found) > 500
    return found


def assert_boxes_fit_tma(kernel):
    """In the smallest cluster and in the largest."""
    name, policy = kernel.name, kernel.policy
    a_rows = name.tile.m if name.layout[0] == "t" else name.tile.k
    b_rows = name.tile.n if name.layout[1] == "n" else name.tile.k
    for cluster in (name.cluster, kernel.most_cluster or name.cluster):
        for operand, rows, sharers in (("a", a_rows, cluster.n), ("b", b_rows, cluster.m)):
            box_rows, rest = divmod(rows, sharers * policy[f"{operand}_boxes"])
            assert rest == 0
            assert box_rows <= 256
            assert box_rows * policy[f"{operand}_swizzle"] % 128 == 0


def test_the_largest_hopper_tile():
    kernel = describe(f"{WGMMA}_128x256x64_c2x1")
    assert kernel.instruction == Shape(64, 256, 16)
    assert (kernel.stages, kernel.threads) == (4, 384)
    assert (kernel.policy["a_swizzle"], kernel.policy["b_swizzle"]) == (128, 128)


def test_stages_and_warps_can_be_overridden():
    assert describe(f"{WGMMA}_128x128x64_stages3").stages == 3
    assert describe(f"{WGMMA}_128x128x64_warps4").warps == Shape(4, 1)
    assert describe(f"{SIMT}_64x64x8_warps2").threads == 64


def test_an_unaligned_kernel_needs_only_its_elements_aligned():
    assert describe(f"{WGMMA}_64x64x64").alignment == 16
    assert describe(f"{WGMMA}_64x64x64_unaligned").alignment == 2


def test_a_swapped_kernel_gives_the_instructions_rows_to_n():
    kernel = describe(f"{WGMMA}_96x128x64_swap")
    assert kernel.instruction == Shape(96, 64, 16)
    assert kernel.warps == Shape(1, 8)
    assert (kernel.policy["subtile_m"], kernel.policy["subtile_n"]) == (32, 64)


@pytest.mark.parametrize("variant", ["", "_unaligned", "_warps4"])
def test_a_swapped_kernel_takes_the_resources_of_its_mirror_image(variant):
    plain = describe(f"{WGMMA}_128x32x64{variant}")
    swapped = describe(f"{WGMMA}_32x128x64_swap{variant}")
    for field in ("stages", "threads", "shared_bytes", "alignment", "wrappers"):
        assert getattr(swapped, field) == getattr(plain, field)
    assert (plain.policy["swap"], swapped.policy["swap"]) == (False, True)


@pytest.mark.parametrize(
    ("tile", "most"),
    [
        ("128x256x64", Shape(8, 8)),
        ("128x8x16", Shape(2, 8)),
        ("128x256x64_c4x2", None),
        ("64x64x64_unaligned", None),
    ],
)
def test_a_plan_chooses_the_cluster_unless_the_name_does(tile, most):
    assert describe(f"{WGMMA}_{tile}").most_cluster == most


@pytest.mark.parametrize(
    ("tile", "least", "widths"),
    [
        ("128x256x64", Shape(128, 8, 64), [256, 240, 224, 208]),
        ("80x128x64_swap", Shape(8, 128, 64), [80, 72, 64]),
        ("64x32x64", Shape(64, 8, 64), [32]),
        ("128x80x64_unaligned", Shape(128, 8, 64), [80, 72, 64]),
        ("64x512x32", None, [256]),
    ],
)
def test_a_tile_that_can_be_narrowed_has_narrower_instructions(tile, least, widths):
    kernel = describe(f"{WGMMA}_{tile}")
    assert kernel.least_tile == least
    assert [wrapper.shape.n for wrapper in kernel.wrappers] == widths


@pytest.mark.parametrize(
    ("tile", "splits"),
    [
        ("64x64x64", True),
        ("64x64x64_unaligned", True),
        ("8x64x64_swap", True),
        ("64x64x64_c2x1", False),
        ("128x256x64_stages3", True),
        ("128x256x64_stages2", False),
    ],
)
def test_a_cluster_split_needs_a_lone_block_whose_stages_hold_its_accumulators(tile, splits):
    assert describe(f"{WGMMA}_{tile}").policy["splits_in_cluster"] is splits


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("unaligned", [False, True])
def test_every_accepted_wgmma_kernel_fits_hopper(unaligned, swap):
    sides, clusters = (8, 24, 64, 72, 128, 192, 256, 320, 512), ((1, 1), (2, 1), (2, 2), (1, 8))
    depths, variants = (16, 48, 64, 128), {"unaligned": unaligned, "swap": swap}
    for kernel in accepted("sm90_wgmma", sides, sides, depths, clusters, **variants):
        # Here m and n are the instruction's rows and columns.
        tile, warps = kernel.name.tile.swapped(swap), kernel.warps.swapped(swap)
        instruction, policy = kernel.instruction.swapped(swap), kernel.policy
        consumers = warps.m * warps.n // 4
        operands = size_in_bytes(kernel.name.types.a, (tile.m + tile.n) * tile.k)
        assert 2 * operands <= kernel.stages * operands <= kernel.shared_bytes <= 227 * 1024
        assert instruction.m == 64
        assert instruction.n in range(8, 257, 8)
        assert instruction.n * warps.n == tile.n
        assert tile.m % (16 * warps.m) == 0
        # A producer that gives no registers away has as many as a consumer.
        producer = policy["producer_registers"] or policy["consumer_registers"]
        assert producer + consumers * policy["consumer_registers"] <= 512
        assert tile.m * tile.n / (128 * consumers) < policy["consumer_registers"]
        assert_boxes_fit_tma(kernel)


def test_every_accepted_simt_kernel_divides_among_its_threads():
    sides = (8, 12, 32, 48, 64, 128, 256)
    for kernel in accepted("sm50_simt", sides, sides, (1, 8, 32), ((1, 1),)):
        tile = kernel.name.tile
        assert kernel.threads == 32 * kernel.warps.m * kernel.warps.n <= 1024
        assert tile.m % (kernel.warps.m * 8) == 0
        assert tile.n % (kernel.warps.n * 4) == 0
        assert size_in_bytes(kernel.name.types.accumulator, tile.m * tile.n) < 65536 * 4


@pytest.mark.parametrize(
    ("text", "arithmetic"),
    [
        (f"{WGMMA}_100x128x64", r"100 = 1 x 64 \+ 36"),
        (f"{WGMMA}_128x100x64", r"100 = 12 x 8 \+ 4"),
        (f"{WGMMA}_128x128x24", r"24 = 1 x 16 \+ 8"),
        (f"{WGMMA}_256x256x64", r"256 x 256 accumulators / \d+ threads = \d+ registers"),
        (f"{WGMMA}_128x256x64_stages9", r"9 stages x \d+ bytes .* sm_90 has 232448"),
        (f"{WGMMA}_128x256x64_stages1", "needs 2 stages"),
        (f"{WGMMA}_128x256x64_c3x1", "3 x 1 = 3 blocks"),
        (f"{WGMMA}_128x256x64_c4x4", "4 x 4 = 16 blocks"),
        (f"{WGMMA}_128x256x64_warps6", "warps is 6"),
        (f"{WGMMA}_64x64x64_c2x1_unaligned", "no TMA loads to share"),
        (f"{WGMMA}_192x64x64_unaligned_warps12", "warps is 12, not 4 or 8"),
        (f"{WGMMA}_192x256x64_unaligned", r"192 x 256 accumulators / \d+ threads = \d+ registers"),
        (f"{SIMT}_64x64x8_unaligned", "take any alignment as they are"),
        (f"{WGMMA}_100x128x64_swap", r"tile m is 100, .*100 = 12 x 8 \+ 4"),
        (f"{WGMMA}_128x96x64_swap", r"tile n is 96, .*96 = 1 x 64 \+ 32"),
        (f"{WGMMA}_8x64x64_swap_warps8", "a multiple of 64 along n, .* up to 256 along m"),
        (f"{SIMT}_64x64x8_swap", "nothing to swap"),
        ("sm90_wgmma_f64_f64_f64_tn_64x64x64", "has no types f64_f64_f64"),
        (f"{SIMT}_30x30x8", "does not divide"),
        (f"{SIMT}_512x512x8", r"need \d+ registers"),
        (f"{SIMT}_64x64x8_c2x1", "no clusters"),
    ],
)
def test_an_impossible_kernel_shows_its_arithmetic(text, arithmetic):
    with pytest.raises(ConfigureError, match=arithmetic):
        describe(text)


def test_shared_memory_is_judged_for_each_target():
    assert describe(f"{SIMT}_64x64x64", 90).shared_bytes > 48 * 1024
    with pytest.raises(ConfigureError, match="sm_50 has 49152"):
        describe(f"{SIMT}_64x64x64", 50)
