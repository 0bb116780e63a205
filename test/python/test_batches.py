"""Batch dimensions in any order become as few, and as large, products as their strides allow."""

import ctypes
import itertools
import random

import pytest
import torch
from arrays import DEVICE, assert_exact, whole, wide

import tilewright


def host(*shape):
    return whole(*shape, device="cpu")


@pytest.fixture
def run(on_the_host, monkeypatch):
    """Checks a product. Gives its launches, its copies, and the last launch's (m, n, batches)."""
    copies, assign = [], torch.Tensor.__setitem__
    monkeypatch.setattr(torch.Tensor, "__setitem__", lambda *all: copies.append(assign(*all)))

    def run(a, b, **others):
        before, sizes = on_the_host.launch_count(), (ctypes.c_int64 * 3)()
        expected = wide(a) @ wide(b) + wide(others.get("bias", torch.zeros(())))
        assert_exact(tilewright.matmul(a, b, **others), expected)
        on_the_host.get_last_sizes(sizes)
        return on_the_host.launch_count() - before, len(copies), tuple(sizes)

    return run


IN_PLACE = {
    "slices": (host(9, 20)[1:, 3:11].T, host(20, 30)[:6, 1:9].T, (8, 6, 1)),
    "shared b": (host(2, 3, 4, 5), host(5, 6), (24, 6, 1)),
    "shared, expanded b": (host(2, 3, 4, 5), host(5, 6).expand(2, 3, 5, 6), (24, 6, 1)),
    "shared a": (host(4, 5), host(2, 3, 6, 5).mT, (4, 6, 6)),
    "nothing shared": (host(2, 3, 4, 5), host(2, 3, 5, 6), (4, 6, 6)),
    "b shared by the inner dimension": (host(2, 3, 4, 5), host(2, 1, 5, 6), (12, 6, 2)),
    "the longer of two dimensions is m": (host(2, 9, 5).transpose(0, 1), host(5, 6), (9, 6, 2)),
    "last tokens": (host(4, 9, 5)[:, -1:], host(5, 6), (4, 6, 1)),
    "rows, b shared by the outer dimension": (host(7, 3, 1, 5), host(3, 5, 6), (7, 6, 3)),
    "permuted rows": (host(7, 3, 1, 5).transpose(0, 1), host(5, 6), (7, 6, 3)),
    "columns": (host(4, 5), host(2, 3, 5, 1), (4, 6, 1)),
    "interleaved columns": (host(4, 5), host(5, 7).T.unsqueeze(-1), (4, 7, 1)),
    "columns, a shared by one dimension": (host(3, 1, 4, 5), host(3, 7, 5, 1), (4, 7, 3)),
    "matrices times a vector": (host(2, 3, 4, 5), host(5), (24, 1, 1)),
    "a vector times matrices": (host(5), host(2, 3, 6, 5).mT, (1, 36, 1)),
    "a dot product with steps": (host(10)[::2], host(15)[::3], (1, 1, 1)),
    "a matrix times a vector with steps": (host(5, 4).T, host(10)[::2], (4, 1, 1)),
    "dot products": (host(2, 3, 1, 10)[..., ::2], host(2, 3, 5, 1), (1, 1, 6)),
    "interleaved dot products": (host(5, 7).T[:, None], host(5, 7).T[..., None], (1, 1, 7)),
    "dot products of all pairs": (host(7, 1, 1, 5), host(3, 5, 1), (7, 3, 1)),
}


@pytest.mark.parametrize(("a", "b", "sizes"), IN_PLACE.values(), ids=IN_PLACE)
def test_one_launch_reads_the_views_in_place(run, a, b, sizes):
    assert run(a, b) == (1, 0, sizes)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_dimensions_merge_in_any_order_that_all_operands_have(run, order):
    a, b, out = (host(2, 3, 7, *sides).permute(*order, 3, 4) for sides in ((4, 5), (5, 6), (4, 6)))
    assert run(a, b, out=out) == (1, 0, (4, 6, 42))


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_rows_merge_with_dimensions_inside_and_outside_them(run, order):
    a, out = (host(2, 3, 4, columns).permute(*order, 3) for columns in (5, 6))
    assert run(a, host(5, 6), out=out, bias=host(6)) == (1, 0, (24, 6, 1))


def test_a_shared_a_makes_more_columns_where_the_result_has_them(run):
    assert run(host(4, 5), host(3, 6, 5).mT, out=host(3, 6, 4).mT) == (1, 0, (4, 18, 1))


def test_a_bias_for_each_batch_keeps_the_batch(run):
    assert run(host(3, 4, 5), host(5, 6), bias=host(3, 1, 6)) == (1, 0, (4, 6, 3))


def test_a_batch_invariant_product_keeps_its_layout(run):
    assert run(host(4, 5), host(7, 5, 1), batch_invariant=True) == (1, 0, (4, 1, 7))


