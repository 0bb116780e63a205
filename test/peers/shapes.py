"""Times products of many shapes through tilewright.matmul and through PyTorch.

Each side replays a CUDA graph of calls that rotate through operands of twice the L2 cache. A ratio
is PyTorch's time divided by ours. The exit status is 1 if a product of ours failed or was wrong.
"""

import argparse
import csv
import math
import statistics
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from timing import REPLAY_MS, captured, elapsed_ms, in_turns, load

import tilewright

ROUNDS = 5
MOST_SETS = 4096  # Only products of under 25 KB stay in an H100's cache because of it.
ALIGNMENT = 256  # Elements from one set's operand to the next are a multiple of it.
COLUMNS = {"label", "m", "n", "k", "type", "layout"}

# The inputs' dtype, the result's, and the greatest error as a share of the result's norm.
TYPES = {
    "f16": (torch.float16, torch.float16, 1e-3),
    "bf16": (torch.bfloat16, torch.bfloat16, 5e-3),
    "e4m3": (torch.float8_e4m3fn, torch.bfloat16, 5e-3),
    "s8": (torch.int8, torch.int32, 0),
    "tf32": (torch.float32, torch.float32, 2e-3),
    "f32": (torch.float32, torch.float32, 1e-4),
    "cf32": (torch.complex64, torch.complex64, 1e-4),
    "f64": (torch.float64, torch.float64, 1e-12),
    "cf64": (torch.complex128, torch.complex128, 1e-12),
}


class Operand(NamedTuple):
    """A contiguous array of the shape `stored`, after permute(order) if there is an order."""

    stored: tuple[int, ...]
    order: tuple[int, ...] = ()

    def copies(self, count, dtype):
        size = math.prod(self.stored)
        memory = random((count, size + -size % ALIGNMENT), dtype)
        arrays = memory[:, :size].view(count, *self.stored)
        if self.order:
            arrays = arrays.permute(0, *(side + 1 for side in self.order))
        return arrays.unbind()

    def shape(self):
        return tuple(self.stored[side] for side in self.order) or self.stored


class Case(NamedTuple):
    label: str
    type: str
    a: Operand
    b: Operand


SWAPPED, HEADS, KEYS = (1, 0, 2, 3), (0, 2, 1, 3), (0, 2, 3, 1)
BATCH_CASES = [
    Case(label, name, Operand(*a), Operand(*b))
    for name in ("bf16", "f32")
    for label, a, b in (
        ("shared_b", [(16, 24, 10, 512)], [(512, 512)]),
        ("shared_b", [(16, 48, 1024), (1, 0, 2)], [(1024, 1024)]),
        ("shared_b", [(16, 24, 10, 512), SWAPPED], [(512, 512)]),
        ("shared_b", [(64, 16, 1, 128)], [(16, 128, 128)]),
        ("shared_a", [(256, 256)], [(40, 50, 256, 1)]),
        ("shared_a", [(64, 64)], [(20, 30, 64, 64)]),
        ("permuted", [(2, 512, 16, 64), HEADS], [(2, 512, 16, 64), KEYS]),
        ("permuted", [(32, 128, 12, 64), HEADS], [(32, 128, 12, 64), KEYS]),
        ("permuted", [(200, 300, 4, 4), SWAPPED], [(300, 200, 4, 4)]),
        ("broadcast", [(40, 1, 32, 32)], [(50, 32, 32)]),
    )
]


def cases_in(path):
    """A row is in BLAS's column-major terms, so PyTorch's a is its B, and b is its A."""
    with Path(path).open(newline="") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        if set(row) - {"batches"} != COLUMNS or row["type"] not in TYPES:
            sys.exit(f"{path} has {row}, which is not a plain product of {', '.join(TYPES)}")
        m, n, k, count = (int(row.get(name) or 1) for name in ("m", "n", "k", "batches"))
        batches = (count,) if count > 1 else ()
        transposed = (0, 2, 1) if batches else (1, 0)
        b, a = (
            Operand((*batches, *sides[::-1]), transposed) if op == "t" else Operand(batches + sides)
            for op, sides in zip(row["layout"], ((k, m), (n, k)), strict=True)
        )
        yield Case(row["label"], row["type"], a, b)


def random(shape, dtype):
    if not (dtype.is_floating_point or dtype.is_complex):
        return torch.randint(-128, 128, shape, dtype=dtype, device="cuda")
    drawn = torch.bfloat16 if dtype.itemsize == 1 else dtype
    return torch.randn(shape, dtype=drawn, device="cuda").to(dtype)


