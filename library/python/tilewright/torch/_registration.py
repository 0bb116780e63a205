"""Gives an operator to PyTorch's dispatcher.

torch.library.custom_op would do, but its layers of Python take the host longer than a small product.
"""

from collections.abc import Callable, Collection
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet

_library = torch.library.Library("tilewright", "DEF")
_AUTOCAST = DispatchKeySet(DispatchKey.AutocastCUDA)
_BELOW_AUTOGRAD: DispatchKeySet = torch._C._after_autograd_keyset
_is_plain: dict[int, bool] = {}  # By a set of keys: whether only the backend lies below autograd.


def define(
    schema: str,
    run: Callable[..., Tensor],
    fake: Callable[..., Tensor],
    keep: Callable[..., None],
    gradients: Callable[..., tuple[Tensor | None, ...]],
    lowered: Collection[int],
) -> Callable[..., Tensor]:
    """`keep` gives a context what `gradients` needs. Autocast casts the arguments at `lowered`."""
    name = _library.define(schema, tags=(torch.Tag.pt2_compliant_tag, torch.Tag.flexible_layout))
    operator = getattr(torch.ops.tilewright, name).default

    def below_autograd(keys: DispatchKeySet, *arguments: Any) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            if _only_the_backend_follows(keys):
                return run(*arguments)
            return operator.redispatch(keys & _BELOW_AUTOGRAD, *arguments)

    def forward(ctx: Any, keys: DispatchKeySet, *arguments: Any) -> Any:
        keep(ctx, *arguments)
        return below_autograd(keys, *arguments)

    def backward(ctx: Any, of_result: Tensor) -> tuple[Tensor | None, ...]:
        return None, *gradients(ctx, of_result)

    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    function: Any = type(f"tilewright_{name}_", (torch.autograd.Function,), methods)

    def under_autograd(keys: DispatchKeySet, *arguments: Any) -> Any:
        is_recorded = torch.is_grad_enabled() and torch._C._any_requires_grad(*arguments)
        return (function.apply if is_recorded else below_autograd)(keys, *arguments)

    def under_autocast(*arguments: Any) -> Any:
        dtype = torch.get_autocast_dtype("cuda")
        cast = [
            one.to(dtype) if place in lowered and is_lowered(one) else one
            for place, one in enumerate(arguments)
        ]
        with torch._C._ExcludeDispatchKeyGuard(_AUTOCAST):
            return operator(*cast)

    _library.impl(name, run, "CompositeExplicitAutograd")
    _library.impl(name, under_autograd, "Autograd", with_keyset=True)
    _library.impl(name, under_autocast, "AutocastCUDA")
    torch.library.register_fake(operator, fake, lib=_library)
    return operator  # type: ignore[no-any-return]


def is_lowered(tensor: Tensor | None) -> bool:
    """Whether autocast changes its type."""
    return tensor is not None and tensor.dtype in (torch.float32, torch.float16, torch.bfloat16)


def _only_the_backend_follows(keys: DispatchKeySet) -> bool:
    """Tracers, modes and subclasses all add a key, and must then see the operator."""
    bits = keys.raw_repr()
    if bits not in _is_plain:
        _is_plain[bits] = (keys & _BELOW_AUTOGRAD).highestPriorityTypeId() == DispatchKey.CUDA
    return _is_plain[bits]
