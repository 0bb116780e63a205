"""What the comparisons with PyTorch share."""

import argparse
import statistics

import torch

import tilewright

REPLAY_MS = 3


def elapsed_ms(work):
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    work()
    end.record()
    end.synchronize()
    return start.elapsed_time(end)


def captured(call, count=1):
    """What replays so many calls from a graph."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(count):
            call()
    return graph.replay


def in_turns(*works, rounds, clock=elapsed_ms):
    """The median time of each. A first round warms up."""
    times = [[clock(work) for work in works] for _ in range(rounds + 1)]
    return [statistics.median(own) for own in zip(*times[1:], strict=True)]


def load(library):
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    tilewright.load(library)


def run_cases(description, cases):
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("library", help="libtilewright.so; what a model lacks in it is built")
    parser.add_argument("cases", nargs="+", choices=cases)
    arguments = parser.parse_args()
    load(arguments.library)
    for name in arguments.cases:
        cases[name]()
