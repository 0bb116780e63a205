"""CuPy's arrays."""

from typing import Any

import cupy

from . import base


class CuPy(base.Framework):
    def place_of(self, array: Any) -> tuple[int, int | None]:
        device = array.device.id
        is_current = device == cupy.cuda.runtime.getDevice()
        return device, cupy.cuda.get_current_stream().ptr if is_current else None

    def on(self, device: int) -> Any:
        return cupy.cuda.Device(device)

    def architecture(self, device: int) -> int:
        return int(cupy.cuda.Device(device).compute_capability)

    def export(self, name: str, array: Any) -> Any:
        if not isinstance(array, cupy.ndarray):
            raise base.foreign(name, type(array), "cupy.ndarray")
        return (array if _has_plain_strides(array) else array.copy()).__dlpack__(stream=-1)

    def empty(self, like: Any, shape: base.Sides, steps: base.Sides, dtype: Any) -> tuple[Any, Any]:
        if dtype is None:
            dtype = base.RESULT_TYPES.get(like.dtype.name, like.dtype)
        array = cupy.empty(shape, dtype)
        return array, array.__dlpack__(stream=-1)

    def to_overwrite(self, name: str, array: Any) -> Any:
        exported = self.export(name, array)
        if not _has_plain_strides(array):
            raise ValueError(f"{name} has the strides {array.strides}, which cannot be written")
        return exported


def _has_plain_strides(array: Any) -> bool:
    """CuPy exports a stride wrongly if it is negative, or not a whole number of elements."""
    sides = zip(array.shape, array.strides, strict=True)
    return not any(side > 1 and (step < 0 or step % array.itemsize) for side, step in sides)


FRAMEWORK = CuPy()
