"""The owners of arrays. Each is imported only once the program has imported it."""

import importlib
import sys

from .base import Framework, foreign

_ARRAY_CLASSES = {"torch": "Tensor", "cupy": "ndarray"}


class _ByClass(dict[type, Framework]):
    def __missing__(self, given: type) -> Framework:
        for module, name in _ARRAY_CLASSES.items():
            if module in sys.modules and issubclass(given, getattr(sys.modules[module], name)):
                self[given] = importlib.import_module(f"{__name__}.{module}").FRAMEWORK
                return self[given]
        raise foreign("a", given, "torch.Tensor or a cupy.ndarray")


FRAMEWORK_OF = _ByClass()
