"""Scratch memory, the rows that no group writes, and what a captured graph keeps alive."""

import itertools
import weakref

import pytest
import torch
from arrays import assert_exact, ends_of, whole, wide
from conftest import TorchOnTheHost, nearly_full_gpu

import tilewright
from tilewright import _capture, _frameworks, _libraries
from tilewright._frameworks.torch import Torch

BF16 = torch.bfloat16


@pytest.fixture
def allocations(monkeypatch):
    """The sizes that the framework is asked for. It first raises each of `errors`, in turn."""

    class Allocations(list):
        errors = iter(())

    def empty(framework, like, shape, *others):
        asked.append(shape)
        if error := next(asked.errors, None):
            raise error
        return real(framework, like, shape, *others)

    asked, real = Allocations(), Torch.empty
    monkeypatch.setattr(Torch, "empty", empty)
    return asked


@pytest.mark.usefixtures("anywhere")
class TestScratch:
    def test_it_comes_from_the_framework(self, allocations):
        a, b, out = whole(8, 50_000), whole(50_000, 8), whole(8, 8)
        assert_exact(tilewright.matmul(a, b, out=out), wide(a) @ wide(b))
        assert len(allocations) == 1

    @pytest.mark.parametrize("refusals", [1, 1000])
    def test_a_product_runs_with_less_or_none(self, allocations, refusals):
        a, b, out = whole(8, 50_000), whole(50_000, 8), whole(8, 8)
        allocations.errors = itertools.repeat(torch.OutOfMemoryError(), refusals)
        assert_exact(tilewright.matmul(a, b, out=out), wide(a) @ wide(b))
        assert allocations

    @pytest.mark.parametrize("refusals", [0, 1])
    @pytest.mark.parametrize("error", [KeyboardInterrupt, MemoryError, RuntimeError])
    def test_no_other_exception_is_swallowed(self, on_the_host, allocations, refusals, error):
        a, b, out = (whole(*shape, device="cpu") for shape in ((8, 1000), (1000, 8), (8, 8)))
        allocations.errors = iter([*[torch.OutOfMemoryError()] * refusals, error("stop")])
        with pytest.raises(error, match="stop"):
            tilewright.matmul(a, b, out=out)
        assert len(allocations) == refusals + 1


def test_a_product_that_needs_scratch_raises_the_framework_s_own_error(on_the_host, allocations):
    a, b, out = (whole(*shape, device="cpu") for shape in ((8, 1001), (1001, 8), (8, 8)))
    before = out.clone()
    allocations.errors = itertools.repeat(torch.OutOfMemoryError("none is left"))
    with pytest.raises(torch.OutOfMemoryError, match="none is left"):
        tilewright.matmul(a, b, out=out)
    assert_exact(out, before)


@pytest.mark.usefixtures("gpu")
def test_a_product_runs_on_a_nearly_full_gpu():
    a, b = whole(4096, 4095, dtype=BF16), whole(4096, 4095, dtype=BF16).T
    expected, out = (a.double() @ b.double()).to(BF16), tilewright.matmul(a, b).zero_()

    with nearly_full_gpu():
        before = torch.cuda.memory_stats()["num_ooms"]
        tilewright.matmul(a, b, out=out)
        assert torch.cuda.memory_stats()["num_ooms"] > before
    assert torch.equal(out, expected)


@pytest.fixture
def used_memory(monkeypatch):
    """Every new array is full of NaN."""

    def empty(*given):
        array, exported = real(*given)
        return array.fill_(torch.nan), exported

    real = Torch.empty
    monkeypatch.setattr(Torch, "empty", empty)