@pytest.mark.parametrize(("sequences", "launches", "copies"), [(2, 2, 0), (9, 1, 2)])
def test_copies_take_the_place_of_many_launches(run, sequences, launches, copies):
    queries, keys = (host(sequences, 4, 7, 5).transpose(1, 2) for _ in "qk")
    assert run(queries, keys.mT)[:2] == (launches, copies)


def test_only_the_operand_that_is_in_the_way_is_copied(run):
    assert run(host(8, 9, 4, 5).transpose(0, 1), host(9, 8, 5, 6)) == (1, 1, (4, 6, 72))


def test_a_result_that_is_in_the_way_is_written_through_a_copy(run):
    out = host(8, 4, 9, 6).transpose(1, 2)
    assert run(host(8, 9, 4, 5), host(8, 9, 5, 6), out=out) == (1, 1, (4, 6, 72))


def test_a_copy_spares_reading_large_weights_for_each_batch(run):
    assert run(host(8, 8, 700).transpose(0, 1), host(700, 600)) == (1, 1, (64, 600, 1))


def test_large_operands_are_not_copied_to_spare_a_few_launches(run):
    a, b = host(4, 4, 2, 70_000).transpose(0, 1), host(4, 4, 70_000, 1)
    assert run(a, b)[:2] == (4, 0)


def permuted(dice, shape, dtype, *, writable=False):
    """Its dimensions lie in any order, but one of the last two is contiguous."""
    last = len(shape) - dice.choice([1, 1, 2])
    order = [*dice.sample([i for i in range(len(shape)) if i != last], len(shape) - 1), last]
    stored = [side if writable or dice.random() < 0.9 else 1 for side in shape[:-2]] + shape[-2:]
    array = torch.empty_permuted(stored, order, dtype=dtype, device=DEVICE)
    return array.copy_(whole(*stored, dtype=dtype)).expand(shape)


def check_permuted_batches(seed, dtype, optional):
    dice = random.Random(seed)
    for _ in range(150):
        m, n, k = (dice.choice([1, 1, 2, 8, 9]) for _ in "mnk")
        batches = [dice.choice([1, 2, 6, 7]) for _ in range(dice.choice([1, 2, 2, 3]))]
        shared = [dice.choice(["", "", "a", "b"]) for _ in batches]
        of_a, of_b = (
            [1 if one == name else side for side, one in zip(batches, shared, strict=True)]
            for name in "ab"
        )
        a, b = permuted(dice, [*of_a, m, k], dtype), permuted(dice, [*of_b, k, n], dtype)
        sides = {"c": [m, n], "out": [m, n], "a_scale": [m, 1], "bias": [1, n]}
        others = {
            name: permuted(dice, batches + sides[name], dtype, writable=name == "out")
            for name in optional
            if dice.random() < 0.3
        }
        if "out" in others and dice.random() < 0.3:
            others["c"] = others["out"]
        given = {name: wide(array) for name, array in others.items()}
        expected = wide(a) @ wide(b) * given.get("a_scale", 1)
        expected += given.get("c", 0) + given.get("bias", 0)
        result = tilewright.matmul(a, b, **others)
        assert_exact(result, expected)
        assert "out" in others or result.is_contiguous()


@pytest.mark.usefixtures("anywhere")
@pytest.mark.parametrize("seed", range(6))
def test_permuted_batches_give_the_product(seed):
    check_permuted_batches(seed, torch.float32, ["c", "out", "a_scale", "bias"])


@pytest.mark.usefixtures("anywhere")
def test_a_copy_of_a_scale_is_not_spread_over_the_columns():
    a, b, scale = whole(8, 9, 4, 5), whole(8, 9, 5, 6), whole(9, 8, 4, 1).transpose(0, 1)
    result = tilewright.matmul(a, b, a_scale=scale.expand(8, 9, 4, 6))
    assert_exact(result, wide(a) @ wide(b) * wide(scale))


@pytest.mark.usefixtures("gpu")
class TestOnTheGpu:
    @pytest.mark.parametrize("dtype", [torch.bfloat16, torch.complex64])
    def test_permuted_batches_of_other_types(self, dtype):
        check_permuted_batches(0, dtype, ["c", "out"])

    def test_a_copy_resolves_a_conjugation(self):
        a, b = (whole(8, 9, 5, 5, dtype=torch.complex64) for _ in "ab")
        a, b = a.transpose(0, 1).mH, b.view(9, 8, 5, 5)
        assert_exact(tilewright.matmul(a, b), wide(a) @ wide(b))

    def test_the_copies_are_replayed_with_a_graph(self):
        a, b = whole(8, 4, 9, 5).transpose(1, 2), whole(8, 9, 5, 6)
        out, graph = whole(8, 4, 9, 6).transpose(1, 2), torch.cuda.CUDAGraph()
        tilewright.matmul(a, b, out=out)
        with torch.cuda.graph(graph):
            tilewright.matmul(a, b, out=out)
        a.copy_(whole(*a.shape))
        graph.replay()
        assert_exact(out, wide(a) @ wide(b))
