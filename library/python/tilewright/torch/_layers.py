"""Switches a model's linear layers over to tilewright's kernels."""

import sys
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .._frameworks.torch import PLAIN_CLASSES
from .._libraries import building_what_is_missing
from ._gates import FUSED_TYPES, fuse, gating_of
from ._linear import Linear
from ._operators import fused_linear, linear
from ._registration import is_lowered


def switch(
    model: nn.Module,
    *,
    autocast: torch.dtype | None = None,
    training: bool | None = None,
    fuse_gates: bool = True,
) -> list[str]:
    """Makes the model's torch.nn.Linear and transformers' Conv1D layers run tilewright's kernels.

    The kernels that no loaded library has are built now. The layers keep their parameters and
    hooks. One with a `forward` or a class of weights of its own is left as it is.

    Args:
        autocast: The type of the torch.autocast that it will run under; by default, the current.
        training: Whether to build for gradients too; by default, if a parameter requires one.
        fuse_gates: Whether a SwiGLU or GeGLU block takes one kernel while gradients are off.

    Returns:
        The names of the layers that now run tilewright's kernels.
    """
    if autocast is None and torch.is_autocast_enabled("cuda"):
        autocast = torch.get_autocast_dtype("cuda")
    if training is None:
        training = any(parameter.requires_grad for parameter in model.parameters())
    classes = _our_classes()
    layers = {
        name: layer
        for name, layer in model.named_modules()
        if type(layer) in classes and "forward" not in vars(layer) and _is_plain(layer.weight)
    }
    switched = set(layers.values())
    blocks = {
        block: gating
        for block in model.modules()
        if fuse_gates and _has_three_of(block, switched) and (gating := gating_of(block))
    }
    ups = [block.get_submodule(gating.up) for block, gating in blocks.items()]
    # First, so that a failure leaves the model as it was.
    with (
        building_what_is_missing(),
        torch.autograd.set_multithreading_enabled(False),  # The line above holds in one thread.
        torch.inference_mode(False),
        torch.autocast("cuda", enabled=False),
    ):
        for probe in dict.fromkeys(_Probe.of(layer, autocast) for layer in layers.values()):
            probe.run(training)
        for probe in dict.fromkeys(_Probe.of(up, autocast) for up in ups):
            probe.run_gated()
    for layer in layers.values():
        layer.__class__ = classes[type(layer)]
    for block in blocks:
        fuse(block)
    return list(layers)


def _our_classes() -> dict[type, type[nn.Module]]:
    ours: list[type[nn.Module]] = [Linear]
    if "transformers.pytorch_utils" in sys.modules:
        from ._conv1d import Conv1D

        ours.append(Conv1D)
    return {known: one for one in ours for known in (one, one.__bases__[0])}


def _has_three_of(block: nn.Module, layers: set[nn.Module]) -> bool:
    """Beside them it may have only an activation, which has no parts."""
    others = [child for child in block.children() if child not in layers]
    linears = [
        child for child in block.children() if child in layers and isinstance(child, nn.Linear)
    ]
    return len(linears) == 3 and len(others) <= 1 and not any(child._modules for child in others)


def _is_plain(weight: object) -> bool:
    """Quantised and sharded weights are of classes that have their own products."""
    return type(weight) in PLAIN_CLASSES


class _Probe(NamedTuple):
    """A tiny layer that needs the same kernels as a real one."""

    shape: tuple[int, ...]
    has_rows: bool
    has_bias: bool
    dtype: torch.dtype
    device: torch.device

    @classmethod
    def of(cls, layer: nn.Module, autocast: torch.dtype | None) -> "_Probe":
        assert isinstance(layer.weight, Tensor)
        weight = layer.weight if isinstance(layer, nn.Linear) else layer.weight.t()
        return cls(
            shape=tuple(min(side, 2) for side in weight.shape),  # A side of 1 lies in either order.
            has_rows=weight.is_contiguous(),
            has_bias=layer.bias is not None,
            dtype=autocast if autocast and is_lowered(weight) else weight.dtype,
            device=weight.device if weight.is_cuda else torch.device("cuda"),
        )

    def run(self, training: bool) -> None:
        x, weight, bias = self._operands()
        y = linear(x.requires_grad_(training), weight.requires_grad_(training), bias)
        if training:
            y.backward(torch.zeros_like(y))

    def run_gated(self) -> None:
        if self.dtype in FUSED_TYPES:
            x, weight, bias = self._operands()
            fused_linear(x, weight, bias, gate=weight, gate_bias=bias)

    def _operands(self) -> tuple[Tensor, Tensor, Tensor | None]:
        features, inputs = self.shape
        x = torch.zeros(2, inputs, dtype=self.dtype, device=self.device)
        weight = (
            x.new_zeros(features, inputs) if self.has_rows else x.new_zeros(inputs, features).t()
        )
        return x, weight, x.new_zeros(features) if self.has_bias else None
