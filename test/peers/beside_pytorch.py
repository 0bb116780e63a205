"""Times gated and grouped products beside PyTorch's, which cuBLASLt has no form of.

Usage: beside_pytorch.py LIBRARY {swiglu,grouped}...
"""

import itertools
import statistics

import torch
from timing import REPLAY_MS, captured, elapsed_ms, in_turns, run_cases

import tilewright

ROUNDS = 7
MOST_ERROR = 4e-3  # Of the norm. Rounding to bf16 alone gives 2e-3.


def normal(*shape, deviation=1.0):
    return torch.empty(shape, device="cuda", dtype=torch.bfloat16).normal_(std=deviation)


def microseconds(*calls):
    """Of each call, replayed. Every case's weights are far larger than the L2 cache."""
    for call in calls:
        call()
    counts = [max(1, round(REPLAY_MS / elapsed_ms(call))) for call in calls]
    times = in_turns(*map(captured, calls, counts), rounds=ROUNDS)
    return [1000 * time / count for time, count in zip(times, counts, strict=True)]


def require_near(result, reference):
    error = ((result.float() - reference).norm() / reference.norm()).item()
    assert error < MOST_ERROR, f"the result is wrong by {error:.2g}"


def swiglu(tokens=4096, k=4096, features=14336):
    x, both = normal(tokens, k), normal(2 * features, k, deviation=k**-0.5)
    y = normal(tokens, features)

    def steps(x, both):
        gate, up = (x @ both.T).chunk(2, dim=1)
        return torch.nn.functional.silu(gate) * up

    compiled = torch.compile(steps)
    ours, eager, of_compiler = microseconds(
        lambda: tilewright.matmul(
            x, both[features:].T, gate=both[:features].T, activation="silu", out=y
        ),
        lambda: steps(x, both),
        lambda: compiled(x, both),
    )
    require_near(y, steps(x.float(), both.float()))
    print(f"SwiGLU: {ours:.0f} us; eager {eager:.0f} us, {eager / ours:.3f};", end=" ")
    print(f"torch.compile {of_compiler:.0f} us, {of_compiler / ours:.3f}")


def ends_of(tokens, experts, skewed):
    """As the profiler deals them."""
    if not skewed:
        return [tokens * (group + 1) // experts for group in range(experts)]
    shares = [0, *itertools.accumulate(1 / rank for rank in range(1, experts + 1))]
    sizes = [
        round(tokens * b / shares[-1]) - round(tokens * a / shares[-1])
        for a, b in itertools.pairwise(shares)
    ]
    ranked = sorted(range(experts), key=lambda group: group * 2654435761 % 2**32)
    return list(itertools.accumulate(size for _, size in sorted(zip(ranked, sizes, strict=True))))


def grouped_ratio(weights, tokens, skewed):
    experts, features, k = weights.shape
    x, y, ends = normal(tokens, k), normal(tokens, features), ends_of(tokens, experts, skewed)
    on_device = torch.tensor(ends, device="cuda", dtype=torch.int32)
    ours, theirs = microseconds(
        lambda: tilewright.matmul(x, weights.mT, group_ends=on_device, out=y),
        lambda: torch._grouped_mm(x, weights.mT, offs=on_device),
    )
    groups = zip(itertools.pairwise([0, *ends]), weights, strict=True)
    require_near(y, torch.cat([x[a:b].float() @ own.float().T for (a, b), own in groups]))
    print(
        f"{experts:3} experts, {tokens:5} tokens, {'skewed' if skewed else 'even  '}:",
        f"{ours:6.0f} us, {2e-6 * tokens * features * k / ours:3.0f} TFLOP/s;",
        f"PyTorch {theirs:6.0f} us, {theirs / ours:.3f}",
    )
    return theirs / ours


def grouped():
    ratios = []
    for shape in ((8, 14336, 4096), (128, 768, 2048)):
        weights = normal(*shape)
        for tokens, skewed in itertools.product((512, 2048, 4096, 16384), (False, True)):
            ratios.append(grouped_ratio(weights, tokens, skewed))
    print(f"Grouped: mean {statistics.geometric_mean(ratios):.3f}, worst {min(ratios):.3f}")


if __name__ == "__main__":
    run_cases(__doc__, {"swiglu": swiglu, "grouped": grouped})
