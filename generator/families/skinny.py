"""The skinny families, for products with a short side. A name gives the tile of one team."""

from ..errors import require
from ..kernel.description import Description, Family, round_up
from ..kernel.names import KernelName, Shape, Types
from ..kernel.targets import Target
from ..schema.elements import real_part, size_in_bytes, stored_bytes
from .instruction import LANES, Instruction
from .warp import MOST_ACCUMULATOR_REGISTERS, REGISTERS_PER_SM
from .warp_families import BF16, F16, F32, F64, FP8, INT8, S8, TF32

# The most that a block may have. That is also what an SM holds, and so limits their registers.
THREADS = (768, 640, 512, 384, 256)
STAGES = 4
MOST_UNROLLED = 16
BASE_REGISTERS = 66  # For the loaders, the tile's place and the epilogue.
# Beyond those, on tensor cores.
EPILOGUE_REGISTERS = 10
INTEGER_EPILOGUE_REGISTERS = 16
CONVERTING_REGISTERS = 4  # Where an instruction's operands are first rounded or negated.
WIDENING_REGISTERS = 14  # Hopper widens fp8 to f16. An epilogue then reuses these.
LDMATRIX_BYTES = 32  # That a warp reads of a row at once.
SIMT = Shape(1, 1, 1)


def check_variants(name: KernelName, instruction: Shape) -> None:
    unwanted = {
        "cluster": name.cluster != Shape(1, 1),
        "swap": name.swap,
        "warps": name.warps,
        "unaligned": name.unaligned,
        "layout but tn": name.layout != "tn",
    }
    for what, is_given in unwanted.items():
        require(not is_given, f"a skinny kernel's name has no {what}: that is settled at run time")
    require(not name.gated and not name.grouped, "skinny kernels have no gates and no groups")
    require(2 <= (name.stages or STAGES) <= 8, f"stages is {name.stages}, and must be 2 to 8")
    require(
        all(side % unit == 0 for side, unit in zip(name.tile, instruction, strict=True)),
        f"a team's tile is {name.tile}, and must be a multiple of the instruction's {instruction}",
    )
    require(
        instruction == SIMT or name.tile.k * stored_bytes(name.types.a) % LDMATRIX_BYTES == 0,
        f"tile k is {name.tile.k}, and must come to a multiple of {LDMATRIX_BYTES} bytes",
    )
    require(
        name.tile.k <= MOST_UNROLLED * instruction.k,
        f"tile k is {name.tile.k}, but it is unrolled, so at most {MOST_UNROLLED * instruction.k}",
    )


def registers_around_mma(name: KernelName) -> int:
    if name.types.a in ("e4m3", "e5m2"):
        return WIDENING_REGISTERS
    of_epilogue = (
        INTEGER_EPILOGUE_REGISTERS if name.types.accumulator == "s32" else EPILOGUE_REGISTERS
    )
    converts = name.types.a in ("tf32", "cf64")
    return of_epilogue * bool(name.epilogue) + CONVERTING_REGISTERS * converts


def count_registers(name: KernelName, instruction: Shape) -> int:
    """For accumulators, half of a k-block's fragments, and an address for each row of them."""
    lanes, groups = (1, 1) if instruction == SIMT else (LANES, 8)
    (m, n, _), words = name.tile, size_in_bytes(name.types.accumulator) // 4
    accumulators = m * n * words // lanes
    require(
        accumulators <= MOST_ACCUMULATOR_REGISTERS,
        f"a team's {m} x {n} accumulators need {accumulators} registers a thread, "
        f"and the limit is {MOST_ACCUMULATOR_REGISTERS}",
    )
    depth = name.tile.k * stored_bytes(name.types.wider_input) * groups // lanes
    extra = 0 if instruction == SIMT else registers_around_mma(name)
    return BASE_REGISTERS + extra + accumulators + (m + n) // groups * (depth // 8 + 1) + 2 * words


def family(math: str, oldest: int, rows: dict[tuple[int, int, int], tuple[Types, ...]]) -> Family:
    """`rows` gives, for each shape of instruction, the types that are multiplied in it."""
    shapes = {types: Shape(*shape) for shape, row in rows.items() for types in row}

    def describe(name: KernelName, target: Target) -> Description:
        shape = shapes[name.types]
        check_variants(name, shape)
        room = REGISTERS_PER_SM // round_up(count_registers(name, shape), 8)
        a, b, accumulator = map(real_part, name.types[:3])
        wrappers = () if shape == SIMT else (Instruction(math, shape, a, b, accumulator),)
        return Description(
            name=name,
            target=target,
            warps=Shape(1, 1),
            instruction=shape,
            stages=name.stages or STAGES,
            threads=next((count for count in THREADS if count <= room), THREADS[-1]),
            shared_bytes=0,
            alignment=stored_bytes(name.types.wider_input),
            blocks_per_sm=1,
            policy={},
            wrappers=wrappers,
            aliases={"Instruction": f"instructions::{wrappers[0].name}"} if wrappers else {},
            any_layout=True,
        )

    return Family(
        math=math,
        oldest=oldest,
        newest=None,
        types=tuple(shapes),
        derive=describe,
        sources=(),
        kernel="skinny",
        algorithm="skinny",
    )


# No family is older than the tiled kernels of its types, which large products need beside it.
SKINNY_FAMILIES = (
    family("simt", 50, {SIMT: F64 + F32 + BF16 + F16}),
    family("simt", 61, {SIMT: S8}),
    family("simt", 80, {SIMT: TF32}),
    family("simt", 89, {SIMT: FP8}),
    family("mma", 75, {(16, 8, 8): F16, (8, 8, 16): INT8}),
    family(
        "mma", 80, {(8, 8, 4): F64, (16, 8, 8): TF32, (16, 8, 16): F16 + BF16, (16, 8, 32): INT8}
    ),
    family("mma", 89, {(16, 8, 32): FP8}),
    family("mma", 90, {(16, 8, 4): F64}),
)
