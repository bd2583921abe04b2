"""exhaustion.py JOB: programs that run out of memory, whatever the size of the GPU."""

import datetime
import os
import statistics
import sys
import time

from planting import GIB, MIB, end_with, paced

if sys.argv[1] != "cupy_request":
    import torch

WIDTH = 16384  # a square layer of floats has 1 GiB


def share_of_gpu(share, unit):
    return int(torch.cuda.mem_get_info()[1] * share / unit)


def build_model(layers):
    return torch.nn.Sequential(
        *(torch.nn.Linear(WIDTH, WIDTH, bias=False, device="cuda") for _ in range(layers))
    )


def train(model, optimiser, rows):
    optimiser.zero_grad()
    output = model(torch.randn(rows, WIDTH, device="cuda"))
    output.square().mean().backward()
    optimiser.step()
    return output.detach()


def leak():
    start = time.monotonic()
    model = build_model(1)
    optimiser = torch.optim.AdamW(model.parameters())
    size = train(model, optimiser, 512).nbytes
    # The copies reach the size of the GPU in 60 steps.
    copies = share_of_gpu(1 / 60, size) + 1
    outputs = []
    for _ in paced(60, start):
        output = train(model, optimiser, 512)
        outputs.append(output.repeat(copies, 1))  # leaks


def large_model(share=0.3):
    """The weights and the gradients fit, but the optimiser's two further copies do not."""
    model = build_model(share_of_gpu(share, GIB))
    train(model, torch.optim.AdamW(model.parameters()), 64)


def own_limit():
    torch.cuda.set_per_process_memory_fraction(0.1)
    large_model(0.04)


def large_batch():
    layer = torch.nn.Linear(WIDTH // 4, WIDTH, device="cuda")
    batch = torch.zeros(share_of_gpu(0.22, WIDTH), WIDTH // 4, device="cuda")  # the batch
    layer(batch)  # too large


def new_bytes(count):
    return torch.zeros(count, dtype=torch.uint8, device="cuda")


def fragmentation():
    """Each score takes the end of a segment that an earlier batch left, and outlives the rest."""
    count = share_of_gpu(0.9, GIB)
    batches = [new_bytes(GIB) for _ in range(count)]
    batches.clear()
    scores = []
    for _ in range(count):
        batches.append(new_bytes(GIB - 2 * MIB))
        scores.append(batches[-1][: 2 * MIB].clone())  # pins a segment
    batches.clear()
    assert torch.cuda.memory_allocated() == count * 2 * MIB
    new_bytes(share_of_gpu(0.2, 1))


def join_ranks():
    # NCCL refuses two ranks on one GPU unless it takes them for different hosts.
    os.environ.update(NCCL_HOSTID=f"host{os.environ['RANK']}", NCCL_SOCKET_IFNAME="lo")
    torch.cuda.set_device(0)
    torch.distributed.init_process_group("nccl", timeout=datetime.timedelta(seconds=60))


def wait_for_ranks():
    token = torch.ones(1, device="cuda")
    torch.distributed.all_reduce(token)
    assert token.item() == 2


def neighbour():
    """Rank 1 takes most of the GPU, and keeps it until rank 0 has failed."""
    join_ranks()
    is_greedy = torch.distributed.get_rank() == 1
    model = build_model(1)
    model(torch.randn(64, WIDTH, device="cuda"))
    wait_for_ranks()
    tables = [new_bytes(share_of_gpu(0.7 if is_greedy else 0.02, 1))]
    wait_for_ranks()
    try:
        if not is_greedy:
            tables.append(new_bytes(share_of_gpu(0.4, 1)))
    finally:
        wait_for_ranks()
        torch.distributed.destroy_process_group()


def seconds_to_fail(size):
    start = time.perf_counter()
    try:
        new_bytes(size)
    except torch.OutOfMemoryError:
        return time.perf_counter() - start
    sys.exit(f"{size} bytes fitted")


def caught_errors():
    """A search for the largest batch, which starts far too high."""
    model = build_model(1)
    least = share_of_gpu(1, 1) + model[0].weight.nbytes
    first, *later = [seconds_to_fail(least + excess * GIB) for excess in range(200, 0, -1)]
    end_with(
        errors=1 + len(later),
        first_ms=1000 * first,
        later_mean_ms=1000 * statistics.mean(later),
        later_median_ms=1000 * statistics.median(later),
    )


def cupy_request():
    import cupy

    table = cupy.zeros(GIB, cupy.uint8)  # the table
    return table, cupy.zeros(2 * cupy.cuda.runtime.memGetInfo()[1], cupy.uint8)


globals()[sys.argv[1]]()
