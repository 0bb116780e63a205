"""Any arrays that NumPy's matmul takes give its result, with no copy unless the C API needs one."""

import itertools
import math
import random

import pytest
import torch
from arrays import DEVICE, assert_exact, whole, wide

import tilewright


def scattered(dice, *shape, writable=False):
    """A view of this shape, whose sides lie in any order, padded, offset, stepped or repeated."""
    order = sorted(range(len(shape)), key=lambda side: side + dice.choice([0, 0, 0, -1.5, 1.5]))
    if writable:
        order = [side for side in order if side < len(shape) - 2] + order_of_last_two(dice, shape)
    strides, step = [0] * len(shape), 1 if writable else dice.choice([1] * 7 + [2])
    for side in reversed(order):
        strides[side] = step
        if shape[side] == 1 and not writable:
            strides[side] = dice.choice([0, 1, 7, step])
        elif not writable and dice.random() < 0.05:
            strides[side] = 0
        step *= max(shape[side], 1) + dice.choice([0, 0, 0, 3])
    offset = dice.choice([0, 0, 1])
    return whole(step + offset).as_strided(shape, strides, offset)


def order_of_last_two(dice, shape):
    sides = list(range(len(shape)))[-2:]
    return sides[::-1] if dice.random() < 0.3 else sides


def thinned(dice, shape):
    """A shape that broadcasts to this one."""
    kept = shape[dice.choice([0, 0, 1, len(shape)]) :]
    return [side if dice.random() < 0.8 else 1 for side in kept]


def random_call(dice):
    m, n, k = (dice.choice([1, 1, 2, 3, 8, 9, 9, 0 if dice.random() < 0.2 else 5]) for _ in "mnk")
    batches = [dice.choice([1, 2, 3]) for _ in range(dice.choice([0, 1, 1, 2, 3]))]
    a = scattered(dice, *([k] if dice.random() < 0.1 else [*thinned(dice, batches), m, k]))
    b = scattered(dice, *([k] if dice.random() < 0.1 else [*thinned(dice, batches), k, n]))
    shape = list((a.cpu() @ b.cpu()).shape)
    others = {}
    if dice.random() < 0.3:
        others["c"] = scattered(dice, *thinned(dice, shape))
    if dice.random() < 0.3:
        others["out"] = scattered(dice, *shape, writable=True)
    if a.dim() > 1 and b.dim() > 1:
        rows, columns = [*shape[:-1], 1], [*shape[:-2], 1, n]
        sides = {"a_scale": rows, "b_scale": columns, "bias": dice.choice([rows, columns])}
        for name in dice.sample(sorted(sides), dice.choice([0, 0, 1, 3])):
            others[name] = scattered(dice, *thinned(dice, sides[name]))
    return a, b, others


@pytest.mark.usefixtures("anywhere")
@pytest.mark.parametrize("seed", range(8))
def test_random_views_give_the_product(seed):
    dice = random.Random(seed)
    for _ in range(400):
        a, b, others = random_call(dice)
        given = {name: wide(array) for name, array in others.items()}
        expected = wide(a) @ wide(b) * given.get("a_scale", 1) * given.get("b_scale", 1)
        expected += given.get("c", 0) + given.get("bias", 0)
        assert_exact(tilewright.matmul(a, b, **others), expected)


@pytest.mark.usefixtures("anywhere")
def test_only_the_view_that_is_given_is_written():
    a, b, whole_out = whole(2, 5, 7), whole(7, 6), whole(2, 9, 11)
    expected = wide(whole_out)
    expected[:, 1:6, 2:8] = wide(a) @ wide(b)
    out = whole_out[:, 1:6, 2:8]
    assert tilewright.matmul(a, b, out=out) is out
    assert_exact(whole_out, expected)


@pytest.mark.usefixtures("anywhere")
def test_a_negation_that_pytorch_has_put_off_is_done():
    a, b = whole(5, 1, dtype=torch.complex64).conj().imag, whole(1, 4)
    assert a.is_neg()
    assert_exact(tilewright.matmul(a, b), wide(a) @ wide(b))


@pytest.fixture
def no_copies(monkeypatch):
    """An input is copied by assigning it to a new array."""
    monkeypatch.setattr(torch.Tensor, "__setitem__", lambda *_: pytest.fail("an input was copied"))


@pytest.mark.usefixtures("anywhere", "no_copies")
def test_every_other_column_is_copied():
    with pytest.raises(pytest.fail.Exception, match="an input was copied"):
        tilewright.matmul(whole(4, 10)[:, ::2], whole(5, 6))


