"""What is run, and under which settings."""

import importlib.util
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

# For the profiles and traces that nobody reads. It exists only while a job runs.
SCRATCH = Path(tempfile.gettempdir()) / f"gpupool-bench-{os.getpid()}"

DEFER = {"GPUPOOL_FREE": "defer"}
SPLIT = {"GPUPOOL_DEVICE_SPLIT": "on"}
REUSE = {"GPUPOOL_ARRAY_CACHE_LIMIT": "auto", "GPUPOOL_MANAGED_CACHE_LIMIT": "auto"}
MODES = {
    "gpupool": {},
    "split": SPLIT,
    "arena": {"GPUPOOL_DEVICE_ARENA": "2G"},
    "defer": DEFER,
    "defer+split": DEFER | SPLIT,
    "stacks": {"GPUPOOL_STACKS": "16"},
    "profile": {"GPUPOOL_PROFILE": f"{SCRATCH}/profile"},
    "trace": {"GPUPOOL_TRACE": f"{SCRATCH}/trace.csv"},
    "reuse": REUSE,
    "any size": REUSE | {"GPUPOOL_MANAGED_MIN_SIZE": "0"},
    "stream pool": {"GPUPOOL_STREAM_POOL": "8"},
}
BOTH = ["stock", "gpupool"]
LOOP_MODES = [*BOTH, "defer+split"]
PATTERNS = ["growing", "growing-small", "growing-pinned", "drifting"]
FEW_CORES = ["copies-1-core", "copies-2-cores", "copies-8-ranks"]
HOOKED_GROUPS = "neighbours capacity work ordered memory contexts lookups registering checkpoint"

Commands = dict[str, list[str]]


@dataclass
class Job:
    """Commands that give the same figures. A contender that is in MODES runs with gpupool."""

    commands: Commands
    figure: str = ""  # the name of the one figure, in place of any that the command gives
    is_timed_whole: bool = False
    seconds_of_turns: float = 0  # if not 0, the commands run together and take turns for so long
    weight: float = 1  # its share of the runs
    needs: list[str] = field(default_factory=list)  # Python modules

    def share_of(self, runs: int) -> int:
        return max(1, round(runs * self.weight))

    def missing_modules(self) -> list[str]:
        return [name for name in self.needs if not importlib.util.find_spec(name)]


def under(contenders: list[str], *command: str | Path) -> Commands:
    return {contender: [str(word) for word in command] for contender in contenders}


def script(name: str, *arguments: str) -> list[str]:
    return [sys.executable, str(Path(__file__).with_name(name)), *arguments]


def calls_job(bench: Path, modes: list[str], *arguments: str) -> Job:
    commands = under([*BOTH, *modes], bench / "calls", "plain", *arguments)
    commands |= under(["cudaMallocAsync"], bench / "calls", "async", *arguments)
    commands |= under(["CUB"], bench / "calls", "cub", *arguments)
    if (bench / "calls-rmm").exists():
        commands |= under(["RMM"], bench / "calls-rmm", "rmm", *arguments)
    return Job(commands)


def crowd_job(program: Path) -> Job:
    return Job(under(["gpupool"], program, "plain") | under(["cudaMallocAsync"], program, "async"))


def copies_job(program: Path, name: str) -> Job:
    return Job(under(BOTH, program, "pageable", name) | under(["pinned"], program, "pinned", name))


def kinds_job(program: Path) -> Job:
    by_default, on_request = ["ordered", "pinning"], ["arrays", "temporary"]
    return Job(
        under(["stock"], program, *on_request, *by_default)
        | under(["gpupool"], program, *by_default)
        | under(["reuse"], program, *on_request)
    )


def program_job(figure: str, *command: str | Path) -> Job:
    return Job(under(LOOP_MODES, *command) | under(["no allocation"], *command, "reuse"), figure)


def profiled(build: Path, command: list[str]) -> list[str]:
    verb = [str(build / "gpupool"), "profile", "-o", f"{SCRATCH}/%p", "--verbosity=quiet"]
    return [*verb, "--", *command]


