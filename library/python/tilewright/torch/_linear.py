"""The class that switch() gives to a torch.nn.Linear."""

from torch import Tensor, nn

from ._operators import linear


class Linear(nn.Linear):
    """torch.nn.Linear on tilewright's kernels. Off the GPU it runs as that does."""

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias) if input.is_cuda else super().forward(input)
