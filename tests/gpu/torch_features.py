"""torch_features.py: the less usual ways in which PyTorch allocates, in one process for speed.

A comment such as "graph keeps 128" gives the mebibytes that a line has at the end. A block can be
1 MiB larger than its tensor, so the tensors are large enough for that to be under 1%.
"""

import gc
import os
import traceback

import torch
from torch.utils.checkpoint import checkpoint

from planting import MIB, end_with

FLOATS = 128 * MIB // 4

# Each of the compiler's worker processes would import PyTorch again.
os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"


def activations():
    """A model with no frame in this script, so that the backward pass's thread has none either."""
    return torch.nn.Sequential(torch.nn.Tanh(), torch.nn.Sigmoid())


def pinned():
    first = torch.empty(64 * MIB, dtype=torch.uint8, pin_memory=True)  # pinned keeps 0
    address = first.data_ptr()
    del first
    second = torch.empty(48 * MIB, dtype=torch.uint8, pin_memory=True)  # pinned keeps 48
    assert second.data_ptr() == address
    return second


def loader():
    data = torch.zeros(12, MIB // 4)
    batches = torch.utils.data.DataLoader(
        data, batch_size=3, num_workers=2, pin_memory=True, multiprocessing_context="fork"
    )
    copies = []
    for batch in batches:
        copies.append(batch.cuda(non_blocking=True).repeat(1, 16))  # loader keeps 192
    return batch, copies


def checkpointing():
    kept = []
    for reentrant in (False, True):
        weights = torch.ones(FLOATS, device="cuda", requires_grad=True)  # checkpointing keeps 256
        out = checkpoint(activations(), weights, use_reentrant=reentrant)  # checkpointing keeps 256
        out.sum().backward()  # checkpointing keeps 256
        kept += [weights, out]
    return kept


def graph():
    values = torch.ones(FLOATS, device="cuda")  # graph keeps 128
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        doubled = values * 2  # graph keeps 0
        shifted = doubled + 1  # graph keeps 128
        del doubled
        result = shifted * 3  # graph keeps 128
    captured.replay()
    assert result[0].item() == 9
    return captured, values, shifted, result


def compiled():
    model = torch.compile(activations())
    values = torch.ones(FLOATS, device="cuda")  # compiled keeps 128
    model(values)  # compiled keeps 0
    result = model(values)  # compiled keeps 128
    return values, result


def compiled_graphs():
    """These graphs own their outputs, which PyTorch counts as free between replays."""
    model = torch.compile(activations(), mode="reduce-overhead")
    weights = torch.ones(FLOATS, device="cuda", requires_grad=True)  # compiled_graphs keeps 128
    for _ in range(4):
        weights.grad = None
        torch.compiler.cudagraph_mark_step_begin()
        model(weights).sum().backward()
    assert not torch._dynamo.utils.counters["inductor"]["cudagraph_skips"]
    return model, weights


def profiler():
    with torch.profiler.profile(profile_memory=True) as session:
        values = torch.empty(FLOATS, device="cuda")  # profiler keeps 128
    seen = max(event.self_device_memory_usage for event in session.events())
    assert values.nbytes <= seen <= values.nbytes + MIB, seen
    return values


def main():
    kept, errors = [], {}
    for feature in pinned, loader, checkpointing, graph, compiled, compiled_graphs, profiler:
        try:
            kept.append(feature())
        except Exception:
            errors[feature.__name__] = traceback.format_exc()
    gc.collect()
    gc.disable()
    allocated, reserved = torch.cuda.memory_allocated(), torch.cuda.memory_reserved()
    end_with(errors=errors, allocated=allocated, reserved=reserved)


main()
