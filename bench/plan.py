"""What is run, and under which settings."""

import importlib.util
import shutil
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

DEFER = {"GPUPOOL_FREE": "defer"}
SPLIT = {"GPUPOOL_DEVICE_SPLIT": "on"}
MANAGED = {"GPUPOOL_MANAGED_CACHE_LIMIT": "auto"}
PROFILE = {"GPUPOOL_PROFILE": f"{tempfile.gettempdir()}/gpupool-bench"}
MODES = {
    "gpupool": {},
    "split": SPLIT,
    "arena": {"GPUPOOL_DEVICE_ARENA": "2G"},
    "defer": DEFER,
    "defer+split": DEFER | SPLIT,
    "stacks": {"GPUPOOL_STACKS": "16"},
    "profile": PROFILE,
    "trace": {"GPUPOOL_TRACE": f"{tempfile.gettempdir()}/gpupool-bench.csv"},
    "array reuse": {"GPUPOOL_ARRAY_CACHE_LIMIT": "auto"},
    "managed reuse": MANAGED,
    "any size": MANAGED | {"GPUPOOL_MANAGED_MIN_SIZE": "0"},
    "stream pool": {"GPUPOOL_STREAM_POOL": "8"},
}
PATTERNS = ["growing", "growing-small", "growing-pinned", "drifting"]
KINDS = ["ordered", "pinning"]
FEW_CORES = ["copies-1-core", "copies-2-cores", "copies-8-ranks"]
HOOKED_GROUPS = "neighbours capacity work ordered memory contexts lookups registering checkpoint"
DEVICE_MODES = ["gpupool", "split", "arena", "defer", "defer+split"]


@dataclass
class Job:
    """Commands that give the same figures. A contender that is in MODES runs with gpupool."""

    commands: dict[str, list[str]]
    figure: str = ""  # the name of the one figure, in place of any that the command gives
    is_timed_whole: bool = False
    weight: float = 1  # its share of the runs
    needs: list[str] = field(default_factory=list)  # Python modules


def under(contenders: list[str], *command: str | Path) -> dict[str, list[str]]:
    return {contender: [str(word) for word in command] for contender in contenders}


def calls_job(bench: Path) -> Job:
    commands = under(["stock", *DEVICE_MODES], bench / "calls", "plain")
    commands |= under(["cudaMallocAsync"], bench / "calls", "async")
    commands |= under(["CUB"], bench / "calls", "cub")
    if (bench / "calls-rmm").exists():
        commands |= under(["RMM"], bench / "calls-rmm", "rmm")
    return Job(commands)


def program_job(figure: str, *command: str | Path) -> Job:
    contenders = ["stock", "gpupool", "defer", "defer+split"]
    return Job(under(contenders, *command) | under(["no allocation"], *command, "reuse"), figure)


def copies_job(program: Path) -> Job:
    commands = under(["stock", "gpupool"], program, "pageable", "copies")
    return Job(commands | under(["pinned memory"], program, "pinned", "copies"))


def torch_copies_job() -> Job:
    script = Path(__file__).with_name("torch_copies.py")
    commands = under(["stock", "gpupool"], sys.executable, script)
    return Job(commands, weight=0.6, needs=["torch", "torchvision"])


def framework_command(name: str) -> list[str]:
    return [sys.executable, str(Path(__file__).with_name("frameworks.py")), name]


def step_command(build: Path, model: str, allocator: str) -> list[str]:
    script = Path(__file__).with_name("profiled_step.py")
    return [sys.executable, str(script), str(build / "gpupool"), model, allocator]


def profile_job(build: Path) -> Job:
    commands = {
        "own allocator": step_command(build, "encoder", "on"),
        "allocator off": step_command(build, "encoder", "off"),
    }
    return Job(commands, weight=0.4, needs=["torch"])


def gpt2_profile_job(build: Path) -> Job:
    commands = {"own allocator": step_command(build, "gpt2", "on")}
    return Job(commands, weight=0.4, needs=["torch", "transformers"])


def framework_job(name: str) -> Job:
    command = framework_command(name)
    commands = under(["stock", "gpupool", "defer", "defer+split"], *command, "off")
    return Job(commands | under(["own allocator"], *command, "on"), weight=0.6, needs=[name])


def leaks_job(program: Path) -> Job:
    commands = under(["stock", "stacks"], program)
    if sanitizer := shutil.which("compute-sanitizer"):
        commands |= under(["compute-sanitizer"], sanitizer, "--leak-check", "full", program)
    return Job(commands, "leaking program", is_timed_whole=True, weight=0.6)


def jobs(build: Path) -> dict[str, Job]:
    bench = build / "bench"
    costs = bench / "costs"
    return {
        "calls": calls_job(bench),
        "hooked": Job(under(["stock", "gpupool"], bench / "hooked")),
        "crowd": Job(
            under(["gpupool"], bench / "crowd", "plain")
            | under(["cudaMallocAsync"], bench / "crowd", "async")
        ),
        **{name: Job(under(["stock", "gpupool"], bench / "kinds", name)) for name in KINDS},
        "arrays": Job(under(["stock", "gpupool", "array reuse"], bench / "kinds", "arrays")),
        "managed": Job(
            under(["stock", "gpupool", "managed reuse", "any size"], bench / "kinds", "managed")
        ),
        "copies": copies_job(bench / "copies"),
        **{
            name: Job(under(["stock", "gpupool"], bench / "copies", "pageable", name))
            for name in FEW_CORES
        },
        "torch-copies": torch_copies_job(),
        "share": Job(under(["gpupool"], costs, "share")),
        "stacks": Job(under(["stock", "gpupool", "stacks", "profile", "trace"], costs, "deep")),
        "pinned": Job(under(["stock", "gpupool"], costs, "pinned")),
        "streams": Job(under(["stock", "stream pool"], costs, "streams")),
        "live": Job(under(["gpupool", "defer+split"], costs, "live"), weight=0.6),
        **{name: Job(under(["stock", "gpupool"], bench / "sizes", name)) for name in PATTERNS},
        "records": Job(under(["pool"], bench / "records"), weight=0),
        "render": Job(under(["pool"], bench / "render", build / "gpupool"), weight=0),
        "once": Job(
            under(["stock", "gpupool"], costs, "once"),
            "allocating once",
            is_timed_whole=True,
            weight=8,
        ),
        "demo": program_job("demo round", bench / "demo", "100", "4096"),
        "thrust": program_job("Thrust loop", bench / "thrust"),
        "torch": framework_job("torch"),
        "cupy": framework_job("cupy"),
        "profile": profile_job(build),
        "profile-gpt2": gpt2_profile_job(build),
        "leaks": leaks_job(build / "tests/gpu/leaks"),
    }


def parts_of_jobs(build: Path) -> dict[str, Job]:
    """These run only by name, because another job has their figures."""
    return {
        f"hooked-{group}": Job(under(["stock", "gpupool"], build / "bench/hooked", group))
        for group in HOOKED_GROUPS.split()
    }


def missing_modules(job: Job) -> list[str]:
    return [name for name in job.needs if not importlib.util.find_spec(name)]
