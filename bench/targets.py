"""The project's speed and memory targets, judged on the medians of one run."""

from collections.abc import Iterator
from statistics import median

from figures import Results
from plan import PATTERNS

Key = tuple[str, str]

PAIR = "4 MiB pair"
SLOWEST = ["8 threads, slowest", "crowd of 16, slowest", "crowd of 64, slowest"]
LOOPS = ["PyTorch step", "CuPy loop", "Thrust loop"]
MANAGED = [
    f"managed {size}, {touchers}"
    for size in ["256 KiB", "1 MiB", "4 MiB", "64 MiB"]
    for touchers in ["G", "C", "CG", "GC", "CGC"]
]
COPIES = [
    f"{size} {direction}{cores}"
    for size in ["4 KiB", "1 MiB", "4 MiB", "16 MiB", "256 MiB"]
    for direction in ["up", "down"]
    for cores in ["", ", 1 core", ", 2 cores", ", 8 ranks"]
]
BOTH_WAYS = {"16 MiB": 2.5, "4 MiB": 1.5, "64 MiB 2D": 3, "64 MiB 3D array": 3}
PROFILE_RIVALS = {"own allocator": 1.05, "history": 1, "Python history": 1}

LAUNCHES = ["kernel launch", "kernel launch after a pinned free"]
# Two processes can differ by more than a launch's target, so it is also judged within one.
UNHOOKED = {name: f"{name}, unhooked" for name in LAUNCHES}
# A row of bench/hooked may take at most so many times as long as on stock.
TAXES = {
    **{
        f"stream-ordered {pattern}, {pool}": 1.15
        for pool in ["default pool", "threshold set", "created pool"]
        for pattern in ["pair", "mixed sizes", "pair in 16 threads"]
    },
    "cuMemGetInfo": 2,
    "cuMemGetInfo beside 8 idle processes": 2,
    "cuMemGetInfo beside 8 caching processes": 2,
    "refused allocation": 1.5,
    "refused allocation beside 8 idle processes": 1.5,
    "creating and destroying a stream": 1.1,
    "registering 16 MiB beside 40,000 mappings": 1,
    "registering 2 GiB of shared memory": 0.5,
    **dict.fromkeys(LAUNCHES, 1.02),
}

# The figure, the contender, whom it must beat, and by what factor.
SPEED_UPS = [
    (PAIR, "gpupool", "stock", 100),
    (PAIR, "gpupool", "cudaMallocAsync", 1),
    (PAIR, "gpupool", "CUB", 1),
    (PAIR, "defer", "cudaMallocAsync", 4),
    (PAIR, "defer", "CUB", 3),
    ("deep 4 MiB pair", "stacks", "stock", 20),
    ("4 MiB pinned pair", "gpupool", "stock", 2000),
    ("8 threads", "gpupool", "stock", 100),
    ("8 threads", "defer", "stock", 400),
    ("crowd of 16", "gpupool", "cudaMallocAsync", 2),
    ("first pinned GiB", "gpupool", "stock", 2),
    ("first pinned 2 GiB", "gpupool", "stock", 6),
    ("registering 2 GiB", "gpupool", "stock", 2),
    ("stream-ordered step", "gpupool", "stock", 7),
    ("2D array pair", "reuse", "stock", 30),
    ("3D array pair", "reuse", "stock", 30),
    ("managed 4 MiB, G", "reuse", "stock", 20),
    ("managed temporary", "reuse", "stock", 20),
    ("256 MiB up", "gpupool", "stock", 4),
    ("256 MiB down", "gpupool", "stock", 3),
    ("256 MiB down, untouched", "gpupool", "stock", 5),
    *(
        (f"{copy} {direction}", "gpupool", "stock", least)
        for copy, least in BOTH_WAYS.items()
        for direction in ["up", "down"]
    ),
    *((f"3 GB {what} to the GPU", "gpupool", "stock", 3) for what in ["of weights", "module"]),
    *((f"3 GB {what} back", "gpupool", "stock", 4) for what in ["of weights", "module"]),
    ("ResNet-18 batch", "gpupool", "stock", 2),
    ("demo round", "gpupool", "stock", 20),
    ("Thrust loop", "gpupool", "stock", 3.5),
    ("PyTorch step", "gpupool", "stock", 2.7),
    ("CuPy loop", "gpupool", "stock", 3.5),
]

