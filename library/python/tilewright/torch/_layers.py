"""Switches a model's linear layers over to tilewright's kernels."""

import sys
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .._libraries import building_what_is_missing
from ._operators import linear
from ._registration import is_lowered


class Linear(nn.Linear):
    """torch.nn.Linear on tilewright's kernels. Off the GPU it runs as that does."""

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias) if input.is_cuda else super().forward(input)


def switch(
    model: nn.Module, *, autocast: torch.dtype | None = None, training: bool | None = None
) -> list[str]:
    """Makes the model's torch.nn.Linear and transformers' Conv1D layers run tilewright's kernels.

    The kernels that no loaded library has are built now. The layers keep their parameters and
    hooks. One with a `forward` or a class of weights of its own is left as it is.

    Args:
        autocast: The type of the torch.autocast that it will run under; by default, the current.
        training: Whether to build for gradients too; by default, if a parameter requires one.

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
    # First, so that a failure leaves the model as it was.
    with (
        building_what_is_missing(),
        torch.autograd.set_multithreading_enabled(False),  # The line above holds in one thread.
        torch.inference_mode(False),
        torch.autocast("cuda", enabled=False),
    ):
        for probe in dict.fromkeys(_Probe.of(layer, autocast) for layer in layers.values()):
            probe.run(training)
    for layer in layers.values():
        layer.__class__ = classes[type(layer)]
    return list(layers)


def _our_classes() -> dict[type, type[nn.Module]]:
    ours: list[type[nn.Module]] = [Linear]
    if "transformers.pytorch_utils" in sys.modules:
        from ._conv1d import Conv1D

        ours.append(Conv1D)
    return {known: one for one in ours for known in (one, one.__bases__[0])}


def _is_plain(weight: object) -> bool:
    """Quantised and sharded weights are of classes that have their own products."""
    return type(weight) in (nn.Parameter, Tensor)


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
        features, inputs = self.shape
        x = torch.zeros(2, inputs, dtype=self.dtype, device=self.device, requires_grad=training)
        weight = (
            x.new_zeros(features, inputs) if self.has_rows else x.new_zeros(inputs, features).t()
        )
        bias = x.new_zeros(features) if self.has_bias else None
        y = linear(x, weight.requires_grad_(training), bias)
        if training:
            y.backward(torch.zeros_like(y))
