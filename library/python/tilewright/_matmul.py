"""The product of two arrays."""

from typing import Any, Literal, TypeVar

from . import _native
from ._capture import multiply_under_capture
from ._frameworks import FRAMEWORK_OF
from ._libraries import candidates, router

Array = TypeVar("Array")
Activation = Literal["relu", "gelu", "gelu_tanh", "silu"]
Arithmetic = Literal["tf32", "tf32x3", "fastacc", "blockscale"]


def matmul(
    a: Array,
    b: Array,
    *,
    out: Array | None = None,
    out_dtype: Any = None,
    alpha: complex | Array | None = None,
    c: Array | None = None,
    beta: complex | Array | None = None,
    a_scale: Array | None = None,
    b_scale: Array | None = None,
    bias: Array | None = None,
    activation: Activation | None = None,
    clamp: tuple[float, float] | None = None,
    d_scale: Array | None = None,
    amax: Array | None = None,
    gate: Array | None = None,
    gate_scale: Array | None = None,
    gate_bias: Array | None = None,
    group_ends: Array | None = None,
    epilogue: str | None = None,
    inputs: dict[str, Any] | None = None,
    arithmetic: Arithmetic | None = None,
    batch_invariant: bool = False,
    sm_limit: int | None = None,
) -> Array:
    """Queues `activation(alpha * (a @ b) * a_scale * b_scale + beta * c + bias) * d_scale`.

    The arrays are all PyTorch's or all CuPy's, on one GPU, and the work goes on its current stream.
    `a` and `b` are taken as by `numpy.matmul`. The others are broadcast to the result, so a value
    for each row has the shape (m, 1), and one for each column (n,).

    Args:
        out: Where the result goes. It may be `c`.
        out_dtype: By default that of `a`, but bfloat16 for fp8, and int32 for integers.
        alpha, beta: Numbers, or arrays of one element. With `c`, beta is 1 by default.
        clamp: The least and the greatest result, in place of an activation.
        amax: One float32, which is raised to the largest magnitude that `d_scale` is given.
        gate: Weights like `b`. The activation of their product multiplies that of `b`.
            They need `gate_scale` if there is `b_scale`, and `gate_bias` if there is `bias`.
        group_ends: int32. Rows of `a` from `group_ends[g - 1]` up to `group_ends[g]` are multiplied
            by `b[g]`. Later rows of a new result are zeros, and those of `out` are not written.
        epilogue, inputs: A formula from a manifest, and its inputs by name.
        arithmetic: "tf32", "tf32x3" and "fastacc" allow less precision, where a kernel for that
            can be had. With "blockscale", `a_scale` is (m, k / 128) and `b_scale` is
            (k / 128, n / 128), each rounded up.
        batch_invariant: Gives a row the same bits whatever the other rows.
        sm_limit: The most SMs to occupy.

    Raises:
        TypeError, ValueError: An array has the wrong class, device or shape.
        tilewright.Error: The library refused the product, or its kernels could not be built.
    """
    FRAMEWORK_OF[type(a)].refuse_tracing()
    # Not locals(), from which torch.compile drops what it sees no use of.
    arguments = {
        "b": b,
        "out": out,
        "out_dtype": out_dtype,
        "alpha": alpha,
        "c": c,
        "beta": beta,
        "a_scale": a_scale,
        "b_scale": b_scale,
        "bias": bias,
        "activation": activation,
        "clamp": clamp,
        "d_scale": d_scale,
        "amax": amax,
        "gate": gate,
        "gate_scale": gate_scale,
        "gate_bias": gate_bias,
        "group_ends": group_ends,
        "epilogue": epilogue,
        "inputs": inputs,
        "arithmetic": arithmetic,
        "batch_invariant": batch_invariant,
        "sm_limit": sm_limit,
    }
    return multiply(a, arguments)


def multiply(a: Array, arguments: dict[str, Any]) -> Array:
    """Takes matmul's other arguments by name. With `layer`, they lie as in fused_linear()."""
    framework = FRAMEWORK_OF[type(a)]
    device, stream = framework.place_of(a)
    if stream is None:
        with framework.on(device):
            return multiply(a, arguments)
    if framework.ignores_capture:
        _native.drop_released()
        if framework.graph_must_keep_arrays(stream):
            return multiply_under_capture(framework, a, arguments, device, stream)
    return router.multiply(framework, a, arguments, device, stream, candidates)
