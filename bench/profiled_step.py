"""profiled_step.py GPUPOOL encoder|gpt2 on|off: what a profile adds to a PyTorch step.

With PyTorch's allocator on, PyTorch's own memory history is timed too. Two runs of one script
differ by more than a profile adds. So all the processes stay alive together, and take turns at a
few steps each.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

import frameworks

SECONDS = 30
STEPS = 10

# The step, its name in the figures, and the processes of each kind. A GPT-2 takes about 11 GiB.
MODELS = {
    "encoder": (frameworks.torch_step, "step", 4),
    "gpt2": (frameworks.gpt2_step, "GPT-2 step", 1),
}
# The arguments of _record_memory_history, whose default records native frames too.
HISTORIES = {"recorded": {}, "Python-recorded": {"stacks": "python"}}


def work(model: str, kind: str) -> None:
    """Answers each line of input with the microseconds of a step. Its copies change the record."""
    import torch

    if kind in HISTORIES:
        torch.cuda.memory._record_memory_history(max_entries=100_000, **HISTORIES[kind])
    train = MODELS[model][0]()
    batch = torch.zeros(1024)

    def time_steps() -> float:
        start = time.perf_counter()
        for _ in range(STEPS):
            train()
            batch.cuda().sum().item()
        return (time.perf_counter() - start) / STEPS * 1e6

    time_steps()
    for _ in sys.stdin:
        print(time_steps(), flush=True)


def start(gpupool: str, model: str, kind: str, folder: str) -> subprocess.Popen[str]:
    verb = ["profile", "-o", f"{folder}/%p"] if kind == "profiled" else ["run"]
    worker = [sys.executable, __file__, "--work", model, kind]
    words = [gpupool, *verb, "--verbosity=quiet", "--", *worker]
    return subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def take_turn(process: subprocess.Popen[str]) -> float:
    assert process.stdin and process.stdout
    print(file=process.stdin, flush=True)
    return float(process.stdout.readline())


def time_turns(processes: list[tuple[str, subprocess.Popen[str]]]) -> dict[str, list[float]]:
    for _, process in processes:
        take_turn(process)
    times: dict[str, list[float]] = {}
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        for kind, process in processes:
            times.setdefault(kind, []).append(take_turn(process))
    return times


def end_together(processes: list[subprocess.Popen[str]]) -> None:
    for process in processes:
        assert process.stdin
        process.stdin.close()
    for process in processes:
        process.wait()


def show(times: dict[str, list[float]], step: str) -> None:
    """run.py reads the means, and the quartiles on stderr tell a person how far to trust them."""
    for kind, values in times.items():
        print(f"{kind} {step}\t{statistics.mean(values):.1f}", flush=True)
        ratios = [value / plain for value, plain in zip(values, times["plain"], strict=True)]
        quartiles = ", ".join(f"{ratio:.3f}" for ratio in statistics.quantiles(ratios))
        if kind != "plain":
            print(f"    quartiles of {len(ratios)} turns over plain: {quartiles}", file=sys.stderr)


def compare(gpupool: str, model: str, allocator: str) -> None:
    kinds = ["plain", "profiled"]
    if allocator == "off":
        os.environ["PYTORCH_NO_CUDA_MEMORY_CACHING"] = "1"
    else:
        kinds += HISTORIES
    _, step, count = MODELS[model]
    with tempfile.TemporaryDirectory() as folder:
        processes = [(kind, start(gpupool, model, kind, folder)) for kind in kinds * count]
        show(time_turns(processes), step)
        end_together([process for _, process in processes])


if __name__ == "__main__":
    if sys.argv[1] == "--work":
        work(*sys.argv[2:])
    else:
        compare(*sys.argv[1:])
