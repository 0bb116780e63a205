"""PyTorch operators on tilewright's kernels, and a call that gives them to a model's layers."""

from ._layers import switch
from ._linear import Linear
from ._operators import fused_linear, linear, matmul

__all__ = ["Linear", "fused_linear", "linear", "matmul", "switch"]
