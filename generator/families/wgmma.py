"""Hopper kernels: a TMA producer feeds wgmma consumer warpgroups through a ring of stages."""

from typing import NamedTuple

from ..kernel.description import Description, Family, require, round_up, types_of
from ..kernel.names import KernelName, Shape
from ..kernel.targets import Target
from ..schema.elements import BITS, size_in_bytes, stored_bytes
from ..schema.tables import FP8, INT8
from .wgmma_consumers import (
    ADDRESS_REGISTERS,
    BLOCK_SIDE,
    INSTRUCTION_M,
    MOST_INSTRUCTION_N,
    READS_IN_FLIGHT,
    STANDARD_FORMS,
    WIDTH_UNIT,
    adds_in_runs,
    arrange_consumers,
    is_of_layer,
    products,
    register_plans,
    sums_per_thread,
    transposes_rows,
    vector_registers,
    width_unit,
    working_registers,
)

INSTRUCTION_K_BYTES = 32
MOST_BOX_SIDE = 256  # Of a TMA box.
BOX_ALIGNMENT = 128
CLUSTER_SIZES = (1, 2, 4, 8)
SWIZZLE_REPEAT = 1024  # The 128-byte swizzle repeats every 8 rows.
BARRIER_BYTES = 8
MOST_DERIVED_STAGES = 12  # Enough to cover memory's latency with the smallest tiles.
STAGING_BUFFERS = 2  # For each consumer: one is filled while the other is stored.
STAGING_BUFFER_BYTES = 8192
ENOUGH_STAGES = 4  # With fewer, a stage is worth more than large staging buffers.
RUN_BYTES = 128  # Of a line: what the tensor cores sum before it is added in f32.
WIDTH_SPAN = 64  # A tile that is narrowed by less than this also takes narrower instructions.
QUEUE_BYTES = 128  # Through which a grouped kernel's tiles reach its warps.


class Wrapper(NamedTuple):
    shape: Shape
    a: str  # Feeds the instruction's rows.
    b: str
    accumulator: str
    from_registers: bool  # `a` is.
    template: str = "wgmma.cuh.in"

    @property
    def name(self) -> str:
        m, n, k = self.shape
        inputs = self.a if self.a == self.b else f"{self.a}x{self.b}"
        source = "_from_registers" if self.from_registers else ""
        return f"wgmma_m{m}n{n}k{k}_{self.accumulator}_{inputs}{source}"

    @property
    def bit_product(self) -> str:
        return ".and.popc" if self.a == "b1" else ""

    @property
    def transposes(self) -> bool:
        return takes_either_order(self.a)


class Operand(NamedTuple):
    """A stage's tile of A or B: panels whose rows are `swizzle` bytes of the contiguous side."""

    swizzle: int
    boxes: int  # That each block loads of a panel.
    most_sharers: int  # Among whom the same number of boxes can be dealt.
    size: int


class Ring(NamedTuple):
    size: int
    most_stages: int


def takes_either_order(element: str) -> bool:
    """Of other types, wgmma reads only operands that are contiguous along k."""
    return size_in_bytes(element) == 2


def parts_of_an_element(name: KernelName) -> int:
    return 2 if name.arithmetic == "tf32x3" else 1


def stage_depth(name: KernelName) -> int:
    """The kernel counts each tf32 part as an element, and each byte of bits."""
    return name.tile.k // 8 if name.types.a == "b1" else name.tile.k * parts_of_an_element(name)