# The first may take at most so many times as long as the second.
SLOW_DOWNS = [
    (("overlapping kernels", "defer"), ("overlapping kernels", "cudaMallocAsync"), 1.05),
    (("PyTorch step", "defer+split"), ("PyTorch step", "own allocator"), 1.1),
    (("CuPy loop", "defer+split"), ("CuPy loop", "own allocator"), 1.1),
    *(
        ((step, "profiled"), (step, rival), most)
        for step in ("PyTorch step", "GPT-2 step")
        for rival, most in PROFILE_RIVALS.items()
    ),
    (("PyTorch step", "profiled, allocator off"), ("PyTorch step", "gpupool"), 1.02),
    (("pair beside 1,000,000", "gpupool"), ("pair beside 1,000", "gpupool"), 3),
    (("replacing one of 1,000,000", "gpupool"), ("replacing one of 1,000", "gpupool"), 3),
    (("allocating once", "gpupool"), ("allocating once", "stock"), 1.01),
    *(((name, "gpupool"), (name, "stock"), 1.05) for name in PATTERNS),
    *(((name, "gpupool"), (name, "cudaMallocAsync"), 2) for name in SLOWEST),
    *(((name, "gpupool"), (name, "stock"), 1.1) for name in MANAGED),
    *(((name, "gpupool"), (name, "stock"), 1.03) for name in COPIES),
    *(((name, "gpupool"), (name, "stock"), most) for name, most in TAXES.items()),
    *(((name, "gpupool"), (rival, "gpupool"), 1.02) for name, rival in UNHOOKED.items()),
    *(((name, "gpupool"), (name, "baseline"), 1) for name in LOOPS),
]

CEILINGS = [
    ((PAIR, "gpupool"), 0.55),
    (("8 threads", "gpupool"), 1),
    (("deep 4 MiB pair", "profile"), 3),
    (("seconds to render a long run", "pool"), 5),
    (("own share of a pair", "gpupool"), 0.1),
    (("bytes of records a block", "pool"), 200),
]


def verdict(name: str, value: float, bound: str, met: bool) -> str:
    return f"{name:76} {value:9.4g}  {bound:14} {'met' if met else 'MISSED'}"


def judge(results: Results) -> Iterator[str]:
    """A line for each target whose figures were measured."""
    medians = {
        (figure, contender): median(values)
        for figure, contenders in results.items()
        for contender, values in contenders.items()
    }

    def ratio(top: Key, bottom: Key) -> float | None:
        return medians[top] / medians[bottom] if top in medians and bottom in medians else None

    for figure, contender, rival, least in SPEED_UPS:
        if value := ratio((figure, rival), (figure, contender)):
            name = f"{figure}, {contender}: speed-up over {rival}"
            yield verdict(name, value, f"at least {least}", value >= least)
    for first, second, most in SLOW_DOWNS:
        if value := ratio(first, second):
            name = f"{', '.join(first)}: time over {second[first[0] == second[0]]}"
            yield verdict(name, value, f"at most {most}", value <= most)
    for key, limit in CEILINGS:
        if key in medians:
            yield verdict(key[0], medians[key], f"under {limit}", medians[key] < limit)
    for figure in (f"{name}, peak MiB" for name in PATTERNS):
        if {(figure, "stock"), (figure, "gpupool")} <= medians.keys():
            peak, most = medians[figure, "gpupool"], 1.3 * medians[figure, "stock"] + 128
            yield verdict(figure, peak, f"at most {most:.0f}", peak <= most)
