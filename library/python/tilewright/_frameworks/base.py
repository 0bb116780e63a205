"""What a product needs from the owner of its arrays, beyond DLPack."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any

Sides = tuple[int, ...]


class Framework(ABC):
    """native/ calls the methods from `export` on."""

    # Whether its allocator may hand out memory that a captured graph still uses. Only then is
    # it asked `graph_must_keep_arrays`.
    ignores_capture = False

    @abstractmethod
    def place_of(self, array: Any) -> tuple[int, int | None]:
        """Its device and, if that is the current one, the current stream."""

    @abstractmethod
    def on(self, device: int) -> AbstractContextManager[Any]: ...

    @abstractmethod
    def architecture(self, device: int) -> int: ...

    def refuse_tracing(self) -> None:  # noqa: B027
        """Raises if calls are being recorded, because a product would be left out."""

    def graph_must_keep_arrays(self, stream: int) -> bool:
        """Whether the stream is being captured, unknown to the current allocator."""
        return False

    @abstractmethod
    def export(self, name: str, array: Any) -> Any:
        """What native/array.cpp reads. It waits for nothing."""

    @abstractmethod
    def empty(self, like: Any, shape: Sides, steps: Sides, dtype: Any) -> tuple[Any, Any]:
        """A new array on the current device, and its export. `steps` are those of a packed one.

        With no `dtype`, it has the type of a product of `like`.
        """

    @abstractmethod
    def to_overwrite(self, name: str, array: Any) -> Any:
        """Its export. It is refused if that would be of a copy."""

    def assign(self, target: Any, source: Any) -> None:
        target[...] = source

    @abstractmethod
    def is_out_of_memory(self, error: BaseException) -> bool:
        """Whether that is why `empty` raised it."""

    def is_conjugated(self, exported: Any) -> bool:
        return False


def foreign(name: str, given: type, wanted: str) -> TypeError:
    return TypeError(f"{name} must be a {wanted}, not {given.__module__}.{given.__qualname__}")
