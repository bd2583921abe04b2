"""frameworks.py LOOP [OPTION]: a framework's loop, which takes a turn for each line of input.

It answers with the microseconds of a step. bench/turns.py gives the turns.
"""

import sys
import time
from collections.abc import Callable
from typing import NamedTuple

# The arguments of _record_memory_history, whose default records native frames too.
HISTORIES = {"history": {}, "python-history": {"stacks": "python"}}


class Loop(NamedTuple):
    step: Callable[[], None]
    wait: Callable[[], None]
    steps_a_turn: int


def encoder_step() -> Callable[[], None]:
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


def torch_loop(make_step: Callable[[], Callable[[], None]], option: str) -> Loop:
    """Each step also copies a batch up and a number down, which a profile records."""
    import torch

    if option:
        torch.cuda.memory._record_memory_history(max_entries=100_000, **HISTORIES[option])
    train = make_step()
    batch = torch.zeros(1024)

    def step() -> None:
        train()
        batch.cuda().sum().item()

    return Loop(step, torch.cuda.synchronize, 3)


def cupy_loop(option: str) -> Loop:
    import cupy

    if option == "no-pool":
        cupy.cuda.set_allocator(None)
        cupy.cuda.set_pinned_memory_allocator(None)
    signals = [cupy.random.random(1 << power, cupy.float32) for power in (18, 19, 20)]

    def step() -> None:
        for signal in signals:
            cupy.sort(cupy.abs(cupy.fft.fft(signal)))

    return Loop(step, cupy.cuda.runtime.deviceSynchronize, 20)


def time_steps(loop: Loop, steps: int) -> float:
    start = time.perf_counter()
    for _ in range(steps):
        loop.step()
    loop.wait()
    return (time.perf_counter() - start) / steps * 1e6


def main(name: str, option: str = "") -> None:
    models = {"encoder": encoder_step, "gpt2": gpt2_step}
    loop = cupy_loop(option) if name == "cupy" else torch_loop(models[name], option)
    for _ in sys.stdin:
        time_steps(loop, 1)  # The other processes have had the GPU and the CPU's caches.
        print(time_steps(loop, loop.steps_a_turn), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