@pytest.mark.usefixtures("anywhere", "used_memory")
class TestNewResults:
    @pytest.mark.parametrize("ends", [(16, 48), (0, 0), (63,), (16, 64), ()])
    @pytest.mark.parametrize("k", [32, 0])
    @pytest.mark.parametrize("as_layer", [False, True])
    def test_rows_in_no_group_are_zeros(self, ends, k, as_layer):
        x, weights, bias = whole(64, k), whole(len(ends), 24, k), whole(len(ends), 24)
        expected = torch.zeros(64, 24, dtype=torch.float64)
        for group, (start, end) in enumerate(itertools.pairwise([0, *ends])):
            expected[start:end] = wide(x[start:end]) @ wide(weights[group]).T + wide(bias[group])
        if as_layer:
            result = tilewright.torch.fused_linear(x, weights, bias, group_ends=ends_of(*ends))
        else:
            result = tilewright.matmul(x, weights.mT, bias=bias[:, None], group_ends=ends_of(*ends))
        assert_exact(result, expected)

    @pytest.mark.parametrize("shape", [(0,), (5, 0), (3, 5, 0)])
    def test_a_product_over_no_k_is_zeros(self, shape):
        a, b = whole(*shape), whole(0, 6)
        assert_exact(tilewright.matmul(a, b), wide(a) @ wide(b))


@pytest.mark.usefixtures("gpu", "used_memory")
def test_a_replay_clears_the_rows_that_are_then_in_no_group():
    x, weights = whole(64, 32, dtype=BF16), whole(2, 24, 32, dtype=BF16)
    ends, graph = ends_of(16, 64), torch.cuda.CUDAGraph()
    expected = tilewright.torch.fused_linear(x, weights, group_ends=ends)
    with torch.cuda.graph(graph):
        result = tilewright.torch.fused_linear(x, weights, group_ends=ends)
    ends[1], expected[48:] = 48, 0
    graph.replay()
    assert_exact(result, expected)


class Capturing(TorchOnTheHost):
    """Like CuPy while its stream is being captured."""

    ignores_capture = True
    is_capturing = True

    def graph_must_keep_arrays(self, stream):
        return self.is_capturing


def host(*shape):
    return whole(*shape, device="cpu")


class TestUnderCapture:
    @pytest.fixture(autouse=True)
    def framework(self, on_the_host, monkeypatch):
        monkeypatch.setattr(_capture, "_kept_until_exit", [])
        monkeypatch.setitem(_frameworks.FRAMEWORK_OF, torch.Tensor, framework := Capturing())
        return framework

    @pytest.fixture
    def made(self, monkeypatch):
        """Weak references to the new arrays."""

        def empty(*given):
            pair = real(*given)
            made.append(weakref.ref(pair[0]))
            return pair

        made, real = [], Torch.empty
        monkeypatch.setattr(Torch, "empty", empty)
        return made

    def test_scratch_is_left_to_the_library(self, allocations):
        a, b, out = host(8, 50_000), host(50_000, 8), host(8, 8)
        assert_exact(tilewright.matmul(a, b, out=out), wide(a) @ wide(b))
        assert not allocations

    def test_every_array_lives_as_long_as_the_graph(self, on_the_host, framework, made):
        given = {"a": host(4, 10)[:, ::2], "b": host(5, 6), "alpha": host(1), "amax": host(1)}
        tilewright.matmul(**given)
        assert len(made) == 2  # The result, and the copy of a.
        arrays = [*made, *map(weakref.ref, given.values())]
        del given
        framework.is_capturing = False
        tilewright.matmul(host(1), host(1))
        assert all(array() is not None for array in arrays)
        on_the_host.destroy_graphs()
        tilewright.matmul(host(1), host(1))
        assert all(array() is None for array in arrays)

    @pytest.mark.parametrize("has_library", [True, False])
    def test_a_copy_outlives_a_call_that_fails_or_is_empty(self, made, has_library):
        if not has_library:
            _libraries._chosen.clear()
        b = host(5, 12)[:, ::2]
        with pytest.raises(ValueError, match="activation is 'tanh'"):
            tilewright.matmul(host(4, 5), b, activation="tanh")
        tilewright.matmul(host(0, 5), b)
        assert [array() is not None for array in made] == [True] * 4
        assert bool(_capture._kept_until_exit) != has_library
