"""The custom operators in torch.ops.tilewright, and the functions that call them."""

from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

import torch
from torch import Tensor
from torch.nn import functional

from .. import _matmul
from .._frameworks import Torch
from .._matmul import Activation, Arithmetic

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
}
RESULT_TYPES = Torch().result_types

_library = torch.library.Library("tilewright", "DEF")
_AUTOCAST = torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastCUDA)


def matmul(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """`a @ b + bias`, with a bias for each column or for each row. It is differentiable."""
    result: Tensor = _MATMUL(a, b, bias)
    return result


def linear(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, activation: Activation | None = None
) -> Tensor:
    """`activation(x @ weight.T + bias)`. It is differentiable."""
    if activation is None:
        return matmul(x, weight.t(), bias)
    # The gradient needs what the activation was given, so it is fused only where there is none.
    if activation in ACTIVATIONS and _needs_gradient(x, weight, bias):
        return ACTIVATIONS[activation](linear(x, weight, bias))
    return fused_linear(x, weight, bias, activation)


def fused_linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    activation: Activation | None = None,
    *,
    x_scale: Tensor | None = None,
    weight_scale: Tensor | None = None,
    gate: Tensor | None = None,
    gate_scale: Tensor | None = None,
    gate_bias: Tensor | None = None,
    group_ends: Tensor | None = None,
    arithmetic: Arithmetic | None = None,
    out_dtype: torch.dtype | None = None,
) -> Tensor:
    """A linear layer with scales, a gate or groups, for inference only. See tilewright.matmul.

    `weight` and `gate` are (features, k), and `bias` is (features,). The weights' scale is
    (features, 1), or one value, or (features / 128, k / 128) with "blockscale". With `group_ends`,
    each of these has the groups as a first side.
    """
    scales, gates = (x_scale, weight_scale), (gate, gate_scale, gate_bias)
    result: Tensor = _FUSED_LINEAR(
        x, weight, bias, activation, *scales, *gates, group_ends, arithmetic, out_dtype
    )
    return result


def _needs_gradient(*tensors: Tensor | None) -> bool:
    return torch.is_grad_enabled() and any(t is not None and t.requires_grad for t in tensors)


def _allowed_arithmetic(a: Tensor) -> Arithmetic | None:
    is_allowed = a.dtype == torch.float32 and torch.backends.cuda.matmul.fp32_precision == "tf32"
    return "tf32" if is_allowed else None


# ---- tilewright::matmul


