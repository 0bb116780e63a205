"""Products under stream capture, for a framework whose allocator knows nothing of graphs."""

from typing import Any, TypeVar, cast

from ._frameworks.base import Framework, Sides
from ._libraries import candidates, opened, router
from ._native import keep_for_graph

Array = TypeVar("Array")

_kept_until_exit: list[object] = []  # What no library could tie to its graph.


def multiply_under_capture(
    framework: Framework, a: Array, arguments: dict[str, Any], device: int, stream: int
) -> Array:
    """The graph owns its scratch memory, and keeps every array that the call has used."""
    recorder = _Recorder(framework)
    arguments = arguments | {"library_scratch": True}
    try:
        return router.multiply(cast(Framework, recorder), a, arguments, device, stream, candidates)
    finally:  # A call that fails may already have put the copying of an input into the graph.
        if not any(keep_for_graph(library, stream, recorder.kept) for library in opened()):
            _kept_until_exit.append(recorder.kept)


class _Recorder:
    """A framework that notes each array that it is shown or makes, and its export."""

    def __init__(self, framework: Framework) -> None:
        self._framework = framework
        self.kept: list[object] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._framework, name)

    def export(self, name: str, array: Any) -> Any:
        return self._keep(array, self._framework.export(name, array))

    def to_overwrite(self, name: str, array: Any) -> Any:
        return self._keep(array, self._framework.to_overwrite(name, array))

    def empty(self, like: Any, shape: Sides, steps: Sides, dtype: Any) -> tuple[Any, Any]:
        array, exported = self._framework.empty(like, shape, steps, dtype)
        return array, self._keep(array, exported)

    def _keep(self, array: Any, exported: Any) -> Any:
        self.kept += array, exported
        return exported
