"""Times gated and grouped products beside PyTorch's, which cuBLASLt has no form of.

Usage: beside_pytorch.py LIBRARY {swiglu,grouped}...
"""

import argparse
import itertools
import statistics

import torch
from binding import SILU, Library

ROUNDS = 7
REPLAY_MS = 3
MOST_ERROR = 4e-3  # Of the norm. Rounding to bf16 alone gives 2e-3.


def normal(*shape, deviation=1.0):
    return torch.empty(shape, device="cuda", dtype=torch.bfloat16).normal_(std=deviation)


def elapsed_ms(work):
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    work()
    end.record()
    end.synchronize()
    return start.elapsed_time(end)


def captured(call):
    """A graph of as many calls as fill a replay, and their number."""
    call()
    count = max(1, round(REPLAY_MS / elapsed_ms(call)))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(count):
            call()
    return graph, count


def microseconds(*calls):
    """The median of each, in turns. Every case's weights are far larger than the L2 cache."""
    graphs = [captured(call) for call in calls]
    rounds = [
        [1000 * elapsed_ms(graph.replay) / count for graph, count in graphs]
        for _ in range(ROUNDS + 1)
    ]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def require_near(result, reference):
    error = ((result.float() - reference).norm() / reference.norm()).item()
    assert error < MOST_ERROR, f"the result is wrong by {error:.2g}"


def swiglu(library, tokens=4096, k=4096, features=14336):
    x, both = normal(tokens, k), normal(2 * features, k, deviation=k**-0.5)
    y = normal(tokens, features)

    def steps(x, both):
        gate, up = (x @ both.T).chunk(2, dim=1)
        return torch.nn.functional.silu(gate) * up

    compiled = torch.compile(steps)
    ours, eager, of_compiler = microseconds(
        lambda: library.linear(x, both[features:], y, gate=both[:features], activation=SILU),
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


def grouped_ratio(library, weights, tokens, skewed):
    experts, features, k = weights.shape
    x, y, ends = normal(tokens, k), normal(tokens, features), ends_of(tokens, experts, skewed)
    on_device = torch.tensor(ends, device="cuda", dtype=torch.int32)
    ours, theirs = microseconds(
        lambda: library.linear(x, weights, y, ends=on_device),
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


def grouped(library):
    ratios = []
    for shape in ((8, 14336, 4096), (128, 768, 2048)):
        weights = normal(*shape)
        for tokens, skewed in itertools.product((512, 2048, 4096, 16384), (False, True)):
            ratios.append(grouped_ratio(library, weights, tokens, skewed))
    print(f"Grouped: mean {statistics.geometric_mean(ratios):.3f}, worst {min(ratios):.3f}")


def main():
    cases = {"swiglu": swiglu, "grouped": grouped}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("library", help="libtilewright.so")
    parser.add_argument("cases", nargs="+", choices=cases)
    arguments = parser.parse_args()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    for name in arguments.cases:
        cases[name](Library(arguments.library))


if __name__ == "__main__":
    main()