def recorders(build: Path, model: str) -> Commands:
    """A model with PyTorch's allocator on, without and with each way to record its tensors."""
    step = script("frameworks.py", model)
    return {
        "own allocator": step,
        "profiled": profiled(build, step),
        "Python history": [*step, "python-history"],
        "history": [*step, "history"],
    }


def torch_job(build: Path) -> Job:
    step = script("frameworks.py", "encoder")
    no_cache = ["env", "PYTORCH_NO_CUDA_MEMORY_CACHING=1"]
    commands = under(LOOP_MODES, *no_cache, *step) | recorders(build, "encoder")
    commands["profiled, allocator off"] = [*no_cache, *profiled(build, step)]
    return Job(commands, "PyTorch step", seconds_of_turns=7, weight=0.6, needs=["torch"])


def gpt2_job(build: Path) -> Job:
    needs = ["torch", "transformers"]
    return Job(recorders(build, "gpt2"), "GPT-2 step", seconds_of_turns=5, weight=0.3, needs=needs)


def cupy_job() -> Job:
    loop = script("frameworks.py", "cupy")
    commands = under(LOOP_MODES, *loop, "no-pool") | {"own allocator": loop}
    return Job(commands, "CuPy loop", seconds_of_turns=1, weight=0.6, needs=["cupy"])


def leaks_job(program: Path) -> Job:
    commands = under(["stock", "stacks"], program)
    if sanitizer := shutil.which("compute-sanitizer"):
        commands |= under(["compute-sanitizer"], sanitizer, "--leak-check", "full", program)
    return Job(commands, "leaking program", is_timed_whole=True)


def page_jobs(build: Path) -> dict[str, Job]:
    """The jobs that docs/performance.md is written from, with the most important first."""
    bench = build / "bench"
    return {
        "hooked": Job(under(BOTH, bench / "hooked")),
        "calls": calls_job(bench, ["defer"]),
        "torch": torch_job(build),
        "cupy": cupy_job(),
        "thrust": program_job("Thrust loop", bench / "thrust"),
        "copies": copies_job(bench / "copies", "copies"),
        "kinds": kinds_job(bench / "kinds"),
        "stacks": Job(under(["stock", "stacks", "profile", "trace"], bench / "costs", "deep")),
    }


def other_jobs(build: Path) -> dict[str, Job]:
    bench = build / "bench"
    costs = bench / "costs"
    return {
        "modes": Job(under(["split", "arena", "defer+split"], bench / "calls", "plain")),
        "cold": calls_job(bench, ["split", "arena"], "cold"),
        "crowd": crowd_job(bench / "crowd"),
        "managed": Job(under([*BOTH, "reuse", "any size"], bench / "kinds", "managed")),
        "copies-other": copies_job(bench / "copies", "copies-other"),
        **{name: Job(under(BOTH, bench / "copies", "pageable", name)) for name in FEW_CORES},
        "torch-copies": Job(
            under(BOTH, *script("torch_copies.py")), weight=0.6, needs=["torch", "torchvision"]
        ),
        "profile-gpt2": gpt2_job(build),
        "share": Job(under(["gpupool"], costs, "share")),
        "pinned": Job(under(BOTH, costs, "pinned")),
        "streams": Job(under(["stock", "stream pool"], costs, "streams")),
        "live": Job(under(["gpupool", "defer+split"], costs, "live"), weight=0.6),
        **{name: Job(under(BOTH, bench / "sizes", name)) for name in PATTERNS},
        "records": Job(under(["pool"], bench / "records"), weight=0),
        "render": Job(under(["pool"], bench / "render", build / "gpupool"), weight=0),
        "once": Job(under(BOTH, costs, "once"), "allocating once", is_timed_whole=True, weight=13),
        "demo": program_job("demo round", bench / "demo", "100", "4096"),
        "leaks": leaks_job(build / "tests/gpu/leaks"),
    }


def parts_of_jobs(build: Path) -> dict[str, Job]:
    """These run only by name, because another job has their figures."""
    return {
        f"hooked-{group}": Job(under(BOTH, build / "bench/hooked", group))
        for group in HOOKED_GROUPS.split()
    }


def jobs(build: Path) -> dict[str, Job]:
    return page_jobs(build) | other_jobs(build) | parts_of_jobs(build)
