"""What a product needs from the owner of its arrays, beyond DLPack. Neither is imported early."""

import sys
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any

RESULT_TYPES = {
    "float8_e4m3fn": "bfloat16",
    "float8_e5m2": "bfloat16",
    "int8": "int32",
    "uint8": "int32",
}


class Framework(ABC):
    """native/ calls the methods from `export` on."""

    @abstractmethod
    def device_of(self, array: Any) -> int: ...

    @abstractmethod
    def current_device(self) -> int: ...

    @abstractmethod
    def on(self, device: int) -> AbstractContextManager[Any]: ...

    @abstractmethod
    def stream(self, device: int) -> int: ...

    @abstractmethod
    def architecture(self, device: int) -> int: ...

    @abstractmethod
    def export(self, name: str, array: Any) -> Any:
        """What native/dlpack.hpp reads. It waits for nothing."""

    @abstractmethod
    def empty(self, like: Any, shape: tuple[int, ...], dtype: Any) -> Any:
        """With no `dtype`, it has the type of a product of `like`."""

    @abstractmethod
    def allocate(self, like: Any, size: int) -> tuple[int, object]:
        """The address of so many bytes, and what keeps them."""

    @abstractmethod
    def to_overwrite(self, name: str, array: Any) -> Any:
        """The array itself, unless it would be exported as a copy."""

    def is_conjugated(self, exported: Any) -> bool:
        return False

    def packed(self, array: Any, shape: tuple[int, ...], by_columns: bool) -> Any:
        """A copy that is broadcast to this shape."""
        if by_columns:
            copy = self.empty(array, (*shape[:-2], shape[-1], shape[-2]), array.dtype).mT
        else:
            copy = self.empty(array, shape, array.dtype)
        copy[...] = array
        return copy


class Torch(Framework):
    def __init__(self) -> None:
        import torch

        self._torch = torch
        self.result_types = {getattr(torch, a): getattr(torch, d) for a, d in RESULT_TYPES.items()}

    def device_of(self, array: Any) -> int:
        if self._torch.autograd.forward_ad._current_level >= 0:
            raise NotImplementedError("tilewright has no forward-mode derivatives")
        if self._torch._C._is_tracing():
            raise NotImplementedError("tilewright.matmul cannot be traced: use tilewright.torch")
        return self._gpu_of(array)

    def _gpu_of(self, array: Any) -> int:
        if not array.is_cuda:
            raise ValueError(f"a is on {array.device}, and must be on a CUDA device")
        device: int = array.get_device()
        return device

    def current_device(self) -> int:
        return self._torch._C._cuda_getDevice()

    def on(self, device: int) -> AbstractContextManager[Any]:
        return self._torch.cuda.device(device)

    def stream(self, device: int) -> int:
        # The public way makes a Stream object, which takes as long as a launch.
        return self._torch._C._cuda_getCurrentRawStream(device)

    def architecture(self, device: int) -> int:
        major, minor = self._torch.cuda.get_device_capability(device)
        return 10 * major + minor

    def export(self, name: str, array: Any) -> Any:
        torch = self._torch
        if not isinstance(array, torch.Tensor):
            raise _foreign(name, array, "torch.Tensor")
        if type(array).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
            raise _foreign(name, array, "tensor with memory of its own")
        if array.requires_grad and torch.is_grad_enabled():
            raise ValueError(
                f"{name} requires a gradient, which tilewright.matmul does not give: "
                "use tilewright.torch, or torch.no_grad()"
            )
        # DLPack cannot say that elements are still to be negated, or are zeros with no memory.
        return array.clone() if array.is_neg() or array._is_zerotensor() else array

    def empty(self, like: Any, shape: tuple[int, ...], dtype: Any) -> Any:
        dtype = dtype or self.result_types.get(like.dtype)
        return like.new_empty(size=shape, dtype=dtype)  # By name, the shape is parsed faster.

    def allocate(self, like: Any, size: int) -> tuple[int, object]:
        storage = self._torch.UntypedStorage(size, device=like.device)
        return storage.data_ptr(), storage

    def is_conjugated(self, exported: Any) -> bool:
        return bool(exported.is_conj())

    def to_overwrite(self, name: str, array: Any) -> Any:
        self.export(name, array)
        if array.is_conj() or array.is_neg():
            raise ValueError(f"{name} is a conjugated or negated view, which cannot be written")
        self._torch.autograd.graph.increment_version(array)
        return array


class CuPy(Framework):
    def __init__(self) -> None:
        import cupy

        self._cupy = cupy

    def device_of(self, array: Any) -> int:
        return int(array.device.id)

    def current_device(self) -> int:
        return int(self._cupy.cuda.runtime.getDevice())

    def on(self, device: int) -> Any:
        return self._cupy.cuda.Device(device)

    def stream(self, device: int) -> int:
        return int(self._cupy.cuda.get_current_stream().ptr)

    def architecture(self, device: int) -> int:
        return int(self._cupy.cuda.Device(device).compute_capability)

    def export(self, name: str, array: Any) -> Any:
        if not isinstance(array, self._cupy.ndarray):
            raise _foreign(name, array, "cupy.ndarray")
        return (array if _has_plain_strides(array) else array.copy()).__dlpack__(stream=-1)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: Any) -> Any:
        if dtype is None:
            dtype = RESULT_TYPES.get(like.dtype.name, like.dtype)
        return self._cupy.empty(shape, dtype)

    def allocate(self, like: Any, size: int) -> tuple[int, object]:
        memory = self._cupy.cuda.alloc(size)
        return memory.ptr, memory

    def to_overwrite(self, name: str, array: Any) -> Any:
        self.export(name, array)
        if not _has_plain_strides(array):
            raise ValueError(f"{name} has the strides {array.strides}, which cannot be written")
        return array


def _has_plain_strides(array: Any) -> bool:
    """CuPy exports a stride wrongly if it is negative, or not a whole number of elements."""
    sides = zip(array.shape, array.strides, strict=True)
    return not any(side > 1 and (step < 0 or step % array.itemsize) for side, step in sides)


_ARRAY_CLASSES: tuple[tuple[str, str, type[Framework]], ...] = (
    ("torch", "Tensor", Torch),
    ("cupy", "ndarray", CuPy),
)
_by_class: dict[type, Framework] = {}


def framework_of(array: object) -> Framework:
    if known := _by_class.get(type(array)):
        return known
    for module, name, framework in _ARRAY_CLASSES:
        if module in sys.modules and isinstance(array, getattr(sys.modules[module], name)):
            return _by_class.setdefault(type(array), framework())
    raise _foreign("a", array, "torch.Tensor or a cupy.ndarray")


def _foreign(name: str, array: object, wanted: str) -> TypeError:
    given = type(array)
    return TypeError(f"{name} must be a {wanted}, not {given.__module__}.{given.__qualname__}")