def operand_sets(case):
    """Each is a, b and the result."""
    inputs, output, _ = TYPES[case.type]
    a, b = case.a.shape(), case.b.shape()
    d = Operand((*torch.broadcast_shapes(a[:-2], b[:-2]), a[-2], b[-1]))
    operands = ((case.a, inputs), (case.b, inputs), (d, output))
    size = sum(math.prod(one.stored) * dtype.itemsize for one, dtype in operands)
    count = min(2 * torch.cuda.get_device_properties().L2_cache_size // size + 1, MOST_SETS)
    return list(zip(*(one.copies(count, dtype) for one, dtype in operands), strict=True))


def functions_for(name):
    """Ours and PyTorch's."""
    torch.set_float32_matmul_precision("high" if name == "tf32" else "highest")
    if name == "e4m3":
        one = torch.ones((), device="cuda")
        scaled = partial(torch._scaled_mm, scale_a=one, scale_b=one, out_dtype=torch.bfloat16)
        return tilewright.matmul, scaled
    if name == "tf32":
        return partial(tilewright.matmul, arithmetic="tf32"), torch.matmul
    return tilewright.matmul, torch._int_mm if name == "s8" else torch.matmul


def replay_of(function, sets):
    """What replays whole passes through the sets for about REPLAY_MS, and its number of calls."""

    def one_pass():
        for a, b, d in sets:
            function(a, b, out=d)

    replay = captured(one_pass)
    replay()
    passes = max(1, round(REPLAY_MS / elapsed_ms(replay)))
    return replay if passes == 1 else captured(one_pass, passes), passes * len(sets)


def errors_of(replays, a, b, d):
    """A result of few elements may be small by chance, so the norm is at least the expected one."""
    wide = torch.complex128 if d.is_complex() else torch.float64
    right = a.to(wide) @ b.to(wide)
    norm = max(torch.linalg.vector_norm(right).item(), math.sqrt(d.numel() * a.shape[-1]))
    for replay in replays:
        d.fill_(math.nan if d.dtype != torch.int32 else 0)
        replay()
        yield torch.linalg.vector_norm(d.to(wide) - right).item() / norm


def measure(case):
    """Returns the ratio, or None if a side refuses the product, and whether ours is right."""
    sets, (ours, theirs) = operand_sets(case), functions_for(case.type)
    a, b, d = sets[0]
    try:
        theirs(a, b, out=d)
    except (RuntimeError, ValueError) as error:
        print("skipped:", str(error).partition("\n")[0][:70])
        return None, True
    try:
        ours(a, b, out=d)
    except tilewright.Error as error:
        print("FAILED:", error)
        return None, False
    replays, counts = zip(replay_of(ours, sets), replay_of(theirs, sets), strict=True)
    times = in_turns(*replays, rounds=ROUNDS)
    own, peer = (1000 * time / count for time, count in zip(times, counts, strict=True))
    errors = list(errors_of(replays, *sets[-1]))
    is_right = [error <= TYPES[case.type][2] for error in errors]
    print(
        f"{own:8.2f} us; PyTorch {peer:8.2f} us, {peer / own:5.2f}",
        "" if is_right[0] else f"WRONG by {errors[0]:.1e}",
        "" if is_right[1] else f"(PyTorch is off by {errors[1]:.1e})",
    )
    return peer / own, is_right[0]


def compare(cases):
    """Returns the number of products of ours that failed or were wrong."""
    by_class, by_type, overall, failures = defaultdict(list), defaultdict(list), [], 0
    for case in cases:
        a, b = ("x".join(map(str, one.shape())) + "'" * bool(one.order) for one in (case.a, case.b))
        print(f"{case.label:16} {case.type:4} {f'{a} @ {b}':36}", end=" ", flush=True)
        ratio, is_right = measure(case)
        failures += not is_right
        if ratio:
            for ratios in (by_class[case.label], by_type[case.type], overall):
                ratios.append(ratio)
    for name, ratios in (*by_class.items(), *by_type.items(), ("all", overall)):
        if ratios:
            mean = statistics.geometric_mean(ratios)
            print(f"{name:16} {len(ratios):3} rows: mean {mean:.3f}, worst {min(ratios):.3f}")
    return failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="libtilewright.so")
    parser.add_argument(
        "workloads",
        nargs="+",
        help="a workload's CSV file, or 'batches' for permuted and shared batch dimensions",
    )
    arguments = parser.parse_args()
    cases = [BATCH_CASES if one == "batches" else [*cases_in(one)] for one in arguments.workloads]
    load(arguments.library)
    print("A ' marks a transposed or permuted view.")
    if failures := sum(map(compare, cases)):
        sys.exit(f"{failures} products of ours failed or were wrong")


if __name__ == "__main__":
    main()