def lay_out(label: str, name: KernelName, instruction: Shape) -> Operand:
    tile, depth, element = name.tile, stage_depth(name), stored_bytes(name.types.a)
    if label == "A":
        side, part, sharers, k_major = tile.m, instruction.m, name.cluster.n, name.layout[0] == "t"
    else:
        side, part, sharers, k_major = tile.n, instruction.n, name.cluster.m, name.layout[1] == "n"
    size = round_up(side * depth * element, SWIZZLE_REPEAT)
    if label == "A" and name.gated:  # Each half is loaded by itself.
        side, part = side // 2, part // 2 if name.swap else part
    contiguous, rows = (depth, side) if k_major else (part, depth)
    swizzle = next(span for span in (128, 64, 32, 16) if contiguous * element % span == 0)

    def can_deal(boxes: int) -> bool:
        return rows % boxes == 0 and rows // boxes * swizzle % BOX_ALIGNMENT == 0

    require(
        can_deal(sharers),
        f"{sharers} blocks cannot share the loads of {label}: {rows} rows x {swizzle} bytes / "
        f"{sharers} is not whole rows in a multiple of {BOX_ALIGNMENT} bytes",
    )
    fewest = -(-rows // (sharers * MOST_BOX_SIDE))
    boxes = next(count for count in range(fewest, rows + 1) if can_deal(count * sharers))
    most = max(count for count in CLUSTER_SIZES if can_deal(count * boxes))
    return Operand(swizzle, boxes, most, size)


def scale_bytes(name: KernelName, instruction: Shape) -> int:
    """Each run of a stage has a scale for every token, and for every span of the weights."""
    if name.arithmetic != "blockscale":
        return 0
    spans = name.tile.m // (instruction.n // products(name) if name.swap else INSTRUCTION_M)
    scales = name.tile.k // BLOCK_SIDE * (name.tile.n + round_up(spans, 2))
    return round_up(4 * scales, SWIZZLE_REPEAT)


def chunk_widths(name: KernelName, instruction: Shape, spare: int) -> list[int]:
    """D leaves in chunks of the instruction's rows by some of its columns. The most come first."""
    fitting = STAGING_BUFFER_BYTES // size_in_bytes(name.types.output, INSTRUCTION_M)
    widest = min(fitting, INSTRUCTION_M)  # Under swap, a thread copies each of a chunk's rows.
    columns = instruction.n // products(name) if name.swap else instruction.n
    widths = [n for n in range(widest, 0, -width_unit(name)) if columns % n == 0]
    # Under swap they make a buffer's lines. TMA can store a part of a line only if it is swizzled.
    widths = [n for n in widths if not name.swap or n.bit_count() == 1]
    if not name.epilogue or name.epilogue in STANDARD_FORMS:
        return widths
    # A formula holds a chunk's sums, and its values of all the inputs, at once.
    arrays = 1 + sum(form != "scalar" for form in name.epilogue_inputs)
    return [n for n in widths if arrays * n // 2 <= spare] or widths[-1:]


def instruction_widths(name: KernelName, widest: int) -> range:
    """Wide ones are slow to compile, and those narrower than their rows wait for shared memory."""
    if name.grouped:  # A tile may have any number of tokens.
        return range(widest, 0, -2 * WIDTH_UNIT)
    step = width_unit(name) if widest <= MOST_INSTRUCTION_N // 2 else 2 * WIDTH_UNIT
    return range(widest, max(widest - WIDTH_SPAN, min(widest, INSTRUCTION_M) - 1), -step)


def check_name(name: KernelName) -> None:
    tile, cluster, element = name.tile, name.cluster, name.types.a
    require(
        name.layout == "tn" or takes_either_order(element) or transposes_rows(name),
        f"wgmma reads {element} only along k, so the layout must be "
        + ("nn without swap, tt with it, or " if element == "tf32" else "")
        + ("tn" if element == "b1" else "tn, which serves the others too"),
    )
    require(
        element != "b1" or not name.unaligned,
        "wgmma multiplies b1 only in the variant and, and never unaligned",
    )
    require(
        not (name.unaligned and name.arithmetic == "tf32x3"),
        "a tf32x3 kernel reads split copies of its operands, and those are never unaligned",
    )
    require(
        not is_of_layer(name) or (size_in_bytes(element) in (1, 2) and not name.unaligned),
        "wgmma has gates, groups and block scales only for inputs of 8 or 16 bits, and never in "
        "the variant unaligned",
    )
    require(
        not name.grouped or (name.layout[1] == "n" and cluster.n == 1),
        "with groups, each token's k is contiguous and blocks share tokens, so the layout must end "
        "in n and the cluster's n must be 1",
    )
    k_bytes = RUN_BYTES if adds_in_runs(name) else INSTRUCTION_K_BYTES
    k_bytes *= 2 if transposes_rows(name) else 1  # The halves of its steps take turns.
    k_unit = 8 * k_bytes // (BITS[element] * parts_of_an_element(name))
    multiples = Shape(INSTRUCTION_M, width_unit(name), k_unit).swapped(name.swap)
    multiples = multiples._replace(m=multiples.m * products(name))
    for axis, side, multiple in zip("mnk", tile, multiples, strict=True):
        require(
            side % multiple == 0,
            f"tile {axis} is {side}, and wgmma needs a multiple of {multiple} "
            f"({side} = {side // multiple} x {multiple} + {side % multiple})",
        )
    require(
        cluster.m * cluster.n in CLUSTER_SIZES,
        f"a cluster of {cluster.m} x {cluster.n} = {cluster.m * cluster.n} blocks "
        "is not 1, 2, 4 or 8",
    )
    require(
        cluster == Shape(1, 1) or not name.unaligned,
        "an unaligned kernel has no TMA loads to share in a cluster",
    )


def wrapper_of(name: KernelName, shape: Shape) -> Wrapper:
    a, b = ("tf32", "tf32") if name.arithmetic == "tf32x3" else (name.types.a, name.types.b)
    rows, columns = (b, a) if name.swap else (a, b)
    return Wrapper(shape, rows, columns, name.types.accumulator, transposes_rows(name))


def lay_out_ring(name: KernelName, stages: int, stage: int, room: int) -> Ring:
    """Tiles that a call narrows make more stages of the same room, and of any that is left over."""
    whole = stages * stage
    most = max(stages, min(2 * stages, MOST_DERIVED_STAGES))
    all_of_it = (room - most * 2 * BARRIER_BYTES) // SWIZZLE_REPEAT * SWIZZLE_REPEAT
    if name.unaligned or most == stages or all_of_it < whole:
        return Ring(whole, stages)
    return Ring(whole if name.stages else all_of_it, most)


def derive(name: KernelName, target: Target) -> Description:
    check_name(name)
    tile, alone = name.tile, name.cluster == Shape(1, 1)
    instruction_k = 8 * INSTRUCTION_K_BYTES // BITS[name.types.a]
    groups = arrange_consumers(name)
    consumers = groups.m * groups.n
    instruction = Shape(INSTRUCTION_M, tile.swapped(name.swap).n // groups.n, instruction_k)
    a, b = (lay_out(label, name, instruction.swapped(name.swap)) for label in "AB")

    scales = scale_bytes(name, instruction)
    loaded = a.size + b.size + scales
    stage = loaded + 2 * BARRIER_BYTES
    registers, sums = register_plans(name)[consumers], sums_per_thread(tile, groups)
    beside_sums = registers.consumer - ADDRESS_REGISTERS - sums
    vectors = vector_registers(name, instruction, 2 * sums // instruction.n)

    def staging_for(width: int) -> int:
        chunk_bytes = size_in_bytes(name.types.output, INSTRUCTION_M * width)
        queue = QUEUE_BYTES if name.grouped else 0
        return consumers * STAGING_BUFFERS * (chunk_bytes + BARRIER_BYTES) + queue

    def room_beside(width: int) -> int:
        return (target.shared_bytes - staging_for(width)) // stage

    enough = name.stages or ENOUGH_STAGES
    candidates = chunk_widths(name, instruction, beside_sums - vectors)
    width = max(candidates, key=lambda n: min(room_beside(n), enough))
    chunk = Shape(INSTRUCTION_M, width).swapped(name.swap)
    staging, room = staging_for(width), room_beside(width)
    stages = name.stages or max(2, min(room, MOST_DERIVED_STAGES))
    shared = stages * stage + staging
    require(stages >= 2, "a ring needs 2 stages: one is released only once the next has started")
    require(
        stages <= room,
        f"{stages} stages x {stage} bytes + {staging} for the epilogue = {shared} bytes of shared "
        f"memory, and sm_{target.number} has {target.shared_bytes}",
    )
    ring = lay_out_ring(name, stages, loaded, target.shared_bytes - staging)

    results = size_in_bytes(name.types.output, sums // products(name)) // 4
    spare = beside_sums - working_registers(name, groups)
    narrows = groups.n == 1 and not (name.swap and is_of_layer(name))
    sums_of_tile = tile.m * tile.n
    most_cluster = Shape(b.most_sharers, 1 if name.grouped else a.most_sharers)
    chooses_cluster = alone and not name.unaligned
    widths = instruction_widths(name, instruction.n)[: None if narrows else 1]
    least_tile = tile.swapped(name.swap)._replace(n=width_unit(name)).swapped(name.swap)
    wrappers = tuple(wrapper_of(name, instruction._replace(n=n)) for n in widths)
    instructions = ", ".join(f"instructions::{wrapper.name}" for wrapper in wrappers)
    return Description(
        name=name,
        target=target,
        warps=Shape(4 * groups.m, groups.n).swapped(name.swap),
        instruction=instruction.swapped(name.swap),
        stages=stages,
        threads=128 * (consumers + 1),
        shared_bytes=ring.size + ring.most_stages * 2 * BARRIER_BYTES + staging,
        alignment=size_in_bytes(name.types.a) if name.unaligned else 16,
        blocks_per_sm=1,
        policy={
            "depth": stage_depth(name),
            "promotes": adds_in_runs(name),
            "rows_in_registers": transposes_rows(name),
            "a_swizzle": a.swizzle,
            "a_boxes": a.boxes,
            "a_bytes": a.size,
            "b_swizzle": b.swizzle,
            "b_boxes": b.boxes,
            "b_bytes": b.size,
            "scale_bytes": scales,
            "pipeline_bytes": ring.size,
            "most_stages": ring.most_stages,
            "swap": name.swap,
            "narrowest_instruction": widths[-1],
            "instruction_step": -widths.step,
            "chunk_m": chunk.m,
            "chunk_n": chunk.n,
            "chunk_swizzle": min(size_in_bytes(name.types.output, chunk.m), 128),
            "defer_stores": results <= spare,
            "early_vectors": results + 2 * vectors <= spare,
            "splits_in_cluster": alone and not name.grouped and 4 * sums_of_tile <= stages * loaded,
            "reads_in_flight": READS_IN_FLIGHT[consumers] if name.unaligned else 0,
            "producer_registers": registers.producer,
            "consumer_registers": registers.consumer,
        },
        wrappers=wrappers,
        aliases={"Instructions": f"wgmma::WidestFirst<{instructions}>"},
        any_layout=name.layout == "tn" and BITS[name.types.a] in (8, 32),
        least_tile=least_tile if narrows else None,
        most_cluster=most_cluster if chooses_cluster else None,
    )


SM90 = Family(
    math="wgmma",
    oldest=90,
    newest=90,
    types=(
        *(types for one in ("bf16", "f16", "tf32", "f32", "b1") for types in types_of(one)),
        *types_of(*FP8),
        *types_of(*INT8),
    ),
    arithmetics=("fastacc", "tf32x3", "and", "blockscale"),
    only_with_arithmetic=("f32", "b1"),
    derive=derive,
    sources=(
        "runtime/families/wgmma.cpp",
        "runtime/families/wgmma_cost.cpp",
        "runtime/families/tensor_map.cpp",
        "runtime/families/repack.cpp",
        "kernels/helpers/repack.cu",
    ),
)