@pytest.mark.usefixtures("anywhere")
def test_a_transposed_copy_does_not_need_the_attribute_that_cupy_13_lacks(monkeypatch):
    a, b, c, out = whole(4, 5), whole(6, 10)[:, ::2], whole(4, 6), whole(6, 4).T
    monkeypatch.setattr(torch.Tensor, "mT", None)
    assert_exact(tilewright.matmul(a, b.T, c=c, out=out), wide(a) @ wide(b).T + wide(c))
    assert_exact(tilewright.torch.linear(a, b), wide(a) @ wide(b).T)


@pytest.mark.usefixtures("anywhere", "no_copies")
@pytest.mark.parametrize(("m", "n", "k"), list(itertools.product([1, 6], repeat=3)))
@pytest.mark.parametrize("stride", [0, 1, 5, 1 << 40])
def test_a_side_of_one_may_have_any_stride(m, n, k, stride):
    def odd(*shape):
        packed = whole(*shape)
        strides = [
            stride if side == 1 else own for side, own in zip(shape, packed.stride(), strict=True)
        ]
        return packed.as_strided(shape, strides)

    a, b, out = odd(1, m, k), odd(k, n), odd(1, m, n)
    assert_exact(tilewright.matmul(a, b, out=out), wide(a) @ wide(b))


@pytest.mark.usefixtures("anywhere")
@pytest.mark.parametrize(
    ("a", "b", "others", "message"),
    [
        ((3, 4), (5, 6), {}, r"a has the shape \(3, 4\) and b has \(5, 6\): a must have as many"),
        ((), (1,), {}, "each needs at least one side"),
        ((2, 3, 4), (5, 4, 6), {}, r"the batches of a, \(2,\), do not broadcast"),
        ((3, 4), (4, 6), {"bias": (3,)}, r"bias has the shape \(3,\), which does not broadcast"),
        ((3, 4), (4, 6), {"bias": (3, 6)}, r"bias has .* must be \(\) or \(n,\) or \(m, 1\)"),
        ((4, 4), (4, 4), {"a_scale": (4,)}, r"a_scale has .* must be \(\) or \(m, 1\)"),
        ((3, 4), (4, 6), {"c": (2, 3, 6)}, "c has the shape"),
        (
            (3, 4),
            (4, 6),
            {"out": (1, 6)},
            r"out has the shape \(1, 6\), and the result has \(3, 6\)",
        ),
        ((3, 4), (4, 6), {"gate": (4, 1)}, "gate has the shape"),
        (
            (3, 4),
            (4, 6),
            {"gate": (4, 6), "gate_bias": (6,)},
            "gate_bias is given, but bias is not",
        ),
        ((3, 4), (4, 6), {"alpha": (2,)}, "alpha must hold 1 of f32"),
        ((3, 4), (4, 6), {"group_ends": (2,)}, r"must be \(tokens, k\) and \(groups, k, n\)"),
        ((3, 4), (2, 4, 6), {"group_ends": (2,)}, "group_ends must hold 2 of s32"),
    ],
)
def test_a_wrong_shape_is_named(a, b, others, message):
    with pytest.raises(ValueError, match=message):
        tilewright.matmul(
            whole(*a), whole(*b), **{name: whole(*one) for name, one in others.items()}
        )


@pytest.mark.usefixtures("anywhere")
@pytest.mark.parametrize("strides", [(18, 0, 1), (36, 12, 2), (0, 6, 1), (18, 5, 1), (12, 6, 1)])
def test_a_result_that_cannot_be_written_in_place_is_refused(strides):
    out = torch.zeros(math.prod((2, 3, 12)), device=DEVICE).as_strided((2, 3, 6), strides)
    with pytest.raises(ValueError, match="out has the strides"):
        tilewright.matmul(whole(2, 3, 4), whole(4, 6), out=out)
    assert not out.any()


@pytest.mark.usefixtures("anywhere")
def test_a_product_of_several_launches_overwrites_no_input_but_c():
    a, b, out = whole(2, 3, 4, 5), whole(3, 5, 6), whole(2, 3, 4, 6)
    expected = wide(a) @ wide(b) + wide(out)
    with pytest.raises(ValueError, match="out lies among the elements of c"):
        tilewright.matmul(a, b, c=out[0], out=out)
    assert_exact(tilewright.matmul(a, b, c=out, out=out), expected)
