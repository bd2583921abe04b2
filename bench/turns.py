"""Times loops whose processes stay alive together and take turns at a few steps each.

Two separate runs of a framework's loop differ by more than a profile adds, and the processes' slow
starts overlap here. A round of turns must take under a second, or gpupool's caches would age.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from statistics import mean

from process import Process

WARMING_ROUNDS = 2


def take_round(processes: dict[str, Process]) -> dict[str, float]:
    answers = {contender: process.ask() for contender, process in processes.items()}
    return {contender: float(answer) for contender, answer in answers.items() if answer}


def warm_up(processes: dict[str, Process]) -> None:
    """A first turn loads or compiles kernels, so all take it at once."""
    with ThreadPoolExecutor(len(processes)) as threads:
        list(threads.map(Process.ask, processes.values()))
    for _ in range(WARMING_ROUNDS):
        take_round(processes)


def mean_times(processes: dict[str, Process], seconds: float) -> dict[str, float]:
    """A mean counts the work that only some steps do. A process that ends early has no time."""
    warm_up(processes)
    end = time.monotonic() + seconds
    rounds = [take_round(processes)]
    while rounds[-1] and time.monotonic() < end:
        rounds.append(take_round(processes))
    return {contender: mean(times[contender] for times in rounds) for contender in rounds[-1]}
