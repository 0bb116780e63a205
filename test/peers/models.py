"""Checks and times randomly initialised Hugging Face models, switched over and as they come.

Usage: models.py LIBRARY {llama,unfused,gpt2,host,kernels}...
"""

import copy
import re
import time
from functools import partial

import torch
import transformers
from timing import captured, elapsed_ms, in_turns, run_cases
from torch.profiler import ProfilerActivity, profile

import tilewright
import tilewright.torch

GPT2 = transformers.GPT2Config()
LLAMA = transformers.LlamaConfig(  # Four layers of Llama-3-8B.
    num_hidden_layers=4,
    vocab_size=128_256,
    hidden_size=4096,
    intermediate_size=14_336,
    num_attention_heads=32,
    num_key_value_heads=8,
    max_position_embeddings=8192,
)
CONTEXT = 1024
MOST_ERROR = 1.1  # As a multiple of the stock model's.


def stock_and_switched(config, **options):
    torch.manual_seed(0)
    with torch.device("cuda"):
        stock = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    ours = copy.deepcopy(stock)
    return stock, ours, len(tilewright.torch.switch(ours, **options))


def random_tokens(model, *shape):
    return torch.randint(model.config.vocab_size, shape, device="cuda")


def back_to_back(work, count=4):
    """As in a real loop, the host may queue one step while the GPU ends the last."""

    def repeat():
        for _ in range(count):
            work()

    return elapsed_ms(repeat) / count


def report(label, works, rounds, unit="ms", clock=back_to_back):
    theirs, ours = in_turns(*works, rounds=rounds, clock=clock)
    print(f"{label}: {ours:.3f} {unit}; stock {theirs:.3f} {unit}, {theirs / ours:.3f}", flush=True)


def logits_and_gradients(model, tokens):
    output = model(tokens, labels=tokens)
    return [output.logits.detach(), *torch.autograd.grad(output.loss, model.parameters())]


def all_results(model, tokens):
    with torch.no_grad():
        inferred = model(tokens).logits
    return [inferred, *logits_and_gradients(model, tokens)]


def check_results(stock, ours, tokens):
    """Both round to bf16 at every step, so each is compared with the same weights in f32."""
    models = (ours.eval(), stock.eval(), copy.deepcopy(stock).float())
    errors = [
        [((one - right).norm() / right.norm()).item() for one in (own, theirs)]
        for own, theirs, right in zip(*(all_results(m, tokens) for m in models), strict=True)
    ]
    worst = max(own / theirs for own, theirs in errors[2:])
    for label, (own, theirs) in zip(("inference", "training"), errors, strict=False):
        print(f"Error of the logits in {label}: {own:.5f}; stock {theirs:.5f}")
    print(f"Of {len(errors) - 2} gradients: at most {worst:.3f} times the stock model's")
    assert all(own <= MOST_ERROR * theirs for own, theirs in errors)


def check_kernels(label, work, products):
    """Each product of a linear layer must have launched one of our GEMM kernels."""
    with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as trace:
        work()
        torch.cuda.synchronize()
    counts = {event.key: event.count for event in trace.key_averages()}
    launched = sum(
        count for name, count in counts.items() if re.search(r"sm\d+_\w*mma_\w+_[nt]{2}_\d+x", name)
    )
    stock = sum(counts.get(f"aten::{name}", 0) for name in ("mm", "addmm", "linear"))
    print(f"{label}: {products} products, {launched} of our kernels, {stock} stock products")
    assert (launched, stock) == (products, 0)


def decoding(model, batch):
    """One step after a prompt, which leaves the cache as it found it."""
    cache = transformers.StaticCache(model.config, max_cache_len=CONTEXT + 1)
    model(random_tokens(model, batch, CONTEXT), past_key_values=cache, logits_to_keep=1)
    token = random_tokens(model, batch, 1)

    def step():
        model(token, past_key_values=cache)
        for layer in cache.layers:
            layer.cumulative_length -= 1

    step()
    return step


def llama(**options):
    *models, _ = stock_and_switched(LLAMA, **options)
    check_results(*models, random_tokens(models[0], 2, 512))
    with torch.no_grad():
        for length in (256, 512, 1024, 2048, 4096):
            prompt = random_tokens(models[0], 1, length)
            report(f"Prefill of {length}", [partial(model, prompt) for model in models], 25)
        for batch in (1, 16, 64):
            steps = [decoding(model, batch) for model in models]
            report(f"Decoding {batch}, captured", list(map(captured, steps)), 31)
            report(f"Decoding {batch}, eager", steps, 21)


def gpt2():
    *models, _ = stock_and_switched(GPT2)
    tokens = random_tokens(models[0], 8, 1024)
    check_results(*models, tokens[:2])

    def step(model, optimizer):
        model(tokens, labels=tokens).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    steps = [
        partial(step, one.train(), torch.optim.AdamW(one.parameters(), fused=True))
        for one in models
    ]
    report("GPT-2's training step", steps, 7)


def kernels():
    """Run it last, because PyTorch's profiler leaves every later launch slower."""
    for config in (GPT2, LLAMA):
        _, model, layers = stock_and_switched(config)
        name, tokens = config.model_type, random_tokens(model, 2, 512)
        check_kernels(f"{name}, training", partial(logits_and_gradients, model, tokens), 3 * layers)
        gates = config.num_hidden_layers * (config is LLAMA)  # Each shares a kernel with a layer.
        with torch.no_grad():
            check_kernels(f"{name}, prefill", partial(model, tokens), layers - gates)
            if config is LLAMA:
                check_kernels(f"{name}, decoding", decoding(model, 1), layers - gates)


def host(calls=200):
    """The GPU's queue has room for all the calls, so none waits."""

    def microseconds(call):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return 1e6 * (time.perf_counter() - start) / calls

    for m, n, k in ((64, 64, 64), (16, 4096, 4096), (1024, 1024, 1024), (64, 64, 65_536)):
        a, weight = (torch.randn(rows, k, device="cuda", dtype=torch.bfloat16) for rows in (m, n))
        for ours in (tilewright.matmul, tilewright.torch.matmul):
            works = [partial(matmul, a, weight.T) for matmul in (torch.matmul, ours)]
            name = "matmul" if ours is tilewright.matmul else "operator"
            report(f"Host, {name}, {m}x{n}x{k}", works, 21, "us", clock=microseconds)


if __name__ == "__main__":
    unfused = partial(llama, fuse_gates=False)
    run_cases(
        __doc__,
        {"llama": llama, "unfused": unfused, "gpt2": gpt2, "host": host, "kernels": kernels},
    )
