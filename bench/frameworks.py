"""frameworks.py torch|cupy on|off: times a loop with the framework's own allocator on or off."""

import os
import statistics
import sys
import time
from collections.abc import Callable


def report(name: str, step: Callable[[], None], wait: Callable[[], None], steps: int) -> None:
    """Prints the microseconds of a step: the median of seven batches, after two to warm up."""
    times = []
    for _ in range(9):
        start = time.perf_counter()
        for _ in range(steps):
            step()
        wait()
        times.append((time.perf_counter() - start) / steps * 1e6)
    print(f"{name}\t{statistics.median(times[2:]):.1f}")


def torch_step() -> Callable[[], None]:
    import torch

    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(256, 8, 1024, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).cuda()
    optimiser = torch.optim.AdamW(model.parameters())
    tokens, targets = torch.randn(2, 16, 128, 256, device="cuda")

    def step() -> None:
        optimiser.zero_grad()
        (model(tokens) - targets).square().mean().backward()
        optimiser.step()

    return step


def gpt2_step() -> Callable[[], None]:
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel

    torch.manual_seed(0)
    with torch.device("cuda"):
        model = GPT2LMHeadModel(GPT2Config(use_cache=False))
        tokens = torch.randint(model.config.vocab_size, (8, 512))
    optimiser = torch.optim.AdamW(model.parameters())

    def step() -> None:
        optimiser.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            loss = model(tokens, labels=tokens).loss
        loss.backward()
        optimiser.step()

    return step


def time_torch(own_allocator: bool) -> None:
    if not own_allocator:
        os.environ["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"
    import torch

    report("PyTorch step", torch_step(), torch.cuda.synchronize, 8)


def time_cupy(own_allocator: bool) -> None:
    import cupy

    if not own_allocator:
        cupy.cuda.set_allocator(None)
        cupy.cuda.set_pinned_memory_allocator(None)
    signals = [cupy.random.random(1 << power, cupy.float32) for power in (18, 19, 20)]

    def step() -> None:
        for signal in signals:
            cupy.sort(cupy.abs(cupy.fft.fft(signal)))

    report("CuPy loop", step, cupy.cuda.runtime.deviceSynchronize, 20)


if __name__ == "__main__":
    {"torch": time_torch, "cupy": time_cupy}[sys.argv[1]](sys.argv[2] == "on")
