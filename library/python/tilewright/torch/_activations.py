"""Says which of the kernels' activations a call in a `forward` amounts to, at this moment."""

from functools import partial
from types import CodeType
from typing import Any

from torch import nn
from torch.nn import functional

from .._matmul import Activation
from ._expressions import INPUT, Call, Name, expression_of, value_of

_SILU, _RELU, _GELU = functional.silu, functional.relu, functional.gelu

# For each class of module whose `forward` is one call: that code, the call, and its globals.
_FORWARDS: dict[type, tuple[CodeType, Call, dict[str, Any]]] = {}


def read_forward(module: nn.Module | None) -> None:
    """Lets activation_of_module() know its class. torch.compile could not trace this part."""
    forward: Any = getattr(type(module), "forward", None)
    call = expression_of(forward, operations=1)
    if isinstance(call, Call) and call.argument == Name(INPUT):
        _FORWARDS[type(module)] = forward.__code__, call, forward.__globals__


def activation_of_module(module: nn.Module | None) -> Activation | None:
    known = _FORWARDS.get(type(module))
    if known is None:
        return None
    code, call, names = known
    return activation_of_call(call, module, names) if only_runs(module, code) else None


def activation_of_call(call: Call, module: object, names: dict[str, Any]) -> Activation | None:
    """`call` is from the `forward` of `module`, whose globals are `names`."""
    function = value_of(call.function, module, names)
    approximate = "none"
    if isinstance(function, partial) and not function.args:
        approximate = function.keywords.get("approximate", approximate)
        function = function.func
    for key, term in call.options:
        if key == "approximate":
            approximate = value_of(term, module, names)
    if function is _GELU:
        return "gelu" if approximate == "none" else "gelu_tanh" if approximate == "tanh" else None
    return "silu" if function is _SILU else "relu" if function is _RELU else None


def only_runs(module: Any, code: CodeType) -> bool:
    """Whether calling it runs a `forward` with this code, and none of its own hooks."""
    own = type(module)
    return (
        getattr(own.forward, "__code__", None) is code
        and own.__call__ is nn.Module.__call__
        and "forward" not in module.__dict__
        and not module._forward_hooks
        and not module._forward_pre_hooks
    )
