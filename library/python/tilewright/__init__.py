"""Matrix products on NVIDIA's GPUs, from a library that holds only the kernels that you use."""

from importlib.metadata import version

from ._errors import BuildError, Error
from ._libraries import Library, build, load
from ._matmul import Activation, Arithmetic, matmul

__all__ = ["Activation", "Arithmetic", "BuildError", "Error", "Library", "build", "load", "matmul"]
__version__ = version(__name__)
