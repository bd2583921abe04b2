"""training.py: one rank of a PyTorch job that leaks until it is stopped. The ranks share a GPU."""

import os
import time

import torch

MIB = 1 << 20


def build_model():
    layer = torch.nn.TransformerEncoderLayer(256, 8, 1024, batch_first=True)
    return torch.nn.parallel.DistributedDataParallel(torch.nn.TransformerEncoder(layer, 2).cuda())


def remember(kept, seconds):
    while len(kept) < seconds * 4:
        kept.append(torch.empty(64 * MIB // 4, device="cuda"))


def main():
    torch.distributed.init_process_group("gloo")
    table = torch.empty(320 * MIB // 4, device="cuda")  # holds 320
    model = build_model()
    optimiser = torch.optim.AdamW(model.parameters())
    kept, start = [table], None
    while not start or time.monotonic() - start < 20:
        optimiser.zero_grad()
        model(torch.randn(16, 128, 256).cuda()).square().mean().backward()
        optimiser.step()
        if not start:
            start = time.monotonic()
            os.write(1, b"ready\n")
        remember(kept, time.monotonic() - start)


main()