def _run_matmul(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    if a.element_size() <= 2:
        return _matmul.matmul(a, b, bias=bias)
    # The fastest kernels of wider types have no epilogue, and their products dwarf an addition.
    result = _matmul.matmul(a, b, arithmetic=_allowed_arithmetic(a))
    return result if bias is None else result.add_(bias)


def _fake_matmul(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    torch._check(
        a.shape[-1] == b.shape[-min(b.dim(), 2)],
        lambda: f"a has the shape {a.shape} and b has {b.shape}, which cannot be multiplied",
    )
    batches = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    shape = (*batches, *a.shape[-2:-1], *b.shape[1:][-1:])
    return a.new_empty(shape, dtype=RESULT_TYPES.get(a.dtype))


def _keep_factors(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    a, b, bias = inputs
    if a.element_size() == 1:
        _refuse_gradient()
    ctx.save_for_backward(a if b.requires_grad else None, b if a.requires_grad else None)
    ctx.shapes = a.shape, b.shape
    ctx.b_is_transposed = b.dim() == 2 and b.stride(0) < b.stride(1)
    ctx.bias = None if bias is None or not bias.requires_grad else (bias.shape, bias.dtype)


def _gradients(ctx: Any, of_result: Tensor) -> tuple[Tensor | None, ...]:
    a, b = ctx.saved_tensors
    shape_of_a, shape_of_b = ctx.shapes
    of_a = of_b = of_bias = None
    if ctx.bias:
        shape, dtype = ctx.bias
        of_bias = of_result.sum_to_size(shape).to(dtype)

    # As in the product, a vector counts as one row of a, or as one column of b.
    if len(shape_of_b) == 1:
        of_result, b = of_result.unsqueeze(-1), None if b is None else b.unsqueeze(-1)
    if len(shape_of_a) == 1:
        of_result, a = of_result.unsqueeze(-2), None if a is None else a.unsqueeze(-2)
    if b is not None:
        of_a = matmul(of_result, b.mH).sum_to_size(shape_of_a)
    if a is not None:
        if len(shape_of_b) <= 2:  # The product itself then sums over the batches.
            a, of_result = a.flatten(end_dim=-2), of_result.flatten(end_dim=-2)
        if ctx.b_is_transposed or len(shape_of_b) == 1:
            # In the order of the weights' own memory, or accumulating it would take a copy.
            of_b = matmul(of_result.mT, a.conj()).mT.reshape(shape_of_b)
        else:
            of_b = matmul(a.mH, of_result).sum_to_size(shape_of_b)
    return of_a, of_b, of_bias


# ---- tilewright::fused_linear


def _run_fused_linear(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    activation: Activation | None,
    x_scale: Tensor | None,
    weight_scale: Tensor | None,
    gate: Tensor | None,
    gate_scale: Tensor | None,
    gate_bias: Tensor | None,
    group_ends: Tensor | None,
    arithmetic: Arithmetic | None,
    out_dtype: torch.dtype | None,
) -> Tensor:
    def transposed(tensor: Tensor | None) -> Tensor | None:
        return tensor.mT if tensor is not None and tensor.dim() > 1 else tensor

    def as_row(tensor: Tensor | None) -> Tensor | None:
        return tensor.unsqueeze(-2) if tensor is not None and tensor.dim() > 1 else tensor

    result = _fake_fused_linear(x, weight, group_ends, arithmetic, out_dtype)
    return _matmul.matmul(
        x,
        weight.mT,
        out=result,
        bias=as_row(bias),
        activation=activation,
        a_scale=x_scale,
        b_scale=transposed(weight_scale),
        gate=transposed(gate),
        gate_scale=transposed(gate_scale),
        gate_bias=as_row(gate_bias),
        group_ends=group_ends,
        arithmetic=arithmetic or _allowed_arithmetic(x),
    )


def _fake_fused_linear(x: Tensor, weight: Tensor, *others: Any) -> Tensor:
    *_, group_ends, _, out_dtype = others
    sides = 2 if group_ends is None else 3
    torch._check_value(
        weight.dim() == sides,
        lambda: f"weight has the shape {tuple(weight.shape)}, and must have {sides} sides",
    )
    shape = (*x.shape[:-1], weight.shape[-2])
    return x.new_empty(shape, dtype=out_dtype or RESULT_TYPES.get(x.dtype))


def _refuse_gradient(*_: Any, **__: Any) -> NoReturn:
    raise RuntimeError(
        "grouped, gated, scaled and 8-bit products are for inference only, and have no gradient"
    )


# ---- Registration


def _define(
    schema: str, run: Callable[..., Tensor], fake: Callable[..., Tensor], autocast: tuple[int, ...]
) -> Any:
    """`autocast` has the places of the arguments that take its type."""
    name = _library.define(schema, tags=(torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout))
    operator = getattr(torch.ops.tilewright, name).default

    def under_autocast(*arguments: Any) -> Any:
        dtype = torch.get_autocast_dtype("cuda")
        cast = [
            one.to(dtype) if place in autocast and is_lowered(one) else one
            for place, one in enumerate(arguments)
        ]
        with torch._C._ExcludeDispatchKeyGuard(_AUTOCAST):
            return operator(*cast)

    _library.impl(name, run, "CompositeExplicitAutograd")
    _library.impl(name, under_autocast, "AutocastCUDA")
    torch.library.register_fake(operator, fake, lib=_library)
    return operator


def is_lowered(tensor: Tensor | None) -> bool:
    """Whether autocast changes its type."""
    return tensor is not None and tensor.dtype in (torch.float32, torch.float16, torch.bfloat16)


_MATMUL = _define(
    "matmul(Tensor a, Tensor b, Tensor? bias=None) -> Tensor", _run_matmul, _fake_matmul, (0, 1, 2)
)
_FUSED_LINEAR = _define(
    "fused_linear(Tensor x, Tensor weight, Tensor? bias, str? activation, Tensor? x_scale,"
    " Tensor? weight_scale, Tensor? gate, Tensor? gate_scale, Tensor? gate_bias,"
    " Tensor? group_ends, str? arithmetic, ScalarType? out_dtype) -> Tensor",
    _run_fused_linear,
    _fake_fused_linear,
    (0, 1, 6),
)
torch.library.register_autograd(_MATMUL, _gradients, setup_context=_keep_factors, lib=_library)
torch.library.register_autograd(_FUSED_LINEAR, _refuse_gradient, lib=_library)
