"""Finds blocks that are `down(activation(gate(x)) * up(x))`, and fuses all but `down`."""

import functools
import operator
from typing import Any, NamedTuple

import torch
from torch import Tensor, fx, nn
from torch.nn import functional
from torch.nn.modules import module as modules

from .._matmul import Activation
from ._operators import fused_linear

FUSED_TYPES = (torch.bfloat16, torch.float16)
_FUNCTION_NAMES = {"torch", "nn", "functional", "F", "silu", "relu", "gelu"}
_ACTIVATIONS: dict[tuple[object, object], Activation] = {
    (functional.silu, "none"): "silu",
    (functional.relu, "none"): "relu",
    (functional.gelu, "none"): "gelu",
    (functional.gelu, "tanh"): "gelu_tanh",
}


class Gating(NamedTuple):
    """The layers are named as children of the block."""

    gate: str
    up: str
    down: str
    activation: Activation


class GatedBlock(nn.Module):
    """Comes before a block's own class, which still runs wherever a part could be missed."""

    _tilewright_gating: Gating
    _tilewright_classes: tuple[type, ...]  # Of the children when it was traced.

    def forward(self, *arguments: Any, **named: Any) -> Any:
        if named or not _may_fuse(self, *arguments):
            return super().forward(*arguments, **named)
        (x,), gating = arguments, self._tilewright_gating
        layers: dict[str, Any] = self._modules
        gate, up, down = layers[gating.gate], layers[gating.up], layers[gating.down]
        return down(
            fused_linear(
                x, up.weight, up.bias, gating.activation, gate=gate.weight, gate_bias=gate.bias
            )
        )

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Its class has no name that pickle could look up."""
        parts = type(self).__bases__[1], self._tilewright_gating, self._tilewright_classes
        return _new_block, parts, self.__getstate__()  # type: ignore[no-untyped-call]


def gating_of(block: nn.Module) -> Gating | None:
    """It goes by what `forward` does, and not by the names of its layers."""
    if "forward" in vars(block) or not _only_calls_its_children(block) or _is_watched(block):
        return None
    try:
        return _match(block, _Tracer().trace(block))
    except Exception:  # A block may do anything with its input, and is then left as it is.
        return None


def fuse(block: nn.Module, gating: Gating) -> None:
    own: type = type(block)
    block.__class__ = _gated_class(own, gating, _classes_in(block))


@functools.cache
def _gated_class(own: type, gating: Gating, classes: tuple[type, ...]) -> type[GatedBlock]:
    fields = {"_tilewright_gating": gating, "_tilewright_classes": classes}
    return type(own.__name__, (GatedBlock, own), fields)


def _new_block(*parts: Any) -> GatedBlock:
    return object.__new__(_gated_class(*parts))


def _only_calls_its_children(block: nn.Module) -> bool:
    """A trace would miss a condition, a context or an assignment, but each needs another name."""
    code = type(block).forward.__code__
    return not code.co_freevars and set(code.co_names) <= block._modules.keys() | _FUNCTION_NAMES


def _may_fuse(block: GatedBlock, x: Tensor) -> bool:
    dtype = torch.get_autocast_dtype("cuda") if torch.is_autocast_enabled() else x.dtype
    return (
        not torch.is_grad_enabled()
        and x.is_cuda
        and dtype in FUSED_TYPES
        and _classes_in(block) == block._tilewright_classes
        and not _is_watched(block)
    )


def _classes_in(block: nn.Module) -> tuple[type, ...]:
    return tuple(map(type, block._modules.values()))


def _is_watched(block: nn.Module) -> bool:
    """Whether a hook or a replaced `forward` expects its children to be called."""
    if modules._global_forward_hooks or modules._global_forward_pre_hooks:
        return True
    for child in block._modules.values():
        if child is not None and (
            child._forward_hooks or child._forward_pre_hooks or "forward" in child.__dict__
        ):
            return True
    return False


class _Tracer(fx.Tracer):
    def is_leaf_module(self, m: nn.Module, module_qualified_name: str) -> bool:
        return isinstance(m, nn.Linear)


def _match(block: nn.Module, graph: fx.Graph) -> Gating | None:
    def layer(node: object, given: object) -> str:
        if isinstance(node, fx.Node) and node.op == "call_module" and node.args == (given,):
            return str(node.target)
        return ""

    x, *steps, product, last, output = graph.nodes
    if len(steps) != 3 or product.target is not operator.mul or output.args != (last,):
        return None
    for activated, other in (product.args, product.args[::-1]):
        function = activated.target, activated.kwargs.get("approximate", "none")
        if function in _ACTIVATIONS and len(activated.args) == 1:
            names = layer(activated.args[0], x), layer(other, x), layer(last, product)
            if (
                all(names)
                and len(set(names)) == 3
                and _lie_alike(*map(block.get_submodule, names[:2]))
            ):
                return Gating(*names, _ACTIVATIONS[function])
    return None


def _lie_alike(*layers: nn.Module) -> bool:
    gate, up = (
        [(one.shape, one.stride(), one.dtype) for one in layer.parameters()] for layer in layers
    )
    return gate == up
