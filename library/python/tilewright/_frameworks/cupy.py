"""CuPy's arrays."""

import functools
from typing import Any

import cupy

from .. import _native
from . import base

_LEGACY_STREAMS = (0, 1)
_MEMORY_ALLOCATION_ERROR = 2


class CuPy(base.Framework):
    ignores_capture = True

    def place_of(self, array: Any) -> tuple[int, int | None]:
        device = array.device.id
        is_current = device == cupy.cuda.runtime.getDevice()
        return device, cupy.cuda.get_current_stream().ptr if is_current else None

    def on(self, device: int) -> Any:
        return cupy.cuda.Device(device)

    def architecture(self, device: int) -> int:
        return int(cupy.cuda.Device(device).compute_capability)

    def graph_must_keep_arrays(self, stream: int) -> bool:
        # The legacy stream is never captured, and asking it is an error while another one is.
        if stream in _LEGACY_STREAMS or not cupy.cuda.runtime.streamIsCapturing(stream):
            return False
        # CUDA's own allocator adds nodes to the graph, which cannot be replayed unless they free.
        allocator = cupy.cuda.get_allocator()
        pool = getattr(allocator, "__self__", None)
        return not (
            allocator is cupy.cuda.malloc_async or isinstance(pool, cupy.cuda.MemoryAsyncPool)
        )

    def export(self, name: str, array: Any) -> Any:
        if not isinstance(array, cupy.ndarray):
            raise base.foreign(name, type(array), "cupy.ndarray")
        code = _code_of(array.dtype)
        if code:
            array = _bits_of(array)
        capsule = (array if _has_plain_strides(array) else array.copy()).__dlpack__(stream=-1)
        return (capsule, code) if code else capsule

    def empty(self, like: Any, shape: base.Sides, steps: base.Sides, dtype: Any) -> tuple[Any, Any]:
        dtype = _result_type(like.dtype) if dtype is None else cupy.dtype(dtype)
        if _code_of(dtype):
            array = cupy.empty(shape, f"u{dtype.itemsize}").view(dtype)
            return array, self.export("out", array)
        array = cupy.empty(shape, dtype)
        return array, array.__dlpack__(stream=-1)

    def to_overwrite(self, name: str, array: Any) -> Any:
        exported = self.export(name, array)
        if not _has_plain_strides(array):
            raise ValueError(f"{name} has the strides {array.strides}, which cannot be written")
        return exported

    def assign(self, target: Any, source: Any) -> None:
        if _code_of(source.dtype):
            target, source = _bits_of(target), _bits_of(source)
        target[...] = source

    def is_out_of_memory(self, error: BaseException) -> bool:
        if isinstance(error, cupy.cuda.runtime.CUDARuntimeError):  # With no pool.
            return bool(error.status == _MEMORY_ALLOCATION_ERROR)
        return isinstance(error, cupy.cuda.memory.OutOfMemoryError)


# These two are cached because NumPy takes microseconds to name a type.
@functools.cache
def _code_of(dtype: Any) -> int | None:
    """CuPy can hold the types of ml_dtypes, but cannot export, allocate or copy fp8, nor bfloat16
    before release 14. So it does all that to their bits, and DLPack's code goes beside them.
    """
    return _native.CODES_BEYOND_NUMPY.get(dtype.name)


@functools.cache
def _result_type(dtype: Any) -> Any:
    return cupy.dtype(_native.RESULT_TYPES.get(dtype.name, dtype))


def _bits_of(array: Any) -> Any:
    return array.view(f"u{array.itemsize}")


def _has_plain_strides(array: Any) -> bool:
    """CuPy exports a stride wrongly if it is negative, or not a whole number of elements."""
    size = array.itemsize
    for side, step in zip(array.shape, array.strides, strict=True):
        if side > 1 and (step < 0 or step % size):
            return False
    return True


FRAMEWORK = CuPy()
