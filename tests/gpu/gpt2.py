"""gpt2.py: a training loop that leaks. It prints what PyTorch's own history gives each line."""

import collections
import gc
import time

import torch
from transformers import GPT2Config, GPT2LMHeadModel

from planting import end_with, paced


def build_model():
    with torch.device("cuda"):
        return GPT2LMHeadModel(GPT2Config(use_cache=False))


def predict(model, tokens):
    with torch.autocast("cuda", torch.bfloat16):
        return model(tokens, labels=tokens)


def train(model, optimiser, tokens):
    optimiser.zero_grad()
    output = predict(model, tokens)
    output.loss.backward()  # backward
    optimiser.step()
    return output.logits.detach()


def live_blocks():
    segments = torch.cuda.memory._snapshot()["segments"]
    blocks = (block for segment in segments for block in segment["blocks"])
    return [block for block in blocks if block["state"] == "active_allocated"]


def history_by_line():
    """Line 0 stands for the blocks that have no frame in this script."""
    sizes = collections.Counter()
    for block in live_blocks():
        lines = (each["line"] for each in block.get("frames", []) if each["filename"] == __file__)
        sizes[next(lines, 0)] += block["size"]
    return sizes


def main():
    has_history = torch.cuda.get_allocator_backend() == "native"
    if has_history:
        torch.cuda.memory._record_memory_history(stacks="python", max_entries=1000)
    start = time.monotonic()
    model = build_model()
    optimiser = torch.optim.AdamW(model.parameters())
    tokens = torch.randint(50257, (4, 256), device="cuda")
    train(model, optimiser, tokens)
    samples = []
    for _ in paced(24, start):
        logits = train(model, optimiser, tokens)
        samples.append(logits[:2].float())  # leaks
    with_activations = predict(model, tokens)
    gc.collect()
    gc.disable()
    end_with(
        loss=with_activations.loss.item(),
        history=history_by_line() if has_history else None,
        leaked=sum(sample.nbytes for sample in samples),
        allocated=torch.cuda.memory_allocated(),
        reserved=torch.cuda.memory_reserved(),
    )


main()
