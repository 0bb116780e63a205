"""PyTorch's tensors."""

from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import _C, Tensor
from torch.autograd import forward_ad

from . import base

RESULT_TYPES = {getattr(torch, a): getattr(torch, d) for a, d in base.RESULT_TYPES.items()}
PLAIN_CLASSES = (Tensor, torch.nn.Parameter)


class Torch(base.Framework):
    def place_of(self, array: Tensor) -> tuple[int, int | None]:
        if not array.is_cuda:
            raise ValueError(f"a is on {array.device}, and must be on a CUDA device")
        device = array.get_device()
        # The public way makes a Stream object, which takes as long as a launch.
        return device, _C._cuda_getCurrentRawStream(
            device
        ) if device == _C._cuda_getDevice() else None

    def on(self, device: int) -> AbstractContextManager[Any]:
        return torch.cuda.device(device)

    def architecture(self, device: int) -> int:
        major, minor = torch.cuda.get_device_capability(device)
        return 10 * major + minor

    def export(self, name: str, array: Tensor) -> Tensor:
        given = type(array)
        if given not in PLAIN_CLASSES:
            if not issubclass(given, Tensor):
                raise base.foreign(name, given, "torch.Tensor")
            if given.__torch_dispatch__ is not Tensor.__torch_dispatch__:
                raise base.foreign(name, given, "tensor with memory of its own")
        if array.requires_grad and _C.is_grad_enabled():
            raise ValueError(
                f"{name} requires a gradient, which tilewright.matmul does not give: "
                "use tilewright.torch, or torch.no_grad()"
            )
        if name == "a":  # Once for each call.
            if forward_ad._current_level >= 0:
                raise NotImplementedError("tilewright has no forward-mode derivatives")
            if _C._is_tracing():
                raise NotImplementedError(
                    "tilewright.matmul cannot be traced: use tilewright.torch"
                )
        # DLPack cannot say that elements are still to be negated, or are zeros with no memory.
        return array.clone() if array.is_neg() or array._is_zerotensor() else array

    def empty(self, like: Tensor, shape: tuple[int, ...], dtype: Any) -> tuple[Tensor, Tensor]:
        # By name, the shape is parsed faster.
        array = like.new_empty(size=shape, dtype=dtype or RESULT_TYPES.get(like.dtype))
        # A mode may have made one that has no memory.
        return array, array if type(array) is Tensor else self.export("out", array)

    def allocate(self, like: Tensor, size: int) -> tuple[int, object]:
        storage = torch.UntypedStorage(size, device=like.device)
        return storage.data_ptr(), storage

    def to_overwrite(self, name: str, array: Tensor) -> tuple[Tensor, Tensor]:
        if self.export(name, array) is not array or array.is_conj():
            raise ValueError(f"{name} is a conjugated or negated view, which cannot be written")
        torch.autograd.graph.increment_version(array)
        return array, array

    def is_conjugated(self, exported: Tensor) -> bool:
        return exported.is_conj()


FRAMEWORK = Torch()
