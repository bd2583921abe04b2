"""profiled_step.py GPUPOOL on|off: what a profile adds to a PyTorch step, by its allocator.

Two runs of one script differ by more than a profile adds. So several processes of each kind stay
alive together, and take turns at a few steps each.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

PROCESSES = 4  # of each kind
ROUNDS = 25
STEPS = 20


def work() -> None:
    """Answers each line of input with the microseconds of a step. Its copies change the record."""
    import frameworks
    import torch

    train = frameworks.torch_step()
    batch = torch.zeros(1024)
    for _ in sys.stdin:
        start = time.perf_counter()
        for _ in range(STEPS):
            train()
            batch.cuda().sum().item()
        print((time.perf_counter() - start) / STEPS * 1e6, flush=True)


def start(*command: str) -> subprocess.Popen[str]:
    words = [*command, "--verbosity=quiet", "--", sys.executable, __file__]
    return subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def take_turn(process: subprocess.Popen[str]) -> float:
    assert process.stdin and process.stdout
    print(file=process.stdin, flush=True)
    return float(process.stdout.readline())


def compare(gpupool: str, allocator: str, folder: str) -> None:
    if allocator == "off":
        os.environ["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"
    kinds = {"plain": ["run"], "profiled": ["profile", "-o", f"{folder}/%p"]}
    processes = [(kind, start(gpupool, *kinds[kind])) for _ in range(PROCESSES) for kind in kinds]
    times: dict[str, list[float]] = {kind: [] for kind in kinds}
    for _, process in processes:
        take_turn(process)
    for _ in range(ROUNDS):
        for kind, process in processes:
            times[kind].append(take_turn(process))
    for _, process in processes:
        process.communicate()
    for kind in kinds:
        print(f"{kind} step\t{statistics.mean(times[kind]):.1f}")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        work()
    else:
        with tempfile.TemporaryDirectory() as scratch:
            compare(sys.argv[1], sys.argv[2], scratch)
