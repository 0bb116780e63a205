"""switch() gives a gated block one kernel for its gate, where nobody could tell the difference."""

import copy
import pickle

import pytest
import torch
from arrays import DEVICE, assert_exact, whole
from torch import nn
from torch.nn import functional
from transformers import GemmaConfig, LlamaConfig
from transformers.models.gemma.modeling_gemma import GemmaMLP
from transformers.models.llama.modeling_llama import LlamaMLP

from tilewright import _libraries
from tilewright.torch import switch
from tilewright.torch._gates import GatedBlock, Gating

BF16 = torch.bfloat16
SIZES = {"hidden_size": 32, "intermediate_size": 16, "num_attention_heads": 1}


class Block(nn.Module):
    def __init__(self, formula=None, bias=(True, True)):
        super().__init__()
        self.w1, self.w3 = (nn.Linear(16, 24, one) for one in bias)
        self.w2, self.formula = nn.Linear(24, 8), formula
        for parameter in self.parameters():
            parameter.data = whole(*parameter.shape, device="cpu").sign()

    def forward(self, x):
        return (
            self.formula(self, x)
            if self.formula
            else self.w2(self.w3(x) * functional.relu(self.w1(x)))
        )


@pytest.mark.usefixtures("no_probes")
@pytest.mark.parametrize(
    ("block", "gating"),
    [
        (LlamaMLP(LlamaConfig(**SIZES)), Gating("gate_proj", "up_proj", "down_proj", "silu")),
        (GemmaMLP(GemmaConfig(**SIZES)), Gating("gate_proj", "up_proj", "down_proj", "gelu_tanh")),
        (Block(), Gating("w1", "w3", "w2", "relu")),
    ],
)
def test_a_block_is_known_by_what_it_does(block, gating):
    own = type(block)
    for _ in range(2):
        switch(block)
    for one in (block, copy.deepcopy(block), pickle.loads(pickle.dumps(block))):
        assert (one.gating, type(one).__bases__, one.training) == (gating, (GatedBlock, own), True)
        assert one.state_dict().keys() == block.state_dict().keys()


def silu_of_gate(block, x):
    return functional.silu(block.w1(x))


@pytest.mark.usefixtures("no_probes")
@pytest.mark.parametrize(
    "block",
    [
        Block(lambda b, x: b.w2(silu_of_gate(b, x) + b.w3(x))),
        Block(lambda b, x: b.w2(silu_of_gate(b, x) * b.w3(x)) * 2),
        Block(lambda b, x: b.w2(silu_of_gate(b, x) * b.w3(x * 2))),
        Block(lambda b, x: b.w2(silu_of_gate(b, x) * b.w1(x))),
        Block(lambda b, x: (b.w2(silu_of_gate(b, x) * b.w3(x)),)),
        Block(lambda b, x: b.w2(functional.elu(b.w1(x)) * b.w3(x))),
        Block(lambda b, x: b.w2(silu_of_gate(b, x) * b.w3(x * 2 if b.training else x))),
        Block(lambda b, x: b.w2(silu_of_gate(b, x) * b.w3(x)) if x.dim() > 1 else x),
        Block(bias=(True, False)),
    ],
)
def test_anything_else_keeps_its_forward(block):
    assert switch(block) == ["w1", "w3", "w2"]
    assert type(block) is Block


@pytest.mark.usefixtures("no_probes")
def test_it_can_be_turned_off():
    block = Block()
    switch(block, fuse_gates=False)
    assert type(block) is Block


@pytest.mark.usefixtures("gpu")
class TestOnTheGpu:
    @pytest.fixture
    def block(self):
        block = Block().to(DEVICE, BF16)
        switch(block)
        assert any("gated" in kind for kind, _ in _libraries._last_used)
        _libraries._last_used.clear()
        return block

    @staticmethod
    def was_fused():
        return any("gated" in kind for kind, _ in _libraries._last_used)

    @pytest.mark.parametrize("compiled", [False, True])
    def test_inference_is_fused_and_training_is_not(self, block, compiled):
        x = whole(2, 9, 16, dtype=BF16).sign()
        run = torch.compile(block, fullgraph=True, backend="aot_eager") if compiled else block
        in_steps = run(x)
        assert not self.was_fused()
        with torch.no_grad():
            assert_exact(run(x), in_steps.detach())
        assert self.was_fused()

    @torch.no_grad()
    def test_a_later_hook_or_adapter_is_not_passed_over(self, block):
        x = whole(9, 16, dtype=BF16)
        with block.w1.register_forward_hook(lambda _, __, y: torch.zeros_like(y)):
            assert_exact(block(x), block.w2.bias.expand(9, 8))
        block.w3 = nn.Sequential(block.w3, nn.Dropout(1.0))
        assert_exact(block(x), block.w2.bias.expand(9, 8))
        assert not self.was_fused()
